//! Lets a build script build its own crate a second time, with `--cfg embedded`, into a file that the
//! crate embeds. It is an inside of curfew, and may change in any release.
//!
//! Stable Cargo cannot depend on such an artifact, nor tell a build script where a dependency lies. So
//! this runs another Cargo. That needs no network, since the first has fetched the dependencies.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

/// A variable that Cargo sets for build scripts.
pub fn variable(name: &str) -> String {
    env::var(name).expect("Cargo sets this for build scripts")
}

/// The folder for what a build script makes.
pub fn out_dir() -> PathBuf {
    variable("OUT_DIR").into()
}

/// Builds the crate, and gives the folder of the result.
///
/// `manifest` has a profile `embedded`, and `SOURCE` in it stands for the crate's folder. `rustflags`
/// are for the dependencies too, and `flags` for the crate alone.
pub fn build(manifest: &str, rustflags: &[&str], flags: &[String]) -> io::Result<PathBuf> {
    let (target, out) = (variable("TARGET"), out_dir());
    let source = variable("CARGO_MANIFEST_DIR").replace('\\', r"\\").replace('"', r#"\""#);
    fs::write(out.join("Cargo.toml"), manifest.replace("SOURCE", &source))?;
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--offline", "--profile=embedded", "--target", &target]);
    cargo.arg("--manifest-path").arg(out.join("Cargo.toml"));
    // The outer build's folders are locked, and its flags and wrappers are not meant for this one.
    cargo.envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &out)));
    cargo.envs(["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER"].map(|name| (name, "")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"));
    cargo.args(["--", "--cfg=embedded", "--allow=unexpected_cfgs"]).args(flags);
    if !cargo.status()?.success() {
        return Err(io::Error::other("the embedded copy did not compile"));
    }
    Ok(out.join(target).join("embedded"))
}
