//! The spec: held against real JVMs, against the corpus, and against its own plain search.

mod blame;
mod budgets;
mod causes;
mod corpus;
mod crowds;
mod dialects;
mod input;
mod invariants;
mod operations;
mod reductions;
mod searches;
mod traces;

use std::path::{Path, PathBuf};

use curfew_spec::{Dialect, Scenario, Spec, Trace};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};

/// Every file at or below a path in the repository, but for what was built.
fn paths(root: &str) -> Vec<PathBuf> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(root)];
    let mut paths = Vec::new();
    while let Some(path) = pending.pop() {
        if !path.is_dir() {
            paths.push(path);
        } else if !path.ends_with("target") {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        }
    }
    paths
}

/// Every file below a folder of the repository's `tests`, with its name.
fn files(folder: &str) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for path in paths(&format!("tests/{folder}")) {
        if path.extension().is_some_and(|extension| extension != "md") {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            files.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
    files.sort();
    files
}

fn litmus() -> std::collections::BTreeMap<String, Scenario> {
    files("litmus")
        .into_iter()
        .map(|(name, text)| (name, Scenario::parse(&text).unwrap()))
        .collect()
}

/// `;` stands for a line break.
fn spec(text: &str, dialect: Dialect) -> Spec {
    Spec::new(&Scenario::parse(&text.replace(';', "\n")).unwrap(), dialect).unwrap()
}

fn trace(spec: &Spec, text: &str) -> Trace {
    Trace::parse(spec.scenario(), &text.replace(';', "\n")).unwrap()
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    let rng_seed =
        if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    ProptestConfig { rng_seed, ..config }
}
