//! Executions that write given lines: in order for a trace, in any order for an outcome.

use foldhash::HashMap;

use super::commute::Moves;
use super::simplest::simplest;
use super::space::Space;
use super::stepper::Search;
use super::watcher::{Node, Watcher};
use crate::execution::Run;
use crate::heap::OnHeap;
use crate::machine::{Pc, State, Thread};
use crate::{
    Actor, CutShort, End, Event, FileId, FlagId, Limits, Line, Op, Outcome, Reply, Scenario,
    ThreadId, Trace, What,
};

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
    /// The hooks that no operation can see added, or removed, too early.
    private_adds: Vec<bool>,
    /// Each `get` that may have to find its flag down, with its block and its step.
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
    for op in scenario.ops() {
        if let Op::Add(thread, _) | Op::Start(thread) = op {
            ways_to_start[thread.index()] += 1;
        }
    }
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
        // One point is for a hook with one add, which runs once, and no remove that may miss it.
        let mut points = vec![0_usize; scenario.threads().len()];
        let mut early_gets = Vec::new();
        let threads = scenario.threads().map(Actor::Thread);
        for actor in threads.chain(scenario.routines().map(Actor::Routine)) {
            for (&op, step) in scenario.block(actor).ops.iter().zip(1..) {
                let misses = || match replies.get(&(actor, step)) {
                    Some(&reply) => reply == Reply::False,
                    None => is_survey || may_repeat(actor) || matches!(op, Op::Remove(_)),
                };
                match op {
                    Op::Add(hook, _) if !may_repeat(actor) => points[hook.index()] += 1,
                    Op::Add(hook, _) => points[hook.index()] += 2,
                    Op::Remove(hook) if misses() => points[hook.index()] += 2,
                    Op::Get(flag) if misses() => early_gets.push((flag, actor, step)),
                    _ => {}
                }
            }
        }
        let private_adds = points.into_iter().map(|points| points == 1).collect();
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
            .all(|file| state.shared.deleted.has(file.index()) != left.contains(&file))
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
        match (op, self.expected(actor, step)) {
            // Only slot 1 can see these, and it comes after any add or remove that succeeds.
            (Op::Add(hook, _), Some(Reply::Ok)) | (Op::Remove(hook), Some(Reply::True)) => {
                self.private_adds[hook.index()]
            }
            (Op::Set(flag), _) => {
                let mut gets = self.early_gets.iter().filter(|get| get.0 == flag);
                gets.all(|&(_, actor, step)| is_past(state, actor, step))
            }
            // The rest change nothing.
            (Op::Get(_) | Op::Exists(_) | Op::Alive(_) | Op::ShuttingDown, reply) => {
                reply.is_some() || !(self.is_survey || may_repeat(actor))
            }
            (Op::Join(_), Some(Reply::Ok)) => true,
            (Op::Add(..) | Op::Remove(_) | Op::Start(_) | Op::Slot { .. }, Some(reply)) => {
                reply != Reply::Ok
            }
            _ => false,
        }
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
        let mut search = Search::new(self, Script::ordered(&self.machine.scenario, lines), limits);
        let found =
            search.explore(|search, node, end| Ok(search.watcher.is_met(node, end, finish)))?;
        Ok(found.is_some())
    }
}
