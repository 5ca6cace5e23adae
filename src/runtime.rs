//! The runtime, and the one monitor that guards all its state.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::Options;
use crate::extras::watch::Wakers;
use crate::files::Files;
use crate::finalizers::Finalizers;
use crate::handlers::Handlers;
use crate::hooks::Hooks;
use crate::platform::{Event, Locked, Monitor, Native, Platform};
use crate::sequence::Progress;
use crate::slots::Slots;
use crate::thread::Threads;

/// The threads, hooks and shutdown of one process. Clones are handles to the same runtime.
///
/// A program has one, from [`run`](crate::run), [`install`](crate::install) or
/// [`runtime`](crate::runtime). Tests and models make their own.
pub struct Runtime<P: Platform = Native>(Arc<Shared<P>>);

struct Shared<P: Platform> {
    options: Options,
    state: P::Monitor<State>,
}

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
    pub handlers: Handlers,
    pub wakers: Wakers,
}

pub(crate) type Section<'a> = Locked<'a, State>;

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

    pub(crate) fn options(&self) -> &Options {
        Self::before_use();
        &self.0.options
    }

    pub(crate) fn lock<R: Hash>(&self, section: impl FnOnce(&mut Section) -> R) -> R {
        Self::before_use();
        self.0.state.lock(section)
    }

    pub(crate) fn wait<R: Hash>(&self, section: impl FnMut(&mut Section) -> Option<R>) -> R {
        Self::before_use();
        self.0.state.wait(section)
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

/// A value that cannot be hashed, such as a closure, under a number that stands for it.
#[derive(Clone)]
pub(crate) struct Tagged<T> {
    tag: u64,
    pub value: T,
}

/// Code for a system slot or a finalizer.
pub(crate) type Routine = Tagged<Box<dyn FnOnce() + Send>>;

impl<T> Tagged<T> {
    pub fn new<P: Platform>(value: T) -> Self {
        Self { tag: P::fresh_id(), value }
    }
}

impl<T> Hash for Tagged<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.tag.hash(state);
    }
}

/// Runs user code, and returns the payload if it panics.
pub(crate) fn catch<P: Platform>(code: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    let payload = panic::catch_unwind(AssertUnwindSafe(code)).err()?;
    P::observe(Event::Panicked(&*payload));
    Some(payload)
}

/// Runs user code and swallows its panic, even one whose payload panics when dropped.
pub(crate) fn swallow<P: Platform>(code: impl FnOnce()) {
    if let Some(payload) = catch::<P>(code) {
        mem::forget(catch::<P>(|| drop(payload)));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::hash::{BuildHasher, RandomState};

    use super::Runtime;

    /// A model takes states with one hash for the same state.
    #[test]
    fn the_hash_of_the_state_tells_one_hook_or_handler_from_another() {
        let (rt, hasher, mut seen) = (Runtime::new(), RandomState::new(), HashSet::new());
        let mut is_new = || seen.insert(rt.lock(|s| hasher.hash_one(&**s)));
        for _ in 0..2 {
            let hook = rt.add_hook("hook", |_| {}).unwrap();
            assert!(is_new());
            hook.remove().unwrap();
        }
        for _ in 0..2 {
            rt.set_default_handler(|_| {});
            assert!(is_new());
        }
    }
}
