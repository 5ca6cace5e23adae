//! A program that is a list of operations for each thread, and an executor for it.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::time::Duration;

use curfew_report::suite::Result;
use fastrand::Rng;
use nix::sys::signal::Signal;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{
    End, Execution, Executor, Facts, Failure, Field, Intent, Lease, Lock, Plan, Point, Rules,
    Runner, Scheduler, Site, Whereabouts, drive,
};

pub const STEP_TIME: Duration = Duration::from_millis(1);
/// What every execution claims to have taken. It is so long that real time decides nothing.
const TOOK: Duration = Duration::from_secs(5);
/// The flag that a signal sets.
pub const STOP: char = 'S';
/// The flag that stands for the text that the signal waits for.
pub const PRINTED: char = 'P';

/// Each takes one step. The flags are shared by all processes.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Work,
    Set(char),
    Clear(char),
    /// Blocks until the flag is set.
    Await(char),
    /// Goes to this operation if the flag is set.
    If(char, usize),
    GoTo(usize),
    /// Goes to this operation until it has been passed so often, and then counts anew.
    Repeat(u32, usize),
    /// Adds one to the number that all threads share.
    Add,
    /// Sets the flag that is that number's digit.
    Note,
    /// Blocks while another thread has this lock.
    Take(char),
    Drop(char),
    /// The runner loses control.
    Escape,
    /// Goes to this operation in one execution of so many, whatever the token says.
    Maybe(u32, usize),
    Sleep(u64),
    Exit(i32),
    Panic,
}

/// For each process, the operations of each thread.
pub type Program = Vec<Vec<Vec<Op>>>;

/// What has happened in an execution.
#[derive(Clone, Debug, Default)]
pub struct World {
    flags: FxHashSet<char>,
    number: u32,
    /// Who has each lock.
    owners: FxHashMap<char, usize>,
    /// By thread and operation.
    rounds: FxHashMap<(usize, usize), u32>,
    has_panicked: bool,
    /// It differs from one execution to the next.
    chance: u64,
    /// Each step as `THREAD.OPERATION`, with `PROCESS:` before it unless that is 0, and each signal.
    pub log: Vec<String>,
    /// The time at the last lease or signal.
    pub now: Duration,
}

struct Process<'a> {
    number: usize,
    code: &'a [Vec<Op>],
    /// Each thread's next operation, and the time until which it sleeps.
    threads: Vec<(usize, Option<Duration>)>,
    last: usize,
    world: &'a RefCell<World>,
    /// Whether it returns after every step, whatever the lease allows.
    is_eager: bool,
}

impl Process<'_> {
    fn next_op(&self, thread: usize) -> Option<Op> {
        self.code[thread].get(self.threads[thread].0).copied()
    }

    fn site(&self) -> Site {
        Site(FxBuildHasher.hash_one((self.number, self.last, self.threads[self.last].0)))
    }

    /// The flags are the fields. A thread that has an `Add` stands for a library.
    fn facts(&self, thread: usize) -> Facts {
        let owners = &self.world.borrow().owners;
        let held = owners.iter().filter(|(_, owner)| **owner == thread);
        let intent = match self.next_op(thread) {
            Some(Op::If(flag, _)) => Intent::Reads(Field(flag.into())),
            Some(Op::Set(flag) | Op::Clear(flag)) => Intent::Writes(Field(flag.into())),
            Some(Op::Exit(_)) => Intent::Exits,
            _ => Intent::Other,
        };
        Facts {
            held: held.map(|(&lock, _)| Lock(lock.into())).collect(),
            intent,
            is_own: !self.code[thread].iter().any(|op| matches!(op, Op::Add)),
        }
    }

    fn is_ready(&self, thread: usize) -> bool {
        match self.next_op(thread) {
            Some(Op::Await(flag)) if !self.world.borrow().flags.contains(&flag) => false,
            Some(Op::Take(lock)) if self.world.borrow().owners.contains_key(&lock) => false,
            op => op.is_some() && self.threads[thread].1.is_none(),
        }
    }

    fn step(&mut self, thread: usize, now: Duration) -> std::result::Result<(), End> {
        let (op, mut world) = (self.next_op(thread), self.world.borrow_mut());
        let (at, until) = &mut self.threads[thread];
        let process = if self.number == 0 { String::new() } else { format!("{}:", self.number) };
        world.log.push(format!("{process}{thread}.{at}"));
        (*at, *until) = (*at + 1, None);
        match op {
            Some(Op::Set(flag)) => _ = world.flags.insert(flag),
            Some(Op::Clear(flag)) => _ = world.flags.remove(&flag),
            Some(Op::If(flag, to)) if world.flags.contains(&flag) => *at = to,
            Some(Op::GoTo(to)) => *at = to,
            Some(Op::Repeat(times, to)) => {
                let rounds = world.rounds.entry((thread, *at)).or_default();
                *rounds += 1;
                *at = if rounds.is_multiple_of(times) { *at } else { to };
            }
            Some(Op::Maybe(one_in, to)) => {
                let mut random = Rng::with_seed(world.chance);
                *at = if random.u32(..one_in) == 0 { to } else { *at };
                world.chance = random.u64(..);
            }
            Some(Op::Take(lock)) => _ = world.owners.insert(lock, thread),
            Some(Op::Drop(lock)) => _ = world.owners.remove(&lock),
            Some(Op::Add) => world.number += 1,
            Some(Op::Note) => {
                let digit = char::from_digit(world.number, 10);
                world.flags.extend(digit);
            }
            Some(Op::Escape) => return Err(End::Uncontrolled),
            Some(Op::Sleep(millis)) => *until = Some(now + Duration::from_millis(millis)),
            Some(Op::Exit(status)) => return Err(End::Exit(status)),
            Some(Op::Panic) => world.has_panicked = true,
            _ => {}
        }
        Ok(())
    }
}

