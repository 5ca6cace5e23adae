//! The programs in `tests/programs/plain` that use no crate. `rustc` builds them far faster than Cargo.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("../../tests/programs/plain/src/bin/{name}.rs"))
}

/// Gives the folder that has them. Another test process may be building them too.
pub fn build(names: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plain");
    fs::create_dir_all(&folder).unwrap();
    for name in names {
        let own = tempfile::tempdir_in(&folder).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-Cdebuginfo=1", "--out-dir"]).arg(own.path());
        assert!(rustc.arg(source(name)).status().unwrap().success());
        fs::rename(own.path().join(name), folder.join(name)).unwrap();
    }
    folder
}
