//! The start and the end of a real thread.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::{mem, ptr};

use super::call::Call;
use super::global::{Variable, variable};
use super::linux::{SIGSYS, only};
use super::threads::{self, Body, CURRENT, Wait};
use super::{control, futex, stack, system, trace, turns};
use crate::{Moment, Operation, Refusal};

type Create = unsafe extern "C" fn(*mut usize, *const c_void, Body, usize) -> c_int;

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
}

static REAL_CREATE: Variable<usize> = variable(0);

/// The function that the program would call if we did not define one of this name.
pub fn next_definition(name: &CStr) -> usize {
    // SAFETY: the name is a C string, and this handle is `RTLD_NEXT`.
    unsafe { dlsym(ptr::without_provenance_mut(usize::MAX), name.as_ptr()) }
}

/// Looking it up takes the dynamic linker's lock, which must not be a step.
pub fn begin() {
    REAL_CREATE.set(next_definition(c"pthread_create"));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    handle: *mut usize,
    attributes: *const c_void,
    body: Body,
    argument: usize,
) -> c_int {
    let is_controlled = control::is_controlled();
    let real = if is_controlled { REAL_CREATE.get() } else { next_definition(c"pthread_create") };
    // SAFETY: the C library's function has this type.
    let real = unsafe { mem::transmute::<usize, Create>(real) };
    if !is_controlled {
        // SAFETY: these are the caller's own arguments.
        return unsafe { real(handle, attributes, body, argument) };
    }
    // The new thread inherits this mask, and so takes no signal before its first turn.
    let mask = system::block_only(!only(SIGSYS));
    let thread = threads::add(mask);
    threads::get(thread).wait.set(Wait::Gone);
    threads::get(thread).body.set(Some((body, argument)));
    let creator = threads::current();
    creator.creates.set(Some(thread));
    // SAFETY: these are the caller's own arguments, and `run` calls the caller's body.
    let error = unsafe { real(handle, attributes, run, thread) };
    creator.creates.set(None);
    if error == 0 {
        threads::get(thread).wake();
    }
    system::block_only(mask);
    error
}

/// The C library is about to make this call of `clone` for a new thread.
pub fn note_clone(clone: Call) {
    let Some(thread) = threads::current().creates.get() else {
        trace::refuse(Refusal::ForeignThread, 0)
    };
    threads::get(thread).exit_word.set(clone.argument(3));
}

extern "C" fn run(thread: usize) -> usize {
    system::block_only(u64::MAX);
    system::trap_calls();
    turns::await_turn(thread);
    turns::count(1);
    threads::current().id.set(system::thread_id());
    trace::send(Operation::Begin, Moment::During, 0);
    system::block_only(threads::current().mask.get());
    stack::note_bounds(thread);
    let (body, argument) = threads::current().body.get().expect("its creator has set it");
    body(argument)
}

/// The thread's last system call, which comes after its thread-local destructors.
pub fn exit(exit: Call) -> isize {
    if CURRENT.get() == 0 {
        trace::refuse(Refusal::MainThreadEnds, 0);
    }
    futex::wake(threads::current().exit_word.get(), u32::MAX, usize::MAX);
    turns::depart();
    exit.make()
}
