//! Slot 2, which deletes files.

use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;

use crate::platform::Platform;
use crate::{InProgress, Runtime};

#[derive(Default, Hash)]
pub(crate) struct Files {
    /// Each path with its place in the order of requests.
    places: BTreeMap<PathBuf, usize>,
    closed: bool,
}

impl<P: Platform> Runtime<P> {
    /// Has a file or an empty folder deleted after the hooks, so a hook can still ask. The newest
    /// request goes first. A relative path is resolved then, and a failure is ignored.
    pub fn delete_on_exit(&self, path: impl Into<PathBuf>) -> Result<(), InProgress> {
        let path = path.into();
        self.lock(|s| {
            if s.files.closed {
                return Err(InProgress);
            }
            // `files-deleted`: asking twice keeps the first place.
            let next = s.files.places.len();
            s.files.places.entry(path).or_insert(next);
            Ok(())
        })
    }

    pub(crate) fn delete_files(&self) {
        let mut files = Vec::from_iter(self.lock(|s| {
            s.files.closed = true;
            mem::take(&mut s.files.places)
        }));
        files.sort_by_key(|(_, place)| *place);
        for (path, _) in files.iter().rev() {
            P::delete(path);
        }
    }
}
