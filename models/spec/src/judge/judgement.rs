//! Whether the spec allows a trace and, if not, where the trace goes wrong.

use std::collections::BTreeSet;

use super::case::Case;
use crate::budget::{CutShort, Limits};
use crate::execution::Execution;
use crate::heap::OnHeap;
use crate::line::{Item, Line};
use crate::machine::State;
use crate::rule::{Authority, Rule};
use crate::search::{Finish, Script, Stepper};
use crate::spec::Spec;
use crate::trace::Trace;

/// What the spec says of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// Some execution prints it.
    Allowed,
    /// No execution prints it.
    Refused(Refusal),
    /// The search ended before it could tell.
    Inconclusive(CutShort),
}

/// Where and why a trace is refused. That it is refused is proved, whatever else this says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// How many of the trace's [items](Trace::items) the spec can explain.
    pub index: usize,
    /// The first that it cannot.
    pub item: Item,
    /// What could have come in its place.
    pub allowed: Vec<Item>,
    /// False if a limit ended the search for those three. The fault may then lie later in the
    /// trace, and more may have been allowed.
    pub is_exact: bool,
    /// The rule that best accounts for it. One wrong trace can have several causes.
    pub rule: Rule,
    /// Who promises the part of the rule that is broken.
    pub authority: Authority,
    /// What is wrong, in one sentence.
    pub reason: String,
}

impl Spec {
    /// Whether some execution prints exactly this trace.
    ///
    /// A spec that has judged many traces keeps some megabytes of states, and gets faster.
    ///
    /// # Errors
    /// If the search ended before it could tell.
    pub fn allows(&self, trace: &Trace, limits: &Limits) -> Result<bool, CutShort> {
        let mut limits = limits.started();
        // A thread that finds the automaton in use is better off searching than waiting.
        if self.space.is_reduced()
            && let Ok(mut automaton) = self.automaton.try_lock()
        {
            if automaton.accepts(&self.space, trace, &limits) {
                return Ok(true);
            }
            limits = automaton.leaves(limits);
        }
        self.space.prints(&trace.lines, Some(Finish::of(trace)), &limits)
    }

    /// As [`allows`](Self::allows), and says what is wrong with a trace that is refused.
    pub fn judge(&self, trace: &Trace, limits: &Limits) -> Judgement {
        let limits = limits.started();
        match self.allows(trace, &limits) {
            Ok(true) => Judgement::Allowed,
            Ok(false) => Judgement::Refused(self.refusal(trace, &self.limits_for_blame(limits))),
            Err(why) => Judgement::Inconclusive(why),
        }
    }

    /// An execution that prints the trace or, if it is refused, as many of its lines as can be.
    /// `None` if the limits end the search.
    pub fn explain(&self, trace: &Trace, limits: &Limits) -> Option<Execution> {
        let limits = limits.started();
        let (lines, finish) = if self.allows(trace, &limits).ok()? {
            (&trace.lines[..], Some(Finish::of(trace)))
        } else {
            let (count, _) = self.longest_start(&trace.lines, &self.limits_for_blame(limits));
            (&trace.lines[..count], None)
        };
        let run = Script::ordered(self.scenario(), lines).perform(&self.space, finish, &limits)?;
        Some(run.into_execution())
    }

    /// The verdict is in before blame is sought, so each search for that is kept short. A state
    /// costs about the square of the number of threads.
    fn limits_for_blame(&self, limits: Limits) -> Limits {
        limits.with_no_more_states_than(500 + 1_000_000 / self.scenario().threads().len().pow(2))
    }

    /// How many of the lines some execution starts with, and whether it is sure that none has more.
    fn longest_start(&self, lines: &[Line], limits: &Limits) -> (usize, bool) {
        let (mut possible, mut too_many, mut is_sure) = (0, lines.len() + 1, true);
        let mut count = lines.len();
        while possible + 1 < too_many {
            match self.space.prints(&lines[..count], None, limits) {
                Ok(true) => possible = count,
                Ok(false) => (too_many, is_sure) = (count, true),
                Err(CutShort::Time | CutShort::Cancelled) => return (possible, false),
                Err(_) => (too_many, is_sure) = (count, false),
            }
            count = possible.midpoint(too_many);
        }
        (possible, is_sure)
    }

    fn sequels(&self, lines: &[Line], limits: &Limits) -> Sequels {
        let scenario = self.scenario();
        let (mut all, mut state) = (BTreeSet::new(), None);
        let mut search = Stepper::new(&self.space, Script::survey(scenario, lines), limits);
        let surveyed = search.explore(|search, node, end| {
            if !search.watcher.is_met(node, end, None) {
                return Ok(false);
            }
            let next_lines = node.state.threads.iter().filter_map(|thread| thread.line());
            let finish = end.map(|end| {
                Trace { lines: Vec::new(), left: node.state.left(scenario), end }.items(scenario)
            });
            for sequel in next_lines.map(|line| vec![Item::Line(line)]).chain(finish) {
                let bytes = 2 * size_of_val(&sequel) + sequel.heap_bytes();
                if all.insert(sequel) {
                    search.collected_bytes += bytes;
                }
            }
            state.get_or_insert_with(|| node.state.clone());
            Ok(false)
        });
        Sequels { all, is_complete: surveyed.is_ok(), state: state.unwrap_or_else(|| self.start()) }
    }

    fn refusal(&self, trace: &Trace, limits: &Limits) -> Refusal {
        let items = trace.items(self.scenario());
        let (lines_explained, is_sure) = self.longest_start(&trace.lines, limits);
        let sequels = self.sequels(&trace.lines[..lines_explained], limits);
        let (files_explained, allowed) =
            sequels.part_from(&items[lines_explained..items.len() - 1]);
        let index = lines_explained + files_explained;
        let item = items[index];

        let case = Case::new(self, trace, index, item, &allowed, sequels.state);
        let (rule, authority, mut reason) = case.blame(limits);
        let is_exact = is_sure && sequels.is_complete;
        if !is_exact {
            reason += " (a limit cut short the search for the first such line)";
        }
        Refusal { index, item, allowed, is_exact, rule, authority, reason }
    }
}

/// What can follow some lines.
struct Sequels {
    /// Each is one more line, or the files left and an end.
    all: BTreeSet<Vec<Item>>,
    is_complete: bool,
    /// One state in which the lines have been written.
    state: State,
}

impl Sequels {
    /// How many of the `left` lines that open `seen` some sequel has, and what can come after them.
    fn part_from(&self, seen: &[Item]) -> (usize, Vec<Item>) {
        let agreed =
            |sequel: &Vec<Item>| sequel.iter().zip(seen).take_while(|(a, b)| a == b).count();
        let finishes = self.all.iter().filter(|sequel| !matches!(sequel[0], Item::Line(_)));
        let most = finishes.map(agreed).max().unwrap_or(0);
        let rivals = self.all.iter().filter(|sequel| most == 0 || agreed(sequel) == most);
        let allowed: BTreeSet<_> = rivals.map(|sequel| sequel[most]).collect();
        (most, Vec::from_iter(allowed))
    }
}
