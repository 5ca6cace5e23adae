//! Reports about a scenario's `always`, `sometimes` and `never` lines.

use curfew_report::Report;
use curfew_spec::{Expectation, Outcome, Quantifier};

use super::{Explainer, rule};

impl Explainer<'_> {
    /// An `always` or a `never` that an outcome of the spec breaks.
    pub fn broken(&self, expectation: &Expectation, outcome: &Outcome) -> Report {
        let always = expectation.quantifier == Quantifier::Always;
        let label = if always { "false of the outcome below" } else { "true of the outcome below" };
        let meets = |other: &Outcome| expectation.condition.holds(other) == always;
        let report = self.unmet(expectation, "has an outcome that breaks", label);
        self.witnessed(self.compared(report, outcome, meets), outcome)
    }

    /// A `sometimes` that no outcome of the spec meets.
    pub fn never_met(&self, expectation: &Expectation) -> Report {
        const LISTED: usize = 8;
        let report = self.unmet(expectation, "has no outcome that meets", "true of no outcome");
        let Some(allowed) = self.allowed else { return report };
        let mut note = String::from("the outcomes are");
        for outcome in allowed.iter().take(LISTED) {
            note += &format!("\n{}", super::outcome(self.scenario(), outcome));
        }
        if allowed.len() > LISTED {
            note += &format!("\nand {} more", allowed.len() - LISTED);
        }
        report.with_note(note)
    }

    fn unmet(&self, expectation: &Expectation, how: &str, label: &str) -> Report {
        let (dialect, shown) = (self.spec.dialect(), self.scenario().show(expectation));
        let mut report = Report::new(format!("the {dialect} dialect {how} `{shown}`"))
            .with_source(self.source(Some((expectation.span.clone(), label))));
        // With several rules, nothing says which of them the expectation is about.
        match self.scenario().rules() {
            [] => {}
            [only] => report.rule = Some(rule(*only)),
            rules => {
                let named = rules.iter().map(|rule| format!("{rule}, {}", rule.authority()));
                report.verdict += &format!(" (rules {})", named.collect::<Vec<_>>().join("; "));
            }
        }
        report
    }
}
