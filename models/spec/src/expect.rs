//! What a scenario expects of its outcomes.

use crate::budget::{CutShort, Limits, Pace};
use crate::dialect::Dialect;
use crate::error::Span;
use crate::line::Item;
use crate::outcome::Outcome;

/// Of how many outcomes a condition is expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// All.
    Always,
    /// At least one.
    Sometimes,
    /// None.
    Never,
}

/// A statement about one outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// The outcome has this line.
    Has(Item),
    /// `not`.
    Not(Box<Condition>),
    /// `and`.
    And(Vec<Condition>),
    /// `or`.
    Or(Vec<Condition>),
}

impl Condition {
    /// Whether it is true of an outcome.
    pub fn holds(&self, outcome: &Outcome) -> bool {
        match self {
            Condition::Has(item) => outcome.has(*item),
            Condition::Not(inner) => !inner.holds(outcome),
            Condition::And(all) => all.iter().all(|part| part.holds(outcome)),
            Condition::Or(any) => any.iter().any(|part| part.holds(outcome)),
        }
    }

    /// How many trace lines it is made of.
    fn size(&self) -> usize {
        match self {
            Condition::Has(_) => 1,
            Condition::Not(inner) => inner.size(),
            Condition::And(parts) | Condition::Or(parts) => parts.iter().map(Condition::size).sum(),
        }
    }
}

/// An `always`, `sometimes` or `never` line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// Its first word.
    pub quantifier: Quantifier,
    /// What it says of an outcome.
    pub condition: Condition,
    /// The dialects after its `in`; empty if it is for all.
    pub dialects: Vec<Dialect>,
    /// Where it stands.
    pub span: Span,
}

/// How an expectation fares on a set of outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding<'a> {
    /// It is met.
    Holds,
    /// An `always` or a `never` is broken by this outcome.
    BrokenBy(&'a Outcome),
    /// No outcome meets a `sometimes`, and the set is complete.
    NeverMet,
    /// The set is incomplete, and an outcome that it lacks could decide either way.
    Undecided,
}

impl Expectation {
    /// Whether it is meant for a dialect.
    pub fn applies_to(&self, dialect: Dialect) -> bool {
        self.dialects.is_empty() || self.dialects.contains(&dialect)
    }

    /// Holds it against some outcomes, which are all that can occur only if `complete`.
    pub fn evaluate<'a>(
        &self,
        outcomes: impl IntoIterator<Item = &'a Outcome>,
        complete: bool,
    ) -> Finding<'a> {
        let deciding = self.quantifier != Quantifier::Always;
        let found = outcomes.into_iter().find(|outcome| self.condition.holds(outcome) == deciding);
        match (self.quantifier, found) {
            (Quantifier::Sometimes, Some(_)) => Finding::Holds,
            (_, Some(outcome)) => Finding::BrokenBy(outcome),
            (_, None) if !complete => Finding::Undecided,
            (Quantifier::Sometimes, None) => Finding::NeverMet,
            (_, None) => Finding::Holds,
        }
    }

    /// As [`evaluate`](Self::evaluate), for as long as the limits last.
    ///
    /// # Errors
    /// If they end before an outcome decides the matter or all have been looked at.
    pub fn evaluate_within<'a>(
        &self,
        outcomes: impl IntoIterator<Item = &'a Outcome>,
        complete: bool,
        limits: &Limits,
    ) -> Result<Finding<'a>, CutShort> {
        let (limits, size) = (limits.started(), self.condition.size());
        let mut pace = Pace::with_grace();
        let mut cut_short = None;
        let in_time = outcomes.into_iter().take_while(|_| {
            if pace.is_due_after(size) {
                cut_short = limits.check(0).err();
            }
            cut_short.is_none()
        });
        let finding = self.evaluate(in_time, complete);
        match cut_short {
            Some(why) => Err(why),
            None => Ok(finding),
        }
    }
}
