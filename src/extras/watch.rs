//! Asking, blocking or awaiting until shutdown has begun (`shutdown-visible`).

use std::fmt;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::cause::{Cause, Phase};
use crate::identity::Awaited;
use crate::runtime::Runtime;
use crate::seam::{Native, Platform};
use crate::state::Section;
use crate::state::tagged::Tagged;

/// A future that gives the cause once shutdown has begun, from [`Runtime::shutdown_begun`].
#[must_use = "a future does nothing unless it is awaited"]
pub struct ShutdownBegun<P: Platform = Native> {
    runtime: Runtime<P>,
    /// Its key among the runtime's wakers, once it has been polled.
    key: Option<u64>,
}

fn first_cause(s: &mut Section) -> Option<Cause> {
    s.progress.first.as_ref().map(|(cause, _)| *cause)
}

impl<P: Platform> Runtime<P> {
    /// The current phase.
    pub fn phase(&self) -> Phase {
        self.lock(|s| s.progress.phase)
    }

    /// Whether shutdown has begun.
    pub fn is_shutting_down(&self) -> bool {
        self.lock(|s| s.progress.has_begun())
    }

    /// What began the shutdown, if anything has.
    pub fn cause(&self) -> Option<Cause> {
        self.lock(first_cause)
    }

    /// Blocks until shutdown has begun, whatever the interrupts. The process will not wait for
    /// what the caller does next unless a hook does, by joining it for instance.
    #[track_caller]
    pub fn wait_for_shutdown(&self) -> Cause {
        let me = P::current();
        let _waiting = me.awaiting(Awaited::Shutdown, Some(Location::caller()), None);
        self.wait(first_cause)
    }

    /// As [`wait_for_shutdown`](Self::wait_for_shutdown), but gives `None` once `limit` has passed.
    /// It is a sleep that shutdown cuts short.
    #[track_caller]
    pub fn wait_for_shutdown_timeout(&self, limit: Duration) -> Option<Cause> {
        let me = P::current();
        let _waiting = me.awaiting(Awaited::Shutdown, Some(Location::caller()), Some(limit));
        self.wait_within(Some(limit), first_cause)
    }

    /// [`wait_for_shutdown`](Self::wait_for_shutdown) as a future, for any executor.
    pub fn shutdown_begun(&self) -> ShutdownBegun<P> {
        Self::before_use();
        ShutdownBegun { runtime: self.clone(), key: None }
    }
}

impl<P: Platform> Future for ShutdownBegun<P> {
    type Output = Cause;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Cause> {
        let key = *self.key.get_or_insert_with(P::fresh_id);
        let waker = Tagged::new::<P>(context.waker().clone());
        let (cause, _displaced) = self.runtime.lock(|s| match first_cause(s) {
            None => (None, s.wakers.insert(key, waker)),
            begun => (begun, Some(waker)),
        });
        cause.map_or(Poll::Pending, Poll::Ready)
    }
}

impl<P: Platform> Drop for ShutdownBegun<P> {
    fn drop(&mut self) {
        if let Some(key) = self.key {
            self.runtime.lock(|s| s.wakers.remove(&key));
        }
    }
}

impl<P: Platform> fmt::Debug for ShutdownBegun<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShutdownBegun").finish_non_exhaustive()
    }
}
