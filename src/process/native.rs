//! The platform of real programs.

use std::any::Any;
use std::cell::Cell;
use std::hash::Hash;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fs, io, thread};

use super::monitor::NativeMonitor;
use super::system::System;
use super::{
    current, ending, messages, refusal, signals, stall, stdout, sys, thread_end, unread_output,
};
use crate::cause::{End, Signal};
use crate::error::InstallError;
use crate::identity::Identity;
use crate::options::Options;
use crate::seam::{Event, Locked, Native, Platform};

/// Called on a thread that is in an exit, and so will never go back to its work.
pub(crate) static ON_EXITING: OnceLock<fn()> = OnceLock::new();

sys::run_around_main!(before_main, ending::after_handlers);

extern "C" fn before_main() {
    unread_output::find_next_write();
    // What is set up first runs last, and that is the place for both of these.
    ending::add_last_checkpoints();
    thread_end::watch_if_main();
}

impl Platform for Native {
    type Monitor<T: Hash + Send + 'static> = NativeMonitor<T>;

    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        refusal::check("a real thread");
        thread::Builder::new().name(name.replace('\0', "")).spawn(|| thread_end::carry(body))?;
        Ok(())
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
        section: impl FnMut(&mut Locked<'_, T>) -> Option<R>,
    ) -> Option<R> {
        monitor.wait_for(limit, section)
    }

    fn watch_hooks(runtime: &dyn Any, wait: impl FnMut(Option<Duration>) -> bool) {
        stall::watch_hooks(runtime.downcast_ref().expect("it is this platform's runtime"), wait);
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
        current::identity()
    }

    #[inline]
    fn current_id() -> u64 {
        current::id()
    }

    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R {
        let outer = current::act_as(Some(thread.clone()));
        let result = body();
        current::act_as(outer);
        result
    }

    fn after_thread_locals(last: impl FnOnce() + 'static) {
        thread_end::after_thread_locals(|| stdout::flush_after(last));
    }

    fn delete(path: &Path) {
        if fs::remove_file(path).is_err() {
            _ = fs::remove_dir(path);
        }
    }

    fn delete_tree(path: &Path) {
        if fs::remove_file(path).is_err() {
            _ = fs::remove_dir_all(path);
        }
    }

    fn warn(message: impl FnOnce() -> String) {
        messages::write_to_stderr(&message());
    }

    fn warn_through(receiver: Arc<dyn Fn(&str) + Send + Sync>, message: impl FnOnce() -> String) {
        messages::send(receiver, &message());
    }

    #[inline]
    fn locks_through_monitors() -> bool {
        false
    }

    fn sweeps_dropped_handles() -> bool {
        true
    }

    #[inline]
    fn observe(event: Event<'_>) {
        match event {
            Event::HookAdded(_) => ending::get_ahead_for_hook(),
            Event::Began(_) => {
                ending::get_ahead_for_shutdown();
                unread_output::drop_from_now_on();
                stdout::want_flushes();
            }
            Event::Exiting => {
                if let Some(on_exiting) = ON_EXITING.get() {
                    on_exiting();
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn before_use(what: &'static str) {
        refusal::check(what);
    }
}

impl System for Native {
    fn os_thread() -> u64 {
        thread_local!(static PLACE: u8 = const { 0 });
        PLACE.with(|place| std::ptr::from_ref(place).addr() as u64)
    }

    fn add_checkpoint() -> io::Result<()> {
        ending::add_checkpoints(1)
    }

    fn watch_exits() -> io::Result<()> {
        ending::watch_exits()
    }

    fn prepare_signals(options: &Options) -> Result<Vec<Signal>, InstallError> {
        signals::prepare(options)
    }

    fn catch(signal: Signal) -> io::Result<()> {
        signals::catch(signal)
    }

    fn unblock(signals: &[Signal]) {
        sys::unblock(signals);
    }

    fn next_signal() -> Option<Signal> {
        signals::next()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::{Event, Identity, Native, ON_EXITING, Platform};

    #[test]
    fn the_quick_id_is_that_of_the_current_thread() {
        assert_eq!(Native::current_id(), Native::current().id());
        let other = Identity::hidden::<Native>("other");
        assert_eq!(Native::act_as(&other, Native::current_id), other.id());
    }

    #[test]
    fn an_executor_is_told_on_the_thread_that_exits() {
        thread_local!(static IS_TOLD: Cell<bool> = const { Cell::new(false) });
        ON_EXITING.set(|| IS_TOLD.set(true)).unwrap();
        Native::observe(Event::Exiting);
        assert!(IS_TOLD.get());
    }

    #[test]
    fn a_thread_hangs_back_exactly_until_the_backlog_stops_shrinking() {
        for backlogs in [&[6][..], &[9], &[5, 3, 3], &[5, 0, 2]] {
            let mut left = backlogs.iter();
            Native::hang_back(6, || *left.next().expect("it should have gone ahead"));
            assert_eq!(left.len(), 0, "{backlogs:?}");
        }
    }
}