impl Runner<End> for Process<'_> {
    fn look(&mut self) -> std::result::Result<Point, End> {
        let threads = 0..self.threads.len();
        Ok(Point {
            site: self.site(),
            is_ending: matches!(self.next_op(self.last), Some(Op::Exit(_))),
            has_printed_text: self.world.borrow().flags.contains(&PRINTED),
            ready: threads.clone().filter(|&thread| self.is_ready(thread)).collect(),
            sleeping: threads
                .filter_map(|thread| Some((thread, self.threads[thread].1?)))
                .collect(),
            ..Point::default()
        })
    }

    fn run(&mut self, thread: usize, lease: Lease) -> std::result::Result<Point, End> {
        (self.last, self.world.borrow_mut().now) = (thread, lease.now);
        let stops = self.is_eager || lease.stops_at_points || lease.stops_after_writing;
        let mut steps = 0;
        while steps == 0 || (!stops && steps < lease.steps && self.is_ready(thread)) {
            self.step(thread, lease.now + STEP_TIME * steps as u32)?;
            steps += 1;
            if lease.stops_at == Some(self.site()) {
                break;
            }
        }
        let facts = if lease.reports_facts { self.facts(thread) } else { Facts::default() };
        Ok(Point { steps, facts, ..self.look()? })
    }

    fn signal(&mut self, signal: Signal, now: Duration) -> std::result::Result<Point, End> {
        self.world.replace_with(|world| {
            world.flags.insert(STOP);
            world.log.push(format!("{signal}>{}", self.number));
            World { now, ..world.clone() }
        });
        self.look()
    }

    fn whereabouts(&mut self, thread: usize) -> std::result::Result<Whereabouts, End> {
        let line = self.next_op(thread).map(|_| format!("line {}", self.threads[thread].0));
        Ok(Whereabouts { thread: format!("t{thread}"), line })
    }
}

pub struct Fake {
    /// The program of each execution in turn. The last one stays.
    pub programs: Vec<Program>,
    pub rules: Rules,
    pub is_eager: bool,
    /// The log of every execution so far.
    pub logs: Vec<Vec<String>>,
    pub chance: Rng,
    pub reports_facts: bool,
    was_ready: bool,
}

impl Fake {
    pub fn new(threads: &[&[Op]]) -> Self {
        let programs = vec![vec![threads.iter().map(|ops| ops.to_vec()).collect()]];
        Self {
            programs,
            rules: Rules::default(),
            is_eager: false,
            logs: Vec::new(),
            chance: Rng::with_seed(0),
            reports_facts: false,
            was_ready: false,
        }
    }
}

impl Executor for Fake {
    type Details = World;

    fn reports_facts(&self) -> bool {
        self.reports_facts
    }

    fn execute(&mut self, plan: Plan) -> Result<Execution<World>> {
        let program = &self.programs[self.logs.len().min(self.programs.len() - 1)];
        let world = RefCell::new(World { chance: self.chance.u64(..), ..World::default() });
        let mut processes = Vec::new();
        for (number, code) in program.iter().enumerate() {
            let threads = vec![(0, None); code.len()];
            processes.push(Process {
                number,
                code,
                threads,
                last: 0,
                world: &world,
                is_eager: self.is_eager,
            });
        }
        let mut runners: Vec<_> =
            processes.iter_mut().map(|process| process as &mut dyn Runner<End>).collect();
        let mut scheduler = Scheduler::new(&self.rules, STEP_TIME, plan);
        let end = drive(&mut runners, &mut scheduler).err().unwrap_or(End::Stopped);
        let ((record, _), details): (_, World) = (scheduler.finish(), world.take());
        let failure = Failure::of(end, details.has_panicked, &record, &self.rules, self.was_ready);
        self.was_ready |= record.is_ready;
        self.logs.push(details.log.clone());
        Ok(Execution { end, record, failure, took: TOOK, details })
    }
}
