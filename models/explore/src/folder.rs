//! The folder in which an execution runs.
//!
//! It starts out empty but for copies of the relative paths that the user named. They are copies, so
//! that no execution changes the user's files or sees what another wrote.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use curfew_report::suite::{Error, Result};
use walkdir::WalkDir;

use crate::program::Workplace;
use crate::settings::Settings;

/// What is copied for every execution has to be small.
const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 64 << 20;
const SCRIPT_ENDINGS: [&str; 10] =
    ["sh", "bash", "awk", "jq", "py", "pl", "rb", "js", "java", "jar"];

/// The relative paths that executions get copies of.
#[derive(Debug, Default)]
pub(crate) struct Copies {
    /// Those that `--copy` or the program's arguments name.
    pub for_program: Vec<PathBuf>,
    /// The scripts that the check names. They are copied after the execution.
    pub for_check: Vec<PathBuf>,
}

impl Copies {
    pub fn find(settings: &Settings, arguments: &[OsString]) -> Result<Self> {
        let words = arguments.iter().filter_map(|argument| argument.to_str());
        let mut for_program = existing_paths(words.flat_map(|word| whole_and_parts(word, "=")));
        for path in &settings.copies {
            path.symlink_metadata().map_err(Error::io("copy", path))?;
            if !is_inside_a_folder(path) {
                let message = format!("--copy takes a relative path, and not {}", path.display());
                return Err(Error::new(message).help("name a file or a folder, other than `.`"));
            }
            for_program.push(path.clone());
        }
        let words = settings.check.as_deref().and_then(shlex::split).unwrap_or_default();
        let mut for_check =
            existing_paths(words.iter().flat_map(|word| whole_and_parts(word, "=<;|&()`")));
        // A second copy would bring back what the program has deleted.
        for_check.retain(|path| !for_program.iter().any(|given| overlap(path, given)));
        // If no execution writes it, a copy of last week's output would pass the check.
        if let Some(path) = for_check.iter().find(|path| !is_script(path)) {
            return Err(could_be_stale(path));
        }
        for_program.iter().chain(&for_check).try_for_each(|path| refuse_if_large(path))?;
        Ok(Self { for_program, for_check })
    }

    /// The most levels by which a path climbs out of the current folder.
    fn height(&self) -> usize {
        let climbs =
            |path: &PathBuf| path.components().filter(|c| *c == Component::ParentDir).count();
        self.for_program.iter().chain(&self.for_check).map(climbs).max().unwrap_or(0)
    }
}

fn is_script(path: &Path) -> bool {
    let has_ending = |ending: &&str| path.extension().is_some_and(|own| own == *ending);
    let is_executable = path.metadata().is_ok_and(|file| file.mode() & 0o111 != 0);
    path.is_file() && (is_executable || SCRIPT_ENDINGS.iter().any(has_ending))
}

fn could_be_stale(path: &Path) -> Error {
    let path = path.display();
    Error::new(format!("the check names {path}, which is here already and could hide a lost write"))
        .help(format!(
            "remove it if the program makes it, or give `--copy {path}` to start each execution with it"
        ))
}

fn whole_and_parts<'a>(word: &'a str, separators: &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::once(word).chain(word.split(move |c| separators.contains(c)))
}

fn existing_paths<'a>(words: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let exists = |path: &PathBuf| is_inside_a_folder(path) && path.exists();
    let mut paths: Vec<_> = words.map(PathBuf::from).filter(exists).collect();
    paths.sort();
    paths.dedup();
    paths
}

/// Whether two relative paths are the same, or one lies inside the other.
fn overlap(one: &Path, other: &Path) -> bool {
    let is_real = |part: &Component| *part != Component::CurDir;
    one.components().filter(is_real).zip(other.components().filter(is_real)).all(|(a, b)| a == b)
}

fn is_inside_a_folder(path: &Path) -> bool {
    path.is_relative() && path.file_name().is_some()
}

