//! Everything that a runtime's monitor guards.

pub(crate) mod hooks;
pub(crate) mod owned;
pub(crate) mod slots;
pub(crate) mod tagged;
pub(crate) mod threads;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Waker;

use self::hooks::Hooks;
use self::owned::ByOwner;
use self::slots::{Files, Finalizers, Slots};
use self::tagged::Tagged;
use self::threads::Threads;
use crate::cause::{Cause, Phase};
use crate::identity::Identity;
use crate::panic::Panic;
use crate::seam::{Event, Locked, Platform};

/// Each critical section on this is one atomic step of the spec. One monitor for everything gives
/// `happens-before`. No user code runs under it, destructors included: whatever a section
/// displaces, it returns.
#[derive(Default, Hash)]
pub(crate) struct State {
    pub progress: Progress,
    pub threads: Threads,
    pub hooks: Hooks,
    pub slots: Slots,
    pub files: Files,
    pub finalizers: Finalizers,
    /// The panic handlers of threads and groups.
    pub handlers: ByOwner<Handler>,
    pub default_handler: Option<Handler>,
    pub wakers: Wakers,
}

pub(crate) type Section<'a> = Locked<'a, State>;
pub(crate) type Handler = Tagged<Arc<dyn Fn(&Panic) + Send + Sync>>;
/// The futures that wait for shutdown to begin, each under a key of its own.
pub(crate) type Wakers = BTreeMap<u64, Tagged<Waker>>;

#[derive(Default, Hash)]
pub(crate) struct Progress {
    /// [`Phase::Running`] exactly as long as `first` is `None`.
    pub phase: Phase,
    /// The first cause, and the runner: the one thread that runs the sequence. Set once.
    pub first: Option<(Cause, Identity)>,
    /// A signal has come, and the next is to halt.
    pub next_signal_halts: bool,
    /// The status to end with, in place of the first cause's.
    pub status: Option<i32>,
}

impl Progress {
    pub fn has_begun(&self) -> bool {
        self.phase != Phase::Running
    }

    /// `phases-forward`
    pub fn advance<P: Platform>(&mut self, phase: Phase) {
        self.phase = phase;
        P::observe(Event::Phase(phase));
    }

    /// `failed-hook-status`, unless a status that tells of a failure is set already.
    pub fn fail(&mut self, status: i32) {
        if matches!(self.status, None | Some(0)) {
            self.status = Some(status);
        }
    }
}
