//! Notices a panic when it begins to unwind, whatever hook the program has set.

use core::arch::naked_asm;

use super::{control, link, pthreads, trace};
use crate::{Message, Moment, Operation};

/// The first word of an exception says whose it is. std has written this in both byte orders.
const RUST: [u64; 2] = [u64::from_ne_bytes(*b"MOZ\0RUST"), u64::from_be_bytes(*b"MOZ\0RUST")];

/// It jumps to the real one, so that no frame of ours lies in the exception's way.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn _Unwind_RaiseException(_exception: &u64) {
    naked_asm!(
        ".cfi_startproc",
        "push rdi",
        ".cfi_adjust_cfa_offset 8",
        "call {notice}",
        "pop rdi",
        ".cfi_adjust_cfa_offset -8",
        "jmp rax",
        ".cfi_endproc",
        notice = sym notice,
    )
}

extern "C" fn notice(class: &u64) -> usize {
    if control::is_controlled() && RUST.contains(class) {
        trace::send(Operation::Panic, Moment::During, 0);
        link::send(Message::Panic);
    }
    pthreads::next_definition(c"_Unwind_RaiseException")
}
