//! A thread apart from whatever carries it, and what it is waiting for.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::cause::Cause;
use crate::group::Group;

pub(crate) type Name = Cow<'static, str>;
pub(crate) type Site = &'static Location<'static>;
/// A thread's code. It is given the cause when shutdown is what starts it, and only a fallible hook
/// returns an error.
pub(crate) type Body = Box<dyn FnOnce(Option<Cause>) -> Result<(), String> + Send>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    NonDaemon,
    Daemon,
    /// A non-daemon whose failure sets the status even if the options name none.
    FallibleHook,
}

/// Who a thread is. Hooks share operating-system threads, so this is not one of those.
#[derive(Clone)]
pub struct Identity(Arc<Record>);

struct Record {
    id: u64,
    name: Name,
    kind: Kind,
    group: Option<Group>,
    /// Never held across a step, so a model need not know of it.
    life: Mutex<Life>,
}

struct Life {
    /// Read and written only under the runtime's monitor.
    started: bool,
    body: Option<Body>,
    /// For reports alone: no decision rests on it.
    waiting: Option<Box<Waiting>>,
    /// Where it called exit, which is the place of the sequence's waits.
    exit_site: Option<Site>,
}

#[derive(Clone)]
struct Waiting {
    awaited: Awaited,
    at: Option<Site>,
    limit: Option<Duration>,
}

/// Keeps a wait noted until it is dropped. Threads that wait for each other would otherwise keep
/// each other's records alive when a model unwinds them.
#[must_use]
pub(crate) struct WaitGuard<'a>(&'a Identity);

/// What reports say about a lock.
pub(crate) trait DescribedLock: Send + Sync {
    fn name(&self) -> &str;

    /// Who holds it, and where they took it.
    fn holder(&self) -> Option<(Identity, Site)>;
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
    Lock(Arc<dyn DescribedLock>),
    LockChange(Arc<dyn DescribedLock>),
}

/// What a blocked thread is waiting for, for a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wait {
    /// What it needs, worded to follow "waits for".
    pub what: String,
    /// Where the program began to wait.
    pub at: Option<&'static Location<'static>>,
    /// The thread that it depends on, if there is one in particular and the wait has no limit.
    pub blocker: Option<Identity>,
    /// Where the blocker took the lock, if a lock is what it needs.
    pub held_at: Option<&'static Location<'static>>,
}

impl Identity {
    // Out of line, the record is built on the stack and copied, which adding a hook feels.
    #[inline(always)]
    pub(crate) fn new(
        id: u64,
        name: Name,
        kind: Kind,
        group: Option<Group>,
        body: Option<Body>,
    ) -> Self {
        let life =
            Mutex::new(Life { started: body.is_none(), body, waiting: None, exit_site: None });
        Self(Arc::new(Record { id, name, kind, group, life }))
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
        let Waiting { awaited, at, limit } = self.waiting()?;
        let mut wait = Wait { what: String::new(), at, blocker: None, held_at: None };
        wait.what = match awaited {
            Awaited::Thread(thread) => {
                wait.blocker = Some(thread.clone());
                format!("the end of {thread:?}")
            }
            Awaited::Hooks(hooks) => {
                wait.blocker = hooks.iter().find(|hook| hook.waiting().is_some()).cloned();
                "the hooks".into()
            }
            Awaited::NonDaemons => "the non-daemon threads to end".into(),
            Awaited::Shutdown => "shutdown to begin".into(),
            Awaited::Sequence(runner) => {
                wait.blocker = Some(runner);
                "the shutdown already under way".into()
            }
            Awaited::Lock(lock) => {
                (wait.blocker, wait.held_at) = lock.holder().unzip();
                format!("lock {:?}", lock.name())
            }
            Awaited::LockChange(lock) => format!("a change under lock {:?}", lock.name()),
        };
        // A wait that ends by itself is no link of a deadlock.
        if let Some(limit) = limit {
            wait.what += &format!(" (at most {limit:?})");
            (wait.blocker, wait.held_at) = (None, None);
        }
        Some(wait)
    }

    /// The hooks of the current stage, if this thread runs the sequence and waits for them.
    pub(crate) fn awaited_hooks(&self) -> Option<Arc<[Identity]>> {
        match self.waiting()?.awaited {
            Awaited::Hooks(hooks) => Some(hooks),
            _ => None,
        }
    }

    /// Whether the thread is in an exit that came too late.
    pub(crate) fn is_stalled(&self) -> bool {
        matches!(self.waiting(), Some(Waiting { awaited: Awaited::Sequence(_), .. }))
    }

    fn waiting(&self) -> Option<Waiting> {
        self.0.life.lock().waiting.as_deref().cloned()
    }

    /// Notes what the thread is about to wait for, where, and for how long at most.
    pub(crate) fn awaiting(
        &self,
        awaited: Awaited,
        at: Option<Site>,
        limit: Option<Duration>,
    ) -> WaitGuard<'_> {
        let mut life = self.0.life.lock();
        let waiting = Waiting { awaited, at: at.or(life.exit_site), limit };
        life.waiting = Some(Box::new(waiting));
        WaitGuard(self)
    }

    pub(crate) fn note_exit(&self, at: Option<Site>) {
        self.0.life.lock().exit_site = at;
    }

    pub(crate) fn is_daemon(&self) -> bool {
        self.0.kind == Kind::Daemon
    }

    pub(crate) fn is_fallible_hook(&self) -> bool {
        self.0.kind == Kind::FallibleHook
    }

    pub(crate) fn downgrade(&self) -> Weak<dyn Send + Sync> {
        Arc::<Record>::downgrade(&self.0)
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

    pub(crate) fn take_body(&self) -> Body {
        self.0.life.lock().body.take().expect("a thread is started once")
    }
}

impl Drop for WaitGuard<'_> {
    fn drop(&mut self) {
        let Self(Identity(record)) = self;
        let stale = record.life.lock().waiting.take();
        // Outside the lock, since it may be the last handle to another thread.
        drop(stale);
    }
}

impl fmt::Display for Wait {
    /// Words that follow "waits for".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        if let Some(at) = self.at {
            write!(f, " at {at}")?;
        }
        if let (Some(holder), Some(at)) = (&self.blocker, self.held_at) {
            write!(f, ", which {holder:?} took at {at}")?;
        }
        Ok(())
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
