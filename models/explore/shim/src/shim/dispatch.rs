//! Syscall user dispatch, and the one stretch of code whose system calls it does not trap.

use core::arch::global_asm;

use linux_raw_sys::general::__NR_prctl;
use linux_raw_sys::prctl::{PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON};

use super::errno::{self, Result};
use super::global::{Variable, variable};
use super::linux::Context;

/// Where the program goes on after [`repeat`].
static RESUME_AT: Variable<usize> = variable(0);
/// Where it goes on after [`repeat_clone`]. A new thread reads this at any later time, but there is
/// only one such place in the C library.
static RESUME_CLONE_AT: Variable<usize> = variable(0);

global_asm!(
    ".pushsection .text.curfew_calls, \"ax\"",
    ".globl curfew_call, curfew_repeat_call, curfew_repeat_clone",
    ".globl curfew_sigreturn, curfew_calls_end",
    "curfew_call:",
    "mov eax, edi",
    "mov r11, rsi",
    "mov rdi, [r11]",
    "mov rsi, [r11 + 8]",
    "mov rdx, [r11 + 16]",
    "mov r10, [r11 + 24]",
    "mov r8, [r11 + 32]",
    "mov r9, [r11 + 40]",
    "syscall",
    "ret",
    "curfew_repeat_call:",
    "syscall",
    "jmp [rip + {resume_at}]",
    "curfew_repeat_clone:",
    "syscall",
    "jmp [rip + {resume_clone_at}]",
    "curfew_sigreturn:",
    // `mov rax, 15` and `syscall`. The unwinder knows a signal's frame by exactly these bytes.
    ".byte 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05",
    "ud2",
    "curfew_calls_end:",
    ".popsection",
    resume_at = sym RESUME_AT,
    resume_clone_at = sym RESUME_CLONE_AT,
);

unsafe extern "C" {
    fn curfew_call(number: u32, arguments: &[usize; 6]) -> usize;
    fn curfew_repeat_call();
    fn curfew_repeat_clone();
    /// Returns from a signal handler without being trapped.
    pub fn curfew_sigreturn();
    fn curfew_calls_end();
}

/// Makes a system call that is not trapped.
///
/// # Safety
///
/// The arguments must be valid for that call.
pub unsafe fn raw<const N: usize>(number: u32, arguments: [usize; N]) -> Result {
    let mut all = [0; 6];
    all[..N].copy_from_slice(&arguments);
    // SAFETY: the caller vouches for the arguments.
    errno::decode(unsafe { curfew_call(number, &all) })
}

/// [`raw`], with each argument cast to a register.
macro_rules! syscall {
    ($number:expr $(, $argument:expr)*) => {
        $crate::shim::dispatch::raw($number, [$($argument as usize),*])
    };
}
pub(super) use syscall;

/// From now on, every other system call of this thread raises SIGSYS. Its children start without that.
pub fn enable() -> Result {
    let (start, end) = (curfew_call as *const () as usize, curfew_calls_end as *const () as usize);
    let (option, on) = (PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON);
    // SAFETY: the kernel only compares with these addresses.
    unsafe { syscall!(__NR_prctl, option, on, start, end - start) }
}

/// Has a trapped thread make its call again once the handler has returned, and this time for real.
pub fn repeat(context: &mut Context) {
    RESUME_AT.set(context.rip);
    context.rip = curfew_repeat_call as *const () as usize;
}

/// [`repeat`] for a `clone` that starts a thread.
pub fn repeat_clone(context: &mut Context) {
    RESUME_CLONE_AT.set(context.rip);
    context.rip = curfew_repeat_clone as *const () as usize;
}
