//! Running on loom's threads and mutexes.
//!
//! Each object has a *gate*, which is a mutex of loom's. loom reorders only operations on the same
//! mutex, so the end of the process has to touch them all: it closes the gates one by one, and a
//! thread that finds one closed leaves.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use loom::model::Builder;
use loom::sync::{Mutex, MutexGuard};
use loom::thread::{self, Thread};

use super::abandon::{self, Hatch, Left};
use crate::engine::carrier::{Attempt, Body, Carrier, Root, STACK_BYTES};
use crate::engine::guard::foreign;
use crate::engine::limits::{LOOM_MAX_STEPS, LOOM_MAX_THREADS};
use crate::engine::probe::Finish;
use crate::engine::session::{self, Session, with_task};
use crate::engine::world::PROCESS;
use crate::engine::world::task::{Status, Task};

/// A task's code runs on a stack of its own, so loom's holds only a few frames.
const LOOM_STACK_WORDS: usize = 1 << 13;

pub(crate) struct OnLoom;

/// What one execution has of loom's.
#[derive(Default)]
struct Gates {
    /// One for each object.
    gates: Vec<Rc<Gate>>,
    /// Objects that a thread changed while unwinding, which loom has yet to hear of.
    owed: Vec<usize>,
    /// The tired tasks, in the order in which they will go on.
    resting: VecDeque<(usize, Thread)>,
    /// The threads that wait to leave.
    leavers: Vec<Thread>,
    are_all_closed: bool,
    /// A thread runs on after the end, until it meets a closed gate.
    left_stacks: Vec<Left>,
}

struct Gate {
    closed: Mutex<bool>,
    /// Parked. loom's condition variable would add branches that lead to no new order of steps.
    waiters: RefCell<Vec<Thread>>,
}

/// Unwinds out of a loom search, which has no other early exit.
struct Enough;

std::thread_local! {
    static GATES: RefCell<Gates> = RefCell::default();
    /// By task, for those that are inside their bodies.
    static HATCHES: [Cell<Option<Hatch>>; LOOM_MAX_THREADS] =
        const { [const { Cell::new(None) }; LOOM_MAX_THREADS] };
}

impl Carrier for OnLoom {
    /// Runs a loom search for each vector of picks.
    fn drive(&self, root: Root) {
        let builder = session::with(|session| builder(session.preemptions));
        loop {
            let root = Arc::clone(&root);
            let search = AssertUnwindSafe(|| builder.check(move || run_execution(&root)));
            match panic::catch_unwind(search) {
                Err(payload) if payload.is::<Enough>() => return,
                Err(payload) => panic::resume_unwind(payload),
                Ok(()) => {}
            }
            if !session::with(|session| session.strategy.next_picks()) {
                return;
            }
        }
    }

    fn max_tasks(&self) -> usize {
        LOOM_MAX_THREADS
    }

    fn schedules(&self) -> bool {
        true
    }

    /// By its stack, which is much quicker than a thread-local of loom's.
    fn current_task(&self, _chosen: usize) -> usize {
        HATCHES.with(|hatches| {
            let (mut current, mut nearest) = (0, usize::MAX);
            for (task, hatch) in hatches.iter().enumerate() {
                if let Some(distance) = hatch.get().and_then(Hatch::distance)
                    && distance < nearest
                {
                    (current, nearest) = (task, distance);
                }
            }
            current
        })
    }

    fn spawn(&self, task: usize, stack_bytes: usize, body: Body) {
        let body = move || carry(task, stack_bytes, body);
        let builder = thread::Builder::new().stack_size(LOOM_STACK_WORDS);
        builder.spawn(body).expect("loom's spawn does not fail");
    }

    fn add_object(&self) {
        let is_over = session::with(|session| session.world().over);
        let gate = Rc::new(Gate { closed: Mutex::new(is_over), waiters: RefCell::default() });
        GATES.with_borrow_mut(|gates| gates.gates.push(gate));
        // The end never touched this gate, so loom has to be shown that the two are a race.
        if is_over && !std::thread::panicking() {
            drop(Gate::of(PROCESS).expect("the process has a gate").lock());
        }
    }

