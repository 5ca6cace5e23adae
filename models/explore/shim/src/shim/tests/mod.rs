//! Tests of the shim against a scripted runner. The test's own thread is the program's main thread.

mod calls;
mod fixture;
mod parity;
mod sharing;
