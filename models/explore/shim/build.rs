//! Builds this crate a second time, with `--cfg embedded`, into the object file that it embeds.
//!
//! Stable Cargo cannot depend on such an artifact, nor tell a build script where a dependency lies. So
//! this runs another Cargo. That needs no network, since the first has fetched the one dependency.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const TARGET: &str = "x86_64-unknown-linux-gnu";
/// The library is made only for the sake of LTO, which leaves one object that needs no symbol of
/// Rust's. So it links with the code of any version.
const MANIFEST: &str = r#"
package = { name = "curfew-shim", edition = "2024" }
lib = { path = "SOURCE/src/lib.rs", crate-type = ["staticlib"] }
[dependencies]
linux-raw-sys = { version = "0.12", default-features = false, features = ["errno", "general", "ioctl", "net", "no_std", "prctl"] }
[profile.embedded]
inherits = "release"
opt-level = 2
lto = "fat"
codegen-units = 1
panic = "abort"
debug = false
[workspace]
"#;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(embedded, supported)");
    let variable = |name| env::var(name).expect("Cargo sets this for build scripts");
    let (source, out) = (variable("CARGO_MANIFEST_DIR"), PathBuf::from(variable("OUT_DIR")));
    let (manifest, object) = (out.join("Cargo.toml"), out.join("curfew_shim.o"));
    if variable("TARGET") != TARGET {
        return fs::write(object, []);
    }
    println!("cargo::rustc-cfg=supported");
    let quoted = source.replace('\\', r"\\").replace('"', r#"\""#);
    fs::write(&manifest, MANIFEST.replace("SOURCE", &quoted))?;
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--offline", "--profile=embedded", "--target", TARGET]);
    cargo.arg("--manifest-path").arg(manifest);
    // The outer build's folders are locked, and its flags and wrappers are not meant for this one.
    cargo.envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &out)));
    let unwanted = ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER"];
    cargo.envs(unwanted.map(|name| (name, "")));
    cargo.args(["--", "--cfg=embedded", "--cfg=supported", "--allow=unexpected_cfgs"]);
    cargo.args(["-Cforce-frame-pointers=yes", "-Cforce-unwind-tables=yes"]);
    cargo.arg(format!("--remap-path-prefix={source}="));
    cargo.arg(format!("--emit=obj={}", object.display()));
    assert!(cargo.status()?.success(), "the shim did not compile");
    Ok(())
}
