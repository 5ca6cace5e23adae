//! Slot 2, which deletes files.

use std::cmp::Reverse;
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

impl Files {
    /// Refuses further requests, and gives the files, newest first.
    pub fn close(&mut self) -> Vec<PathBuf> {
        self.closed = true;
        let mut files = Vec::from_iter(mem::take(&mut self.places));
        files.sort_by_key(|(_, place)| Reverse(*place));
        files.into_iter().map(|(path, _)| path).collect()
    }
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
}
