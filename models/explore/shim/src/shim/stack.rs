//! Walks the stack of the thread that has the turn.

use core::arch::asm;
use core::ffi::{c_int, c_void};
use core::ptr;

use super::threads::{self, ThreadId};

/// How many frames make a site. More tell more callers apart, and cost more at every step.
const SITE_DEPTH: usize = 20;
/// The type of an executable that is not position-independent.
const ET_EXEC: u16 = 2;

unsafe extern "C" {
    /// The start of the executable's ELF header, which ends here with its type.
    safe static __ehdr_start: [u16; 9];
    safe static etext: [u8; 0];
    safe static edata: [u8; 0];
    fn _Unwind_Backtrace(visit: Visit, state: *mut c_void) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    safe fn pthread_self() -> usize;
    fn pthread_getattr_np(thread: usize, attributes: &mut [usize; 8]) -> c_int;
    fn pthread_attr_getstack(attributes: &[usize; 8], low: &mut usize, size: &mut usize) -> c_int;
    fn pthread_attr_destroy(attributes: &mut [usize; 8]) -> c_int;
}

type Visit = extern "C" fn(*mut c_void, *mut c_void) -> c_int;

/// Notes where the stack of the calling thread lies, whose id this is.
pub fn note_bounds(id: ThreadId) {
    let (mut attributes, mut low, mut size) = ([0; 8], 0, 0);
    // SAFETY: the array is larger than a `pthread_attr_t`, which is used only once it is filled.
    unsafe {
        if pthread_getattr_np(pthread_self(), &mut attributes) == 0 {
            pthread_attr_getstack(&attributes, &mut low, &mut size);
            pthread_attr_destroy(&mut attributes);
        }
    }
    id.thread().stack.set((low, low + size));
}

/// The address that the executable's file has for its first byte.
fn first_address() -> u64 {
    let [.., kind] = __ehdr_start;
    if kind == ET_EXEC { __ehdr_start.as_ptr().addr() as u64 } else { 0 }
}

/// How far into the executable an address of code lies. Libraries have none.
fn in_executable(address: usize) -> Option<u64> {
    let (start, end) = (__ehdr_start.as_ptr().addr(), etext.as_ptr().addr());
    (start..end).contains(&address).then(|| (address - start) as u64)
}

/// An address of code, as the executable's file has it.
pub fn in_file(address: usize) -> Option<u64> {
    in_executable(address).map(|offset| first_address() + offset)
}

/// Where an address of the executable's file has been loaded.
pub fn in_memory(address: u64) -> usize {
    __ehdr_start.as_ptr().addr() + (address - first_address()) as usize
}

/// Whether these bytes were loaded from the executable's file.
pub fn is_static(address: usize, size: usize) -> bool {
    (__ehdr_start.as_ptr().addr()..=edata.as_ptr().addr() - size).contains(&address)
}

/// That of the function that calls this.
#[inline(always)]
pub fn frame_pointer() -> usize {
    let frame;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rbp", out(reg) frame, options(nomem, nostack, preserves_flags)) };
    frame
}

/// The site of the function that calls this.
#[inline(always)]
pub fn site_here() -> u64 {
    let frame = frame_pointer();
    // SAFETY: the shim is built with frame pointers, so this points into the stack that is in use.
    unsafe { site(frame, frame, 0) }
}

/// Hashes the return addresses along the frame pointers, which is quick. The C library has none, so
/// `frame` may be anything. Nothing below `floor` is read.
///
/// # Safety
///
/// If `floor` lies in the current thread's stack, it must lie in the part that is in use.
pub unsafe fn site(mut frame: usize, mut floor: usize, salt: u64) -> u64 {
    let (low, high) = threads::current().real().stack.get();
    let mut hash = salt;
    for _ in 0..SITE_DEPTH {
        if floor < low || frame < floor || frame.saturating_add(16) > high {
            break;
        }
        // SAFETY: these bytes lie in the part of this thread's stack that is in use.
        let [outer, return_address] =
            unsafe { ptr::with_exposed_provenance::<[usize; 2]>(frame).read_unaligned() };
        let Some(code) = in_executable(return_address) else { break };
        hash = (hash ^ code).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
        (floor, frame) = (frame + 16, outer);
    }
    hash
}

/// Visits each return address in the executable, as its file has it, until `visit` returns false. It
/// follows the unwind tables, which is slow and exact.
pub fn unwind(mut visit: &mut dyn FnMut(u64) -> bool) {
    extern "C" fn each(context: *mut c_void, state: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes its own context, and the state that it was given below.
        let (address, visit) =
            unsafe { (_Unwind_GetIP(context), &mut *state.cast::<&mut dyn FnMut(u64) -> bool>()) };
        c_int::from(!in_file(address).is_none_or(visit))
    }
    // SAFETY: `each` gets back the state, which outlives the call.
    unsafe { _Unwind_Backtrace(each, ptr::from_mut(&mut visit).cast()) };
}
