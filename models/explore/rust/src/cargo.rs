//! Has Cargo build a target, and say how it would start it.
//!
//! Cargo has no command that prints the variables which it sets. Working them out here would mean
//! reading its configuration and the output of build scripts as each release does. So Cargo is asked to
//! start the target, through a `runner` that only writes down what it was given.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use cargo_metadata::{Artifact, Message, Metadata, TargetKind};
use curfew_process::Scratch;
use curfew_report::suite::{Error, Result};
use tempfile::NamedTempFile;

use crate::target::{CargoTarget, Kind};

/// Cargo splits a runner at spaces, so its script comes as its input and not by a path.
const RUNNER: &str = "sh -s";
/// It reads `/proc`, since a shell adds variables and drops those with unusual names.
const RUNNER_SCRIPT: &str =
    r#"{ printf '%s\0' "$1" "$(pwd -P)"; cat /proc/$$/environ; } >"$CURFEW_LAUNCH""#;
const HOSTS: [&str; 2] = ["x86_64-unknown-linux-gnu", "x86_64-unknown-linux-musl"];

/// A target that Cargo has built as it always does.
#[derive(Debug)]
pub struct PlainBuild {
    /// What `cargo run` or `cargo test` would start. Only a test has a current folder.
    pub command: Command,
    /// Whether Tokio is among its dependencies.
    pub has_tokio: bool,
}

impl CargoTarget {
    /// Cargo's own messages go to standard error.
    pub fn build_plainly(&self, arguments: &[OsString], scratch: &Scratch) -> Result<PlainBuild> {
        let (launch, artifacts) = Cargo::new(self, scratch)?.build()?;
        let has_tokio = artifacts.iter().any(|artifact| artifact.target.name == "tokio");
        Ok(PlainBuild { command: launch.command(arguments), has_tokio })
    }
}

