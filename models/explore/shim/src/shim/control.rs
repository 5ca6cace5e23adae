//! Whether this process is an execution under control.

use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::sys;

/// Points into memory that a fork wipes, so a child of the program's runs free.
static IS_CONTROLLED: AtomicPtr<AtomicBool> = AtomicPtr::new(ptr::null_mut());

fn controlled_flag() -> Option<&'static AtomicBool> {
    // SAFETY: the pointer is null, or to memory that is never freed.
    unsafe { IS_CONTROLLED.load(Ordering::Relaxed).as_ref() }
}

pub fn is_controlled() -> bool {
    controlled_flag().is_some_and(|flag| flag.load(Ordering::Relaxed))
}

pub fn init() {
    let page = sys::map_wiped_on_fork().expect("there is a page of memory");
    IS_CONTROLLED.store(page.cast(), Ordering::Relaxed);
    controlled_flag().expect("it is mapped").store(true, Ordering::Relaxed);
}
