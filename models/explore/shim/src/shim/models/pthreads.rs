//! Real threads: their start and their end.

use core::ffi::{c_int, c_void};
use core::mem;

use super::*;
use crate::shim::{control, dispatch, dl, pace, stack, trace};
use crate::{Moment, Operation, Refusal};

type Create = unsafe extern "C" fn(*mut usize, *const c_void, StartRoutine, usize) -> c_int;

/// The C library's `pthread_create`. Looking it up takes a lock, which must not be a step.
static REAL_CREATE: Variable<usize> = variable(0);

pub fn init() {
    REAL_CREATE.set(dl::next_definition(c"pthread_create"));
}

/// Stands in for the C library's function, whose contract it has.
#[cfg_attr(embedded, unsafe(no_mangle))]
#[cfg_attr(not(embedded), allow(dead_code))]
unsafe extern "C" fn pthread_create(
    handle: *mut usize,
    attributes: *const c_void,
    routine: StartRoutine,
    argument: usize,
) -> c_int {
    let is_controlled = control::is_controlled();
    let real =
        if is_controlled { REAL_CREATE.get() } else { dl::next_definition(c"pthread_create") };
    // SAFETY: the C library's function has this type.
    let real = unsafe { mem::transmute::<usize, Create>(real) };
    if !is_controlled {
        // SAFETY: these are the caller's own arguments.
        return unsafe { real(handle, attributes, routine, argument) };
    }
    // The new thread inherits this mask, and so takes no signal before its first turn.
    let mask = sys::sigprocmask(BLOCKABLE);
    let (creator, new) = (threads::current(), threads::add(mask));
    new.thread().wait.set(Wait::Creation);
    new.thread().start.set(Some((routine, argument)));
    creator.creates.set(Some(new));
    // SAFETY: these are the caller's own arguments, and `run` calls the caller's routine.
    let error = unsafe { real(handle, attributes, run, new.0) };
    creator.creates.set(None);
    new.thread().wait.set(if error == 0 { Wait::Nothing } else { Wait::Exited });
    turns::expect_company();
    sys::sigprocmask(mask);
    error
}

/// Notes the exit word of the thread that the C library is about to start by `clone`.
pub fn note_exit_word(word: ExitWord) {
    let Some(new) = threads::current().creates.get() else {
        trace::refuse(Refusal::ForeignThread, 0)
    };
    new.thread().exit_word.set(word);
}

extern "C" fn run(id: usize) -> usize {
    let me = ThreadId(id).thread();
    sys::sigprocmask(ALL_SIGNALS);
    // It worked for the main thread.
    _ = dispatch::enable();
    turns::await_turn(ThreadId(id));
    turns::count(1);
    me.tid.set(sys::gettid());
    trace::send(Operation::Begin, Moment::During, 0);
    sys::sigprocmask(me.mask.get());
    stack::note_bounds(ThreadId(id));
    let (routine, argument) = me.start.get().expect("its creator has set it");
    // SAFETY: the caller of `pthread_create` vouched for these.
    unsafe { routine(argument) }
}

pub fn sched_yield(call: Call) -> Result {
    call.reschedule(Moment::Before);
    pace::count_yield();
    Ok(0)
}

/// A thread's last system call, which comes after its thread-local destructors.
pub fn exit(call: Call) -> Result {
    if CURRENT.get() == ThreadId::MAIN {
        trace::refuse(Refusal::MainThreadEnds, 0);
    }
    futex::wake(threads::current().exit_word.get().address(), FUTEX_BITSET_MATCH_ANY, usize::MAX);
    turns::exit();
    call.forward()
}
