//! The handler of SIGSYS, which each system call of the program's raises.

use core::ffi::c_int;
use core::mem;

use linux_raw_sys::general::*;

use super::call::Call;
use super::dispatch::{self, syscall};
use super::linux::{ALL_SIGNALS, Context, SigInfo, SigSet};
use super::table::{self, Policy};
use super::{delivery, errno, stack, sys, threads, trace, tsc};
use crate::Refusal;

pub fn init() {
    // SAFETY: with `SA_SIGINFO` the kernel passes a handler the three arguments that `trapped` takes.
    let installed = unsafe {
        let action = kernel_sigaction {
            sa_handler_kernel: mem::transmute::<*const (), __kernel_sighandler_t>(trapped as _),
            sa_flags: (SA_SIGINFO | SA_RESTORER).into(),
            sa_restorer: Some(dispatch::curfew_sigreturn),
            sa_mask: kernel_sigset_t { sig: [ALL_SIGNALS] },
        };
        syscall!(__NR_rt_sigaction, SIGSYS, &raw const action, 0, size_of::<SigSet>())
    };
    installed.expect("SIGSYS can be handled");
}

/// # Safety
///
/// `context` must be that of the system call for which this thread was trapped.
pub unsafe extern "C" fn trapped(_signal: c_int, _info: &SigInfo, context: &mut Context) {
    let me = threads::current();
    me.mask.set(context.mask);
    delivery::forget_taken();
    let Context { rax, rdi, rsi, rdx, r10, r8, r9, rbp, rsp, .. } = *context;
    // The first write to a file has a site of its own, so that a long search notices it.
    let is_write = matches!(rax as u32, __NR_write | __NR_writev);
    let salt = rax as u64 | u64::from(is_write && sys::is_at_start(rdi as i32)) << 32;
    // SAFETY: the program was making this very call, and stays in it until this function returns.
    let call =
        unsafe { Call::new(rax as u32, [rdi, rsi, rdx, r10, r8, r9], stack::site(rbp, rsp, salt)) };
    tsc::trap_after_fork();
    call.await_new_child();
    let result = match table::policy(call.number()) {
        Policy::Forward => call.forward(),
        Policy::ForwardAsStep => call.step(|| call.forward()),
        Policy::Answer(result) => result,
        // SAFETY: the table has this model for this call.
        Policy::Model(model) => unsafe { model(call) },
        // SAFETY: the table has this model for this call.
        Policy::ModelAsStep(model) => call.step(|| unsafe { model(call) }),
        // SAFETY: the table has this model for this call.
        Policy::Repeat(prepare) => return unsafe { prepare(call) }(context),
        Policy::Refuse => trace::refuse(Refusal::Call, call.number()),
    };
    context.rax = errno::encode(result);
    context.mask = me.mask.get();
}
