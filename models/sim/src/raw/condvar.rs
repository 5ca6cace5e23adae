//! A condition variable.

use std::time::Duration;

use super::lock::Held;
use crate::engine::object::Object;
use crate::engine::step::{Shown, Site, State, Step};
use crate::engine::tasks;
use crate::time;

pub(crate) struct RawCondvar(Object<Waiters>);

/// Sorted, since any of them may be the one that is notified.
#[derive(Default, Hash)]
struct Waiters(Vec<u64>);

impl State for Waiters {
    const SETTLES: bool = true;
}

/// Whether a wait may return with no notification and no time-out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spurious {
    Possible,
    Never,
}

impl RawCondvar {
    #[track_caller]
    pub const fn new() -> Self {
        Self(Object::lazy("Condvar"))
    }

    /// Says whether the wait timed out.
    pub fn wait<T: ?Sized>(
        &self,
        held: &mut Held<'_, T>,
        limit: Option<Duration>,
        spurious: Spurious,
        site: Site,
    ) -> bool {
        // It joins the waiters before it unlocks, so no notification can fall in between.
        self.0.step(Step::at("waits on", site), |waiters, turn| {
            waiters.0.push(turn.me());
            waiters.0.sort_unstable();
        });
        held.unlocked(site, || {
            let step = Step::at("wakes from", site).awaiting("a notification on");
            if spurious == Spurious::Possible && tasks::spuriously(site) {
                self.stop_waiting(step, Shown::Word("spuriously"));
                return false;
            }
            let Some(limit) = limit else {
                self.0.step_when(step, |waiters, me| !waiters.0.contains(&me), |_, _| ());
                return false;
            };
            let has_timed_out = self.stop_waiting(step, Shown::Hidden);
            if has_timed_out {
                time::time_out(limit, site);
            }
            has_timed_out
        })
    }

    /// Says whether the caller was still waiting, in which case a report shows `unnotified`.
    fn stop_waiting(&self, step: Step, unnotified: Shown) -> bool {
        self.0.step(step, |waiters, turn| {
            let Ok(at) = waiters.0.binary_search(&turn.me()) else { return false };
            waiters.0.remove(at);
            turn.show(unnotified);
            true
        })
    }

    /// Wakes any one waiter, and gives `tell` whether there was one.
    #[track_caller]
    pub fn notify_one<R: std::hash::Hash>(&self, tell: fn(bool) -> R) -> R {
        self.0.step(Step::here("notifies one on"), |waiters, turn| {
            if waiters.0.is_empty() {
                turn.show(Shown::Word("nobody waits"));
                return tell(false);
            }
            waiters.0.remove(turn.pick(waiters.0.len()));
            tell(true)
        })
    }

    /// Wakes every waiter, and gives `tell` their number.
    #[track_caller]
    pub fn notify_all<R: std::hash::Hash>(&self, tell: fn(usize) -> R) -> R {
        self.0.step(Step::here("notifies all on"), |waiters, turn| {
            if waiters.0.is_empty() {
                turn.show(Shown::Word("nobody waits"));
            }
            tell(std::mem::take(&mut waiters.0).len())
        })
    }
}