/// How Cargo would start a target.
#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub executable: PathBuf,
    /// Unless it is the user's current folder.
    pub folder: Option<PathBuf>,
    /// Those that Cargo adds or changes.
    variables: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.executable);
        command.args(arguments).envs(self.variables.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// Cargo, as it is called for one target.
pub(crate) struct Cargo<'a> {
    pub metadata: Metadata,
    /// Besides the user's.
    pub flags: Vec<OsString>,
    /// For the build alone: the program does not get them.
    pub variables: Vec<(&'static str, PathBuf)>,
    target: &'a CargoTarget,
    manifest: PathBuf,
    scratch: &'a Scratch,
}

impl<'a> Cargo<'a> {
    pub fn new(target: &'a CargoTarget, scratch: &'a Scratch) -> Result<Self> {
        let metadata = target.metadata()?;
        let manifest = target.package(&metadata)?.manifest_path.clone().into();
        Ok(Self { metadata, flags: Vec::new(), variables: Vec::new(), target, manifest, scratch })
    }

    /// It leaves the lock file as it was, or absent.
    pub fn build(&mut self) -> Result<(Launch, Vec<Artifact>)> {
        let lock_file = self.metadata.workspace_root.as_std_path().join("Cargo.lock");
        let has_lock_file = lock_file.exists();
        if has_lock_file {
            self.refuse_if_stale(&lock_file)?;
            self.flags.push("--locked".into());
        } else {
            self.scratch.remove_on_close(lock_file.clone());
        }
        let built = self.compile().and_then(|artifacts| Ok((self.launch(&artifacts)?, artifacts)));
        if !has_lock_file {
            self.scratch.remove_now(&lock_file);
        }
        built
    }

    /// Cargo's own advice would be to remove a flag that the user has not given.
    fn refuse_if_stale(&self, lock_file: &Path) -> Result<()> {
        let mut cargo = Command::new("cargo");
        cargo.args(["tree", "--locked", "--depth=0", "--edges=normal", "--manifest-path"]);
        cargo.arg(&self.manifest).stdin(Stdio::null());
        // The build reports any other error.
        if !String::from_utf8_lossy(&self.all_output(cargo)?).contains("--locked") {
            return Ok(());
        }
        let lock_file = lock_file.display();
        Err(Error::new(format!("{lock_file} is out of date, and curfew does not change it"))
            .help("run `cargo update --workspace`, which adds only what is missing"))
    }

    fn compile(&self) -> Result<Vec<Artifact>> {
        let is_test = self.target.kind == Kind::Test;
        let mut cargo = self.command(if is_test { &["test", "--no-run"] } else { &["build"] });
        let (messages, writer) = io::pipe().map_err(Error::new)?;
        cargo.arg("--message-format=json-render-diagnostics").stdin(Stdio::null()).stdout(writer);
        let _child = self.scratch.spawn(&mut cargo)?;
        // The command holds the pipe open.
        drop(cargo);
        let (mut artifacts, mut has_succeeded) = (Vec::new(), false);
        for message in Message::parse_stream(BufReader::new(messages)) {
            match message.map_err(Error::new)? {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::BuildFinished(finished) => has_succeeded = finished.success,
                _ => {}
            }
        }
        let failure = || Error::new(format!("Cargo could not build `{}`", self.target.name));
        has_succeeded.then_some(artifacts).ok_or_else(failure)
    }

    fn launch(&self, artifacts: &[Artifact]) -> Result<Launch> {
        let is_test = self.target.kind == Kind::Test;
        let notes = NamedTempFile::new_in(self.scratch.folder()?).map_err(Error::new)?;
        let (script, mut writer) = io::pipe().map_err(Error::new)?;
        writeln!(writer, "{RUNNER_SCRIPT}").map_err(Error::new)?;
        drop(writer);
        let mut cargo = self.command(if is_test { &["test"] } else { &["run"] });
        cargo.stdin(script).env("CURFEW_LAUNCH", notes.path());
        cargo.envs(runner_variables(artifacts).map(|name| (name, RUNNER)));
        let ours: Vec<_> = cargo.get_envs().map(|(name, _)| name.to_owned()).collect();
        let said = self.all_output(cargo)?;

        let notes = fs::read(&notes).map_err(Error::io("read", notes.path()))?;
        let mut words = notes.split(|&byte| byte == 0);
        let mut path = || words.next().map(|word| Path::new(OsStr::from_bytes(word)));
        let (Some(executable), Some(folder)) = (path(), path()) else {
            let (name, said) = (&self.target.name, String::from_utf8_lossy(&said));
            return Err(Error::new(format!("Cargo would not start `{name}`:\n{}", said.trim())));
        };
        let variables = words.filter_map(name_and_value).filter(|(name, value)| {
            !ours.contains(name) && env::var_os(name).as_ref() != Some(value)
        });
        Ok(Launch {
            executable: folder.join(executable),
            folder: is_test.then(|| folder.into()),
            variables: variables.collect(),
        })
    }

    fn command(&self, subcommand: &[&str]) -> Command {
        let CargoTarget { name, kind, flags, .. } = self.target;
        let mut cargo = Command::new("cargo");
        cargo.args(subcommand).arg("--manifest-path").arg(&self.manifest);
        cargo.arg(format!("--{}={name}", TargetKind::from(*kind))).args(flags).args(&self.flags);
        cargo.envs(self.variables.iter().cloned());
        cargo
    }

    fn all_output(&self, mut cargo: Command) -> Result<Vec<u8>> {
        let (mut reader, writer) = io::pipe().map_err(Error::new)?;
        cargo.stdout(writer.try_clone().map_err(Error::new)?).stderr(writer);
        let _child = self.scratch.spawn(&mut cargo)?;
        // The command holds the pipe open.
        drop(cargo);
        let mut output = Vec::new();
        reader.read_to_end(&mut output).map_err(Error::new)?;
        Ok(output)
    }
}

/// The variables that set a runner, for every triple that the build may have been for. If one were
/// missed, Cargo would really start the program. A triple other than the host's names a folder.
fn runner_variables(artifacts: &[Artifact]) -> impl Iterator<Item = String> {
    let executables = artifacts.iter().filter_map(|artifact| artifact.executable.as_ref());
    let folders = executables.flat_map(|executable| executable.iter());
    let triples = folders.filter(|name| !name.contains(['/', '='])).chain(HOSTS);
    triples
        .map(|name| format!("CARGO_TARGET_{}_RUNNER", name.to_uppercase().replace(['-', '.'], "_")))
}

fn name_and_value(variable: &[u8]) -> Option<(OsString, OsString)> {
    let equals = variable.iter().position(|&byte| byte == b'=')?;
    let owned = |bytes| OsStr::from_bytes(bytes).to_owned();
    Some((owned(&variable[..equals]), owned(&variable[equals + 1..])))
}
