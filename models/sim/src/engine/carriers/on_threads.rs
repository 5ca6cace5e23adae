//! Running on real threads, one at a time, so that thread-locals and panics are as in a real program.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::abandon::{self, Hatch, Left};
use super::affinity::Processors;
use super::turns;
use crate::engine::carrier::{Attempt, Body, Carrier, Farewell, Root, STACK_BYTES};
use crate::engine::guard::{foreign, real_use};
use crate::engine::limits::Stop;
use crate::engine::session::{self, Session};
use crate::engine::world::task::Status;

/// A stranded thread stays until the test ends, and a process can have only so many.
const MAX_STRANDED: usize = 500;

pub(crate) struct OnThreads;

/// The threads of one execution.
#[derive(Default)]
struct Crew {
    members: Mutex<Vec<Member>>,
    /// Rung when the execution is over, and then by each thread that has left.
    driver: Bell,
    processors: Option<Processors>,
    /// A thread that is exiting leaves its stack while the others may still borrow from it.
    left_stacks: Mutex<Vec<Left>>,
}

struct Member {
    bell: Arc<Bell>,
    /// The size of its stack and its code, until it first gets a turn.
    unstarted: Option<(usize, Body)>,
}

#[derive(Default)]
struct Bell {
    call: Mutex<Option<Call>>,
    rung: Condvar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    StepContext,
    Over,
    Stranded,
}

/// Its destructor ends the task. It is made first, so that it is destroyed after the program's own
/// thread-locals.
struct LastWord(Cell<Option<Farewell>>);

std::thread_local! {
    static CREW: ManuallyDrop<RefCell<Option<Arc<Crew>>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
    /// `None` in the destructors of the program's thread-locals.
    static HATCH: Cell<Option<Hatch>> = const { Cell::new(None) };
    /// The process has ended, and the driver waits for this thread to go.
    static IS_DISMISSED: Cell<bool> = const { Cell::new(false) };
    static ARE_LOCALS_GOING: Cell<bool> = const { Cell::new(false) };
    static LAST_WORD: LastWord = const { LastWord(Cell::new(None)) };
}

impl Carrier for OnThreads {
    fn drive(&self, root: Root) {
        let (processors, mut stranded) = (Processors::of_this_thread(), 0);
        while session::with(Session::begin) {
            let crew = Arc::new(Crew { processors, ..Crew::default() });
            let root = Arc::clone(&root);
            let body = move || {
                root();
                None
            };
            crew.add(STACK_BYTES, Box::new(body));
            crew.give_turn(Some(0));
            crew.driver.wait();
            stranded += crew.dismiss();
            crew.release();
            if stranded > MAX_STRANDED {
                let reason = "the destructor of a thread-local blocks once the process has ended";
                session::with(|session| session.cut_short(Stop::Uncontrolled(reason.into())));
            }
            foreign::look_now_and_then();
        }
    }

    fn has_own_panics(&self) -> bool {
        true
    }

    fn spawn(&self, _task: usize, stack_bytes: usize, body: Body) {
        crew().add(stack_bytes, body);
    }

    fn step(&self, _object: usize, attempt: &mut dyn FnMut() -> Attempt) -> bool {
        turns::step(switch, attempt)
    }

    /// Only the end of a thread runs them, so the task leaves its stack and goes on in its last word.
    fn destroy_thread_locals_then(&self, rest: Box<dyn FnOnce()>) {
        if ARE_LOCALS_GOING.get() {
            return rest();
        }
        LAST_WORD.with(|last| last.0.set(Some(Some(rest))));
        let hatch = HATCH.take().expect("the thread is inside its body");
        // SAFETY: it is set only while this thread is on that stack.
        unsafe { hatch.take() }
    }

    fn end_process(&self, end: &mut dyn FnMut()) {
        turns::end_process(switch, end);
    }

    fn retire(&self, status: Status) {
        turns::wait_for_turn(switch, Some(status));
    }

    fn leave(&self) {
        session::with_task(|world, task| world.tasks[task].leaving = true);
        if let Some(hatch) = HATCH.take() {
            // SAFETY: it is set only while this thread is on that stack.
            unsafe { hatch.take() }
        }
    }

    fn strand(&self) -> ! {
        self.leave();
        session::attach(None);
        crew().driver.ring(Call::Stranded);
        loop {
            thread::park();
        }
    }
}

fn crew() -> Arc<Crew> {
    CREW.with(|crew| crew.borrow().clone()).expect("the thread carries a task")
}

