//! The searches beneath [`Model`](crate::Model), for curfew's own checkers. Not a stable API.
//!
//! A program runs on [`Sim`](crate::Sim), and a [`Probe`] watches each execution. A thread can be
//! pre-empted only before a *step*: a critical section of a monitor, or the end of the process.

mod chooser;
mod dfs;
mod fingerprint;
mod on_loom;
mod on_shuttle;
mod panic_hook;
mod pct;
pub(crate) mod platform;
mod search;
mod session;
mod token;
mod world;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use curfew::platform::{End, Event, Identity, Wait};
use curfew_report::Strength;

pub use fingerprint::{Fingerprinter, fingerprint};
pub use panic_hook::{PanicSite, panic_message, take_panic_site};
pub use platform::{
    fork_signal_thread, is_deleted, starve, with_probe, write_line, write_line_now,
};
pub use search::{Engine, Program, Search};
pub use token::{Token, TokenError};

/// Watches one execution. Its methods must not call into the model.
pub trait Probe: Any + Send + Sync {
    /// The core did something on `thread`, which is `None` for a hook worker between hooks.
    fn observe(&mut self, thread: Option<&Identity>, event: Event<'_>);

    /// `thread` deleted a file.
    fn deleted(&mut self, thread: Option<&Identity>, path: &Path);

    /// The execution is over, and was not abandoned part of the way.
    fn finished(&mut self, finish: &Finish);

    /// Hashes whatever can still decide a [`failure`](Self::failure).
    fn fingerprint(&self, hasher: &mut Fingerprinter);

    /// A number that stands for the kind of failure seen, if any. It stops the search.
    fn failure(&self) -> Option<u64>;
}

/// How an execution ended.
#[derive(Clone, Debug)]
pub enum Finish {
    /// A thread ended the process.
    Ended {
        /// Which thread.
        by: Identity,
        /// How.
        end: End,
        /// Whether it was the end of the sequence, rather than a halt.
        orderly: bool,
    },
    /// No thread could take a step. These were blocked, and curfew knew on what.
    Hang(Vec<(Identity, Option<Wait>)>),
}

/// One complete execution.
#[derive(Debug)]
pub struct Execution<T: ?Sized> {
    /// What watched it.
    pub probe: Arc<T>,
    /// How it ended.
    pub finish: Finish,
    /// The lines that the end overtook, by their order among all calls of [`write_line`].
    pub lost_lines: Vec<usize>,
    /// What replays it.
    pub token: Token,
    switches: u32,
    /// Stands for its failure or, if it had none, for its outcome.
    key: u128,
}

/// What a search found.
#[derive(Debug)]
pub struct Exploration<T: ?Sized> {
    /// An execution for each distinct outcome, or all of them if the search was to keep them.
    pub executions: Vec<Execution<T>>,
    /// The execution that stopped the search, which is also the last of `executions`.
    pub failure: Option<usize>,
    /// What the search amounts to.
    pub strength: Strength,
    /// How many executions were begun.
    pub runs: u64,
    /// The program needs more threads than the engine has.
    pub too_many_threads: bool,
}
