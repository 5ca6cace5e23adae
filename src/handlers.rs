//! Where a thread's uncaught panic goes.

use std::borrow::Cow;
use std::iter;
use std::sync::Arc;

use crate::cause::{End, Signal};
use crate::group::Group;
use crate::identity::Identity;
use crate::panic::{Panic, discard, swallow};
use crate::runtime::Runtime;
use crate::seam::Platform;
use crate::state::Handler;

impl<P: Platform> Runtime<P> {
    /// Makes a thread group.
    pub fn group(&self, name: impl Into<Cow<'static, str>>, parent: Option<&Group>) -> Group {
        Self::before_use();
        Group::new(P::fresh_id(), name.into(), parent.cloned())
    }

    /// Sets the handler for threads in `group`, or in groups below it, that have no nearer one.
    pub fn set_group_handler(
        &self,
        group: &Group,
        handler: impl Fn(&Panic) + Send + Sync + 'static,
    ) {
        let handler = Handler::new::<P>(Arc::new(handler));
        let displaced =
            self.lock(|s| s.handlers.insert::<P>(group.id(), group.downgrade(), handler));
        discard::<P, _>(displaced);
    }

    /// Sets the handler for threads that have no other.
    pub fn set_default_handler(&self, handler: impl Fn(&Panic) + Send + Sync + 'static) {
        let handler = Handler::new::<P>(Arc::new(handler));
        let displaced = self.lock(|s| s.default_handler.replace(handler));
        discard::<P, _>(displaced);
    }

    /// A handler that does as Android does: it kills the process with SIGKILL, and no hook runs.
    ///
    /// ```no_run
    /// let rt = curfew::runtime();
    /// rt.set_default_handler(rt.crash_handler());
    /// ```
    pub fn crash_handler(&self) -> impl Fn(&Panic) + Send + Sync + use<P> {
        |_| P::halt(End::Killed(Signal::KILL))
    }

    pub(crate) fn handle_panic(&self, panic: Panic) {
        if let Some(handler) = self.find_handler(&panic.thread) {
            swallow::<P>(|| (handler.value)(&panic));
            swallow::<P>(|| drop(handler));
        }
        swallow::<P>(|| drop(panic));
    }

    /// `handler-order`: the thread's, each group's going up, then the default, a step for each.
    fn find_handler(&self, thread: &Identity) -> Option<Handler> {
        let groups = iter::successors(thread.group(), |group| group.parent());
        for owner in iter::once(thread.id()).chain(groups.map(Group::id)) {
            if let Some(handler) = self.lock(|s| s.handlers.get(owner).cloned()) {
                return Some(handler);
            }
        }
        self.lock(|s| s.default_handler.clone())
    }
}
