//! Compiles this crate a second time, with its runtime, into the object file that it embeds.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(linked)");
    let variable = |name| env::var(name).expect("Cargo sets this for build scripts");
    let folder = PathBuf::from(variable("OUT_DIR"));
    if variable("TARGET") != "x86_64-unknown-linux-gnu" {
        return fs::write(folder.join("curfew_shim.o"), []).expect("OUT_DIR is writable");
    }
    // Under `cargo clippy` the wrapper is clippy, which so checks the runtime too.
    let wrapper = env::var("RUSTC_WORKSPACE_WRAPPER").ok().filter(|wrapper| !wrapper.is_empty());
    let mut rustc = Command::new(wrapper.clone().unwrap_or(variable("RUSTC")));
    rustc.args(wrapper.map(|_| variable("RUSTC")));
    rustc.args(["src/lib.rs", "--crate-name=curfew_shim", "--edition=2024", "--cfg=linked"]);
    // The library is made only for the sake of LTO, which leaves one object that needs no symbol of
    // Rust's. So it links with the code of any version.
    rustc.args(["--crate-type=staticlib", "--emit=link,obj", "-Clto=fat", "-Ccodegen-units=1"]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Cdebuginfo=0"]);
    rustc.args(["-Cforce-frame-pointers=yes", "-Cforce-unwind-tables=yes"]);
    rustc.args(["--target", &variable("TARGET"), "--out-dir"]).arg(folder);
    assert!(rustc.status().expect("rustc runs").success(), "the runtime did not compile");
}
