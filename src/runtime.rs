//! The runtime: its options, and the one monitor that guards all its state.
//!
//! Each critical section is one atomic step of the spec, and no user code runs in one, destructors
//! included. Comments cite a rule's id at the line that upholds it. Read `state/`, this file,
//! `sequence.rs`, `slots.rs`, `hooks.rs`, `registry.rs` and `thread.rs`, in that order.
//!
//! The core is generic over a `Platform` (`seam.rs`). It uses no atomics, `try_lock` or `notify_one`,
//! because loom misses interleavings of those. Where the spec leaves a choice open it calls
//! `Platform::pick`: a real process takes the first way, and a model tries them all.
//!
//! A replay token has one digit for each choice, so the steps that the core takes for an existing
//! program must not change.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Denied;
use crate::options::{Action, Messages, Options};
use crate::seam::{Monitor, Native, Platform};
use crate::state::{Section, State};

/// The threads, hooks and shutdown of one process. Clones are handles to the same runtime.
///
/// A program has one, from [`run`](crate::run), [`install`](crate::install) or
/// [`runtime`](crate::runtime()). Tests and models make their own.
pub struct Runtime<P: Platform = Native>(Arc<Shared<P>>);

struct Shared<P: Platform> {
    options: Options,
    state: P::Monitor<State>,
}

impl Runtime {
    /// A runtime on real threads that no signal reaches. Its shutdown does end the process, without
    /// running the hooks of any other runtime.
    pub fn new() -> Self {
        Self::with_options(Options::new())
    }
}

impl<P: Platform> Runtime<P> {
    /// A runtime on the platform `P`, which no signal reaches but through
    /// [`exit_by_signal`](Self::exit_by_signal).
    pub fn with_options(options: Options) -> Self {
        Self::before_use();
        Self(Arc::new(Shared { options, state: Monitor::new(State::default()) }))
    }

    pub(crate) fn before_use() {
        P::before_use("a real `curfew::Runtime`");
    }

    /// What `signal` does to a process that has this runtime.
    #[doc(hidden)]
    pub fn reaction(&self, signal: crate::Signal) -> crate::options::Reaction {
        self.options().reaction(signal)
    }

    pub(crate) fn options(&self) -> &Options {
        Self::before_use();
        &self.0.options
    }

    pub(crate) fn check(&self, action: Action) -> Result<(), Denied> {
        if self.options().denies(action) { Err(Denied) } else { Ok(()) }
    }

    pub(crate) fn lock<R: Hash>(&self, section: impl FnOnce(&mut Section) -> R) -> R {
        Self::before_use();
        self.0.state.lock(section)
    }

    pub(crate) fn wait<R: Hash>(&self, section: impl FnMut(&mut Section) -> Option<R>) -> R {
        Self::before_use();
        self.0.state.wait(section)
    }

    /// Gives `None` only if there is a `limit`, and it has passed.
    pub(crate) fn wait_within<R: Hash>(
        &self,
        limit: Option<Duration>,
        section: impl FnMut(&mut Section) -> Option<R>,
    ) -> Option<R> {
        Self::before_use();
        match limit {
            None => Some(self.0.state.wait(section)),
            Some(limit) => P::wait_for(&self.0.state, limit, section),
        }
    }

    /// Tells the operator, wherever the options send messages.
    pub(crate) fn warn(&self, message: impl FnOnce() -> String) {
        match &self.options().messages {
            Messages::StandardError => P::warn(message),
            Messages::To(receiver) => P::warn_through(Arc::clone(receiver), message),
            Messages::Off => {}
        }
    }
}

impl<P: Platform> Clone for Runtime<P> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl Default for Runtime {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Platform> fmt::Debug for Runtime<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::hash::{BuildHasher, RandomState};
    use std::time::Duration;

    use super::Runtime;

    /// A model takes states with one hash for the same state.
    #[test]
    fn the_hash_of_the_state_tells_one_hook_handler_or_limit_from_another() {
        let (rt, hasher, mut seen) = (Runtime::new(), RandomState::new(), HashSet::new());
        let mut is_new = || seen.insert(rt.lock(|s| hasher.hash_one(&**s)));
        let group = rt.group("group", None);
        for stage in 0..2 {
            let hook = rt.add_hook("hook", |_| {}).unwrap();
            assert!(is_new());
            hook.remove().unwrap();
            rt.set_default_handler(|_| {});
            assert!(is_new());
            rt.set_group_handler(&group, |_| {});
            assert!(is_new());
            rt.set_stage_limit(stage, Duration::ZERO).unwrap();
            assert!(is_new());
        }
    }
}
