//! A temporary folder that the next run removes if this one is killed.
//!
//! Its owner holds a lock on a file inside it, and the kernel lets go of that however the owner ends.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use crate::remove::remove_tree;

const PREFIX: &str = "curfew-";
/// Only a folder with this in it is ever taken for a scratch folder.
const LOCK_FILE: &str = ".curfew-scratch-lock";

#[derive(Debug)]
pub(crate) struct ScratchFolder {
    pub path: PathBuf,
    _lock: File,
}

impl ScratchFolder {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        remove_abandoned(parent);
        let folder = TempDir::with_prefix_in(PREFIX, parent)?;
        // It is locked before it has its name, so no other run finds it free.
        let lock = NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let _lock = lock.persist(folder.path().join(LOCK_FILE))?;
        Ok(Self { path: folder.keep(), _lock })
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // The next run tries again.
        let _ = remove_tree(&self.path);
    }
}

fn remove_abandoned(parent: &Path) {
    let is_ours = |entry: &fs::DirEntry| {
        let user = nix::unistd::geteuid().as_raw();
        entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user)
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten().filter(is_ours) {
        if File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = remove_tree(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_scratch_folder_whose_owner_is_gone_is_removed() {
        let parent = TempDir::new().unwrap();
        let in_use = ScratchFolder::new_in(parent.path()).unwrap();
        let [abandoned, users] = ["curfew-old", "curfew-notes"].map(|n| parent.path().join(n));
        fs::create_dir(&abandoned).unwrap();
        fs::write(abandoned.join(LOCK_FILE), "").unwrap();
        fs::create_dir(&users).unwrap();
        drop(ScratchFolder::new_in(parent.path()).unwrap());
        assert_eq!([&in_use.path, &abandoned, &users].map(|f| f.exists()), [true, false, true]);
    }
}
