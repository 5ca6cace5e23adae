//! Actions, masks, and the calls that wait for a signal.

use std::arch::naked_asm;
use std::{mem, process};

use libc::*;

use crate::support::*;

pub fn run() {
    actions();
    waits();
    restart();
    let mut memory = vec![0_u8; 1 << 16];
    let new = stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    let (mut old, mut seen) = (new, stack_t { ss_size: 0, ..new });
    show!(call!(SYS_sigaltstack, &raw const new, &raw mut old));
    show!(call!(SYS_sigaltstack, &raw const old, &raw mut seen), seen.ss_size);
}

/// It begins after the `nop`, since an unwinder looks at the byte before a return address.
#[unsafe(naked)]
extern "C" fn restorer() {
    naked_asm!("nop", "mov rax, {}", "syscall", const SYS_rt_sigreturn)
}

fn actions() {
    const SA_RESTORER: usize = 0x400_0000;
    // The kernel's layout is a handler, flags, a restorer and a mask.
    let new = [count as *const () as usize, SA_RESTORER, restorer as *const () as usize + 1, 2];
    let mut old = [1_usize; 4];
    show!(call!(SYS_rt_sigaction, SIGUSR1, &raw const new, &raw mut old, 8), old);
    show!(call!(SYS_rt_sigaction, SIGUSR1, 0, &raw mut old, 8), old == new);
    show!(call!(SYS_rt_sigaction, SIGKILL, &raw const new, 0, 8));
    show!(call!(SYS_kill, process::id(), SIGUSR1), handled());
    show!(mask(SIG_BLOCK, USR1) & USR1, call!(SYS_kill, process::id(), SIGUSR1), handled());
    show!(mask(SIG_UNBLOCK, USR1) & USR1, handled());
    show!(call!(SYS_tgkill, process::id(), call!(SYS_gettid), SIGUSR1), handled());
}

fn waits() {
    on_usr1(count, SA_RESTART);
    show!(interrupted(|| call!(SYS_pause)), handled());
    mask(SIG_BLOCK, USR1);
    let (none, set, timeout) = (0_u64, USR1, MILLISECOND);
    show!(interrupted(|| call!(SYS_rt_sigsuspend, &raw const none, 8)), handled());
    // SAFETY: it consists of numbers.
    let mut info = unsafe { mem::zeroed::<siginfo_t>() };
    show!(call!(SYS_rt_sigtimedwait, &raw const set, 0, &raw const timeout, 8));
    show!(interrupted(|| call!(SYS_rt_sigtimedwait, &raw const set, &raw mut info, 0, 8)));
    show!(info.si_signo, handled(), mask(SIG_UNBLOCK, USR1) & USR1);
}

fn restart() {
    let [from, to] = new_pipe();
    show!(interrupted_and_then(|| take(from), || put(to, b"a")));
}
