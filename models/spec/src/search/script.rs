//! Executions that write given lines: in order for a trace, in any order for an outcome.

use foldhash::HashMap;

use super::commute::Moves;
use super::facts::each_access;
use super::simplest::simplest;
use super::space::Space;
use super::stepper::Stepper;
use super::watcher::{Node, Watcher};
use crate::budget::{CutShort, Limits};
use crate::event::{Event, What};
use crate::heap::OnHeap;
use crate::ids::{Actor, FileId, FlagId, ThreadId};
use crate::line::{End, Line};
use crate::machine::{Pc, State, Thread};
use crate::op::{Access, Op, Reply};
use crate::outcome::Outcome;
use crate::run::Run;
use crate::scenario::Scenario;
use crate::set::Set;
use crate::trace::Trace;

/// How a run finishes: the files that it leaves, and its end.
#[derive(Clone, Copy)]
pub(crate) struct Finish<'a> {
    pub left: &'a [FileId],
    pub end: End,
}

impl<'a> Finish<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        Finish { left: &trace.left, end: trace.end }
    }
}

#[derive(Clone)]
pub(crate) struct Script<'a> {
    scenario: &'a Scenario,
    lines: &'a [Line],
    /// If not, the lines are sorted.
    is_ordered: bool,
    /// The results of the operations that can run only once.
    replies: HashMap<(Actor, u16), Reply>,
    /// The hooks that no operation can see added, or removed, too early: each has one add, which
    /// runs once, and no remove that may miss it.
    private_adds: Set,
    /// Each `get` or timed `await` that may have to find its flag down, with its block and its step.
    early_gets: Vec<(FlagId, Actor, u16)>,
    /// Whether the results of operations that the lines leave out are wanted.
    is_survey: bool,
}

/// How many lines have been written. With no order to keep, also which routines' lines.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Written {
    pub count: usize,
    /// Each line with how often it was written. Sorted.
    by_routines: Vec<(Line, usize)>,
}

impl Written {
    fn times(&self, line: Line) -> usize {
        let found = self.by_routines.binary_search_by_key(&line, |&(known, _)| known);
        found.map_or(0, |index| self.by_routines[index].1)
    }

    fn add_by_routine(&mut self, line: Line) {
        match self.by_routines.binary_search_by_key(&line, |&(known, _)| known) {
            Ok(index) => self.by_routines[index].1 += 1,
            Err(index) => self.by_routines.insert(index, (line, 1)),
        }
    }
}

impl OnHeap for Written {
    fn heap_bytes(&self) -> usize {
        self.by_routines.heap_bytes()
    }
}

fn times_in(sorted: &[Line], line: Line) -> usize {
    sorted.partition_point(|&other| other <= line) - sorted.partition_point(|&other| other < line)
}

/// A slot's or a finalizer's routine may run many times, and on several threads at once.
fn may_repeat(actor: Actor) -> bool {
    matches!(actor, Actor::Routine(_))
}

/// The adds that succeeded though their lines were lost: nothing else can have started their hooks.
fn implied_adds(
    scenario: &Scenario,
    replies: &HashMap<(Actor, u16), Reply>,
) -> Vec<((Actor, u16), Reply)> {
    let mut ways_to_start = vec![0_usize; scenario.threads().len()];
    each_access(scenario, |_, _, access| {
        if let Access::Registers(thread) | Access::Starts(thread) = access {
            ways_to_start[thread.index()] += 1;
        }
    });
    let mut implied = Vec::new();
    for actor in scenario.threads().map(Actor::Thread) {
        for (&op, step) in scenario.block(actor).ops.iter().zip(1..) {
            if let Op::Add(hook, _) = op
                && hook != ThreadId::MAIN
                && !replies.contains_key(&(actor, step))
                && replies.contains_key(&(Actor::Thread(hook), 1))
                && ways_to_start[hook.index()] == 1
            {
                implied.push(((actor, step), Reply::Ok));
            }
        }
    }
    implied
}

