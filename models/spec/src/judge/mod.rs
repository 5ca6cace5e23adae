//! Holding an ordered trace against the spec.

mod blame;

use std::collections::BTreeSet;

use crate::search::{Budget, Script, Search};
use crate::{Authority, CutShort, End, Execution, FileId, Item, Limits, Line, Rule, Spec, Trace};

/// What the spec says of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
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

type Ending<'a> = Option<(&'a [FileId], End)>;

impl Spec {
    /// Whether some execution prints exactly this trace.
    ///
    /// A spec that has judged many traces keeps some megabytes of states, and gets faster.
    ///
    /// # Errors
    /// If the search ended before it could tell.
    pub fn allows(&self, trace: &Trace, limits: &Limits) -> Result<bool, CutShort> {
        // A thread that finds the automaton in use is better off searching than waiting.
        let automaton = self.facts.as_ref().and_then(|_| self.automaton.try_lock().ok());
        if automaton.is_some_and(|mut automaton| automaton.accepts(self, trace)) {
            return Ok(true);
        }
        self.prints(&trace.lines, Some((&trace.left, trace.end)), limits.start())
    }

    /// As [`allows`](Self::allows), and says what is wrong with a trace that is refused.
    pub fn judge(&self, trace: &Trace, limits: &Limits) -> Verdict {
        match self.allows(trace, limits) {
            Ok(true) => Verdict::Allowed,
            Ok(false) => Verdict::Refused(self.refusal(trace, self.budget_for_blame(limits))),
            Err(why) => Verdict::Inconclusive(why),
        }
    }

    /// An execution that prints the trace or, if it is refused, as many of its lines as can be.
    /// `None` if the limits end the search.
    pub fn explain(&self, trace: &Trace, limits: &Limits) -> Option<Execution> {
        let (lines, ending) = if self.allows(trace, limits).ok()? {
            (&trace.lines[..], Some((&trace.left[..], trace.end)))
        } else {
            let (count, _) = self.longest_start(&trace.lines, self.budget_for_blame(limits));
            (&trace.lines[..count], None)
        };
        let run = Script::ordered(self.scenario(), lines).perform(self, ending, limits.start())?;
        Some(run.into_execution())
    }

    /// The verdict is in before blame is sought, so each search for that is kept short. A state
    /// costs about the square of the number of threads.
    fn budget_for_blame(&self, limits: &Limits) -> Budget {
        limits.start().at_most(500 + 1_000_000 / self.scenario().threads().len().pow(2))
    }

    /// Whether some execution starts with these lines and, if `ending` is given, then ends so.
    fn prints(&self, lines: &[Line], ending: Ending<'_>, budget: Budget) -> Result<bool, CutShort> {
        let mut search = Search::new(self, Script::ordered(self.scenario(), lines), budget);
        Ok(search
            .explore(|search, node, end| Ok(search.watcher.is_met(node, end, ending)))?
            .is_some())
    }

    /// How many of the lines some execution starts with, and whether it is sure that none has more.
    fn longest_start(&self, lines: &[Line], budget: Budget) -> (usize, bool) {
        let (mut possible, mut too_many, mut is_sure) = (0, lines.len() + 1, true);
        let mut count = lines.len();
        while possible + 1 < too_many {
            match self.prints(&lines[..count], None, budget) {
                Ok(true) => possible = count,
                printed => (too_many, is_sure) = (count, printed.is_ok()),
            }
            count = possible.midpoint(too_many);
        }
        (possible, is_sure)
    }

    fn refusal(&self, trace: &Trace, budget: Budget) -> Refusal {
        let (scenario, items) = (self.scenario(), trace.items(self.scenario()));
        let (count, is_sure) = self.longest_start(&trace.lines, budget);

        // Everything that can follow those lines: another line, or the files left and an end.
        let (mut sequels, mut state) = (BTreeSet::new(), None);
        let mut search = Search::new(self, Script::survey(scenario, &trace.lines[..count]), budget);
        let surveyed = search.explore(|search, node, end| {
            if search.watcher.is_met(node, end, None) {
                let lines = node.state.threads.iter().filter_map(|thread| thread.line());
                sequels.extend(lines.map(|line| vec![Item::Line(line)]));
                let ending =
                    |end| Trace { lines: Vec::new(), left: node.state.left(scenario), end };
                sequels.extend(end.map(|end| ending(end).items(scenario)));
                state.get_or_insert_with(|| node.state.clone());
            }
            Ok(false)
        });
        let rest = &items[count..items.len() - 1];
        let agreed =
            |sequel: &Vec<Item>| sequel.iter().zip(rest).take_while(|(a, b)| a == b).count();
        let is_ending = |sequel: &&Vec<Item>| !matches!(sequel[0], Item::Line(_));
        let extra = sequels.iter().filter(is_ending).map(agreed).max().unwrap_or(0);
        let rivals = sequels.iter().filter(|sequel| extra == 0 || agreed(sequel) == extra);
        let allowed: BTreeSet<_> = rivals.map(|sequel| sequel[extra]).collect();

        let (index, allowed) = (count + extra, Vec::from_iter(allowed));
        let state = state.unwrap_or_else(|| self.start());
        let case = blame::Case::new(self, trace, index, &allowed, state);
        let (rule, authority, mut reason) = case.blame(budget);
        let is_exact = is_sure && surveyed.is_ok();
        if !is_exact {
            reason += " (a limit cut short the search for the first such line)";
        }
        Refusal { index, item: items[index], allowed, is_exact, rule, authority, reason }
    }
}
