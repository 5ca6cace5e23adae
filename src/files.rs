//! Slot 2, which deletes files.

use std::path::{self, Path, PathBuf};

use crate::error::InProgress;
use crate::runtime::Runtime;
use crate::seam::Platform;
use crate::state::slots::Extent;

impl<P: Platform> Runtime<P> {
    /// Has a file or an empty folder deleted after the hooks, so a hook can still ask. The newest
    /// request goes first. A relative path is resolved then, and a failure is ignored.
    ///
    /// It is refused once the files have been deleted, and in a forked child.
    pub fn delete_on_exit(&self, path: impl Into<PathBuf>) -> Result<(), InProgress> {
        self.request_deletion(path.into(), Extent::Entry)
    }

    /// As [`delete_on_exit`](Self::delete_on_exit), but a folder goes with all that is in it. No
    /// symbolic link in it is followed. A relative path is resolved now, so that a later change of
    /// the working folder cannot aim it at another tree.
    pub fn delete_tree_on_exit(&self, path: impl AsRef<Path>) -> Result<(), InProgress> {
        // This fails only if the path is empty or the working folder is gone, and an empty path
        // deletes nothing.
        let path = path::absolute(path).unwrap_or_default();
        // With a slash at its end, a link would stand for the folder that it points to.
        self.request_deletion(path.components().collect(), Extent::Tree)
    }

    fn request_deletion(&self, path: PathBuf, extent: Extent) -> Result<(), InProgress> {
        if self.options().is_in_forked_child() {
            return Err(InProgress);
        }
        self.lock(|s| {
            if s.files.closed {
                return Err(InProgress);
            }
            s.files.add(path, extent);
            Ok(())
        })
    }

    pub(crate) fn delete_files(paths: Vec<(PathBuf, Extent)>) {
        for (path, extent) in paths {
            match extent {
                Extent::Entry => P::delete(&path),
                Extent::Tree => P::delete_tree(&path),
            }
        }
    }
}
