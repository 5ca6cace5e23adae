//! Has Cargo build the program, with each atomic operation turned into a call of the shim.

use std::fs::{self, Permissions};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Artifact;
use curfew_process::Scratch;
use curfew_report::suite::{Error, Result};
use rustc_hash::FxBuildHasher;
use tempfile::NamedTempFile;

use crate::cargo::{Cargo, Launch};
use crate::target::CargoTarget;

const TRIPLE: &str = "x86_64-unknown-linux-gnu";
const WRAPPER: &str = include_str!("rustc-wrapper.sh");
const CANARY: &str = "use std::sync::atomic::*;
#[export_name = \"canary\"] pub fn canary(flag: &AtomicU8) -> u8 { flag.load(Ordering::SeqCst) }";

#[derive(Clone, Debug)]
pub(crate) struct Built {
    pub name: String,
    pub launch: Launch,
    pub workspace: PathBuf,
    /// The folders of all the sources, each with whether it is the user's own.
    pub sources: Vec<(PathBuf, bool)>,
}

impl Built {
    pub fn new(target: &CargoTarget, scratch: &Scratch) -> Result<Self> {
        if curfew_shim::OBJECT.is_empty() {
            return Err(Error::new(format!("only a curfew for {TRIPLE} explores Rust programs")));
        }
        let mut cargo = Cargo::new(target, scratch)?;
        // Cargo does not notice that a wrapper has changed, so each has a folder of its own.
        let folder = cargo.metadata.target_directory.as_std_path().join("curfew-explore");
        let folder = folder.join(hash(WRAPPER.as_bytes()));
        let wrapper = put(&folder, "rustc-wrapper", WRAPPER.as_bytes())?;
        let object = curfew_shim::OBJECT;
        let object = put(&folder, &format!("linked-{}.o", hash(object)), object)?;
        test_instrumentation(&wrapper, &scratch.folder()?)?;

        cargo.flags =
            vec!["--target".into(), TRIPLE.into(), "--target-dir".into(), (&folder).into()];
        cargo.variables = vec![
            ("CARGO_BUILD_BUILD_DIR", folder),
            ("RUSTC_WRAPPER", wrapper),
            ("CURFEW_SHIM_OBJECT", object),
        ];
        let (launch, artifacts) = cargo.build()?;
        Ok(Self {
            name: target.name.clone(),
            launch,
            workspace: cargo.metadata.workspace_root.into(),
            sources: artifacts.iter().flat_map(source_folders).collect(),
        })
    }
}

/// A package that is found by its path is the user's, and one from a registry or from Git is not.
fn source_folders(artifact: &Artifact) -> impl Iterator<Item = (PathBuf, bool)> {
    let is_own = artifact.package_id.repr.starts_with("path+");
    let files = [&artifact.manifest_path, &artifact.target.src_path];
    files.into_iter().filter_map(move |file| Some((file.parent()?.canonicalize().ok()?, is_own)))
}

fn hash(bytes: &[u8]) -> String {
    format!("{:08x}", FxBuildHasher.hash_one(bytes) as u32)
}

/// Makes a file in one step, since another command may be building here too.
fn put(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let path = folder.join(name);
    let write = || {
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().set_permissions(Permissions::from_mode(0o755))?;
        io::Result::Ok(file.into_temp_path().persist(&path)?)
    };
    if !path.exists() {
        write().map_err(Error::io("write", &path))?;
    }
    Ok(path)
}

/// The pass's name is LLVM's, and no release of Rust promises to keep it.
fn test_instrumentation(wrapper: &Path, folder: &Path) -> Result<()> {
    let source = put(folder, "canary.rs", CANARY.as_bytes())?;
    let mut rustc = Command::new(wrapper);
    rustc.arg(std::env::var_os("RUSTC").unwrap_or("rustc".into())).arg(source);
    rustc
        .args(["--target", TRIPLE, "--crate-type=lib", "--emit=asm=-"])
        .arg("--out-dir")
        .arg(folder);
    let output = rustc.output().map_err(Error::io("run", wrapper))?;
    if String::from_utf8_lossy(&output.stdout).contains("__tsan_atomic8_load") {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let message = format!("this Rust does not let curfew see atomic operations\n{}", said.trim());
    Err(Error::new(message.trim()).help("it works with Rust 1.95"))
}
