//! What a Rust program may do that cannot be controlled.

use curfew_search::End;
use curfew_shim::MAX_THREADS;

use crate::calls;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("it calls `{}`", calls::name(*.0))]
    Call(u64),
    #[error("it calls `futex` with operation {0}")]
    FutexOperation(u64),
    #[error("it has more than {MAX_THREADS} threads at once")]
    TooManyThreads,
    #[error("it starts a thread by `clone`, not `pthread_create`")]
    ForeignThread,
    #[error("its main thread calls `pthread_exit`")]
    MainThreadEnds,
    #[error("this kernel does not hand over its system calls and its clock; Linux does from 5.11")]
    Kernel,
    #[error("its build left the atomic operations as they were")]
    NotInstrumented,
    #[error("a library of its starts a thread before `main`")]
    EarlyThread,
    #[error("it ended with `{0}` before `main`")]
    EarlyEnd(End),
    #[error("it waits while another process, `{0}`, runs")]
    WaitsForChild(String),
    #[error("it waits, perhaps for an answer from outside")]
    WaitsForOutside,
    #[error("something outside it woke one of its threads")]
    WokenFromOutside,
}

impl curfew_explore::Refusal for Refusal {}

impl Refusal {
    pub fn of_shim(refusal: curfew_shim::Refusal, detail: u64) -> Self {
        use curfew_shim::Refusal::*;
        match refusal {
            Call => Self::Call(detail),
            FutexOperation => Self::FutexOperation(detail),
            TooManyThreads => Self::TooManyThreads,
            ForeignThread => Self::ForeignThread,
            MainThreadEnds => Self::MainThreadEnds,
            Kernel => Self::Kernel,
        }
    }
}