fn switch(me: usize, next: Option<usize>) -> bool {
    if IS_DISMISSED.get() {
        return false;
    }
    let crew = crew();
    let bell = Arc::clone(&locked(&crew.members)[me].bell);
    crew.give_turn(next);
    if bell.wait() == Call::Over {
        IS_DISMISSED.set(true);
        return false;
    }
    crew.release();
    true
}

impl Crew {
    fn add(&self, stack_bytes: usize, body: Body) {
        let member = Member { bell: Arc::default(), unstarted: Some((stack_bytes, body)) };
        locked(&self.members).push(member);
    }

    fn release(&self) {
        if let Some(processors) = self.processors {
            processors.release();
        }
    }

    fn give_turn(self: &Arc<Self>, task: Option<usize>) {
        if let Some(processors) = self.processors {
            processors.stay();
        }
        let Some(task) = task else { return self.driver.ring(Call::Over) };
        let mut members = locked(&self.members);
        let (bell, unstarted) = (Arc::clone(&members[task].bell), members[task].unstarted.take());
        drop(members);
        match unstarted {
            Some((stack_bytes, body)) => self.start(task, stack_bytes, body),
            None => bell.ring(Call::StepContext),
        }
    }

    fn start(self: &Arc<Self>, task: usize, stack_bytes: usize, body: Body) {
        let (crew, shared) = (Arc::clone(self), session::shared());
        let name = session::with(|session| session.world().tasks[task].name.replace('\0', ""));
        // A thread that cannot be created drops its closure, and this one's may take steps.
        let body = ManuallyDrop::new(body);
        let started = thread::Builder::new().name(name).spawn(move || {
            crew.release();
            CREW.with(|mine| mine.replace(Some(crew)));
            session::attach(shared);
            carry(stack_bytes, ManuallyDrop::into_inner(body));
        });
        if let Err(error) = started {
            session::with(|session| {
                session
                    .cut_short(Stop::Uncontrolled(format!("a real thread was refused: {error}")));
                session.world().tasks[task].status = Status::Finished;
                session.world().over = true;
            });
            self.driver.ring(Call::Over);
        }
    }

    /// Sends the threads that are left away, one at a time. Says how many could not go.
    fn dismiss(&self) -> usize {
        let mut stranded = 0;
        let members = std::mem::take(&mut *locked(&self.members));
        for (task, member) in members.into_iter().enumerate() {
            let is_finished = session::with(|session| {
                session.chosen = task;
                session.world().tasks[task].status == Status::Finished
            });
            if member.unstarted.is_some() {
                std::mem::forget(member.unstarted);
            } else if !is_finished {
                member.bell.ring(Call::Over);
                if self.driver.wait() == Call::Stranded {
                    stranded += 1;
                }
            }
        }
        stranded
    }
}

fn carry(stack_bytes: usize, body: Body) {
    LAST_WORD.with(|_| {});
    foreign::claim_this_thread();
    real_use::forbid();
    let farewell = on_own_stack(stack_bytes, body).flatten();
    ARE_LOCALS_GOING.set(true);
    LAST_WORD.with(|last| last.0.set(last.0.take().or(Some(farewell))));
}

/// `None` if `code` left by its hatch.
fn on_own_stack<R: 'static>(bytes: usize, code: impl FnOnce() -> R + 'static) -> Option<R> {
    let result = abandon::run(bytes, move |hatch| {
        HATCH.set(Some(hatch));
        code()
    });
    HATCH.set(None);
    result.map_err(|left| locked(&crew().left_stacks).push(left)).ok()
}

impl Drop for LastWord {
    fn drop(&mut self) {
        // C's `exit` runs the destructors of the calling thread before anything else.
        let Some(farewell) = self.0.take() else { real_use::fail_at_real_exit() };
        match farewell {
            Some(farewell) if !IS_DISMISSED.get() => _ = on_own_stack(STACK_BYTES, farewell),
            unsaid => std::mem::forget(unsaid),
        }
        let crew = CREW.with(|crew| crew.take()).expect("the thread carries a task");
        if IS_DISMISSED.get() {
            crew.driver.ring(Call::Over);
        } else {
            let (_, next) = turns::give_up_turn(Some(Status::Finished));
            crew.give_turn(next);
        }
        session::attach(None);
    }
}

impl Bell {
    fn ring(&self, call: Call) {
        *locked(&self.call) = Some(call);
        self.rung.notify_one();
    }

    fn wait(&self) -> Call {
        let rung = self.rung.wait_while(locked(&self.call), |call| call.is_none());
        rung.unwrap_or_else(PoisonError::into_inner).take().expect("it was rung")
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
