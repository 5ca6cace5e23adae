//! Builds this crate a second time, with `--cfg embedded`, into the object file that it embeds.

use std::{fs, io};

use curfew_embed::{build, out_dir, variable};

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
    let object = out_dir().join("curfew_shim.o");
    if variable("TARGET") != TARGET {
        return fs::write(object, []);
    }
    println!("cargo::rustc-cfg=supported");
    let flags = [
        "--cfg=supported".into(),
        "-Cforce-frame-pointers=yes".into(),
        "-Cforce-unwind-tables=yes".into(),
        format!("--remap-path-prefix={}=", variable("CARGO_MANIFEST_DIR")),
        format!("--emit=obj={}", object.display()),
    ];
    build(MANIFEST, &[], &flags).map(drop)
}
