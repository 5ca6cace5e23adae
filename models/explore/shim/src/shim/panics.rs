//! Reports panics: the program's as they begin to unwind, whatever hook it has set, and the shim's own.

#![cfg_attr(not(embedded), allow(dead_code, non_snake_case))]

use core::arch::naked_asm;
use core::panic::PanicInfo;

use super::{control, dl, link, trace};
use crate::{Message, Moment, Operation};

/// The first word of an exception says whose it is. std has written this in both byte orders.
const RUST: [u64; 2] = [u64::from_ne_bytes(*b"MOZ\0RUST"), u64::from_be_bytes(*b"MOZ\0RUST")];

/// Jumps to the unwinder's function of this name, so that no frame of the shim's is in the way.
#[unsafe(naked)]
#[cfg_attr(embedded, unsafe(no_mangle))]
extern "C" fn _Unwind_RaiseException(_exception: &u64) {
    naked_asm!(
        ".cfi_startproc",
        "push rdi",
        ".cfi_adjust_cfa_offset 8",
        "call {report}",
        "pop rdi",
        ".cfi_adjust_cfa_offset -8",
        "jmp rax",
        ".cfi_endproc",
        report = sym report,
    )
}

/// Returns the address of the real `_Unwind_RaiseException`.
extern "C" fn report(class: &u64) -> usize {
    if control::is_controlled() && RUST.contains(class) {
        trace::send(Operation::Panic, Moment::During, 0);
        link::send(Message::Panic);
    }
    dl::next_definition(c"_Unwind_RaiseException")
}

/// A fault of the shim's must not look like a crash of the program.
#[cfg_attr(embedded, panic_handler)]
fn report_own(panic: &PanicInfo) -> ! {
    let (path, line) = panic.location().map_or(("", 0), |at| (at.file(), at.line()));
    let mut file = [0; 16];
    let name = path.rsplit('/').next().unwrap_or_default();
    file.iter_mut().zip(name.bytes()).for_each(|(slot, byte)| *slot = byte);
    link::send_last(Message::Fault { file, line })
}
