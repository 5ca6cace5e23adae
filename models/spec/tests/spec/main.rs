//! The spec: held against real JVMs, against the corpus, and against its own plain search.

mod corpus;
mod reductions;
mod traces;

use std::path::{Path, PathBuf};

use curfew_spec::{Dialect, Scenario, Spec};

/// Every file below a folder of the repository's `tests`, with its name.
fn files(folder: &str) -> Vec<(String, String)> {
    let mut paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(folder)];
    let mut files = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths
                .extend(path.read_dir().unwrap().map(|entry| -> PathBuf { entry.unwrap().path() }));
        } else if path.extension().is_some_and(|extension| extension != "md") {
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
