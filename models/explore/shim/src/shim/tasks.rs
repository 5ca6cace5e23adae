//! Tells the runner of Tokio's tasks, in a traced execution.
//!
//! Tokio's hooks and its tracing would need another build of it, which takes other steps. Its atomic
//! operations say enough: a spawn draws an id from one counter, and all that happens to a task later
//! changes the first word of its header. The headers have had this layout since Tokio 1.29.

use core::ptr;

use super::global::{Variable, variable};
use super::{link, stack, threads, trace};
use crate::{Message, Moment, Operation, TaskChange, TaskState};

const HEADER_ALIGNMENT: usize = 128;
/// Where a header has the address of its vtable.
const VTABLE_OFFSET: usize = 16;

#[repr(C)]
struct Vtable {
    /// The first polls the task.
    functions: [usize; 7],
    trailer_offset: usize,
    scheduler_offset: usize,
    id_offset: usize,
}

/// The address of the counter of ids, or 0 if tasks are not followed.
static COUNTER: Variable<usize> = variable(0);

/// `counter` is an address as the executable's file has it, or 0.
pub fn init(counter: u64) {
    if counter != 0 {
        COUNTER.set(stack::in_memory(counter));
    }
}

/// Looks at an atomic operation that has just been done.
#[inline(always)]
pub fn note(object: usize, old: u64, new: u64) {
    if COUNTER.get() != 0 {
        follow(object, old, new);
    }
}

#[cold]
fn follow(object: usize, old: u64, new: u64) {
    let state = TaskState::of(new);
    if object == COUNTER.get() {
        trace::send(Operation::Spawn, Moment::During, old as usize);
    } else if state != TaskState::of(old)
        && let Some((id, poll)) = identify(object)
    {
        let (thread, header) = (threads::current().number.get(), object as u64);
        link::send(Message::Task(TaskChange { thread, id, header, poll, state }));
    }
}

/// The id and the poll function of the task whose header begins with this atomic, if one does.
fn identify(header: usize) -> Option<(u64, u64)> {
    if !header.is_multiple_of(HEADER_ALIGNMENT) {
        return None;
    }
    // SAFETY: this lies in the same page as the atomic.
    let vtable: usize = unsafe { read(header + VTABLE_OFFSET) };
    if !stack::is_static(vtable, size_of::<Vtable>()) {
        return None;
    }
    // SAFETY: the executable has these bytes.
    let Vtable { functions, trailer_offset, scheduler_offset, id_offset } = unsafe { read(vtable) };
    let [poll, others @ ..] = functions.map(stack::in_file);
    let offsets = [VTABLE_OFFSET, scheduler_offset, id_offset, trailer_offset];
    if others.contains(&None) || !offsets.is_sorted() || id_offset > HEADER_ALIGNMENT * 8 {
        return None;
    }
    // SAFETY: only a task has such a vtable, and no thread can have freed it since the operation.
    Some((unsafe { read(header + id_offset) }, poll?))
}

unsafe fn read<T>(address: usize) -> T {
    // SAFETY: the caller vouches for the address.
    unsafe { ptr::with_exposed_provenance::<T>(address).read_unaligned() }
}
