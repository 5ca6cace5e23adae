//! The files that an execution is meant to start with.
//!
//! Any other file that is there already could be the output of an earlier run. It would then pass the
//! check of an execution that has failed to write it.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use curfew_report::suite::{Error, Result, shell};

use crate::settings::Settings;

const SCRIPT_ENDINGS: [&str; 12] =
    ["sh", "bash", "awk", "jq", "py", "pyc", "pl", "rb", "js", "java", "class", "jar"];

#[derive(Debug)]
pub(crate) struct Inputs {
    /// The paths that `--copy`, the program's arguments, the clients or the services name, as they were given.
    given: Vec<PathBuf>,
    /// The relative paths of the other scripts that the check names.
    pub scripts: Vec<PathBuf>,
    /// The real paths of `given`.
    real_given: Vec<PathBuf>,
    /// The real paths of all that the check names.
    named_by_check: Vec<PathBuf>,
    here: PathBuf,
}

impl Inputs {
    pub fn find(settings: &Settings, arguments: &[OsString]) -> Result<Self> {
        let here = env::current_dir().map_err(Error::io("find", Path::new(".")))?;
        let commands = settings.clients.iter().chain(&settings.services);
        let of_commands: Vec<_> = commands.flat_map(|line| shlex::split(line)).flatten().collect();
        let words = arguments.iter().filter_map(|argument| argument.to_str());
        let words = words.chain(of_commands.iter().map(String::as_str));
        let mut given = existing_paths(words.flat_map(|word| whole_and_parts(word, "=")), &here);
        for path in &settings.copies {
            path.symlink_metadata().map_err(Error::io("copy", path))?;
            if path.file_name().is_none() {
                let message = format!(
                    "--copy takes a file or a folder by its name, and not {}",
                    path.display()
                );
                return Err(Error::new(message));
            }
            given.push(path.clone());
        }
        let words = settings.check.as_deref().and_then(shlex::split).unwrap_or_default();
        let named =
            existing_paths(words.iter().flat_map(|word| whole_and_parts(word, "=<;|&()`")), &here);
        let (real_given, named_by_check) = (real_paths(&given), real_paths(&named));
        let overlaps = |real: &PathBuf| {
            real_given.iter().any(|it| it.starts_with(real) || real.starts_with(it))
        };
        let is_other = |path: &PathBuf| !path.canonicalize().is_ok_and(|real| overlaps(&real));
        let scripts: Vec<_> =
            named.into_iter().filter(|path| path.is_relative() && is_other(path)).collect();
        if let Some(path) = scripts.iter().find(|path| !is_script(path)) {
            return Err(could_be_stale(path));
        }
        Ok(Self { given, scripts, real_given, named_by_check, here })
    }

    /// Those that a scratch folder needs a copy of.
    pub fn copies(&self) -> impl Iterator<Item = &PathBuf> {
        self.given.iter().filter(|path| path.is_relative())
    }

    /// One of the `old` files that the check has read, which may have stood in for a lost write.
    /// `written` are the old paths that any execution has changed.
    pub fn suspect<'a>(
        &self,
        old: &'a BTreeSet<PathBuf>,
        written: &BTreeSet<PathBuf>,
    ) -> Option<&'a Path> {
        let is_hidden =
            |path: &Path| path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let could_be_output = |path: &Path| {
            self.named_by_check.iter().any(|named| path.starts_with(named))
                || path
                    .strip_prefix(&self.here)
                    .is_ok_and(|rest| !is_hidden(rest) && self.here.parent().is_some())
        };
        let is_suspect = |path: &&PathBuf| {
            !self.real_given.iter().any(|given| path.starts_with(given))
                && (path.ancestors().any(|part| written.contains(part))
                    || (could_be_output(path) && !is_script(path)))
        };
        old.iter().find(is_suspect).map(|path| path.strip_prefix(&self.here).unwrap_or(path))
    }
}

fn is_script(path: &Path) -> bool {
    let has_ending = |ending: &&str| path.extension().is_some_and(|own| own == *ending);
    let is_executable = path.metadata().is_ok_and(|file| file.mode() & 0o111 != 0);
    path.is_file() && (is_executable || SCRIPT_ENDINGS.iter().any(has_ending))
}

pub(crate) fn could_be_stale(path: &Path) -> Error {
    let name = path.display();
    Error::new(format!("the check names {name}, which is here already and could hide a lost write"))
        .help(advice_on_old_file(path))
}

pub(crate) fn advice_on_old_file(path: &Path) -> String {
    let path = shell::command([path]);
    format!("remove it if the program makes it, or give `--copy {path}` to start each run with it")
}

fn whole_and_parts<'a>(word: &'a str, separators: &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::once(word).chain(word.split(move |c| separators.contains(c)))
}

/// The current folder, and one around it, say nothing about any one file.
fn existing_paths<'a>(words: impl Iterator<Item = &'a str>, here: &Path) -> Vec<PathBuf> {
    let expand = |word: &str| {
        let rest = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start));
        rest.zip(env::home_dir()).map_or(word.into(), |(rest, home)| home.join(rest))
    };
    let exists = |path: &PathBuf| path.canonicalize().is_ok_and(|real| !here.starts_with(real));
    words.map(expand).filter(exists).collect::<BTreeSet<_>>().into_iter().collect()
}

fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().flat_map(|path| path.canonicalize()).collect()
}