    fn step(&self, object: usize, attempt: &mut dyn FnMut() -> Attempt) -> bool {
        pay_what_is_owed();
        let (is_tired, is_out_of_steps) = with_task(|world, task| {
            (world.tasks[task].stamina.is_tired, world.steps >= world.max_steps)
        });
        if is_tired {
            rest();
        }
        // loom may keep the thread that is closing the gates waiting for as long as this one polls.
        if (is_tired || is_out_of_steps) && with_task(|world, _| world.over) {
            let has_ended =
                with_task(|world, _| matches!(world.finish, Some(Finish::Ended { .. })));
            if has_ended && !is_tired && !with_task(|world, task| world.tasks[task].leaving) {
                session::with(Session::cut_short_as_too_long);
            }
            return false;
        }
        let gate = Gate::of(object).expect("each object has a gate");
        let mut closed = gate.lock();
        while !*closed {
            if session::with(|session| !session.world().over && session.end_if_too_long()) {
                drop(closed);
                close_from(PROCESS);
                break;
            }
            let Attempt { done, woke } = attempt();
            if woke {
                gate.notify_all();
                tire_if_polling();
            }
            if done {
                return true;
            }
            if block(Status::Waiting) {
                drop(closed);
                close_from(PROCESS);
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
    fn stepped_out_of_turn(&self, object: usize) {
        GATES.with_borrow_mut(|gates| gates.owed.push(object));
    }

    fn end_process(&self, end: &mut dyn FnMut()) {
        pay_what_is_owed();
        let gate = Gate::of(PROCESS).expect("the process has a gate");
        let mut closed = gate.lock();
        // A deadline that cut in on a polling thread would hide a livelock.
        while with_task(|world, task| {
            let someone_polls = world.tired_at.is_some() && !world.only_deadlines_can_move();
            world.tasks[task].is_deadline && someone_polls && !world.over
        }) {
            drop(closed);
            rest();
            closed = gate.lock();
        }
        if !*closed && !session::with(|session| session.world().over) {
            end();
            *closed = true;
            gate.notify_all();
            drop(closed);
            close_from(PROCESS + 1);
        }
    }

    fn retire(&self, status: Status) {
        pay_what_is_owed();
        let is_abandoned = with_task(|world, _| world.over && world.finish.is_none());
        let is_open = !GATES.with_borrow(|gates| gates.are_all_closed);
        if block(status) || (is_abandoned && is_open && status == Status::Stalled) {
            close_from(PROCESS);
        }
    }

    fn leave(&self) {
        let unwinds = session::with(|session| session.runs_our_code());
        if unwinds && std::thread::panicking() {
            return;
        }
        // Any sooner, unwinding would release locks to the others.
        if !GATES.with_borrow(|gates| gates.are_all_closed) {
            let me = thread::current();
            GATES.with_borrow_mut(|gates| gates.leavers.push(me));
            thread::park();
        }
        with_task(|world, task| world.tasks[task].leaving = true);
        if unwinds {
            abandon::unwind();
        }
        self.strand()
    }

    fn strand(&self) -> ! {
        let hatch = HATCHES.with(|hatches| hatches[self.current_task(0)].get());
        let hatch = hatch.expect("all of a task's code is inside its body");
        // SAFETY: it is set only while this thread is inside its body.
        unsafe { hatch.take() }
    }
}

/// `Builder::new` reads the `LOOM_*` variables, and panics on one that is empty.
fn builder(preemptions: Option<u8>) -> Builder {
    const _: () = assert!(
        size_of::<Builder>()
            == size_of::<(
                [usize; 3],
                [Option<usize>; 2],
                Option<std::time::Duration>,
                Option<std::path::PathBuf>,
                [bool; 3]
            )>(),
        "loom's Builder has gained a field"
    );
    let mut builder = MaybeUninit::<Builder>::zeroed();
    let fields = builder.as_mut_ptr();
    // SAFETY: this writes every field. Any that hides in the padding is a flag, and is off.
    unsafe {
        (&raw mut (*fields).max_threads).write(LOOM_MAX_THREADS);
        (&raw mut (*fields).max_branches).write(8 * LOOM_MAX_STEPS + 1000);
        (&raw mut (*fields).max_permutations).write(None);
        (&raw mut (*fields).max_duration).write(None);
        (&raw mut (*fields).preemption_bound).write(preemptions.map(usize::from));
        (&raw mut (*fields).checkpoint_file).write(None);
        (&raw mut (*fields).checkpoint_interval).write(usize::MAX);
        (&raw mut (*fields).expect_explicit_explore).write(false);
        (&raw mut (*fields).location).write(false);
        (&raw mut (*fields).log).write(false);
        builder.assume_init()
    }
}

fn run_execution(root: &Root) {
    foreign::look_now_and_then();
    if !session::with(Session::begin) {
        panic::resume_unwind(Box::new(Enough));
    }
    GATES.take();
    let root = Arc::clone(root);
    let body = move || {
        root();
        None
    };
    carry(0, STACK_BYTES, Box::new(body));
}

fn carry(task: usize, stack_bytes: usize, body: Body) {
    let ran = abandon::run(stack_bytes, move |hatch| {
        HATCHES.with(|hatches| hatches[task].set(Some(hatch)));
        if let Some(farewell) = body() {
            farewell();
        }
        OnLoom.retire(Status::Finished);
    });
    HATCHES.with(|hatches| hatches[task].set(None));
    if let Err(left) = ran {
        GATES.with_borrow_mut(|gates| gates.left_stacks.push(left));
    }
}

impl Gate {
    fn of(object: usize) -> Option<Rc<Self>> {
        GATES.with_borrow(|gates| gates.gates.get(object).cloned())
    }

    fn notify_all(&self) {
        self.waiters.take().iter().for_each(Thread::unpark);
    }

    fn lock(&self) -> MutexGuard<'_, bool> {
        self.closed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn pay_what_is_owed() {
    while let Some(gate) = GATES.with_borrow_mut(|gates| gates.owed.pop()).and_then(Gate::of) {
        let _held = gate.lock();
        gate.notify_all();
    }
}

/// loom would let a polling thread take a lock back before the thread that it has just woken.
fn tire_if_polling() {
    with_task(|world, task| {
        let stamina = &mut world.tasks[task].stamina;
        if world.tired_at.is_some() && stamina.last_pause.is_some() {
            stamina.is_tired = true;
        }
    });
}

/// Blocks until no task can move but those that rest, and this one has rested longest.
fn rest() {
    let me = (OnLoom.current_task(0), thread::current());
    let stays_awake = with_task(|world, task| {
        world.tasks[task].status = Status::Resting;
        let is_alone = !world.tasks.iter().any(Task::can_go_on)
            && GATES.with_borrow(|gates| gates.resting.is_empty());
        if is_alone || world.over {
            world.tasks[task].status = Status::Running;
        }
        is_alone || world.over
    });
    if !stays_awake {
        GATES.with_borrow_mut(|gates| gates.resting.push_back(me));
        wake_a_resting_task_if_none_can_move();
        thread::park();
    }
}

fn wake_a_resting_task_if_none_can_move() {
    if with_task(|world, _| world.tasks.iter().any(Task::can_go_on)) {
        return;
    }
    if let Some((task, thread)) = GATES.with_borrow_mut(|gates| gates.resting.pop_front()) {
        with_task(|world, _| world.tasks[task].status = Status::Running);
        thread.unpark();
    }
}

/// Says whether that was the last task that could go on.
fn block(status: Status) -> bool {
    with_task(|world, task| world.tasks[task].status = status);
    wake_a_resting_task_if_none_can_move();
    with_task(|world, _| world.end_if_hung())
}

fn close_from(first: usize) {
    for gate in (first..).map_while(Gate::of) {
        let mut closed = gate.lock();
        *closed = true;
        gate.notify_all();
    }
    // The order in which threads leave changes nothing.
    loom::skip_branch();
    let (leavers, resting) = GATES.with_borrow_mut(|gates| {
        gates.are_all_closed = true;
        (std::mem::take(&mut gates.leavers), std::mem::take(&mut gates.resting))
    });
    leavers.iter().chain(resting.iter().map(|(_, thread)| thread)).for_each(Thread::unpark);
}
