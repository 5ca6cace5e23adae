//! A thread apart from whatever carries it, and what it is waiting for.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::extras::lock::LockNote;
use crate::platform::Platform;
use crate::{Cause, Group};

pub(crate) type Name = Cow<'static, str>;
pub(crate) type Site = &'static Location<'static>;
/// A thread's code. It is given the cause when shutdown is what starts it.
pub(crate) type Body = Box<dyn FnOnce(Option<Cause>) + Send>;

/// Who a thread is. Hooks share operating-system threads, so this is not one of those.
#[derive(Clone)]
pub struct Identity(Arc<Record>);

struct Record {
    id: u64,
    name: Name,
    daemon: bool,
    group: Option<Group>,
    /// Never held across a step, so a model need not know of it.
    life: Mutex<Life>,
}

struct Life {
    /// Read and written only under the runtime's monitor.
    started: bool,
    body: Option<Body>,
    /// For reports alone: no decision rests on it.
    waiting: Option<(Awaited, Option<Site>)>,
    /// Where it called exit, which is the place of the sequence's waits.
    exit_site: Option<Site>,
}

/// What a blocked thread needs.
#[derive(Clone)]
pub(crate) enum Awaited {
    Thread(Identity),
    Hooks(Arc<[Identity]>),
    NonDaemons,
    Shutdown,
    /// The end of the sequence that this other thread runs.
    Sequence(Identity),
    Lock(Arc<LockNote>),
    LockChange(Arc<LockNote>),
}

/// What a blocked thread is waiting for, for a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wait {
    /// What it needs, worded to follow "waits for".
    pub what: String,
    /// Where the program began to wait.
    pub at: Option<&'static Location<'static>>,
    /// The thread that it depends on, if there is one in particular.
    pub blocker: Option<Identity>,
    /// Where the blocker took the lock, if a lock is what it needs.
    pub held_at: Option<&'static Location<'static>>,
}

impl Identity {
    // Out of line, the record is built on the stack and copied, which adding a hook feels.
    #[inline(always)]
    pub(crate) fn new<P: Platform>(
        name: Name,
        daemon: bool,
        group: Option<Group>,
        body: Option<Body>,
    ) -> Self {
        let life =
            Mutex::new(Life { started: body.is_none(), body, waiting: None, exit_site: None });
        Self(Arc::new(Record { id: P::fresh_id(), name, daemon, group, life }))
    }

    /// An identity for a thread that no runtime counts: a hidden one, or one made elsewhere.
    pub fn hidden<P: Platform>(name: impl Into<Cow<'static, str>>) -> Self {
        Self::new::<P>(name.into(), false, None, None)
    }

    /// The number that tells this thread from every other.
    #[inline]
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The thread's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the thread is waiting for, if it is inside one of curfew's blocking calls.
    pub fn wait(&self) -> Option<Wait> {
        let (awaited, at) = self.0.life.lock().waiting.clone()?;
        let mut held_at = None;
        let (what, blocker) = match awaited {
            Awaited::Thread(thread) => (format!("the end of {thread:?}"), Some(thread)),
            Awaited::Hooks(hooks) => {
                ("the hooks".into(), hooks.iter().find(|hook| hook.is_waiting()).cloned())
            }
            Awaited::NonDaemons => ("the non-daemon threads to end".into(), None),
            Awaited::Shutdown => ("shutdown to begin".into(), None),
            Awaited::Sequence(runner) => ("the shutdown already under way".into(), Some(runner)),
            Awaited::Lock(note) => {
                let holder;
                (holder, held_at) = note.holder.lock().clone().unzip();
                (format!("lock {:?}", note.name), holder)
            }
            Awaited::LockChange(note) => (format!("a change under lock {:?}", note.name), None),
        };
        Some(Wait { what, at, blocker, held_at })
    }

    /// The hooks of the current stage, if this thread runs the sequence and waits for them.
    pub(crate) fn awaited_hooks(&self) -> Option<Arc<[Identity]>> {
        match &self.0.life.lock().waiting {
            Some((Awaited::Hooks(hooks), _)) => Some(Arc::clone(hooks)),
            _ => None,
        }
    }

    /// Whether the thread is in an exit that came too late.
    pub(crate) fn is_stalled(&self) -> bool {
        matches!(self.0.life.lock().waiting, Some((Awaited::Sequence(_), _)))
    }

    fn is_waiting(&self) -> bool {
        self.0.life.lock().waiting.is_some()
    }

    /// Notes what the thread waits for while `wait` runs.
    pub(crate) fn awaiting<R>(
        &self,
        awaited: Awaited,
        at: Option<Site>,
        wait: impl FnOnce() -> R,
    ) -> R {
        // A guard, because threads that wait for each other would keep each other's records
        // alive when a model unwinds them.
        struct Noted<'a>(&'a Identity);
        impl Drop for Noted<'_> {
            fn drop(&mut self) {
                let stale = self.0.0.life.lock().waiting.take();
                drop(stale);
            }
        }
        let at = at.or(self.0.life.lock().exit_site);
        self.0.life.lock().waiting = Some((awaited, at));
        let _noted = Noted(self);
        wait()
    }

    pub(crate) fn note_exit(&self, at: Option<Site>) {
        self.0.life.lock().exit_site = at;
    }

    pub(crate) fn is_daemon(&self) -> bool {
        self.0.daemon
    }

    pub(crate) fn group(&self) -> Option<&Group> {
        self.0.group.as_ref()
    }

    pub(crate) fn was_started(&self) -> bool {
        self.0.life.lock().started
    }

    pub(crate) fn mark_started(&self) {
        self.0.life.lock().started = true;
    }

    pub(crate) fn take_body(&self) -> Option<Body> {
        self.0.life.lock().body.take()
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Identity {}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}
