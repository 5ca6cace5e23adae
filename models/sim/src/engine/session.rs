//! One search in progress: its budget, its current execution and what it has found.
//!
//! Both checkers run a model's threads as coroutines on the caller's thread, so a thread-local
//! holds the session. It is never borrowed across a switch.

use std::cell::RefCell;
use std::iter;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;

use super::chooser::{Chooser, Refusal};
use super::on_loom::Gates;
use super::platform::Process;
use super::token::LoomRun;
use super::world::World;
use super::{Execution, Finish, Probe, Search, Token, fingerprint, panic_hook};

/// What a kept state costs, with the set's slack and the copy made when it grows.
const BYTES_PER_STATE: usize = 64;
/// About what a kept execution costs.
const BYTES_PER_EXECUTION: usize = 2048;
const MAX_LOSSES: usize = 1 << 16;

pub(super) struct Session {
    pub search: Search,
    pub chooser: Chooser,
    pub goal: Goal,
    pub main: Arc<dyn Fn() + Send + Sync>,
    new_probe: Arc<dyn Fn() -> Box<dyn Probe> + Send + Sync>,
    world: Option<World>,
    /// The current execution's own monitor, once it has been made.
    pub process: Option<Process>,
    /// `Some` under loom.
    pub loom: Option<Gates>,
    /// Under shuttle, the task that is running.
    pub current: usize,
    pub runs: u64,
    started: Instant,
    pub found: Vec<Execution<dyn Probe>>,
    known_outcomes: HashSet<u128>,
    pub stop: Option<Stop>,
}

/// Which executions to keep.
pub(super) enum Goal {
    EachOutcome,
    All,
    /// The one with the fewest switches among those with this key.
    Simplest(u128),
    /// loom's execution of this number, with these choices of lost lines.
    Numbered(u64, Vec<u8>),
}

/// Why a search ends before its last path.
pub(super) enum Stop {
    Found,
    TooManyThreads,
    CutShort(String),
}

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

pub(super) fn is_active() -> bool {
    SESSION.try_with(|session| !session.try_borrow().is_ok_and(|s| s.is_none())).unwrap_or(false)
}

pub(super) fn with<R>(use_it: impl FnOnce(&mut Session) -> R) -> R {
    SESSION.with_borrow_mut(|session| {
        use_it(session.as_mut().expect("curfew-sim's types work only on the threads of a model"))
    })
}

impl Session {
    pub fn new(
        search: &Search,
        chooser: Chooser,
        goal: Goal,
        main: Arc<dyn Fn() + Send + Sync>,
        new_probe: Arc<dyn Fn() -> Box<dyn Probe> + Send + Sync>,
    ) -> Self {
        Self {
            search: search.clone(),
            chooser,
            goal,
            main,
            new_probe,
            world: None,
            process: None,
            loom: None,
            current: 0,
            runs: 0,
            started: Instant::now(),
            found: Vec::new(),
            known_outcomes: HashSet::default(),
            stop: None,
        }
    }

    /// Makes this the thread's session while `drive` runs.
    pub fn run(self, drive: impl FnOnce()) -> Self {
        assert!(!is_active(), "a model cannot run inside a model");
        panic_hook::install();
        SESSION.set(Some(self));
        let driven = panic::catch_unwind(AssertUnwindSafe(drive));
        let mut session = SESSION.take().expect("nothing else takes the session");
        if let Err(payload) = driven {
            panic_hook::release();
            panic::resume_unwind(payload);
        }
        session.collect();
        session
    }

    pub fn world(&mut self) -> &mut World {
        self.world.as_mut().expect("an execution is under way")
    }

    pub fn world_and_chooser(&mut self) -> (&mut World, &mut Chooser) {
        (self.world.as_mut().expect("an execution is under way"), &mut self.chooser)
    }

    /// Sets the next execution up, and says whether there is one.
    pub fn begin(&mut self) -> bool {
        self.collect();
        if self.stop.is_some() || !self.chooser.begin(self.runs) {
            return false;
        }
        self.stop = self.exhausted_budget().map(Stop::CutShort);
        if self.stop.is_none() {
            self.runs += 1;
            self.current = 0;
            self.world = Some(World::new((self.new_probe)()));
        }
        self.stop.is_none()
    }

    fn exhausted_budget(&self) -> Option<String> {
        let Search { max_runs, max_time, max_memory, .. } = self.search;
        let memory =
            self.chooser.states() * BYTES_PER_STATE + self.found.len() * BYTES_PER_EXECUTION;
        if self.runs >= max_runs {
            Some(format!("it needs more than {max_runs} executions"))
        } else if memory > max_memory {
            Some(format!("it needs more than {} MiB", max_memory >> 20))
        } else {
            let limit = max_time.filter(|limit| self.started.elapsed() > *limit);
            limit.map(|limit| format!("it needs more than {limit:?}"))
        }
    }

    /// Ends the search after this execution. The first reason stands.
    pub fn cut_short(&mut self, reason: impl Into<String>) {
        self.stop.get_or_insert_with(|| Stop::CutShort(reason.into()));
    }

