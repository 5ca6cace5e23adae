//! What a run must not leave behind: its child processes and its folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use curfew_report::suite::{Error, Result};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use crate::proc;
use crate::scratch_folder::ScratchFolder;

/// The child processes of a run, and the temporary folder that they work in.
///
/// Clones share them. They go when any clone is [closed](Self::close), or the last is dropped.
#[derive(Clone, Debug, Default)]
pub struct Scratch(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// Held for reading while a file or a process is made, so that closing misses none.
    closed: RwLock<bool>,
    children: Mutex<HashSet<Pid>>,
    /// Made when it is first needed.
    folder: Mutex<Option<ScratchFolder>>,
    /// Files outside the folder that a child leaves.
    litter: Mutex<Vec<PathBuf>>,
    /// If strays are adopted: the children that are not ours, as in `curfew ... > >(tee log)`.
    spared: Option<Vec<Pid>>,
}

impl Scratch {
    /// For a program that starts no other process. On Linux it adopts the descendants that outlive
    /// their adapter, and closing kills every child that this process has had since.
    pub fn adopting_strays() -> Result<Self> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true).map_err(Error::new)?;
        let mut shared = Shared::default();
        shared.spared = Some(proc::children(Pid::this()));
        Ok(Self(Arc::new(shared)))
    }

    /// Kills the children and removes the folder, without waiting for the threads that use them.
    /// Every run, under way or to come, then gives an error.
    pub fn close(&self) {
        self.0.close();
    }

    /// Does something brief that closing has to wait for, unless it is closed already.
    pub fn while_open<T>(&self, action: impl FnOnce() -> Result<T>) -> Result<T> {
        let closed = self.0.closed.read().unwrap_or_else(PoisonError::into_inner);
        if *closed { Err(stopped()) } else { action() }
    }

    /// The temporary folder.
    pub fn folder(&self) -> Result<PathBuf> {
        self.while_open(|| {
            let mut folder = lock(&self.0.folder);
            if let Some(folder) = &*folder {
                return Ok(folder.path.clone());
            }
            let temp = std::path::absolute(std::env::temp_dir()).map_err(Error::new)?;
            let new = ScratchFolder::new_in(&temp)
                .map_err(Error::io("make a scratch folder in", &temp))?;
            Ok(folder.insert(new).path.clone())
        })
    }

    /// Has closing also remove `file`, which a child is about to make.
    pub fn remove_on_close(&self, file: PathBuf) {
        lock(&self.0.litter).push(file);
    }

    /// Removes such a file sooner, so that it is gone even if this process is killed.
    pub fn remove_now(&self, file: &Path) {
        lock(&self.0.litter).retain(|other| other != file);
        // The child may not have come to make it.
        let _ = std::fs::remove_file(file);
    }

    pub(crate) fn folder_if_made(&self) -> Option<PathBuf> {
        lock(&self.0.folder).as_ref().map(|folder| folder.path.clone())
    }

    pub(crate) fn add_child(&self, child: Pid) {
        lock(&self.0.children).insert(child);
    }

    /// Kills a child's process group and `family`, unless closing has: the ids may be others' now.
    pub(crate) fn end_child(&self, child: Pid, family: &[Pid]) {
        let mut children = lock(&self.0.children);
        if children.remove(&child) {
            kill_all(child, family);
        }
    }
}

impl Shared {
    fn close(&self) {
        let mut closed = self.closed.write().unwrap_or_else(PoisonError::into_inner);
        *closed = true;
        for child in lock(&self.children).drain() {
            kill_all(child, &proc::family(child));
        }
        if let Some(spared) = &self.spared {
            kill_strays(spared.clone());
        }
        // Last, so that nothing writes there while it is removed.
        drop(lock(&self.folder).take());
        for file in lock(&self.litter).drain(..) {
            // The child may not have come to make it.
            let _ = std::fs::remove_file(file);
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.close();
    }
}

/// The error of a run whose result is no longer wanted.
pub fn stopped() -> Error {
    Error::new("the run was stopped")
}

/// `family` reaches descendants that have left the process group.
fn kill_all(group: Pid, family: &[Pid]) {
    // These fail only if nobody is left to kill.
    let _ = killpg(group, Signal::SIGKILL);
    for &pid in family {
        let _ = kill(pid, Signal::SIGKILL);
    }
}

/// Each death hands the stray's own children to this process, so this goes on until there is none.
fn kill_strays(mut spared: Vec<Pid>) {
    loop {
        let mut strays = proc::children(Pid::this());
        strays.retain(|stray| !spared.contains(stray));
        if strays.is_empty() {
            return;
        }
        for stray in strays {
            if kill(stray, Signal::SIGKILL) == Err(Errno::EPERM) {
                spared.push(stray);
            } else {
                // It fails if the thread that started the child has reaped it first.
                let _ = waitpid(stray, None);
            }
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
