//! The searches beneath [`Model`](crate::Model), for curfew's own checkers. Not a stable API.
//!
//! A program runs on [`Sim`](crate::Sim), and a [`Probe`] watches each execution. A thread can be
//! pre-empted only before a *step*: an operation on one shared object, or the end of the process.
//!
//! From the bottom up: the `world` is the state of one execution; a `strategy` chooses its steps; a
//! `carrier` runs its tasks; the `session` holds these together for one search; `tasks`, `steps`,
//! `object` and `output` are what running code calls; and `search` sets it all up. What the
//! exhaustive search assumes, and why that is enough, is at the top of `strategies/reduced`.
//!
//! - Scenarios run on shuttle's coroutines, users' code on real threads, and either on loom.
//! - A halt or a hang is an outcome, where loom and shuttle would end the search. So the engine
//!   keeps its own account of who is blocked.
//! - Writing a trace line is a step in the spec. Here the line stays tentative until the thread's
//!   next step, and the end of the process may overtake it. The outcomes are the same, with fewer
//!   switches.
//! - Empty slots are steps only in a scenario with a `late` slot, since nothing else can see them.

#[macro_use]
pub(crate) mod planted;

pub(crate) mod carrier;
mod carriers;
mod coverage;
mod findings;
mod fingerprint;
pub(crate) mod guard;
mod limits;
pub(crate) mod object;
pub(crate) mod output;
mod probe;
mod search;
pub(crate) mod session;
mod statics;
pub(crate) mod step;
pub(crate) mod steps;
mod strategies;
mod strategy;
pub(crate) mod tasks;
pub(crate) mod thread_locals;
mod world;

pub use curfew_schedule::{Token, TokenError};
pub use findings::Run;
pub use fingerprint::{Fingerprinter, fingerprint};
pub use guard::panic_hook::{PanicSite, panic_message, take_panic_site};
pub use limits::{Code, Config, Stop};
pub use output::{create_file, fork_signal_thread, is_created, is_deleted, write_line};
pub use probe::{Finish, Need, Probe, Standing};
pub use search::{Engine, Exploration, Program};
pub use step::{Label, Shown, Site, Step, Taken};
pub use tasks::{starve, with_probe};
