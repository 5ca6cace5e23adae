//! One search in progress: its current execution, and what it has spent and found.
//!
//! Only one task runs at a time, and none holds the session across a switch, so its lock is never
//! contended.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use curfew_schedule::{Format, LoomRun};
use parking_lot::Mutex;

use super::carrier::Carrier;
use super::coverage::Coverage;
use super::findings::Findings;
use super::limits::{Code, Spending, Stop};
use super::probe::Probe;
use super::step::{Kind, Site};
use super::strategy::{Refusal, Strategy};
use super::world::World;
use super::world::stamina::FREE_PAUSES;
use super::world::task::Status;

/// How often a long execution looks at the time.
const STEPS_BETWEEN_CHECKS: usize = 4096;

pub(crate) type Shared = Arc<Mutex<Session>>;

pub(crate) struct Session {
    pub spending: Spending,
    pub strategy: Box<dyn Strategy>,
    pub carrier: &'static dyn Carrier,
    pub findings: Findings,
    /// See [`outdate`](Self::outdate).
    pub outdated: Option<Format>,
    /// loom's bound on preemptions, under loom.
    pub preemptions: Option<u8>,
    new_probe: Arc<dyn Fn() -> Box<dyn Probe> + Send + Sync>,
    world: Option<World>,
    /// Tells the current execution from every other of the process.
    pub serial: u64,
    /// The task that it chose last.
    pub chosen: usize,
    ready: Vec<usize>,
    pub coverage: Coverage,
    /// Where a polling thread first tired, in any execution.
    tired_at: Option<Site>,
    /// A panicking thread has given something up without taking a turn, and whether anybody looks.
    released_out_of_turn: bool,
    peeks: bool,
    pub stop: Option<Stop>,
}

