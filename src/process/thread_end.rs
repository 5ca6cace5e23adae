//! What happens when a thread's thread-locals are destroyed.
//!
//! That is at its end, and with glibc and on macOS also when it calls `exit`, before any exit handler.
//! They are destroyed newest first, so the one here outlasts all that a thread makes after it.

use std::cell::Cell;

use super::{current, ending, sys};
use crate::identity::Identity;

struct Watch {
    /// The thread is not at its end, so only `exit` can destroy this.
    is_running: Cell<bool>,
    last: Cell<Option<LastStep>>,
}

type LastStep = (Identity, Box<dyn FnOnce()>);

thread_local! {
    static WATCH: Watch = const { Watch { is_running: Cell::new(false), last: Cell::new(None) } };
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.is_running.get() {
            ending::checkpoint();
        } else if let Some((_, last)) = self.last.take() {
            last();
            current::act_as(None);
        }
    }
}

/// Runs `body` as the whole of a new thread.
pub(super) fn carry(body: impl FnOnce()) {
    /// A guard, so that a panic is not taken for an exit.
    struct Running;
    impl Drop for Running {
        fn drop(&mut self) {
            WATCH.with(|watch| watch.is_running.set(false));
        }
    }
    WATCH.with(|watch| watch.is_running.set(true));
    let _running = Running;
    body();
    // The destructors that come next are still that thread's code.
    WATCH.with(|watch| {
        let last = watch.last.take();
        current::act_as(last.as_ref().map(|(thread, _)| thread.clone()));
        watch.last.set(last);
    });
}

pub(super) fn after_thread_locals(last: impl FnOnce() + 'static) {
    WATCH.with(|watch| watch.last.set(Some((current::identity(), Box::new(last)))));
}

/// If this is the main thread, has its exit reach a checkpoint before any exit handler. glibc destroys
/// that thread's thread-locals at no other time.
pub(super) fn watch_if_main() {
    if cfg!(all(target_os = "linux", target_env = "gnu")) && sys::is_main_thread() {
        // It is gone only if an exit handler has loaded this code.
        _ = WATCH.try_with(|watch| watch.is_running.set(true));
    }
}

#[cfg(test)]
mod tests {
    /// As when another thread loads a shared library that has curfew in it.
    #[test]
    fn the_end_of_a_thread_that_is_not_main_is_not_taken_for_an_exit() {
        let other = std::thread::spawn(|| {
            super::watch_if_main();
            super::WATCH.with(|watch| watch.is_running.get())
        });
        assert!(!other.join().unwrap());
    }
}
