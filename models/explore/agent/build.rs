//! Builds `embedded/` as a shared library, which `src/lib.rs` embeds.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=embedded");
    let variable = |name| env::var_os(name).expect("Cargo sets this for build scripts");
    let library = PathBuf::from(variable("OUT_DIR")).join("agent.so");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ARCH") != "x86_64" {
        return fs::write(library, []).expect("OUT_DIR is writable");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([
        "embedded/lib.rs",
        "--crate-name=curfew_agent",
        "--crate-type=cdylib",
        "--edition=2024",
    ]);
    rustc.args([
        "-Copt-level=1",
        "-Cpanic=abort",
        "-Cstrip=symbols",
        "-Ctarget-feature=-crt-static",
    ]);
    rustc.arg("--target").arg(variable("TARGET")).arg("-o").arg(library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().expect("rustc runs").success(), "the JVM agent did not compile");
}
