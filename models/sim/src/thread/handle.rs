//! A handle to a thread, and parking.

use std::fmt;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use curfew::platform::Identity;

use crate::engine::object::Object;
use crate::engine::step::{Shown, Site, State, Step};
use crate::engine::tasks::{self, with_task};
use crate::local::LocalKey;
use crate::time;

/// Like [`std::thread::Thread`].
#[derive(Clone)]
pub struct Thread(Arc<Record>);

/// Like [`std::thread::ThreadId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(u64);

struct Record {
    id: ThreadId,
    /// The id under which reports know it.
    identity: u64,
    name: Option<String>,
    parker: Object<Token>,
}

#[derive(Default, Hash)]
struct Token(bool);

impl State for Token {}

/// The first value is for a thread that the runtime made. It outlives every destructor.
static CURRENT: LocalKey<ManuallyDrop<Thread>> = LocalKey::new(|| {
    let (id, identity, name) = with_task(|world, task| {
        let task = &world.tasks[task];
        (task.id, task.identity().map_or(0, Identity::id), task.name.clone())
    });
    ManuallyDrop::new(Thread::new(id, identity, Some(name), Location::caller()))
});

impl Thread {
    pub(super) fn new(task: u64, identity: u64, name: Option<String>, origin: Site) -> Self {
        let parker = Object::new("", origin, Token(false));
        Self(Arc::new(Record { id: ThreadId(task), identity, name, parker }))
    }

    pub(super) fn is_current(&self) -> bool {
        with_task(|world, task| ThreadId(world.tasks[task].id)) == self.id()
    }

    pub(super) fn shown(&self) -> Shown {
        Shown::Thread(self.0.identity)
    }

    /// Makes this what [`current`] gives on the calling thread.
    pub(super) fn make_current(self) {
        CURRENT.try_with_or(|| ManuallyDrop::new(self), |_| ()).expect("the thread has just begun");
    }

    /// The number that tells this thread from every other.
    #[must_use]
    pub fn id(&self) -> ThreadId {
        self.0.id
    }

    /// The thread's name, if it was given one.
    #[must_use]
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// Ends the thread's current or next [`park`].
    #[track_caller]
    pub fn unpark(&self) {
        self.0.parker.step(Step::here("unparks"), |token, turn| {
            turn.show(self.shown());
            token.0 = true;
        });
    }
}

/// Like [`std::thread::current`].
#[must_use]
pub fn current() -> Thread {
    CURRENT.with(|current| Thread::clone(current))
}

/// Like [`std::thread::park`]. It may return spuriously, but need not, so that hides no hang.
#[track_caller]
pub fn park() {
    let (me, step) = (current(), Step::here("is unparked").awaiting("an unpark"));
    if tasks::spuriously(step.site) {
        me.0.parker.step(step, |token, turn| {
            if !std::mem::take(&mut token.0) {
                turn.show(Shown::Word("spuriously"));
            }
        });
    } else {
        me.0.parker.step_when(step, |token, _| token.0, |token, _| token.0 = false);
    }
}

/// Like [`std::thread::park_timeout`]. The time may be up at any point before the `unpark`.
#[track_caller]
pub fn park_timeout(dur: Duration) {
    let step = Step::here("is unparked");
    let was_unparked = current().0.parker.step(step, |token, turn| {
        if !token.0 {
            turn.show(Shown::Hidden);
        }
        std::mem::take(&mut token.0)
    });
    if !was_unparked {
        time::time_out(dur, step.site);
    }
}

impl fmt::Debug for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Thread").field("name", &self.name()).finish_non_exhaustive()
    }
}
