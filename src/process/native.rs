//! The platform of real programs.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{ending, refusal, stall, sys};
use crate::platform::{End, Identity, Locked, Monitor, Platform};

/// Operating-system threads and parking_lot's locks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Native;

/// The monitor of [`Native`].
#[derive(Debug)]
pub struct NativeMonitor<T> {
    data: Mutex<T>,
    changed: Condvar,
}

thread_local! {
    /// With no destructor, so that it still works under `atexit`.
    static ACTING_AS: ManuallyDrop<RefCell<Option<Identity>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
    static OUTSIDER: Identity =
        Identity::hidden::<Native>(thread::current().name().unwrap_or("unnamed").to_owned());
}

impl Platform for Native {
    type Monitor<T: Hash + Send + 'static> = NativeMonitor<T>;

    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        refusal::check("a real thread");
        thread::Builder::new().name(name.replace('\0', "")).spawn(body).map(drop)
    }

    fn exit(end: End) -> ! {
        refusal::check("an exit of the real process");
        ending::exit(end)
    }

    fn halt(end: End) -> ! {
        refusal::check("a halt of the real process");
        ending::halt(end)
    }

    fn stall() -> ! {
        loop {
            thread::sleep(Duration::MAX);
        }
    }

    fn sleep(duration: Duration) {
        thread::sleep(duration);
    }

    fn wait_for<T: Hash + Send + 'static, R: Hash>(
        monitor: &NativeMonitor<T>,
        limit: Duration,
        mut section: impl FnMut(&mut Locked<'_, T>) -> Option<R>,
    ) -> Option<R> {
        let Some(deadline) = Instant::now().checked_add(limit) else {
            return Some(monitor.wait(section));
        };
        let mut data = monitor.data.lock();
        loop {
            if let Some(result) = monitor.run(&mut data, &mut section) {
                return Some(result);
            }
            if monitor.changed.wait_until(&mut data, deadline).timed_out() {
                return monitor.run(&mut data, &mut section);
            }
        }
    }

    fn hang_back(mut before: usize, mut backlog: impl FnMut() -> usize) {
        // About what a thread costs to create. Workers that are faster than that need no help.
        const PAUSE: Duration = Duration::from_micros(100);
        loop {
            let now = backlog();
            if now >= before {
                return;
            }
            before = now;
            thread::sleep(PAUSE);
        }
    }

    fn pick(_count: usize) -> usize {
        0
    }

    #[inline]
    fn fresh_id() -> u64 {
        // Each thread takes a block at a time, so that threads do not fight over the counter.
        const BLOCK: u64 = 1024;
        static NEXT_BLOCK: AtomicU64 = AtomicU64::new(0);
        thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
        let id = match NEXT.get() {
            next if next % BLOCK == 0 => NEXT_BLOCK.fetch_add(BLOCK, Ordering::Relaxed),
            next => next,
        };
        NEXT.set(id + 1);
        id
    }

    fn current() -> Identity {
        (ACTING_AS.with(|acting| acting.borrow().clone()))
            .or_else(|| OUTSIDER.try_with(Identity::clone).ok())
            .unwrap_or_else(|| Identity::hidden::<Self>("exiting thread"))
    }

    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R {
        let outer = ACTING_AS.with(|acting| acting.replace(Some(thread.clone())));
        let result = body();
        ACTING_AS.with(|acting| acting.replace(outer));
        result
    }

    fn delete(path: &Path) {
        _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
    }

    fn warn(message: impl FnOnce() -> String) {
        sys::write_to_stderr(format!("curfew: {}\n", message()).as_bytes());
    }

    #[inline]
    fn before_use(what: &'static str) {
        refusal::check(what);
    }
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
        let (mut waited, mut has_warned) = (Duration::ZERO, false);
        loop {
            if let Some(result) = self.run(&mut data, &mut section) {
                return result;
            }
            let me = Native::current();
            let Some(hooks) = me.awaited_hooks().filter(|_| !has_warned) else {
                self.changed.wait(&mut data);
                continue;
            };
            if self.changed.wait_for(&mut data, stall::INTERVAL).timed_out() {
                waited += stall::INTERVAL;
                has_warned = MutexGuard::unlocked(&mut data, || {
                    stall::report(&me, &hooks, waited)
                        .map(|report| Native::warn(|| report))
                        .is_some()
                });
            }
        }
    }
}

impl<T> NativeMonitor<T> {
    fn run<R>(&self, data: &mut T, section: impl FnOnce(&mut Locked<'_, T>) -> R) -> R {
        let (result, notified) = Locked::run(data, section);
        if notified {
            self.changed.notify_all();
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::{Native, Platform};

    #[test]
    fn a_thread_hangs_back_exactly_until_the_backlog_stops_shrinking() {
        for backlogs in [&[6][..], &[9], &[5, 3, 3], &[5, 0, 2]] {
            let mut left = backlogs.iter();
            Native::hang_back(6, || *left.next().expect("it should have gone ahead"));
            assert_eq!(left.len(), 0, "{backlogs:?}");
        }
    }
}