/// Whether an operation of a thread's own block has taken effect, or never will.
fn is_past(state: &State, actor: Actor, step: u16) -> bool {
    let Actor::Thread(id) = actor else { return false };
    let thread = &state.threads[id.index()];
    let has_left = thread.pc != Pc::Unstarted && thread.actor != Some(actor);
    has_left || thread.lines + u16::from(thread.line().is_some()) >= step
}

impl<'a> Script<'a> {
    pub fn ordered(scenario: &'a Scenario, lines: &'a [Line]) -> Self {
        Script::new(scenario, lines, false)
    }

    pub fn unordered(scenario: &'a Scenario, outcome: &'a Outcome) -> Self {
        Script { is_ordered: false, ..Script::new(scenario, outcome.lines(), false) }
    }

    /// As [`ordered`](Self::ordered), for a search of every line that can come next.
    pub fn survey(scenario: &'a Scenario, lines: &'a [Line]) -> Self {
        Script::new(scenario, lines, true)
    }

    fn new(scenario: &'a Scenario, lines: &'a [Line], is_survey: bool) -> Self {
        let mut replies = HashMap::default();
        replies.reserve(lines.len().min(crate::limits::MAX_OPS));
        for line in lines.iter().filter(|line| !may_repeat(line.actor)) {
            replies.entry((line.actor, line.step)).or_insert(line.reply);
        }
        replies.extend(implied_adds(scenario, &replies));
        let mut adds = vec![0_usize; scenario.threads().len()];
        let mut contested = Set::default();
        let mut early_gets = Vec::new();
        each_access(scenario, |actor, step, access| {
            let reply = || replies.get(&(actor, step)).copied();
            if let Access::Registers(hook) = access {
                adds[hook.index()] += 1;
                if may_repeat(actor) {
                    contested.insert(hook.index());
                }
            } else if let Access::Withdraws(hook) = access {
                let may_miss_it = reply().is_none_or(|reply| reply == Reply::False);
                if may_miss_it {
                    contested.insert(hook.index());
                }
            } else if let Access::ReadsFlag(flag) = access {
                let may_find_it_down = match reply() {
                    Some(reply) => !matches!(reply, Reply::True | Reply::Ok),
                    None => is_survey || may_repeat(actor),
                };
                if may_find_it_down {
                    early_gets.push((flag, actor, step));
                }
            }
        });
        let added_once: Set = (0..adds.len()).filter(|&hook| adds[hook] == 1).collect();
        let private_adds = added_once.without(contested);
        Script { scenario, lines, is_ordered: true, replies, private_adds, early_gets, is_survey }
    }

    /// Whether a node has written every line and, if `finish` is given, has finished so.
    pub fn is_met(&self, node: &Node<Written>, end: Option<End>, finish: Option<Finish>) -> bool {
        node.notes.count == self.lines.len()
            && finish.is_none_or(|due| end == Some(due.end) && self.leaves(&node.state, due.left))
    }

    fn leaves(&self, state: &State, left: &[FileId]) -> bool {
        self.scenario
            .files()
            .all(|file| state.shared.absent.has(file.index()) != left.contains(&file))
    }

    /// One execution that meets the script, unless there is none or the limits end the search.
    pub fn perform<'s>(
        self,
        space: &'s Space,
        finish: Option<Finish>,
        limits: &Limits,
    ) -> Option<Run<'s>> {
        let limits = limits.started();
        let is_goal = |node: &Node<Written>, end| self.is_met(node, end, finish);
        let mut run = simplest(space, self.clone(), &limits, is_goal).ok()??;
        if finish.is_some() {
            // Before a hang, there may be steps left that do not matter.
            run.run_on(&limits, |_| true).ok()?;
        }
        Some(run)
    }
}

