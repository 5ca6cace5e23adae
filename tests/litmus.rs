//! The corpus on the core: one test for each scenario and engine.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use curfew_check::{Agreement, Engine, MAX_EXHAUSTIVE_THREADS, Sampling, check_core};
use curfew_spec::{Dialect, Limits, Outcome, Scenario, Spec};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use walkdir::WalkDir;

fn main() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/litmus");
    let mut trials = Vec::new();
    for entry in WalkDir::new(&corpus).sort_by_file_name() {
        let path = entry.expect("the corpus is readable").into_path();
        if path.extension().is_some_and(|extension| extension == "litmus") {
            let name = path.strip_prefix(&corpus).unwrap().with_extension("");
            let scenario = Scenario::parse(&fs::read_to_string(&path).unwrap())
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            if scenario.is_for(Dialect::Curfew) {
                trials.extend(trials_of(&name.to_string_lossy(), &scenario));
            }
        }
    }
    assert!(!trials.is_empty(), "no scenarios in {}", corpus.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn trials_of(name: &str, scenario: &Scenario) -> [Trial; Engine::ALL.len()] {
    let spec = Spec::new(scenario, Dialect::Curfew).expect("this dialect models every form");
    let allowed = Arc::new(LazyLock::new(move || {
        let outcomes = spec.outcomes(&Limits::default());
        assert!(outcomes.is_complete(), "the spec's search was cut short");
        (spec, outcomes.set)
    }));
    Engine::ALL.map(|engine| {
        let (name, allowed) = (name.to_owned(), Arc::clone(&allowed));
        Trial::ignorable_test(format!("{engine}::{name}"), move || {
            check(&name, &allowed.0, &allowed.1, engine)
        })
    })
}

fn check(
    name: &str,
    spec: &Spec,
    allowed: &BTreeSet<Outcome>,
    engine: Engine,
) -> Result<Completion, Failed> {
    let checked = check_core(name, spec, allowed, engine, &Default::default(), Sampling::default());
    let must_be_equal =
        engine == Engine::Exhaustive && spec.scenario().threads().len() <= MAX_EXHAUSTIVE_THREADS;
    match checked.agreement {
        Agreement::Equal => Ok(Completion::Completed),
        Agreement::Subset if !must_be_equal => Ok(Completion::Completed),
        Agreement::NotTaken => Ok(Completion::Ignored { reason: checked.shortfall }),
        Agreement::Subset | Agreement::Inconclusive => Err(checked.strength.into()),
        Agreement::Violation { report, .. } => Err(report.into()),
    }
}
