//! Executions that write given lines: in order for a trace, in any order for an outcome.

use foldhash::HashMap;

use super::simplest::simplest;
use super::{Budget, Limits, Moves, Node, Watcher};
use crate::execution::Run;
use crate::machine::{Pc, State, Thread};
use crate::{
    Actor, End, Event, Execution, FileId, FlagId, Line, Op, Outcome, Reply, Scenario, Spec,
    ThreadId, What,
};

#[derive(Clone)]
pub(crate) struct Script<'a> {
    scenario: &'a Scenario,
    lines: &'a [Line],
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
    by_routines: Vec<Line>,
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
    let mut implied = Vec::new();
    for actor in scenario.threads().map(Actor::Thread) {
        for (&op, step) in scenario.block(actor).ops.iter().zip(1..) {
            if let Op::Add(hook, _) = op
                && hook != ThreadId::MAIN
                && !replies.contains_key(&(actor, step))
                && replies.contains_key(&(Actor::Thread(hook), 1))
                && scenario
                    .ops()
                    .filter(|&op| matches!(op, Op::Add(t, _) | Op::Start(t) if t == hook))
                    .count()
                    == 1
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

    /// As [`ordered`](Self::ordered), for a search of every line that can come next.
    pub fn survey(scenario: &'a Scenario, lines: &'a [Line]) -> Self {
        Script::new(scenario, lines, true)
    }

    fn new(scenario: &'a Scenario, lines: &'a [Line], is_survey: bool) -> Self {
        let once = lines.iter().rev().filter(|line| !may_repeat(line.actor));
        let mut replies: HashMap<_, _> =
            once.map(|line| ((line.actor, line.step), line.reply)).collect();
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

    /// Whether a node has written every line and, if `ending` is given, has ended so.
    pub fn is_met(
        &self,
        node: &Node<Written>,
        end: Option<End>,
        ending: Option<(&[FileId], End)>,
    ) -> bool {
        node.notes.count == self.lines.len()
            && ending
                .is_none_or(|(left, wanted)| end == Some(wanted) && self.leaves(&node.state, left))
    }

    fn leaves(&self, state: &State, left: &[FileId]) -> bool {
        self.scenario
            .files()
            .all(|file| state.shared.deleted.has(file.index()) != left.contains(&file))
    }

    /// One execution that meets the script.
    pub fn perform<'s>(
        self,
        spec: &'s Spec,
        ending: Option<(&[FileId], End)>,
        budget: Budget,
    ) -> Option<Run<'s>> {
        let mut run =
            simplest(spec, self.clone(), budget, |node, end| self.is_met(node, end, ending))
                .ok()??;
        if ending.is_some() {
            // Before a hang, there may be steps left that do not matter.
            run.run_on(|_| true);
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
        let times = |lines: &[Line]| lines.iter().filter(|&&other| other == line).count();
        let is_due = if self.is_ordered {
            self.lines.get(written.count) == Some(&line)
        } else if may_repeat(line.actor) {
            times(&written.by_routines) < times(self.lines)
        } else {
            self.lines.contains(&line)
        };
        is_due.then_some(if may_repeat(line.actor) { Moves::Not } else { Moves::Freely })
    }

    fn see(&mut self, node: &mut Node<Written>, _: usize, event: Event) {
        let What::Wrote(line) = event.what else { return };
        node.notes.count += 1;
        if !self.is_ordered && may_repeat(line.actor) {
            node.notes.by_routines.push(line);
            node.notes.by_routines.sort_unstable();
        }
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

impl Spec {
    /// An execution with this outcome, unless there is none or the limits end the search.
    ///
    /// It has the fewest switches between threads, if a search of 30,000 states can tell.
    pub fn witness(&self, outcome: &Outcome, limits: &Limits) -> Option<Execution> {
        let script =
            Script { is_ordered: false, ..Script::ordered(self.scenario(), outcome.lines()) };
        let run = script.perform(self, Some((outcome.left(), outcome.end())), limits.start())?;
        Some(run.into_execution())
    }
}
