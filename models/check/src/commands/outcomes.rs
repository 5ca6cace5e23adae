//! `outcomes`: all that a scenario can do, in several dialects or on the core.

use std::collections::{BTreeMap, BTreeSet};

use curfew_corpus::Case;
use curfew_report::suite::{Result, Status};
use curfew_report::{Evidence, Report, Strength};
use curfew_spec::{Dialect, Outcome, Scenario, Spec};
use rayon::prelude::*;

use crate::Sampling;
use crate::commands::allowance::Allowance;
use crate::commands::searched::{Searched, core_evidence};
use crate::commands::token::{self, Sought, SpecToken};
use crate::explain::{self, Explainer};
use crate::{Core, Engine, Token};

/// The outcomes of one scenario, with a column for each search.
#[derive(Debug)]
pub struct Table {
    scenario: Scenario,
    /// In the order in which the searches were asked for.
    pub columns: Vec<Column>,
}

/// What one search found.
#[derive(Debug)]
pub struct Column {
    /// The dialect that was searched. The core's is `curfew`.
    pub dialect: Dialect,
    /// What can happen.
    pub outcomes: BTreeSet<Outcome>,
    /// Whether that is all.
    pub evidence: Evidence,
    /// An execution of the core that broke an invariant.
    pub violation: Option<Report>,
    /// The core's executions. The spec's tokens follow from the outcomes.
    tokens: BTreeMap<Outcome, Token>,
}

impl Column {
    fn new(dialect: Dialect, outcomes: BTreeSet<Outcome>, evidence: Evidence) -> Self {
        Self { dialect, outcomes, evidence, violation: None, tokens: BTreeMap::new() }
    }
}

impl Table {
    /// Searches the spec in each dialect.
    pub fn of_spec(case: &Case, dialects: &[Dialect], allowance: Allowance) -> Result<Self> {
        let specs: Vec<_> = dialects.iter().map(|&d| case.spec(d)).collect::<Result<_>>()?;
        let search = |spec: Spec| {
            let searched = Searched::new(case, spec, allowance.shared_by(dialects.len()));
            let evidence = searched.evidence();
            Column::new(searched.spec.dialect(), searched.outcomes.set, evidence)
        };
        let columns = specs.into_par_iter().map(search).collect();
        Ok(Self { scenario: case.scenario.clone(), columns })
    }

    /// Runs the core under `engine`.
    pub fn of_core(
        case: &Case,
        engine: Engine,
        sampling: Sampling,
        allowance: Allowance,
    ) -> Result<Self> {
        let spec = case.spec(Dialect::Curfew)?;
        let core = Core::new(&case.scenario);
        let found = engine.explore(&core, &allowance.for_verdict(), sampling);
        let evidence = core_evidence(engine, found.strength, found.runs);
        let mut column = Column::new(Dialect::Curfew, BTreeSet::new(), evidence);
        for (outcome, execution) in found.outcomes {
            column.outcomes.insert(outcome.clone());
            column.tokens.insert(outcome, execution.token);
        }
        if let Some(faulty) = found.faulty {
            let faulty = core.fewest_switches(faulty);
            let explainer = Explainer::new(&spec, allowance.for_report()).named(&case.file.path);
            let mut report = faulty.report(&explainer);
            report.evidence = Some(column.evidence.clone());
            column.violation =
                Some(report.with_replay(token::command(case, &faulty.token, &allowance)));
        }
        Ok(Self { scenario: case.scenario.clone(), columns: vec![column] })
    }

    /// The table of searches that had to be left unfinished, for the reason `why`.
    pub fn abandoned(dialects: &[Dialect], why: &str) -> Self {
        let evidence = Evidence::new(Strength::inconclusive(why), "");
        let column = |&dialect| Column::new(dialect, BTreeSet::new(), evidence.clone());
        let scenario = Scenario::parse("thread main").expect("it is the smallest scenario");
        Self { scenario, columns: dialects.iter().map(column).collect() }
    }

    /// Each outcome that any column has, in order. There may be millions, so nothing is copied.
    pub fn rows(&self) -> impl Iterator<Item = &Outcome> {
        let mut rests: Vec<_> = self.columns.iter().map(|c| c.outcomes.iter().peekable()).collect();
        std::iter::from_fn(move || {
            let least = rests.iter_mut().filter_map(|rest| rest.peek().copied()).min()?;
            for rest in &mut rests {
                rest.next_if_eq(&least);
            }
            Some(least)
        })
    }

    /// An outcome in words.
    pub fn words(&self, outcome: &Outcome) -> curfew_report::Outcome {
        explain::outcome(&self.scenario, outcome)
    }

    /// The replay token of an outcome in the first column that has it.
    pub fn token(&self, outcome: &Outcome) -> Option<String> {
        let column = self.columns.iter().find(|column| column.outcomes.contains(outcome))?;
        let sought = Sought::outcome(&self.scenario, outcome);
        Some(match column.tokens.get(outcome) {
            Some(of_core) => of_core.to_string(),
            None => SpecToken { dialect: column.dialect, sought }.to_string(),
        })
    }

    /// A violation outranks a search that was cut short.
    pub fn status(&self) -> Status {
        if self.columns.iter().any(|column| column.violation.is_some()) {
            Status::Violation
        } else if self.columns.iter().any(|column| column.evidence.strength.is_inconclusive()) {
            Status::Inconclusive
        } else {
            Status::Holds
        }
    }
}