fn refuse_if_large(path: &Path) -> Result<()> {
    let mut bytes = 0;
    for (files, entry) in WalkDir::new(path).follow_links(true).into_iter().enumerate() {
        bytes += entry.and_then(|entry| entry.metadata()).map_err(Error::io("read", path))?.len();
        if files >= MOST_FILES || bytes > MOST_BYTES {
            let (path, mebibytes) = (path.display(), MOST_BYTES >> 20);
            let message = format!(
                "{path} is too large to copy for every execution: \
                 it has over {MOST_FILES} files or {mebibytes} MiB"
            );
            return Err(Error::new(message).help("give its absolute path, if it is only read"));
        }
    }
    Ok(())
}

/// One job's folders.
pub(crate) struct Folders<'a> {
    pub workplace: Workplace,
    /// The working folder lies so deep in this that every copied path stays inside.
    top: PathBuf,
    copies: &'a Copies,
}

impl<'a> Folders<'a> {
    pub fn new(settings: &Settings, copies: &'a Copies, job: usize) -> Result<Self> {
        // Every job's paths have one length, so that a program takes the same steps in each.
        let private = settings.scratch.folder()?.join(format!("job{job:03}"));
        let top = private.join("work");
        let workplace = Workplace {
            job,
            folder: (0..copies.height()).fold(top.clone(), |folder, _| folder.join("in")),
            temporary: private.join("tmp"),
            private,
            scratch: settings.scratch.clone(),
        };
        let folders = Self { workplace, top, copies };
        folders.prepare_for_program()?;
        Ok(folders)
    }

    pub fn prepare_for_program(&self) -> Result<()> {
        let Workplace { folder, temporary, scratch, .. } = &self.workplace;
        scratch.while_open(|| {
            empty(&self.top).map_err(Error::io("empty", &self.top))?;
            empty(temporary).map_err(Error::io("empty", temporary))?;
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            self.copy(&self.copies.for_program)
        })
    }

    pub fn prepare_for_check(&self) -> Result<()> {
        let Workplace { folder, scratch, .. } = &self.workplace;
        // In an execution that fails to write it, the old one would pass the check.
        if let Some(path) = self.copies.for_check.iter().find(|path| folder.join(path).exists()) {
            return Err(could_be_stale(path));
        }
        scratch.while_open(|| self.copy(&self.copies.for_check))
    }

    fn copy(&self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            if !self.workplace.folder.join(path).exists() {
                copy_tree(path, &self.workplace.folder).map_err(Error::io("copy", path))?;
            }
        }
        Ok(())
    }
}

fn empty(folder: &Path) -> io::Result<()> {
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => return Ok(()),
        Ok(Some(_)) => fs::remove_dir_all(folder)?,
        Err(_) => {}
    }
    fs::create_dir_all(folder)
}

fn copy_tree(path: &Path, into: &Path) -> io::Result<()> {
    if let Some(parent) = into.join(path).parent() {
        fs::create_dir_all(parent)?;
    }
    for entry in WalkDir::new(path).follow_links(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            fs::create_dir_all(into.join(entry.path()))?;
        } else if entry.file_type().is_file() {
            copy_file(entry.path(), &into.join(entry.path()))?;
        }
    }
    Ok(())
}

/// Linux will not run a file that is open for writing, and a child that another job is just starting
/// holds ours open for a moment. The lock is free only once that child has let go too.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut original, mut copy) = (File::open(from)?, File::create(to)?);
    copy.lock()?;
    io::copy(&mut original, &mut copy)?;
    copy.set_permissions(original.metadata()?.permissions())?;
    drop(copy);
    File::open(to)?.lock_shared()
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::thread;

    use super::*;

    #[test]
    fn a_copied_program_runs_while_other_jobs_start_children() {
        let copy_and_run = || {
            let folder = tempfile::tempdir().unwrap();
            for number in 0..50 {
                let copy = folder.path().join(number.to_string());
                copy_file(Path::new("/bin/sh"), &copy).unwrap();
                assert!(
                    Command::new(copy).arg0("sh").args(["-c", ":"]).status().unwrap().success()
                );
            }
        };
        thread::scope(|jobs| (0..4).for_each(|_| drop(jobs.spawn(copy_and_run))));
    }
}
