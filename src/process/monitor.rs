//! The monitor of real programs.

use std::hash::Hash;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::seam::{Locked, Monitor};

/// The monitor of [`Native`](crate::platform::Native).
#[derive(Debug)]
pub struct NativeMonitor<T> {
    data: Mutex<T>,
    changed: Condvar,
}

impl<T: Send> Monitor<T> for NativeMonitor<T> {
    fn new(data: T) -> Self {
        Self { data: Mutex::new(data), changed: Condvar::new() }
    }

    #[inline]
    fn lock<R: Hash>(&self, section: impl FnOnce(&mut Locked<'_, T>) -> R) -> R {
        self.run(&mut self.data.lock(), section)
    }

    fn wait<R: Hash>(&self, mut section: impl FnMut(&mut Locked<'_, T>) -> Option<R>) -> R {
        let mut data = self.data.lock();
        loop {
            if let Some(result) = self.run(&mut data, &mut section) {
                return result;
            }
            self.changed.wait(&mut data);
        }
    }
}

impl<T: Send> NativeMonitor<T> {
    pub(super) fn wait_for<R: Hash>(
        &self,
        limit: Duration,
        mut section: impl FnMut(&mut Locked<'_, T>) -> Option<R>,
    ) -> Option<R> {
        let Some(deadline) = Instant::now().checked_add(limit) else {
            return Some(self.wait(section));
        };
        let mut data = self.data.lock();
        loop {
            if let Some(result) = self.run(&mut data, &mut section) {
                return Some(result);
            }
            if self.changed.wait_until(&mut data, deadline).timed_out() {
                return self.run(&mut data, &mut section);
            }
        }
    }

    fn run<R>(&self, data: &mut T, section: impl FnOnce(&mut Locked<'_, T>) -> R) -> R {
        let (result, notified) = Locked::run(data, section);
        if notified {
            self.changed.notify_all();
        }
        result
    }
}
