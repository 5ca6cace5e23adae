//! Builds this crate a second time, with `--cfg embedded`, into the shared library that it embeds.

use std::{env, fs, io};

use curfew_embed::{build, out_dir, variable};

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
    let library = out_dir().join("agent.so");
    if !(variable("TARGET").starts_with("x86_64") && variable("CARGO_CFG_TARGET_OS") == "linux") {
        return fs::write(library, []);
    }
    let linker = Vec::from_iter(env::var("RUSTC_LINKER").map(|path| format!("-Clinker={path}")));
    let built = build(MANIFEST, &["-Ctarget-feature=-crt-static"], &linker)?;
    fs::copy(built.join("libcurfew_agent.so"), library).map(drop)
}
