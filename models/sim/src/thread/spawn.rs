//! Starting a thread and joining it.
#![allow(unsafe_code)]

use std::os::unix::thread::{JoinHandleExt, RawPthread};
use std::panic::Location;
use std::sync::Arc;
use std::thread::Result;
use std::{fmt, io, mem};

use curfew::platform::{Event, Identity};
use parking_lot::Mutex;

use super::handle::Thread;
use crate::engine::carrier::Farewell;
use crate::engine::guard::real_use;
use crate::engine::object::Object;
use crate::engine::step::{Holder, Shown, Site, State, Step};
use crate::engine::tasks::{self, with_task};
use crate::platform::Sim;

/// Like [`std::thread::Builder`].
#[derive(Debug)]
#[must_use]
pub struct Builder {
    name: Option<String>,
    stack_size: Option<usize>,
}

/// Like [`std::thread::JoinHandle`].
pub struct JoinHandle<T> {
    thread: Thread,
    object: Object<Life>,
    result: Arc<Mutex<Option<Result<T>>>>,
    is_joined: bool,
}

// SAFETY: as with std's, a shared handle gives no access to the result.
unsafe impl<T> Sync for JoinHandle<T> {}
// SAFETY: only a thread whose result is `Send` can be spawned.
unsafe impl<T> Send for JoinHandle<T> {}

#[derive(Default, Hash)]
struct Life {
    task: u64,
    /// Stands for the result, once that is there to be dropped by whoever comes last.
    delivered: Option<u128>,
    is_detached: bool,
    /// Stands for the result, once the thread's thread-locals are gone too.
    finished: Option<u128>,
}

impl State for Life {
    fn holder(&self) -> Option<Holder> {
        Some(Holder { task: self.task, site: None })
    }
}

/// What a scope needs to hear when one of its threads has returned: whether it panicked.
pub(super) type Returned<'a> = Box<dyn FnOnce(bool) + Send + 'a>;

/// Like [`std::thread::spawn`].
///
/// # Panics
///
/// If the thread cannot be created, as under [`Model::thread_faults`](crate::Model::thread_faults).
#[track_caller]
pub fn spawn<F, T>(f: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    Builder::new().spawn(f).expect("failed to spawn thread")
}

impl Builder {
    /// A thread with no name and the usual stack.
    #[allow(clippy::new_without_default, reason = "std's has none")]
    pub fn new() -> Self {
        Self { name: None, stack_size: None }
    }

    /// Names the thread, in reports too.
    pub fn name(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Gives the thread a stack of at least so many bytes.
    pub fn stack_size(self, size: usize) -> Self {
        Self { stack_size: Some(size), ..self }
    }

    /// Starts the thread.
    #[track_caller]
    pub fn spawn<F, T>(self, f: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        tasks::ask_for_thread()?;
        // SAFETY: nothing is borrowed.
        Ok(unsafe { self.start(f, None) })
    }

    /// Starts a thread that may borrow.
    ///
    /// # Safety
    ///
    /// Whatever `f` and its result borrow outlives the thread.
    #[track_caller]
    pub unsafe fn spawn_unchecked<F, T>(self, f: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send,
        T: Send,
    {
        tasks::ask_for_thread()?;
        // As a borrower, it hands its joiner a stamp for what it may have written.
        let returned = Box::new(|_| ());
        // SAFETY: the caller promises it.
        Ok(unsafe { self.start(f, Some(returned)) })
    }

    /// # Safety
    ///
    /// Whatever `f` and its result borrow stays until `returned` has taken its step.
    #[track_caller]
    pub(super) unsafe fn start<'a, F, T>(
        self,
        f: F,
        returned: Option<Returned<'a>>,
    ) -> JoinHandle<T>
    where
        F: FnOnce() -> T + Send + 'a,
        T: Send + 'a,
    {
        let site = Location::caller();
        let name = self.name.clone().unwrap_or_else(|| "thread".into());
        let identity = Identity::hidden::<Sim>(name.clone());
        tasks::observe(Event::Started(&identity));
        let mut handle = None;
        tasks::spawn(&name, self.stack_size, |task| {
            let thread = Thread::new(task, identity.id(), self.name, site);
            let object = Object::new("", site, Life { task, ..Life::default() });
            let result = Arc::default();
            let (its_thread, its_object, its_result) =
                (thread.clone(), object.share(), Arc::clone(&result));
            handle = Some(JoinHandle { thread, object, result, is_joined: false });
            let body: Box<dyn FnOnce() -> Farewell + Send + 'a> = Box::new(move || {
                // It keeps the identity to its end, for the destructors of its thread-locals.
                with_task(|world, task| world.enter(task, &identity));
                its_thread.make_current();
                run(f, its_object, its_result, returned)
            });
            // SAFETY: the caller keeps what it borrows, and its farewell borrows nothing.
            unsafe { mem::transmute::<_, Box<dyn FnOnce() -> Farewell + Send>>(body) }
        });
        handle.expect("the body was made")
    }
}

