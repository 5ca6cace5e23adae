//! Running on loom's threads and mutexes.
//!
//! loom reorders only operations on the same object, so the end of the process has to touch every
//! monitor: it closes them one by one, and a thread that finds one closed leaves.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use corosensei::stack::DefaultStack;
use loom::sync::{Mutex, MutexGuard};
use loom::thread::{self, Thread};

use super::on_shuttle::STACK_BYTES;
use super::platform::{self, Attempt};
use super::session;
use super::world::Status;

/// The main thread and finished ones count.
pub(super) const MAX_THREADS: usize = 5;

pub(super) struct Gates {
    pub preemptions: Option<u8>,
    /// One for each monitor. The first is the process's own.
    gates: Vec<Rc<Gate>>,
    /// Monitors that a thread changed while unwinding, which loom has yet to hear of.
    owed: Vec<usize>,
    /// The threads that wait to unwind, or `None` once every monitor is closed.
    leavers: Option<Vec<Thread>>,
}

struct Gate {
    closed: Mutex<bool>,
    /// Parked. loom's condition variable would add branches that lead to no new order of steps.
    waiters: RefCell<Vec<Thread>>,
}

/// Unwinds out of a loom search, which has no other early exit.
struct Enough;

loom::thread_local! {
    static TASK: Cell<usize> = Cell::new(0);
}

impl Gates {
    pub fn new(preemptions: Option<u8>) -> Self {
        Self { preemptions, gates: Vec::new(), owed: Vec::new(), leavers: Some(Vec::new()) }
    }
}

fn with_gates<R>(use_them: impl FnOnce(&mut Gates) -> R) -> R {
    session::with(|session| use_them(session.loom.as_mut().expect("this runs under loom")))
}

/// Runs a loom search for each vector of picks, until the session wants no more.
pub(super) fn drive() {
    let (main, max_steps) = session::with(|s| (Arc::clone(&s.main), s.search.max_steps));
    // Every field is set, because `new` fills them from `LOOM_*` variables.
    let mut builder = loom::model::Builder::new();
    builder.max_threads = MAX_THREADS;
    builder.max_branches = 8 * max_steps + 1000;
    builder.max_permutations = None;
    builder.max_duration = None;
    builder.preemption_bound = with_gates(|gates| gates.preemptions).map(usize::from);
    builder.checkpoint_file = None;
    builder.log = false;
    loop {
        let main = Arc::clone(&main);
        let search = AssertUnwindSafe(|| builder.check(move || run_execution(&*main)));
        match panic::catch_unwind(search) {
            Err(payload) if payload.is::<Enough>() => return,
            Err(payload) => panic::resume_unwind(payload),
            Ok(()) => {}
        }
        if !session::with(|session| session.chooser.next_loom_picks()) {
            return;
        }
    }
}

fn run_execution(main: &(dyn Fn() + Send + Sync)) {
    thread_local! {
        /// loom gives its main thread 32 KB, which is too little to panic in.
        static STACK: RefCell<DefaultStack> =
            RefCell::new(DefaultStack::new(STACK_BYTES).expect("a megabyte for a stack"));
    }
    if !session::with(session::Session::begin) {
        panic::resume_unwind(Box::new(Enough));
    }
    with_gates(|gates| *gates = Gates::new(gates.preemptions));
    STACK.with_borrow_mut(|stack| corosensei::on_stack(stack, || platform::run_root(main)));
}

pub(super) fn current_task() -> usize {
    TASK.with(Cell::get)
}

pub(super) fn spawn(task: usize, body: impl FnOnce() + Send + 'static) {
    let builder = thread::Builder::new().stack_size(STACK_BYTES / size_of::<usize>());
    let body = move || {
        TASK.with(|current| current.set(task));
        body();
    };
    builder.spawn(body).expect("loom's spawn does not fail");
}

pub(super) fn add_gate(closed: bool) {
    let gate = Rc::new(Gate { closed: Mutex::new(closed), waiters: RefCell::default() });
    with_gates(|gates| gates.gates.push(gate));
}

impl Gate {
    fn of(monitor: usize) -> Option<Rc<Self>> {
        with_gates(|gates| gates.gates.get(monitor).cloned())
    }

    fn notify_all(&self) {
        self.waiters.take().iter().for_each(Thread::unpark);
    }

    fn lock(&self) -> MutexGuard<'_, bool> {
        self.closed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs `attempt` under the monitor's mutex until it is done. False if the process ends first.
pub(super) fn section(monitor: usize, attempt: &mut dyn FnMut() -> Attempt) -> bool {
    pay_what_is_owed();
    let gate = Gate::of(monitor).expect("each monitor has a gate");
    let mut closed = gate.lock();
    while !*closed {
        if session::with(|session| session.is_out_of_steps()) {
            session::with(|session| session.world().over = true);
            drop(closed);
            close_all();
            break;
        }
        let Attempt { done, notified } = attempt();
        if notified {
            gate.notify_all();
        }
        if done {
            return true;
        }
        if block(Status::Waiting(monitor)) {
            drop(closed);
            close_all();
            break;
        }
        // A release is no branch, so nobody can notify between it and the parking.
        drop(closed);
        gate.waiters.borrow_mut().push(thread::current());
        thread::park();
        closed = gate.lock();
    }
    false
}

/// A switch during a panic would make the other threads seem to panic too.
pub(super) fn owe(monitor: usize) {
    with_gates(|gates| gates.owed.push(monitor));
}

fn pay_what_is_owed() {
    while let Some(gate) = with_gates(|gates| gates.owed.pop()).and_then(Gate::of) {
        let _held = gate.lock();
        gate.notify_all();
    }
}

/// Says whether that was the last task that could go on.
fn block(status: Status) -> bool {
    platform::with_task(|world, task| {
        world.tasks[task].status = status;
        world.end_if_hung()
    })
}

/// The calling task takes no further step.
pub(super) fn retire(status: Status) {
    pay_what_is_owed();
    if block(status) {
        close_all();
    }
}

/// Blocks until every monitor is closed. Any sooner, unwinding would release locks to the others.
pub(super) fn wait_to_leave() {
    let me = thread::current();
    if with_gates(|gates| gates.leavers.as_mut().map(|leavers| leavers.push(me))).is_some() {
        thread::park();
    }
}

/// Runs `end` and closes every monitor, unless another thread has ended the process.
pub(super) fn end_process(end: impl FnOnce()) {
    pay_what_is_owed();
    let gate = Gate::of(0).expect("the process has a gate");
    let mut closed = gate.lock();
    if !*closed && !session::with(|session| session.world().over) {
        end();
        *closed = true;
        gate.notify_all();
        drop(closed);
        close_from(1);
    }
}

fn close_all() {
    close_from(0);
}

fn close_from(first: usize) {
    for gate in (first..).map_while(Gate::of) {
        let mut closed = gate.lock();
        *closed = true;
        gate.notify_all();
    }
    // The order in which threads leave changes nothing.
    loom::skip_branch();
    with_gates(|gates| gates.leavers.take()).iter().flatten().for_each(Thread::unpark);
}
