//! The time stamp counter, and SIGSEGV, by which the shim learns that it is read.

use std::arch::x86_64::{__rdtscp, _rdtsc};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{mem, process, ptr, thread};

use libc::*;

use crate::support::*;

static FAULTED_AT: AtomicUsize = AtomicUsize::new(0);

pub fn run() {
    show!(ticks_in_a_sleep(), thread::spawn(ticks_in_a_sleep).join().unwrap());
    // The C library reads the counter as a program starts.
    show!(Command::new("true").status(), ticks_in_a_sleep());
    let before = mask(SIG_BLOCK, u64::MAX);
    show!(ticks_in_a_sleep());
    mask(SIG_SETMASK, before);

    let page = call!(SYS_mmap, 0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1_i32) as usize;
    let handler = unprotect as *const () as usize;
    show!(on_segv(handler, SA_SIGINFO | SA_RESETHAND) > SIG_IGN, ticks_in_a_sleep());
    // SAFETY: the handler makes the page readable.
    show!(unsafe { (page as *const u8).read_volatile() }, FAULTED_AT.load(SeqCst) == page);
    show!(on_segv(SIG_IGN, 0) == SIG_DFL, call!(SYS_kill, process::id(), SIGSEGV));
    show!(ticks_in_a_sleep());
}

/// Whether 10 ms have at least the ticks that they would at 500 MHz.
fn ticks_in_a_sleep() -> bool {
    // SAFETY: reading the counter has no effect.
    let start = unsafe { _rdtsc() };
    thread::sleep(Duration::from_millis(10));
    // SAFETY: reading the counter has no effect.
    unsafe { __rdtscp(&mut 0) - start >= 5_000_000 }
}

extern "C" fn unprotect(_signal: c_int, info: &siginfo_t) {
    // SAFETY: a fault has an address.
    let address = unsafe { info.si_addr() } as usize;
    FAULTED_AT.store(address, SeqCst);
    call!(SYS_mprotect, address, 4096, PROT_READ);
}

/// Gives the old handler.
fn on_segv(sa_sigaction: usize, sa_flags: c_int) -> usize {
    // SAFETY: zeros are an action, and the handlers are safe in a signal.
    unsafe {
        let mut action = sigaction { sa_sigaction, sa_flags, ..mem::zeroed() };
        assert_eq!(sigaction(SIGSEGV, &{ action }, ptr::from_mut(&mut action)), 0);
        action.sa_sigaction
    }
}
