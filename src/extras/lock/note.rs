//! Who holds a lock, for reports alone: no decision rests on it.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::identity::{DescribedLock, Identity, Name, Site};

/// Only the lock's holder writes to it.
///
/// The last holder stays noted after the release. A thread that takes the lock again at the same
/// place then has nothing to write but a flag.
pub(super) struct Note {
    name: Name,
    is_held: AtomicBool,
    last_holder: Mutex<Option<(Identity, Site)>>,
    /// The id and the address of what `last_holder` has, to compare without locking it.
    last_id: AtomicU64,
    last_site: AtomicUsize,
}

impl Note {
    pub fn new(name: Name) -> Self {
        Self {
            name,
            is_held: AtomicBool::new(false),
            last_holder: Mutex::new(None),
            last_id: AtomicU64::new(0),
            last_site: AtomicUsize::new(0),
        }
    }

    /// `holder` gives the thread whose id is `id`.
    #[inline]
    pub fn taken(&self, id: u64, at: Site, holder: impl FnOnce() -> Identity) {
        let site = ptr::from_ref(at).addr();
        let is_same_thread = self.last_id.load(Ordering::Relaxed) == id;
        if !is_same_thread || self.last_site.load(Ordering::Relaxed) != site {
            match &mut *self.last_holder.lock() {
                Some((_, last_site)) if is_same_thread => *last_site = at,
                last_holder => *last_holder = Some((holder(), at)),
            }
            self.last_id.store(id, Ordering::Relaxed);
            self.last_site.store(site, Ordering::Relaxed);
        }
        self.is_held.store(true, Ordering::Release);
    }

    #[inline]
    pub fn released(&self) {
        self.is_held.store(false, Ordering::Release);
    }
}

impl DescribedLock for Note {
    fn name(&self) -> &str {
        &self.name
    }

    fn holder(&self) -> Option<(Identity, Site)> {
        if self.is_held.load(Ordering::Acquire) { self.last_holder.lock().clone() } else { None }
    }
}
