//! The runtime. Only the thread whose turn it is touches its state, so that needs no locks.

mod atomics;
mod call;
mod children;
mod clock;
mod control;
mod delivery;
mod futex;
mod global;
mod io;
mod link;
mod linux;
mod network;
mod pace;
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

/// A fault of ours must not look like a crash of the program.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    link::send(crate::Message::Refused(crate::Refusal::Kernel, 0));
    link::await_death()
}
