//! Builds this crate a second time, with `--cfg embedded`, into the shared library that it embeds.
//!
//! Stable Cargo cannot depend on such an artifact, nor tell a build script where a dependency lies. So
//! this runs another Cargo. That needs no network, since the first has fetched the one dependency.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const MANIFEST: &str = r#"
package = { name = "curfew-agent", edition = "2024" }
lib = { path = "SOURCE/src/lib.rs", crate-type = ["cdylib"] }
dependencies = { jni-sys = "=0.3.0" }
profile.embedded = { inherits = "release", opt-level = 1, panic = "abort", strip = true }
[workspace]
"#;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(embedded)");
    let variable = |name| env::var(name).expect("Cargo sets this for build scripts");
    let (target, out) = (variable("TARGET"), PathBuf::from(variable("OUT_DIR")));
    let (manifest, library) = (out.join("Cargo.toml"), out.join("agent.so"));
    if !(target.starts_with("x86_64") && variable("CARGO_CFG_TARGET_OS") == "linux") {
        return fs::write(library, []);
    }
    let quoted = variable("CARGO_MANIFEST_DIR").replace('\\', r"\\").replace('"', r#"\""#);
    fs::write(&manifest, MANIFEST.replace("SOURCE", &quoted))?;
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--offline", "--profile=embedded", "--target", &target]);
    cargo.arg("--manifest-path").arg(manifest);
    // The outer build's folders are locked, and its flags and wrappers are not meant for this one.
    cargo.envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &out)));
    cargo.envs(["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER"].map(|name| (name, "")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=-crt-static");
    cargo.args(["--", "--cfg=embedded", "--allow=unexpected_cfgs"]);
    cargo.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(cargo.status()?.success(), "the JVM agent did not compile");
    fs::copy(out.join(target).join("embedded/libcurfew_agent.so"), library).map(drop)
}
