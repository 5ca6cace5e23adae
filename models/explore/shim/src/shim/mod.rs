//! The code that runs inside the program.
//!
//! [`start`] takes control before `main`. From then on the program comes here in two ways:
//! [`atomics`] gets its atomic operations, and [`trap`] its system calls, with which it does as
//! [`table`] says. Both count steps in [`turns`], which asks the runner when a turn is used up.
//!
//! Only the thread that has the turn touches the shim's state, so that needs no locks. Nothing here
//! allocates, since the program may be inside its allocator.

mod atomics;
mod call;
mod control;
mod delivery;
mod dispatch;
mod dl;
mod errno;
mod global;
mod link;
mod linux;
mod models;
mod pace;
mod panics;
mod pointers;
mod sharing;
mod stack;
mod start;
mod steps;
mod sys;
mod table;
mod tasks;
mod tearing;
#[cfg(test)]
mod tests;
mod threads;
mod trace;
mod trap;
mod tsc;
mod turns;
mod visits;
mod wide_atomic;
