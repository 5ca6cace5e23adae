//! Takes control of the process before `main`.

#![cfg_attr(not(embedded), allow(dead_code))]

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicBool, Ordering};

use super::linux::ALL_SIGNALS;
use super::models::{clock, processors, pthreads, random};
use super::{
    control, dispatch, link, sharing, stack, sys, tasks, threads, trace, trap, tsc, turns,
};
use crate::{LINK_DESCRIPTOR, Message, ORDERS_DESCRIPTOR, Order, Refusal, VARIABLE};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn unsetenv(name: *const c_char) -> c_int;
}

static IS_INSTRUMENTED: AtomicBool = AtomicBool::new(false);

/// LLVM's pass has every crate call this, just before [`start`].
#[cfg_attr(embedded, unsafe(no_mangle))]
extern "C" fn __tsan_init() {
    IS_INSTRUMENTED.store(true, Ordering::Relaxed);
}

/// The low number in the section's name puts [`start`] ahead of the program's own constructors.
#[cfg_attr(embedded, used, unsafe(link_section = ".init_array.00001"))]
static START: extern "C" fn() = start;

extern "C" fn start() {
    // SAFETY: the name is a C string.
    if unsafe { getenv(VARIABLE.as_ptr()) }.is_null() {
        return;
    }
    // SAFETY: the name is a C string, and the runner checks that there is no other thread yet.
    unsafe { unsetenv(VARIABLE.as_ptr()) };
    let mask = sys::sigprocmask(ALL_SIGNALS);
    [LINK_DESCRIPTOR, ORDERS_DESCRIPTOR].into_iter().for_each(sys::close_on_exec);
    link::send(Message::Hello { is_instrumented: IS_INSTRUMENTED.load(Ordering::Relaxed) });
    let Order::Start(start) = link::receive() else { unreachable!("this order comes first") };
    sharing::init();
    let main = threads::add(mask);
    main.thread().tid.set(sys::gettid());
    stack::note_bounds(main);
    // The unwinder's first use makes system calls, which it may not do while one is being handled.
    stack::unwind(&mut |_| false);
    pthreads::init();
    processors::init(start.processors);
    random::init(start.seed);
    clock::init(start.wall_time);
    trace::init(start.is_traced);
    tasks::init(start.task_counter);
    trap::init();
    tsc::init(start.traps_tsc);
    control::init();
    if dispatch::enable().is_err() {
        link::refuse(Refusal::Kernel, 0);
    }
    turns::init();
    sys::sigprocmask(mask);
}