    /// Says whether the execution is too long to go on, and if so cuts the search short.
    pub fn is_out_of_steps(&mut self) -> bool {
        let limit = self.search.max_steps;
        let is_out = self.world().steps >= limit;
        if is_out {
            self.cut_short(format!("an execution took {limit} steps, as one that polls would"));
        }
        is_out
    }

    /// Abandons the execution.
    pub fn refuse(&mut self, refusal: Refusal) {
        self.world().over = true;
        if let Refusal::Nondeterministic = refusal {
            self.cut_short("the program did not repeat itself under the same schedule");
        }
    }

    /// One of `ways`, which goes into the token.
    pub fn pick(&mut self, ways: usize) -> usize {
        if ways <= 1 || self.world().over && self.loom.is_none() {
            return 0;
        }
        let choice = self.chooser.pick(ways).unwrap_or_else(|refusal| {
            self.refuse(refusal);
            0
        });
        self.note_choice(choice, ways);
        choice
    }

    pub fn note_choice(&mut self, choice: usize, ways: usize) {
        if ways > 256 {
            self.cut_short("a token cannot tell more than 256 threads or hooks apart");
        } else if ways > 1 && self.loom.is_none() {
            self.world().choices.push(choice as u8);
        }
    }

    /// Takes what is worth keeping from the execution that has just ended.
    fn collect(&mut self) {
        self.process = None;
        let Some(mut world) = self.world.take() else { return };
        let Some(finish) = world.finish.take() else { return };
        if matches!(self.stop, Some(Stop::TooManyThreads)) {
            return;
        }
        world.probe.finished(&finish);
        let failure = world.probe.failure();
        let tails: Vec<_> = (world.tasks.into_iter().map(|task| task.unsettled_lines))
            .filter(|tail| !tail.is_empty())
            .collect();
        let end = match &finish {
            Finish::Ended { end, .. } => Some(*end),
            Finish::Hang(_) => None,
        };
        let (probe, base) = (Arc::from(world.probe), fingerprint(&end));
        for lost in self.losses(&tails, end.is_some() && failure.is_none()) {
            let cut =
                || tails.iter().zip(&lost).map(|(t, n)| t.split_at(t.len() - usize::from(*n)));
            let lines = cut().flat_map(|(kept, _)| kept).map(|(_, line)| *line);
            let outcome = lines.fold(base.wrapping_add(world.settled_lines), u128::wrapping_add);
            let key = failure.map_or(outcome, u128::from);
            if !self.wants(key, world.switches) {
                continue;
            }
            let preemptions = self.loom.as_ref().map(|gates| gates.preemptions);
            let loom = preemptions.map(|preemptions| LoomRun { preemptions, number: self.runs });
            self.found.push(Execution {
                probe: Arc::clone(&probe),
                finish: finish.clone(),
                lost_lines: cut().flat_map(|(_, lost)| lost).map(|(number, _)| *number).collect(),
                token: Token::new(loom, [&world.choices[..], &lost].concat()),
                switches: world.switches,
                key,
            });
            if failure.is_some() && matches!(self.goal, Goal::EachOutcome | Goal::All) {
                self.stop = Some(Stop::Found);
            }
        }
    }

    /// The ways in which the end can overtake unsettled lines: how many of each tail are lost.
    fn losses(&mut self, tails: &[Vec<(usize, u128)>], can_lose: bool) -> Vec<Vec<u8>> {
        let most = |tail: &Vec<_>| if can_lose { tail.len() } else { 0 };
        if tails.iter().any(|tail| most(tail) > 255) {
            self.cut_short("a thread wrote more than 255 lines between two steps");
            return Vec::new();
        }
        if let Goal::Numbered(_, choices) = &self.goal {
            let chosen = choices.iter().chain(iter::repeat(&0));
            return vec![tails.iter().zip(chosen).map(|(t, n)| (*n).min(most(t) as u8)).collect()];
        }
        if matches!(self.chooser, Chooser::Pct(..) | Chooser::Follow(_)) {
            let mut pick = |tail| self.chooser.pick(most(tail) + 1).unwrap_or(0) as u8;
            return vec![tails.iter().map(&mut pick).collect()];
        }
        let ways = tails.iter().fold(1usize, |ways, tail| ways.saturating_mul(most(tail) + 1));
        if ways > MAX_LOSSES {
            self.cut_short(format!("one execution has more than {MAX_LOSSES} outcomes"));
            return Vec::new();
        }
        let digits = |mut way: usize| {
            let digit = |tail| {
                let base = most(tail) + 1;
                let digit = way % base;
                way /= base;
                digit as u8
            };
            tails.iter().map(digit).collect()
        };
        (0..ways).map(digits).collect()
    }

    fn wants(&mut self, key: u128, switches: u32) -> bool {
        match (&self.goal, &mut self.chooser) {
            (Goal::Simplest(wanted), Chooser::Simplest { best, .. }) => {
                let is_better = key == *wanted && switches < *best;
                if is_better {
                    *best = switches;
                    self.found.clear();
                }
                is_better
            }
            (Goal::Numbered(number, _), _) => {
                if *number == self.runs {
                    self.stop = Some(Stop::Found);
                }
                *number == self.runs
            }
            (Goal::All, _) => true,
            _ => self.known_outcomes.insert(key),
        }
    }
}
