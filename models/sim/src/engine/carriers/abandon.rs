//! The two ways out of a process that has ended: to stay where one stands, or to unwind.
//!
//! A real process runs no destructors when it ends. So that a model need not, a task runs on a stack
//! of its own, which can be thrown away with everything on it.
#![allow(unsafe_code)]

use std::panic;
use std::ptr::NonNull;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use parking_lot::Mutex;

/// Leaves the stack that [`run`] made.
#[derive(Clone, Copy)]
pub(super) struct Hatch(NonNull<Yielder<(), ()>>);

/// Unwinds a task. The core may catch it as a user's panic, and then meets it again at its next
/// step.
struct Leave;

/// Mapping a stack costs as much as many steps.
static SPARE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());
const MAX_SPARE_STACKS: usize = 64;

/// A stack that a task has left. Other tasks may have borrowed from it, so it has to be kept for as
/// long as any of those can run.
pub(super) struct Left(Option<DefaultStack>);

/// Runs `body` on a stack of at least so many bytes. The error is for a body that took the hatch.
pub(super) fn run<R: 'static>(
    bytes: usize,
    body: impl FnOnce(Hatch) -> R + 'static,
) -> Result<R, Left> {
    let is_large_enough = |stack: &DefaultStack| stack.base().get() - stack.limit().get() >= bytes;
    let spare = SPARE_STACKS.lock().pop().filter(is_large_enough);
    let stack = spare.unwrap_or_else(|| DefaultStack::new(bytes).expect("memory for a stack"));
    let mut task = Coroutine::with_stack(stack, |yielder, ()| body(Hatch(yielder.into())));
    match task.resume(()) {
        CoroutineResult::Return(result) => {
            drop(Left(Some(task.into_stack())));
            Ok(result)
        }
        CoroutineResult::Yield(()) => {
            // SAFETY: this only skips destructors, and the memory stays until `Left` is dropped.
            unsafe { task.force_reset() };
            Err(Left(Some(task.into_stack())))
        }
    }
}

impl Drop for Left {
    fn drop(&mut self) {
        let mut spares = SPARE_STACKS.lock();
        if spares.len() < MAX_SPARE_STACKS {
            spares.extend(self.0.take());
        }
    }
}

impl Hatch {
    /// How far above the caller's frame it lies, if it does. A hatch is at the top of its stack, so
    /// the nearest is the caller's own.
    pub fn distance(self) -> Option<usize> {
        let here = 0u8;
        self.0.addr().get().checked_sub((&raw const here).addr())
    }

    /// # Safety
    ///
    /// The caller is inside the `body` that was given this hatch.
    pub unsafe fn take(self) -> ! {
        // SAFETY: the yielder lives as long as that body.
        unsafe { self.0.as_ref() }.suspend(());
        unreachable!("an abandoned stack is never resumed")
    }
}

pub(super) fn unwind() -> ! {
    panic::resume_unwind(Box::new(Leave))
}

/// For a destructor that can neither return nor unwind.
pub(super) fn abort() -> ! {
    eprintln!("curfew-sim: a destructor must not block while the end of the process unwinds it");
    std::process::abort()
}
