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
mod sharing;
mod signals;
mod stack;
mod start;
mod steps;
mod system;
mod threads;
mod timers;
mod trace;
mod trap;
mod turns;

/// A fault of ours must not look like a crash of the program.
#[panic_handler]
fn panic(panic: &core::panic::PanicInfo) -> ! {
    let (path, line) = panic.location().map_or(("", 0), |at| (at.file(), at.line()));
    let mut file = [0; 16];
    let name = path.rsplit('/').next().unwrap_or_default();
    file.iter_mut().zip(name.bytes()).for_each(|(slot, byte)| *slot = byte);
    link::send(crate::Message::Fault { file, line });
    link::await_death()
}
