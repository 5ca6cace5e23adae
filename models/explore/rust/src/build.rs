//! Has Cargo build the program, with each atomic operation turned into a call of the shim.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::hash::BuildHasher;
use std::io::{self, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand, Package, TargetKind};
use curfew_process::Scratch;
use curfew_report::suite::{Error, Result};
use rustc_hash::FxBuildHasher;
use tempfile::NamedTempFile;

const TRIPLE: &str = "x86_64-unknown-linux-gnu";
const WRAPPER: &str = include_str!("rustc-wrapper.sh");
const CANARY: &str = "use std::sync::atomic::*;
#[export_name = \"canary\"] pub fn canary(flag: &AtomicU8) -> u8 { flag.load(Ordering::SeqCst) }";

/// What Cargo is to build.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CargoTarget {
    /// The name of the binary or the example.
    pub name: String,
    /// Whether it is an example.
    pub is_example: bool,
    /// The package that has it, if several in the workspace do.
    pub package: Option<String>,
    /// The project's `Cargo.toml`, unless Cargo is to look for it.
    pub manifest_path: Option<PathBuf>,
    /// Further flags for Cargo, such as those for features and profiles.
    pub flags: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Built {
    pub name: String,
    pub executable: PathBuf,
    pub workspace: PathBuf,
    /// The folders of all the sources, each with whether it is the user's own.
    pub sources: Vec<(PathBuf, bool)>,
}

impl CargoTarget {
    pub(crate) fn build(&self, scratch: &Scratch) -> Result<Built> {
        if curfew_shim::OBJECT.is_empty() {
            return Err(Error::new(format!("only a curfew for {TRIPLE} explores Rust programs")));
        }
        let metadata = self.metadata()?;
        let package = self.package(&metadata)?;
        // Cargo does not notice that a wrapper has changed, so each has a folder of its own.
        let folder =
            metadata.target_directory.join("curfew-explore").join(hash(WRAPPER.as_bytes()));
        let folder = folder.as_std_path();
        let wrapper = put(folder, "rustc-wrapper", WRAPPER.as_bytes())?;
        let object = curfew_shim::OBJECT;
        let object = put(folder, &format!("linked-{}.o", hash(object)), object)?;
        test_instrumentation(&wrapper, &scratch.folder()?)?;

        let mut cargo = Command::new("cargo");
        cargo.args(["rustc", "--message-format=json-render-diagnostics", "--target", TRIPLE]);
        cargo.arg("--manifest-path").arg(&package.manifest_path);
        cargo.arg(format!("--{}={}", self.kind(), self.name)).args(&self.flags);
        cargo.arg("--target-dir").arg(folder).env("CARGO_BUILD_BUILD_DIR", folder);
        cargo.env("RUSTC_WRAPPER", wrapper);
        let lock_file = metadata.workspace_root.join("Cargo.lock");
        let has_lock_file = lock_file.exists();
        if has_lock_file {
            cargo.arg("--locked");
        } else {
            scratch.remove_on_close(lock_file.clone().into());
        }
        let mut link_argument = OsString::from("-Clink-arg=");
        link_argument.push(object);
        cargo.arg("--").arg(link_argument);
        let artifacts = run(cargo, scratch)?;
        if !has_lock_file {
            scratch.remove_now(lock_file.as_std_path());
        }
        let Some(executable) = artifacts.iter().find_map(|built| built.executable.clone()) else {
            return Err(Error::new(format!("Cargo could not build `{}`", self.name)));
        };
        Ok(Built {
            name: self.name.clone(),
            executable: executable.into(),
            workspace: metadata.workspace_root.into(),
            sources: artifacts.iter().flat_map(source_folders).collect(),
        })
    }

    fn kind(&self) -> TargetKind {
        if self.is_example { TargetKind::Example } else { TargetKind::Bin }
    }

    fn metadata(&self) -> Result<Metadata> {
        let mut command = MetadataCommand::new();
        command.no_deps().cargo_path("cargo");
        if let Some(path) = &self.manifest_path {
            command.manifest_path(path);
        }
        command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                Error::new(stderr.trim().trim_start_matches("error: "))
            }
            error => Error::new(error),
        })
    }

    fn package<'a>(&self, metadata: &'a Metadata) -> Result<&'a Package> {
        let (kind, name) = (self.kind(), &self.name);
        let mut packages = metadata.workspace_packages();
        if let Some(wanted) = &self.package {
            packages.retain(|package| *package.name == *wanted);
            if packages.is_empty() {
                return Err(Error::new(format!("the workspace has no package `{wanted}`")));
            }
        }
        let targets = |package: &'a Package| {
            let of_kind = package.targets.iter().filter(|target| target.is_kind(self.kind()));
            of_kind.map(|target| target.name.as_str())
        };
        let names: Vec<_> = packages.iter().flat_map(|package| targets(package)).collect();
        packages.retain(|package| targets(package).any(|target| target == name));
        match packages[..] {
            [package] => Ok(package),
            [] if names.is_empty() => Err(Error::new(format!("the project has no {kind} at all"))),
            [] => Err(Error::new(format!("the project has no {kind} `{name}`"))
                .help(format!("it has {}", names.join(", ")))),
            _ => Err(Error::new(format!("several packages have a {kind} `{name}`"))
                .help("choose one with --package")),
        }
    }
}

fn run(mut cargo: Command, scratch: &Scratch) -> Result<Vec<Artifact>> {
    let (messages, writer) = io::pipe().map_err(Error::new)?;
    let _child = scratch.spawn(cargo.stdin(Stdio::null()).stdout(writer))?;
    // The command holds the pipe open.
    drop(cargo);
    let mut artifacts = Vec::new();
    for message in Message::parse_stream(BufReader::new(messages)) {
        if let Message::CompilerArtifact(artifact) = message.map_err(Error::new)? {
            artifacts.push(artifact);
        }
    }
    Ok(artifacts)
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
