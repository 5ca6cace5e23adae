//! `--fit`: holds one set of traces against every dialect.

use std::collections::BTreeSet;

use curfew_spec::{Dialect, Rule};
use rayon::prelude::*;

use super::sample::Sample;
use super::tally::Tally;
use super::{Args, Target};
use crate::output::count;
use crate::suite::{Section, Suite, Verdict};

struct Fit {
    dialect: Dialect,
    passed: usize,
    failed: usize,
    undecided: usize,
    broken: BTreeSet<Rule>,
}

impl Fit {
    fn of(args: &Args, samples: &[Sample], dialect: Dialect) -> Self {
        let tallies: Vec<_> = samples.par_iter().map(|s| Tally::new(args, s, dialect)).collect();
        let count = |verdict| tallies.iter().filter(|tally| tally.verdict() == verdict).count();
        Self {
            dialect,
            passed: count(Verdict::Pass) + count(Verdict::Known),
            failed: count(Verdict::Fail),
            undecided: count(Verdict::Inconclusive),
            broken: tallies.iter().flat_map(Tally::broken_rules).collect(),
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
pub(super) fn closest(args: &Args, target: &Target, samples: &[Sample]) -> Suite {
    let fits: Vec<_> =
        Dialect::ALL.iter().map(|&dialect| Fit::of(args, samples, dialect)).collect();
    // By passes, not failures: a dialect with few scenarios has few failures too.
    let best = fits.iter().rev().max_by_key(|fit| (fit.holds(), fit.passed, fit.failed));
    let mut suite =
        super::suite(args, target, samples, best.map_or(Dialect::Curfew, |f| f.dialect));
    suite.sections.push(Section::new("Dialects", fits.iter().map(|f| (f.dialect, f.words()))));
    let fitting = fits.iter().filter(|fit| fit.holds()).map(|fit| fit.dialect.name());
    suite.extra.insert("fits".into(), fitting.collect());
    suite
}
