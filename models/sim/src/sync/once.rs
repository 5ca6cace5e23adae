//! std's one-time initialisation.

use std::fmt;

use crate::engine::object::Object;
use crate::engine::step::{Holder, Shown, Site, State, Step};

/// Like [`std::sync::Once`].
pub struct Once(pub(super) Object<Progress>);

/// The same as [`Once::new`].
#[deprecated = "use `Once::new`"]
#[allow(clippy::declare_interior_mutable_const, reason = "std's is a constant")]
pub const ONCE_INIT: Once = Once::new();

/// Like [`std::sync::OnceState`].
#[derive(Debug)]
pub struct OnceState {
    is_poisoned: bool,
}

#[derive(Clone, Copy, Default, Hash)]
pub(super) enum Progress {
    #[default]
    New,
    Running(Holder),
    Poisoned,
    /// With the stamp of the thread that ran it.
    Complete(u128),
}

/// Ends a call, however it ends.
struct Call<'a> {
    once: &'a Once,
    site: Site,
    has_returned: bool,
}

impl State for Progress {
    fn holder(&self) -> Option<Holder> {
        if let Self::Running(holder) = self { Some(*holder) } else { None }
    }
}

impl Once {
    /// One that has not run.
    #[track_caller]
    #[must_use]
    #[allow(clippy::new_without_default, reason = "std's has none")]
    pub const fn new() -> Self {
        Self::named("Once")
    }

    #[track_caller]
    pub(super) const fn named(what: &'static str) -> Self {
        Self(Object::lazy(what))
    }

    /// Runs `f`, unless a call has completed. It waits for one that is under way.
    ///
    /// # Panics
    ///
    /// If an earlier call panicked.
    #[track_caller]
    pub fn call_once<F: FnOnce()>(&self, f: F) {
        if !self.call(false, |_| f()) {
            panic!("Once instance has previously been poisoned");
        }
    }

    /// As [`call_once`](Self::call_once), but also after a call that panicked.
    #[track_caller]
    pub fn call_once_force<F: FnOnce(&OnceState)>(&self, f: F) {
        self.call(true, f);
    }

    /// False if it is poisoned and is not to be `forced`.
    #[track_caller]
    fn call(&self, forced: bool, f: impl FnOnce(&OnceState)) -> bool {
        let step = Step::here("calls");
        let is_idle = |progress: &Progress, _| !matches!(progress, Progress::Running(_));
        let before = self.0.step_when(step, is_idle, |progress, turn| {
            let before = *progress;
            if matches!(before, Progress::New) || (forced && matches!(before, Progress::Poisoned)) {
                turn.show(Shown::Word("runs it"));
                *progress = Progress::Running(Holder { task: turn.me(), site: Some(step.site) });
            }
            before
        });
        let is_poisoned = match before {
            Progress::Complete(_) | Progress::Running(_) => return true,
            Progress::Poisoned if !forced => return false,
            Progress::Poisoned => true,
            Progress::New => false,
        };
        let mut call = Call { once: self, site: step.site, has_returned: false };
        f(&OnceState { is_poisoned });
        call.has_returned = true;
        true
    }

    /// Whether a call has completed.
    #[track_caller]
    pub fn is_completed(&self) -> bool {
        let stamp = self.0.step(Step::here("looks at"), |progress, turn| {
            let Progress::Complete(stamp) = progress else {
                turn.show(Shown::Word("not yet"));
                return None;
            };
            Some(*stamp)
        });
        stamp.is_some()
    }

    /// Waits until a call has completed.
    ///
    /// # Panics
    ///
    /// If a call panics first.
    #[track_caller]
    pub fn wait(&self) {
        let is_over =
            |progress: &Progress, _| matches!(progress, Progress::Complete(_) | Progress::Poisoned);
        if let Progress::Poisoned =
            self.0.step_when(Step::here("waits for"), is_over, |progress, _| *progress)
        {
            panic!("Once instance has previously been poisoned");
        }
    }

    /// Waits until a call has completed, however many panic first.
    #[track_caller]
    pub fn wait_force(&self) {
        let is_complete = |progress: &Progress, _| matches!(progress, Progress::Complete(_));
        self.0.step_when(Step::here("waits for"), is_complete, |progress, _| *progress);
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut step = Step::in_drop("completes", self.site);
        if !self.has_returned {
            step = Step::in_drop("poisons", self.site).release();
        }
        self.once.0.step(step, |progress, turn| {
            *progress = if self.has_returned {
                Progress::Complete(turn.stamp())
            } else {
                Progress::Poisoned
            };
        });
    }
}

impl OnceState {
    /// Whether an earlier call panicked.
    pub fn is_poisoned(&self) -> bool {
        self.is_poisoned
    }
}

impl fmt::Debug for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Once").finish_non_exhaustive()
    }
}
