//! Finds the files that a program can write through memory. No system call or breakpoint shows such a write.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use curfew_process::proc;
use nix::unistd::Pid;

/// A program may make up any number of names.
const MAX_NAMED: usize = 4;

/// Those of all executions, as the program's current folder sees them.
#[derive(Debug, Default)]
pub struct MappedFiles(Mutex<BTreeSet<PathBuf>>);

impl MappedFiles {
    /// Notes those that `process`, which was started in `folder`, has now.
    pub fn look_at(&self, process: Pid, folder: &Path) {
        let maps = fs::read(proc::folder(process).join("maps")).unwrap_or_default();
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for path in String::from_utf8_lossy(&maps).lines().filter_map(writable_file) {
            files.insert(path.strip_prefix(folder).unwrap_or(path).to_owned());
            if files.len() > MAX_NAMED + 1 {
                files.pop_last();
            }
        }
    }

    /// The row for the report's list of what was not covered, if there were any.
    pub fn row(&self) -> Option<(&'static str, String)> {
        let files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let names: Vec<_> = files.iter().take(MAX_NAMED).map(|it| it.to_string_lossy()).collect();
        let (names, more) =
            (names.join(", "), if files.len() > MAX_NAMED { " and others" } else { "" });
        let why = format!("writes through memory to {names}{more} were not followed, and may tear");
        (!files.is_empty()).then_some(("mapped files", why))
    }
}

/// The file of a line of `/proc/PID/maps`, if writes reach it and it outlives the process.
fn writable_file(line: &str) -> Option<&Path> {
    let mode = line.split(' ').nth(1)?;
    let path = &line[line.find(" /")? + 1..];
    // All of `/dev` is devices but for `/dev/shm`, where glibc also keeps its semaphores.
    let is_data = match path.strip_prefix("/dev/shm/") {
        Some(name) => !name.starts_with("sem."),
        None => !path.starts_with("/dev/") && !path.contains("/hsperfdata_"),
    };
    let is_kept = is_data && !path.ends_with(" (deleted)");
    (mode.contains('w') && mode.ends_with('s') && is_kept).then(|| Path::new(path))
}

#[cfg(test)]
#[test]
fn only_a_shared_and_writable_mapping_of_a_lasting_file_counts() {
    let line = |mode, path| format!("7f00-7f10 {mode} 00000000 08:01 42      {path}");
    for path in ["/data/my log", "/dev/shm/queue"] {
        assert_eq!(writable_file(&line("rw-s", path)), Some(Path::new(path)));
    }
    for (mode, path) in [
        ("r--s", "/data/log"),
        ("rw-p", "/data/log"),
        ("rw-s", "/memfd:java_heap (deleted)"),
        ("rw-s", "/tmp/hsperfdata_me/7"),
        ("rw-s", "/dev/shm/sem.lock"),
        ("rw-s", "/dev/dri/card0"),
        ("rw-s", ""),
    ] {
        assert_eq!(writable_file(&line(mode, path)), None, "{mode} {path}");
    }
}
