//! A model of the carriers that virtual threads run on.
//!
//! Under the agent each virtual thread has a thread of the kernel's. With real carriers, the pool's
//! own races would decide which of them runs, and no token would repeat. So this says which of them
//! the JDK would have left waiting, and those are not offered to the scheduler.
//!
//! A thread that is merely held at a point could always go on, so it never starves another. With
//! some seeds it keeps its carrier meanwhile, as if the kernel had paused that. With the others the
//! pool grows by one, as if the machine were larger, so that few processors hide no race.

use curfew_jdwp::Place;

use crate::places::is_users;

/// From this version on, a thread gives up its carrier even inside `synchronized` (JEP 491).
const MONITORS_UNMOUNT: i64 = 24;
/// Later versions may let a thread unmount while another initialises a class.
const LAST_KNOWN: i64 = 25;

/// What a virtual thread has to do with a carrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mount {
    /// It needs a carrier to go on.
    Unmounted,
    /// It has one. If it blocks like this, it is pinned.
    Mounted,
    /// It neither needs a carrier nor keeps one from others, as when the JDK adds a spare one. A wait
    /// that may or may not pin counts as this, which can only hide starvation, and never invent it.
    Compensated,
}

/// How a virtual thread has stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    /// It parks, sleeps, yields, waits for a socket or joins a virtual thread.
    Parks {
        holds_monitor: bool,
    },
    EntersMonitor,
    WaitsOnMonitor,
    /// It is blocked in a native method.
    Native,
    /// It waits inside the JVM for another thread to load or initialise a class.
    AwaitsClass,
}

impl Pause {
    /// What becomes of its carrier in this version of the JDK. The innermost call comes first.
    pub fn mount(self, version: i64, stack: &[Place], has_native_caller: bool) -> Mount {
        let monitors_pin = version < MONITORS_UNMOUNT;
        let is_in = |method| stack.iter().any(|place| place.method == method);
        match self {
            Self::WaitsOnMonitor if monitors_pin => Mount::Compensated,
            Self::Native if !stack.first().is_some_and(is_users) => Mount::Compensated,
            Self::AwaitsClass if version > LAST_KNOWN => Mount::Compensated,
            Self::Native | Self::AwaitsClass => Mount::Mounted,
            Self::EntersMonitor | Self::Parks { holds_monitor: true } if monitors_pin => {
                Mount::Mounted
            }
            _ if has_native_caller || is_in("<clinit>") => Mount::Mounted,
            // It is pinned if the JVM has called the loader, and the stack does not show that.
            _ if is_in("loadClass") => Mount::Compensated,
            _ => Mount::Unmounted,
        }
    }
}

/// The pool of one execution.
#[derive(Debug)]
pub(crate) struct Carriers {
    pub count: usize,
    /// Whether it grows when a thread needs the carrier of one that is merely held.
    grows: bool,
    /// The threads that last had all carriers pinned between them.
    pub exhausted_by: Vec<usize>,
}

impl Carriers {
    pub fn new(count: usize, grows: bool) -> Self {
        Self { count: count.max(1), grows, exhausted_by: Vec::new() }
    }

    /// Of the `mounted` threads, so many are `pinned`.
    pub fn has_room(&self, mounted: usize, pinned: usize) -> bool {
        (if self.grows { pinned } else { mounted }) < self.count
    }

    /// Notes that so many threads are mounted, now that one more is.
    pub fn note_mounted(&mut self, mounted: usize) {
        if self.grows {
            self.count = self.count.max(mounted);
        }
    }

    pub fn note_pinned(&mut self, pinned: Vec<usize>) {
        if pinned.len() >= self.count {
            // A larger pool would not have run out, so the execution has to stay with this size.
            (self.grows, self.exhausted_by) = (false, pinned);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stack(calls: &[(&str, &str)]) -> Vec<Place> {
        let place = |&(class, method): &(&str, &str)| Place {
            class: class.into(),
            method: method.into(),
            file: None,
            line: None,
        };
        calls.iter().map(place).collect()
    }

    #[test]
    fn monitors_pin_only_before_jdk_24_and_initialisers_always() {
        use Mount::{Compensated, Mounted, Unmounted};
        let plain = stack(&[("java.lang.Object", "wait0"), ("Job", "run")]);
        let initialiser = stack(&[("Job", "load"), ("Job", "<clinit>")]);
        for (pause, stack, expected) in [
            (Pause::Parks { holds_monitor: false }, &plain, [Unmounted, Unmounted]),
            (Pause::Parks { holds_monitor: true }, &plain, [Mounted, Unmounted]),
            (Pause::EntersMonitor, &plain, [Mounted, Unmounted]),
            (Pause::WaitsOnMonitor, &plain, [Compensated, Unmounted]),
            (Pause::Native, &plain, [Compensated, Compensated]),
            (Pause::Parks { holds_monitor: false }, &initialiser, [Mounted, Mounted]),
            (Pause::WaitsOnMonitor, &initialiser, [Compensated, Mounted]),
        ] {
            assert_eq!([21, 25].map(|jdk| pause.mount(jdk, stack, false)), expected, "{pause:?}");
        }
    }

    #[test]
    fn a_pool_grows_for_held_threads_until_pinned_ones_have_exhausted_it() {
        let mut pool = Carriers::new(1, true);
        assert!(pool.has_room(1, 0));
        pool.note_mounted(2);
        pool.note_pinned(vec![4]);
        assert!(pool.has_room(2, 1) && !pool.has_room(2, 2));
        pool.note_pinned(vec![4, 5]);
        assert!(!pool.has_room(2, 0) && pool.has_room(1, 0));
        assert_eq!((pool.count, pool.exhausted_by), (2, vec![4, 5]));
    }
}
