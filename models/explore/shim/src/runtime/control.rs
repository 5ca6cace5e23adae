//! Whether this process is an execution under control.

use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::linux::MADVISE;
use super::system;

/// It points into memory that a fork wipes, so a child of the program's runs free.
static IS_CONTROLLED: AtomicPtr<AtomicBool> = AtomicPtr::new(ptr::null_mut());

fn controlled_flag() -> Option<&'static AtomicBool> {
    // SAFETY: the pointer is null, or to memory that is never freed.
    unsafe { IS_CONTROLLED.load(Ordering::Relaxed).as_ref() }
}

pub fn is_controlled() -> bool {
    controlled_flag().is_some_and(|flag| flag.load(Ordering::Relaxed))
}

pub fn begin() {
    const WIPE_ON_FORK: usize = 18;
    const PAGE: usize = 4096;
    let page = system::map(PAGE, None);
    system::plain(MADVISE, [page, PAGE, WIPE_ON_FORK]);
    IS_CONTROLLED.store(ptr::with_exposed_provenance_mut(page), Ordering::Relaxed);
    controlled_flag().expect("it is mapped").store(true, Ordering::Relaxed);
}
