//! Keeps the threads of a model on one processor while they hand the turn on.
//!
//! Only one of them runs at a time, and waking a thread on another processor can take ten times as
//! long, most of all on a busy machine. A thread is released before it runs the program's code again,
//! so that the program sees as many processors as ever.
#![allow(unsafe_code)]

/// The processors that the search may use.
#[cfg(target_os = "linux")]
#[derive(Clone, Copy)]
pub(super) struct Processors(libc::cpu_set_t);

#[cfg(target_os = "linux")]
impl Processors {
    /// Those of the calling thread, unless there are too many for a set.
    pub fn of_this_thread() -> Option<Self> {
        // SAFETY: zeroes are an empty set, and the call writes at most its size.
        unsafe {
            let mut set = std::mem::zeroed();
            (libc::sched_getaffinity(0, size_of_val(&set), &raw mut set) == 0).then_some(Self(set))
        }
    }

    /// Ties the calling thread, and those that it creates, to the processor that it is on.
    pub fn stay(self) {
        let mut here = self;
        // SAFETY: the number is that of a processor of this set, so it is in range.
        unsafe {
            let Ok(processor) = usize::try_from(libc::sched_getcpu()) else { return };
            libc::CPU_ZERO(&mut here.0);
            libc::CPU_SET(processor, &mut here.0);
        }
        here.release();
    }

    /// Lets the calling thread run on any of them. A refusal only costs time.
    pub fn release(self) {
        // SAFETY: the call only reads the set.
        unsafe { libc::sched_setaffinity(0, size_of_val(&self.0), &raw const self.0) };
    }
}

#[cfg(not(target_os = "linux"))]
#[derive(Clone, Copy)]
pub(super) enum Processors {}

#[cfg(not(target_os = "linux"))]
impl Processors {
    pub fn of_this_thread() -> Option<Self> {
        None
    }

    pub fn stay(self) {}

    pub fn release(self) {}
}