impl Watcher for Script<'_> {
    type Notes = Written;
    const QUIET_DEATH: Moves = Moves::Freely;

    fn notes(&self) -> Written {
        Written::default()
    }

    /// A line that has to be written, and that only this thread can write, may as well be now.
    fn writing(&self, written: &Written, line: Line) -> Option<Moves> {
        let is_due = if self.is_ordered {
            self.lines.get(written.count) == Some(&line)
        } else if may_repeat(line.actor) {
            written.times(line) < times_in(self.lines, line)
        } else {
            self.lines.binary_search(&line).is_ok()
        };
        is_due.then_some(if may_repeat(line.actor) { Moves::Not } else { Moves::Freely })
    }

    fn see(&mut self, node: &mut Node<Written>, _: usize, event: Event) {
        let What::Wrote(line) = event.what else { return };
        node.notes.count += 1;
        if !self.is_ordered && may_repeat(line.actor) {
            node.notes.add_by_routine(line);
        }
    }

    fn bytes(&self) -> usize {
        self.replies.heap_bytes()
    }

    fn expected(&self, actor: Actor, step: u16) -> Option<Reply> {
        self.replies.get(&(actor, step)).copied()
    }

    fn may_hurry(&self, state: &State, op: Op, actor: Actor, step: u16) -> bool {
        let expected = self.expected(actor, step);
        // A refusal changes nothing.
        let is_refused = expected.is_some_and(|reply| reply != Reply::Ok);
        let may_hurry = |access: &Access| match *access {
            // Only slot 1 can see these, and it comes after any add or remove that succeeds.
            Access::Registers(hook) if expected == Some(Reply::Ok) => {
                self.private_adds.has(hook.index())
            }
            Access::Withdraws(hook) if expected == Some(Reply::True) => {
                self.private_adds.has(hook.index())
            }
            Access::Registers(_)
            | Access::Withdraws(_)
            | Access::LimitsStage
            | Access::Starts(_)
            | Access::ClaimsSlot => is_refused,
            Access::SetsFlag(flag) => {
                let mut gets = self.early_gets.iter().filter(|get| get.0 == flag);
                gets.all(|&(_, actor, step)| is_past(state, actor, step))
            }
            // Nor does a read, so it may come now if its result is known or is of no interest.
            Access::ReadsLife(_)
            | Access::ReadsFlag(_)
            | Access::ReadsFile(_)
            | Access::ReadsPhase => expected.is_some() || !(self.is_survey || may_repeat(actor)),
            Access::AwaitsDeath(_) => expected == Some(Reply::Ok),
            Access::AwaitsFlag
            | Access::AwaitsShutdown
            | Access::Interrupts(_)
            | Access::Locks
            | Access::ReadsOwner
            | Access::Unlocks
            | Access::CreatesFile(_)
            | Access::ListsFile
            | Access::SetsHandler
            | Access::MakesFinalizer
            | Access::SwitchesFinalizers(_)
            | Access::Denies(_)
            | Access::Sends(_)
            | Access::RequestsShutdown
            | Access::EntersShutdown
            | Access::EndsProcess
            | Access::LeavesBlock => false,
        };
        op.with_accesses(|accesses| accesses.iter().all(may_hurry))
    }

    /// Most adds and removes that have no line never took effect.
    fn is_unlikely(&self, thread: &Thread) -> bool {
        let Some((Op::Add(..) | Op::Remove(_), actor, step)) = thread.op(self.scenario) else {
            return false;
        };
        !may_repeat(actor) && self.expected(actor, step).is_none()
    }

    fn favourite(&self, written: &Written) -> usize {
        match self.lines.get(written.count).map(|line| line.actor) {
            Some(Actor::Thread(thread) | Actor::Handler(_, thread)) => thread.index(),
            _ => 0,
        }
    }
}

impl Space {
    /// Whether some execution starts with these lines and, if `finish` is given, then finishes so.
    pub fn prints(
        &self,
        lines: &[Line],
        finish: Option<Finish>,
        limits: &Limits,
    ) -> Result<bool, CutShort> {
        let mut search = Stepper::new(self, Script::ordered(&self.machine.scenario, lines), limits);
        let found =
            search.explore(|search, node, end| Ok(search.watcher.is_met(node, end, finish)))?;
        Ok(found.is_some())
    }
}
