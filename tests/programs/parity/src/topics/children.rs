//! Each way to start a child process, and to wait for one.

use std::arch::asm;
use std::mem;
use std::process::{Command, Stdio};

use libc::*;

use crate::support::*;

pub fn run() {
    show!(status(exiting(call!(SYS_fork), 3)), status(exiting(call!(SYS_clone, SIGCHLD), 4)));
    show!(status(exiting(clone3_or_clone(), 5)), status(vfork_and_exit()));
    show!(call!(SYS_wait4, -1_i32));

    #[expect(clippy::zombie_processes, reason = "`waitid` reaps it")]
    let mut cat = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    // SAFETY: it consists of numbers.
    let (id, mut info) = (cat.id(), unsafe { mem::zeroed::<siginfo_t>() });
    on_usr1(count, 0);
    show!(call!(SYS_wait4, id, 0, WNOHANG), interrupted(|| call!(SYS_wait4, id)), handled());
    let wait = || call!(SYS_waitid, P_PID, id, &raw mut info, WEXITED);
    show!(when_blocked(wait, || drop(cat.stdin.take())), info.si_signo, info.si_code);
}

/// Ends the child of a fork, and gives the parent its id.
fn exiting(child: i64, status: c_int) -> i64 {
    if child == 0 { call!(SYS_exit_group, status) } else { child }
}

fn status(child: i64) -> c_int {
    let mut status = 0;
    assert_eq!(call!(SYS_wait4, child, &raw mut status), child);
    WEXITSTATUS(status)
}

/// A program has to expect a kernel that lacks `clone3`.
fn clone3_or_clone() -> i64 {
    // The fifth field of `clone_args` is the signal for the parent.
    let arguments = [0, 0, 0, 0, SIGCHLD as u64, 0, 0, 0];
    match call!(SYS_clone3, &raw const arguments, size_of_val(&arguments)) {
        error if error == -i64::from(ENOSYS) => call!(SYS_clone, SIGCHLD),
        child => child,
    }
}

fn vfork_and_exit() -> i64 {
    let child;
    // SAFETY: the child exits without touching the memory that it shares.
    unsafe {
        asm!(
            "syscall", "test eax, eax", "jnz 2f", "mov eax, {exit}", "syscall", "2:",
            exit = const SYS_exit_group, inout("rax") SYS_vfork => child, in("rdi") 6,
            out("rcx") _, out("r11") _,
        );
    }
    child
}
