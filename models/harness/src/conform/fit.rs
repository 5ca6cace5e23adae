//! Holds one set of traces against every dialect.

use std::collections::BTreeSet;

use curfew_report::suite::style::count;
use curfew_report::suite::{Grade, Section, Suite};
use curfew_spec::{Dialect, Rule};
use rayon::prelude::*;

use super::judged::Judged;
use super::report;
use super::sample::Sample;
use super::settings::Conformance;
use crate::target::Target;

struct Fit {
    dialect: Dialect,
    passed: usize,
    failed: usize,
    undecided: usize,
    broken: BTreeSet<Rule>,
}

impl Fit {
    fn of(settings: &Conformance, samples: &[Sample], dialect: Dialect) -> Self {
        let judged: Vec<_> =
            samples.par_iter().map(|s| Judged::new(settings, s, dialect)).collect();
        let count = |grade| judged.iter().filter(|one| one.grade() == grade).count();
        Self {
            dialect,
            passed: count(Grade::Pass) + count(Grade::Known),
            failed: count(Grade::Fail),
            undecided: count(Grade::Inconclusive),
            broken: judged.iter().flat_map(Judged::broken_rules).collect(),
        }
    }

    fn holds(&self) -> bool {
        self.passed > 0 && self.failed + self.undecided == 0
    }

    fn words(&self) -> String {
        let checked = count(self.passed + self.failed + self.undecided, "scenario");
        let rules: Vec<_> = self.broken.iter().map(|rule| rule.id()).collect();
        match (self.passed, self.failed, self.undecided) {
            (0, 0, 0) => "not checked".into(),
            (_, 0, 0) => format!("fits in {checked}"),
            (_, 0, undecided) => format!("undecided in {undecided} of {checked}"),
            (_, failed, _) if rules.is_empty() => format!("fails {failed} of {checked}"),
            (_, failed, _) => format!("fails {failed} of {checked}: {}", rules.join(", ")),
        }
    }
}

/// The report for the dialect that fits best, with a line for each of the others.
pub(super) fn closest(settings: &Conformance, target: &Target, samples: &[Sample]) -> Suite {
    let fits: Vec<_> =
        Dialect::ALL.iter().map(|&dialect| Fit::of(settings, samples, dialect)).collect();
    // By passes, not failures: a dialect with few scenarios has few failures too.
    let best = fits.iter().rev().max_by_key(|fit| (fit.holds(), fit.passed, fit.failed));
    let mut suite =
        report::suite(settings, target, samples, best.map_or(Dialect::Curfew, |f| f.dialect));
    suite.sections.push(Section::new("Dialects", fits.iter().map(|f| (f.dialect, f.words()))));
    let fitting = fits.iter().filter(|fit| fit.holds()).map(|fit| fit.dialect.name());
    suite.fields.add(super::fields::FitFields { fits: fitting.collect() });
    suite
}
