//! Who holds a lock, for reports alone: no decision rests on it.

use std::panic::Location;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::identity::{DescribedLock, Identity, Name, Site};

/// Only the lock's holder writes to it.
///
/// The last holder stays noted after the release. A thread that takes the lock again then has only to
/// store the place.
pub(super) struct Note {
    name: Name,
    /// A [`Site`], or null while the lock is free.
    held_at: AtomicPtr<Location<'static>>,
    last_holder: Mutex<Option<Identity>>,
    /// The id of `last_holder`, to compare without locking it.
    last_id: AtomicU64,
}

impl Note {
    pub fn new(name: Name) -> Self {
        Self {
            name,
            held_at: AtomicPtr::default(),
            last_holder: Mutex::new(None),
            last_id: AtomicU64::new(u64::MAX),
        }
    }

    /// `holder` gives the thread whose id is `id`.
    #[inline]
    pub fn taken(&self, id: u64, at: Site, holder: impl FnOnce() -> Identity) {
        if self.last_id.load(Ordering::Relaxed) != id {
            self.change_holder(holder());
        }
        self.held_at.store(ptr::from_ref(at).cast_mut(), Ordering::Release);
    }

    fn change_holder(&self, holder: Identity) {
        self.last_id.store(holder.id(), Ordering::Relaxed);
        *self.last_holder.lock() = Some(holder);
    }

    #[inline]
    pub fn released(&self) {
        self.held_at.store(ptr::null_mut(), Ordering::Release);
    }
}

impl DescribedLock for Note {
    fn name(&self) -> &str {
        &self.name
    }

    #[allow(unsafe_code)]
    fn holder(&self) -> Option<(Identity, Site)> {
        // SAFETY: the pointer is null or comes from a `&'static Location`.
        let at = unsafe { self.held_at.load(Ordering::Acquire).as_ref() }?;
        Some((self.last_holder.lock().clone()?, at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seam::Native;

    #[test]
    fn a_lock_that_was_released_has_no_holder() {
        let (note, me) = (Note::new("lock".into()), Identity::hidden::<Native>("me"));
        note.taken(me.id(), Location::caller(), || me.clone());
        assert_eq!(note.holder().unwrap().0, me);
        note.released();
        assert_eq!(note.holder(), None);
    }
}
