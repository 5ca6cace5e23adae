//! The processor's time stamp counter, which counts the nanoseconds of the program's own clock.
//!
//! Linux can have `rdtsc` raise SIGSEGV. So the shim handles that signal, and passes a real fault on to
//! the action that the program believes it has set. The handler may be on a small alternate stack, and
//! therefore never ends a turn.

use core::ffi::c_int;
use core::{mem, ptr};

use linux_raw_sys::general::*;

use super::dispatch::{self, syscall};
use super::global::{Variable, variable};
use super::linux::{self, BLOCKABLE, Context, SigInfo, SigSet, UPTIME};
use super::{link, pace, sys, threads, turns};
use crate::{Fact, Message};

const RDTSC: [u8; 2] = [0x0f, 0x31];
const RDTSCP: [u8; 3] = [0x0f, 0x01, 0xf9];

type Handler = unsafe extern "C" fn(c_int, &SigInfo, &mut Context);

/// The program's action for SIGSEGV.
// SAFETY: zeros are the default action.
static ACTION: Variable<kernel_sigaction> = variable(unsafe { mem::zeroed() });
static IS_TRAPPED: Variable<bool> = variable(false);
static WAS_READ: Variable<bool> = variable(false);

pub fn init(is_trapped: bool) {
    set_action(sys::sigaction(SIGSEGV));
    IS_TRAPPED.set(is_trapped);
    sys::trap_rdtsc(is_trapped);
}

/// A child would inherit the trap, even through `exec`, and die of it.
pub fn release_for_fork() {
    threads::current().real().has_real_tsc.set(true);
    sys::trap_rdtsc(false);
}

pub fn trap_after_fork() {
    if threads::current().real().has_real_tsc.take() {
        sys::trap_rdtsc(IS_TRAPPED.get());
    }
}

pub fn action() -> kernel_sigaction {
    ACTION.get()
}

/// The kernel gets the program's stack and mask, with the shim's handler.
pub fn set_action(action: kernel_sigaction) {
    ACTION.set(action);
    let flags = action.sa_flags & !u64::from(SA_RESETHAND) | u64::from(SA_SIGINFO | SA_RESTORER);
    install(kernel_sigaction {
        // SAFETY: with `SA_SIGINFO` the kernel passes a handler the three arguments that this takes.
        sa_handler_kernel: unsafe { mem::transmute::<Handler, __kernel_sighandler_t>(faulted) },
        sa_flags: flags,
        sa_restorer: Some(dispatch::curfew_sigreturn),
        sa_mask: kernel_sigset_t { sig: [action.sa_mask.sig[0] & BLOCKABLE] },
    });
}

fn install(action: kernel_sigaction) {
    // SAFETY: the action has the kernel's layout, and its handler is `faulted` or none.
    _ = unsafe { syscall!(__NR_rt_sigaction, SIGSEGV, &raw const action, 0, size_of::<SigSet>()) };
}

/// # Safety
///
/// Only the kernel may call it.
unsafe extern "C" fn faulted(signal: c_int, info: &SigInfo, context: &mut Context) {
    let is_at = |code: &[u8]| {
        // SAFETY: after this kind of fault `rip` is at an instruction, and no byte beyond it is read.
        let byte_at = |at| unsafe { ptr::with_exposed_provenance::<u8>(at).read() };
        info.code() == SI_KERNEL as i32
            && (context.rip..).zip(code).all(|(at, &byte)| byte_at(at) == byte)
    };
    let length = if is_at(&RDTSC) {
        RDTSC.len()
    } else if is_at(&RDTSCP) {
        // The processor's number.
        context.rcx = 0;
        RDTSCP.len()
    } else {
        // SAFETY: these are the kernel's own arguments.
        return unsafe { pass_on(signal, info, context) };
    };
    if !WAS_READ.replace(true) {
        link::send(Message::Fact(Fact::ReadsTsc));
    }
    pace::count_clock_read();
    let ticks = turns::now().saturating_add(UPTIME) as usize;
    (context.rdx, context.rax) = (ticks >> 32, ticks & u32::MAX as usize);
    context.rip += length;
}

/// # Safety
///
/// The arguments must be those that the kernel has given a handler.
unsafe fn pass_on(signal: c_int, info: &SigInfo, context: &mut Context) {
    let action = ACTION.get();
    let default = kernel_sigaction { sa_handler_kernel: None, ..action };
    let is_fault = info.code() > 0;
    if linux::has_handler(&action) {
        if action.sa_flags & u64::from(SA_RESETHAND) != 0 {
            ACTION.set(default);
        }
        // SAFETY: the program has set this handler. One that takes a single argument ignores the others.
        unsafe {
            mem::transmute::<__kernel_sighandler_t, Handler>(action.sa_handler_kernel)(
                signal, info, context,
            )
        }
    } else if is_fault || action.sa_handler_kernel.is_none() {
        // A fault cannot be ignored. The process dies as soon as this handler returns.
        install(default);
        sys::raise(SIGSEGV);
    }
}
