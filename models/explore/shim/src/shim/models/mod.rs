//! The models of system calls. Each public function that takes a `Call` is named after its call, and
//! its other parameters are that call's first few.

pub mod affinity;
pub mod clock;
pub mod futex;
pub mod io;
pub mod network;
pub mod processes;
pub mod pthreads;
pub mod random;
pub mod signals;
pub mod timers;