fn run<T>(
    f: impl FnOnce() -> T,
    object: Object<Life>,
    slot: Arc<Mutex<Option<Result<T>>>>,
    returned: Option<Returned<'_>>,
) -> Farewell {
    let result = tasks::catch(f);
    let has_panicked = result.is_err();
    // Unless it has left something behind, all that a joiner can learn is that it has ended.
    let has_left_nothing = size_of::<T>() == 0 && !has_panicked && returned.is_none();
    let stamp = if has_left_nothing { 0 } else { tasks::stamp() };
    *slot.lock() = Some(result);
    let site = object.origin();
    if mem::needs_drop::<T>() {
        let is_detached = object.step(Step::in_drop("delivers", site), |life, turn| {
            turn.show(Shown::Hidden);
            life.delivered = Some(stamp);
            life.is_detached
        });
        if is_detached {
            let unwanted = slot.lock().take();
            drop(unwanted);
        }
    }
    drop(slot);
    if let Some(returned) = returned {
        returned(has_panicked);
    }
    tasks::farewell(stamp, move || {
        object.step(Step::in_drop("ends", site), |life, _| life.finished = Some(stamp));
    })
}

impl<T> JoinHandle<T> {
    /// Waits until the thread has ended, the destructors of its thread-locals included.
    ///
    /// # Panics
    ///
    /// If it is the calling thread.
    #[track_caller]
    pub fn join(self) -> Result<T> {
        self.join_at(Location::caller())
    }

    #[track_caller]
    pub(super) fn join_at(mut self, site: Site) -> Result<T> {
        if self.thread.is_current() {
            panic!("failed to join thread: it is the calling thread, so that would deadlock");
        }
        let has_ended = |life: &Life, _| life.finished.is_some();
        let step = Step::at("joins", site).awaiting("the end of");
        self.object.step_when(step, has_ended, |life, turn| {
            turn.show(self.thread.shown());
            life.finished
        });
        self.is_joined = true;
        self.result.lock().take().expect("a thread that has ended has a result")
    }

    /// Whether the thread has ended.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        self.object.step(Step::here("asks after a thread"), |life, turn| {
            turn.show(Shown::Word(if life.finished.is_some() { "finished" } else { "running" }));
            life.finished.is_some()
        })
    }

    /// The thread.
    #[must_use]
    pub fn thread(&self) -> &Thread {
        &self.thread
    }
}

/// Both make the verdict inconclusive, since a model cannot see what the C library does to a thread.
impl<T> JoinHandleExt for JoinHandle<T> {
    #[track_caller]
    fn as_pthread_t(&self) -> RawPthread {
        real_use::refuse("JoinHandle::as_pthread_t")
    }

    #[track_caller]
    fn into_pthread_t(self) -> RawPthread {
        real_use::refuse("JoinHandle::into_pthread_t")
    }
}

impl<T> Drop for JoinHandle<T> {
    fn drop(&mut self) {
        if self.is_joined || !mem::needs_drop::<T>() || !self.object.is_in_this_execution() {
            return;
        }
        let delivered =
            self.object.step(Step::in_drop("detaches", self.object.origin()), |life, turn| {
                turn.show(Shown::Hidden);
                life.is_detached = true;
                life.delivered
            });
        if delivered.is_some() {
            let unwanted = self.result.lock().take();
            drop(unwanted);
        }
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}
