//! The runtime. Only the thread whose turn it is touches its state, so that needs no locks.

mod atomics;
mod call;
mod children;
mod clock;
mod futex;
mod io;
mod link;
mod linux;
mod network;
mod panics;
mod pthreads;
mod random;
mod server;
mod sharing;
mod signals;
mod stack;
mod steps;
mod system;
mod threads;
mod timers;
mod trace;
mod trap;
mod turns;

use core::cell::Cell;
use core::ops::Deref;

/// State that belongs to whichever thread has the turn.
struct Global<T>(T);

// SAFETY: one thread runs at a time, and handing over the turn is a release and an acquire.
unsafe impl<T> Sync for Global<T> {}

impl<T> Deref for Global<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

type Variable<T> = Global<Cell<T>>;

const fn variable<T>(value: T) -> Variable<T> {
    Global(Cell::new(value))
}

/// A fault of ours must not look like a crash of the program.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    link::send(crate::Message::Refused(crate::Refusal::Kernel, 0));
    link::await_death()
}
