//! Files of `/proc` that stay open for the next use, while there are descriptors to spare.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A process may have only 1,024, and every job's tree draws on them.
const MAX_KEPT: usize = 400;

static KEPT: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug, Default)]
pub(super) struct KeptFile(Option<File>);

impl KeptFile {
    pub fn with<T>(
        &mut self,
        open: impl FnOnce() -> io::Result<File>,
        work: impl FnOnce(&File) -> io::Result<T>,
    ) -> io::Result<T> {
        if let Some(file) = &self.0 {
            return work(file);
        }
        let file = open()?;
        let result = work(&file);
        let has_room =
            KEPT.fetch_update(Relaxed, Relaxed, |kept| (kept < MAX_KEPT).then_some(kept + 1));
        self.0 = has_room.ok().map(|_| file);
        result
    }
}

impl Drop for KeptFile {
    fn drop(&mut self) {
        KEPT.fetch_sub(self.0.iter().count(), Relaxed);
    }
}