std::thread_local! {
    /// It has no destructor, so that the destructors of other thread-locals can still take steps.
    static SESSION: ManuallyDrop<RefCell<Option<Shared>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Makes the calling thread one of the session's, or of none.
pub(crate) fn attach(session: Option<Shared>) {
    drop(SESSION.with(|current| current.replace(session)));
}

pub(crate) fn shared() -> Option<Shared> {
    SESSION.with(|current| current.borrow().clone())
}

pub(crate) fn is_attached() -> bool {
    SESSION.with(|current| current.borrow().is_some())
}

/// `None` on a thread that is not a model's.
pub(crate) fn try_with<R>(use_it: impl FnOnce(&mut Session) -> R) -> Option<R> {
    SESSION.with(|current| Some(use_it(&mut current.borrow().as_ref()?.lock())))
}

/// For a thread that is known to be a model's.
pub(crate) fn with<R>(use_it: impl FnOnce(&mut Session) -> R) -> R {
    try_with(use_it).expect("the thread is a model's")
}

/// As [`with`], for the world and the calling task.
pub(crate) fn with_task<R>(use_it: impl FnOnce(&mut World, usize) -> R) -> R {
    with(|session| {
        let task = session.current_task();
        use_it(session.world(), task)
    })
}

impl Session {
    pub fn new(
        spending: Spending,
        strategy: Box<dyn Strategy>,
        carrier: &'static dyn Carrier,
        findings: Findings,
        new_probe: Arc<dyn Fn() -> Box<dyn Probe> + Send + Sync>,
    ) -> Self {
        Self {
            spending,
            strategy,
            carrier,
            findings,
            outdated: None,
            preemptions: None,
            new_probe,
            world: None,
            serial: 0,
            chosen: 0,
            ready: Vec::new(),
            coverage: Coverage::default(),
            tired_at: None,
            released_out_of_turn: false,
            peeks: false,
            stop: None,
        }
    }

    pub fn world(&mut self) -> &mut World {
        self.world.as_mut().expect("an execution is under way")
    }

    pub fn world_if_any(&self) -> Option<&World> {
        self.world.as_ref()
    }

    pub fn current_task(&mut self) -> usize {
        let task = self.carrier.current_task(self.chosen);
        self.world().latest_user = task;
        task
    }

    pub fn runs_our_code(&self) -> bool {
        self.spending.search.code == Code::Ours
    }

    /// Notes a step that the builds which wrote tokens in `format`, with no checksum, did not take.
    /// Such a token would name another execution now, and is refused.
    pub fn outdate(&mut self, format: Format) {
        self.outdated = self.outdated.max(Some(format));
    }

    /// Sets the next execution up, and says whether there is one.
    pub fn begin(&mut self) -> bool {
        self.collect();
        if self.stop.is_some() {
            return false;
        }
        self.plan().unwrap_or_else(|stop| {
            self.stop = Some(stop);
            false
        })
    }

    fn plan(&mut self) -> Result<bool, Stop> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        if !self.strategy.begin(&self.findings, &self.spending)? {
            return Ok(false);
        }
        self.spending.begin_run(self.strategy.bytes() + self.findings.bytes)?;
        self.serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        self.chosen = 0;
        let max_steps = self.spending.search.max_steps;
        let mut world = World::new((self.new_probe)(), max_steps, self.runs_our_code());
        if self.carrier.schedules() && !self.runs_our_code() {
            self.outdate(Format::One);
        }
        self.strategy.prepare(&mut world);
        self.world = Some(world);
        Ok(true)
    }

    /// Takes what is worth keeping from the execution that has just ended, if one has.
    pub fn collect(&mut self) {
        let Some(world) = self.world.take() else { return };
        self.tired_at = self.tired_at.or(world.tired_at);
        if self.stop == Some(Stop::TooManyThreads) {
            return;
        }
        let run = LoomRun { preemptions: self.preemptions, number: self.spending.runs };
        let loom = self.carrier.schedules().then_some(run);
        let picks_losses = self.strategy.picks_losses();
        let mut pick = |ways| self.strategy.pick(ways).unwrap_or(0);
        match self.findings.collect(world, loom, picks_losses.then_some(&mut pick)) {
            Ok(()) => {}
            // A failure stands, whatever else was amiss in its execution.
            Err(Stop::Found) => self.stop = Some(Stop::Found),
            Err(stop) => self.cut_short(stop),
        }
    }

    /// Ends the search after this execution. The first reason stands.
    pub fn cut_short(&mut self, stop: Stop) {
        self.stop.get_or_insert(stop);
    }

    /// The bound of a search that lets a tired thread go on only when no other can.
    pub fn bound_of_fairness(&self) -> Option<String> {
        self.tired_at.map(|site| {
            format!(
                "after {FREE_PAUSES} rounds, a loop such as that at {site} lets all others go first"
            )
        })
    }

    /// Notes the kind of a step, and whether a panicking thread took it without a turn.
    pub fn note_kind(&mut self, kind: Kind, is_out_of_turn: bool) {
        self.peeks |= kind == Kind::Peek;
        self.released_out_of_turn |= is_out_of_turn;
        let is_harmless = kind == Kind::Release && !self.peeks;
        let is_noticed = self.released_out_of_turn && self.peeks;
        if (is_out_of_turn && !is_harmless) || is_noticed {
            let reason = "a destructor took a step during a panic, which loom cannot interleave; \
                          Model::exhaustive can";
            self.cut_short(Stop::BeyondLoom(reason.into()));
        }
    }

    /// Ends the execution if it has used up its steps or the search's time, and says whether it did.
    pub fn end_if_too_long(&mut self) -> bool {
        self.spending.beat();
        let (steps, max_steps) = (self.world().steps, self.world().max_steps);
        if steps >= max_steps {
            if !self.world().end_as_endless() {
                self.cut_short_as_too_long();
            }
            return true;
        }
        if (steps + 1) % STEPS_BETWEEN_CHECKS == 0
            && let Err(stop) = self.spending.check(0)
        {
            self.cut_short(stop);
            self.world().over = true;
            return true;
        }
        false
    }

    pub fn cut_short_as_too_long(&mut self) {
        let steps = self.world().max_steps;
        self.cut_short(Stop::Uncontrolled(format!(
            "an execution took {steps} steps, as one would that polls with no `sleep`, \
             `yield_now` or timed wait of the model's"
        )));
    }

    /// Chooses the task to run now, or `None` once the execution is over.
    pub fn choose(&mut self) -> Option<usize> {
        let world = self.world.as_mut().expect("an execution is under way");
        if world.over {
            return None;
        }
        // What a new task does before its first step is invisible to the others, so it goes first.
        let task = match world.tasks.iter().position(|task| task.status == Status::Running) {
            Some(task) => task,
            None => {
                self.strategy.observe(world);
                if world.end_if_hung() || self.end_if_too_long() {
                    return None;
                }
                self.choose_among_ready()?
            }
        };
        self.chosen = task;
        self.world().latest_user = task;
        Some(task)
    }

    fn choose_among_ready(&mut self) -> Option<usize> {
        let world = self.world.as_mut().expect("an execution is under way");
        self.ready.clear();
        for (index, task) in world.tasks.iter_mut().enumerate() {
            if task.status == Status::Ready {
                task.offered_at = world.steps;
                self.ready.push(index);
            }
        }
        // Choice 0 is to carry on, so a token of zeroes has no pre-emption.
        if let Some(last) = self.ready.iter().position(|task| *task == world.last_task) {
            self.ready[..=last].rotate_right(1);
        }
        match self.strategy.next_task(world, &self.ready) {
            Ok(choice) => {
                self.note_choice(choice, self.ready.len());
                Some(self.ready[choice])
            }
            Err(refusal) => {
                self.refuse(refusal);
                None
            }
        }
    }

    /// One of `ways`, which goes into the token.
    pub fn pick(&mut self, ways: usize) -> usize {
        if ways <= 1 || (self.world().over && !self.carrier.schedules()) {
            return 0;
        }
        let choice = self.strategy.pick(ways).unwrap_or_else(|refusal| {
            self.refuse(refusal);
            0
        });
        self.note_choice(choice, ways);
        choice
    }

    /// Abandons the execution.
    fn refuse(&mut self, refusal: Refusal) {
        self.world().over = true;
        if let Refusal::Diverged = refusal {
            let reason = "the program did not repeat itself under the same schedule";
            self.cut_short(Stop::Nondeterministic(reason.into()));
        }
    }

    fn note_choice(&mut self, choice: usize, ways: usize) {
        if ways > 256 {
            let reason = "a token cannot tell more than 256 threads or ways apart";
            self.cut_short(Stop::Uncontrolled(reason.into()));
        } else if ways > 1 && !self.carrier.schedules() {
            self.world().choices.push(choice as u8);
        }
    }
}
