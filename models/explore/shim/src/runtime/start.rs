//! Takes control of the process before `main`.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicBool, Ordering};

use super::{clock, control, link, pthreads, random, sharing, stack, system, trace, trap, turns};
use crate::{Message, Order, Refusal, VARIABLE};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn unsetenv(name: *const c_char) -> c_int;
}

static IS_INSTRUMENTED: AtomicBool = AtomicBool::new(false);

/// LLVM's pass has every crate call this, just before [`start`].
#[unsafe(no_mangle)]
extern "C" fn __tsan_init() {
    IS_INSTRUMENTED.store(true, Ordering::Relaxed);
}

/// The low number puts it ahead of the program's own constructors.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    // SAFETY: the name is a C string.
    if unsafe { getenv(VARIABLE.as_ptr()) }.is_null() {
        return;
    }
    // SAFETY: as above, and the controller checks that there is no other thread yet.
    unsafe { unsetenv(VARIABLE.as_ptr()) };
    let mask = system::block_only(u64::MAX);
    link::open();
    link::send(Message::Hello { is_instrumented: IS_INSTRUMENTED.load(Ordering::Relaxed) });
    let Order::Start(start) = link::receive() else { unreachable!("this order comes first") };
    sharing::begin();
    stack::begin();
    pthreads::begin();
    random::begin(&start);
    clock::begin(&start);
    trace::begin(&start);
    trap::begin(&start);
    control::begin();
    if !system::trap_calls() {
        link::refuse(Refusal::Kernel, 0);
    }
    turns::begin(mask);
    system::block_only(mask);
}
