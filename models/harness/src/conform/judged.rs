//! The traces of one scenario, sorted by what one dialect says of them.

use std::collections::BTreeSet;

use curfew_report::suite::Grade;
use curfew_spec::{CutShort, Dialect, Judgement, Outcome, Refusal, Rule, Spec};

use super::sample::{Sample, Seen};
use super::settings::Conformance;
use crate::target::judge_limits;

pub(super) struct Judged<'a> {
    pub sample: &'a Sample<'a>,
    pub dialect: Dialect,
    /// `None` if the scenario is not for the dialect.
    pub spec: Option<&'a Spec>,
    allowed: Vec<&'a Seen>,
    pub refused: Vec<(&'a Seen, Refusal)>,
    /// Refused, but by no Java SE rule, which is all that was asked for.
    pub waived: Vec<(&'a Seen, Refusal)>,
    pub undecided: Vec<(&'a Seen, CutShort)>,
}

impl<'a> Judged<'a> {
    pub fn new(settings: &Conformance, sample: &'a Sample<'a>, dialect: Dialect) -> Self {
        let spec = sample.specs.iter().find(|spec| spec.dialect() == dialect);
        let (allowed, refused, waived, undecided) = Default::default();
        let mut judged = Self { sample, dialect, spec, allowed, refused, waived, undecided };
        let Some(spec) = spec else { return judged };
        let mut traces: Vec<_> = sample.seen.values().collect();
        traces.sort_by_key(|seen| seen.seed);
        for seen in traces {
            match spec.judge(&seen.run.trace, &judge_limits()) {
                Judgement::Allowed => judged.allowed.push(seen),
                Judgement::Refused(why) if settings.waives(&why) => judged.waived.push((seen, why)),
                Judgement::Refused(why) => judged.refused.push((seen, why)),
                Judgement::Inconclusive(why) => judged.undecided.push((seen, why)),
            }
        }
        judged
    }

    pub fn grade(&self) -> Grade {
        if self.spec.is_none() {
            Grade::Skipped
        } else if !self.refused.is_empty() || self.sample.fault.is_some() {
            Grade::Fail
        } else if !self.undecided.is_empty() || self.sample.uncontrolled.is_some() {
            Grade::Inconclusive
        } else if !self.waived.is_empty() {
            Grade::Known
        } else if !self.allowed.is_empty() {
            Grade::Pass
        } else {
            Grade::Skipped
        }
    }

    /// The outcomes of the traces that the spec allows, order and all.
    pub fn allowed_outcomes(&self) -> BTreeSet<Outcome> {
        self.allowed.iter().map(|seen| seen.run.trace.outcome()).collect()
    }

    pub fn broken_rules(&self) -> BTreeSet<Rule> {
        self.refused.iter().map(|(_, refusal)| refusal.rule).collect()
    }

    pub fn runs(&self) -> u64 {
        let traces: u64 = self.sample.seen.values().map(|seen| seen.count).sum();
        traces + u64::from(self.sample.fault.is_some())
    }
}
