//! Where a thread's uncaught panic goes.

use std::any::Any;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

use crate::identity::Name;
use crate::platform::{End, Identity, Platform};
use crate::runtime::{Tagged, swallow};
use crate::{Runtime, Signal, Thread, ThreadState};

/// A family of threads that share a panic handler, from [`Runtime::group`].
#[derive(Clone, Debug)]
pub struct Group(Arc<GroupRecord>);

#[derive(Debug)]
struct GroupRecord {
    id: u64,
    name: Name,
    parent: Option<Group>,
}

/// A panic that ended a thread's code. The standard panic hook has already reported it.
#[derive(Debug)]
pub struct Panic {
    thread: Identity,
    payload: Box<dyn Any + Send>,
}

pub(crate) type Handler = Tagged<Arc<dyn Fn(&Panic) + Send + Sync>>;

/// By the id of the thread or group, with the default under `None`.
#[derive(Default, Hash)]
pub(crate) struct Handlers(BTreeMap<Option<u64>, Handler>);

impl Handlers {
    pub fn remove(&mut self, thread: &Identity) -> Option<Handler> {
        self.0.remove(&Some(thread.id()))
    }
}

impl Group {
    /// The group's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The group whose handler comes next.
    pub fn parent(&self) -> Option<&Group> {
        self.0.parent.as_ref()
    }
}

impl Panic {
    /// The name of the thread that panicked. It is still alive, and is running the handler.
    pub fn thread_name(&self) -> &str {
        self.thread.name()
    }

    /// The panic's message, if its payload is text.
    pub fn message(&self) -> Option<&str> {
        let owned = self.payload.downcast_ref::<String>().map(String::as_str);
        owned.or_else(|| self.payload.downcast_ref::<&str>().copied())
    }

    /// The value that the thread panicked with.
    pub fn payload(&self) -> &(dyn Any + Send) {
        &*self.payload
    }
}

impl<P: Platform> Runtime<P> {
    /// Makes a thread group.
    pub fn group(&self, name: impl Into<Cow<'static, str>>, parent: Option<&Group>) -> Group {
        Self::before_use();
        let (name, parent) = (name.into(), parent.cloned());
        Group(Arc::new(GroupRecord { id: P::fresh_id(), name, parent }))
    }

    /// Sets the handler for threads in `group`, or in groups below it, that have no nearer one.
    pub fn set_group_handler(
        &self,
        group: &Group,
        handler: impl Fn(&Panic) + Send + Sync + 'static,
    ) {
        self.set_handler(Some(group.0.id), handler);
    }

    /// Sets the handler for threads that have no other.
    pub fn set_default_handler(&self, handler: impl Fn(&Panic) + Send + Sync + 'static) {
        self.set_handler(None, handler);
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

    fn set_handler(&self, owner: Option<u64>, handler: impl Fn(&Panic) + Send + Sync + 'static) {
        let handler = Handler::new::<P>(Arc::new(handler));
        Self::discard(self.lock(|s| s.handlers.0.insert(owner, handler)));
    }

    /// Drops a handler outside the lock, since its destructor is user code.
    pub(crate) fn discard(handler: Option<Handler>) {
        if handler.is_some() {
            swallow::<P>(|| drop(handler));
        }
    }

    /// `handler-order`: the thread's, each group's going up, then the default, a step for each.
    pub(crate) fn handle_panic(&self, thread: &Identity, payload: Box<dyn Any + Send>) {
        let groups = iter::successors(thread.group(), |group| group.parent());
        let owners = iter::once(thread.id()).chain(groups.map(|group| group.0.id));
        let handler = (owners.map(Some).chain([None]))
            .find_map(|owner| self.lock(|s| s.handlers.0.get(&owner).cloned()));
        let panic = Panic { thread: thread.clone(), payload };
        if let Some(handler) = &handler {
            swallow::<P>(|| (handler.value)(&panic));
        }
        Self::discard(handler);
        swallow::<P>(|| drop(panic));
    }
}

impl<P: Platform> Thread<P> {
    /// Sets the handler that is first to hear if this thread panics.
    pub fn set_handler(&self, handler: impl Fn(&Panic) + Send + Sync + 'static) {
        let handler = Handler::new::<P>(Arc::new(handler));
        Runtime::<P>::discard(self.runtime.lock(|s| match s.threads.state(&self.identity) {
            // Only death takes a thread's handler out again.
            ThreadState::Finished => Some(handler),
            _ => s.handlers.0.insert(Some(self.identity.id()), handler),
        }));
    }
}
