//! `export`: scenarios and their allowed outcomes as plain files.

use std::cell::Cell;
use std::io::{BufWriter, Write};
use std::path::Path;

use curfew_corpus::{Case, require_distinct_names};
use curfew_report::suite::{Error, JSON_VERSION, Progress, Result, create_file};
use curfew_spec::{Dialect, Limits, Outcome, Rule, Scenario, Spec};
use rayon::prelude::*;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::explain;

/// For each search, of which many run at once.
const SEARCH_BYTES: usize = 256 << 20;

/// Writes `cases` and their outcomes in `dialects` into `folder`. Gives those for which a list of
/// outcomes is incomplete.
pub fn export<'a>(
    cases: &'a [Case],
    dialects: &[Dialect],
    folder: &Path,
    progress: &Progress,
) -> Result<Vec<&'a Case>> {
    require_distinct_names(cases)?;
    let scenarios = folder.join("scenarios");
    refuse_to_overwrite(cases, &scenarios)?;
    progress.start(0, Some(cases.len() as u64));
    let exported = cases.par_iter().map(|case| export_one(case, dialects, &scenarios));
    let complete = exported.inspect(|_| progress.advance()).collect::<Result<Vec<bool>>>()?;
    write_json(&folder.join("index.json"), &index(cases, dialects))?;
    Ok(cases.iter().zip(complete).filter(|(_, complete)| !complete).map(|(case, _)| case).collect())
}

/// The exported copy has no comments or expectations, so it must not replace its own source.
fn refuse_to_overwrite(cases: &[Case], folder: &Path) -> Result<()> {
    for case in cases.iter().filter(|case| case.file.topic.is_none()) {
        let copy = folder.join(format!("{}.litmus", case.file.name)).canonicalize().ok();
        if copy.is_some() && copy == Path::new(&case.file.path).canonicalize().ok() {
            let message = format!("the export would overwrite {}", case.file.path);
            return Err(Error::new(message).help("export into another folder"));
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct Exported<'a> {
    description: &'a str,
    dialects: &'a Allowed<'a>,
    /// Those that are there at the start.
    files: Vec<&'a str>,
    /// Those that are not.
    files_created: Vec<&'a str>,
    name: &'a str,
    rules: Vec<String>,
    scenario: &'a str,
    version: u32,
}

/// Each dialect's outcomes. They are sought as they are written, so only one set is in memory.
struct Allowed<'a> {
    specs: Vec<Spec>,
    /// Whose names the adapter prints.
    normalised: &'a Scenario,
    all_complete: Cell<bool>,
}

#[derive(Serialize)]
struct List<'a> {
    complete: bool,
    outcomes: Vec<Worded<'a>>,
}

/// An outcome, which takes far more memory once it is in words.
struct Worded<'a>(&'a Scenario, &'a Outcome);

impl Serialize for Allowed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for spec in &self.specs {
            let found = spec.outcomes(&Limits::default().with_memory(SEARCH_BYTES));
            self.all_complete.update(|all| all && found.is_complete());
            let outcomes = found.set.iter().map(|o| Worded(self.normalised, o)).collect();
            let list = List { complete: found.is_complete(), outcomes };
            map.serialize_entry(spec.dialect().name(), &list)?;
        }
        map.end()
    }
}

impl Serialize for Worded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        json!(explain::outcome(self.0, self.1)).serialize(serializer)
    }
}

/// Writes one scenario's two files, and says whether every list of outcomes is complete.
fn export_one(case: &Case, dialects: &[Dialect], folder: &Path) -> Result<bool> {
    let (name, scenario) = (&case.file.name, case.scenario.normalised());
    let mut own: Vec<_> = dialects.iter().filter(|&&d| case.scenario.is_for(d)).collect();
    own.sort_by_key(|dialect| dialect.name());
    own.dedup();
    let specs = own.into_iter().map(|&dialect| case.spec(dialect)).collect::<Result<_>>()?;
    let allowed = Allowed { specs, normalised: &scenario, all_complete: Cell::new(true) };
    let path = folder.join(format!("{name}.litmus"));
    create_file(&path)?
        .write_all(scenario.source().as_bytes())
        .map_err(Error::io("write", &path))?;
    let at_start = scenario.files_at_start();
    let created = scenario.files().filter(|file| !at_start.contains(file));
    let exported = Exported {
        description: case.scenario.description(),
        dialects: &allowed,
        files: at_start.iter().map(|&file| scenario.file(file)).collect(),
        files_created: created.map(|file| scenario.file(file)).collect(),
        name,
        rules: case.rule_ids(),
        scenario: scenario.source(),
        version: JSON_VERSION,
    };
    write_json(&folder.join(format!("{name}.json")), &exported)?;
    Ok(allowed.all_complete.get())
}

fn index(cases: &[Case], dialects: &[Dialect]) -> Value {
    let rule = |&rule: &Rule| explain::rule(rule);
    json!({
        "version": JSON_VERSION,
        "dialects": dialects.iter().map(|dialect| dialect.name()).collect::<Vec<_>>(),
        "rules": Rule::ALL.iter().map(rule).collect::<Vec<_>>(),
        "scenarios": cases.iter().map(|case| &case.file.name).collect::<Vec<_>>(),
    })
}

fn write_json(path: &Path, json: &impl Serialize) -> Result<()> {
    let mut file = BufWriter::new(create_file(path)?);
    serde_json::to_writer_pretty(&mut file, json).map_err(Error::io("write", path))?;
    writeln!(file).and_then(|()| file.flush()).map_err(Error::io("write", path))
}
