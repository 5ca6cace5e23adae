//! `curfew export`: the corpus and its allowed outcomes as plain files.

use std::path::{Path, PathBuf};

use curfew_check::explain;
use curfew_report::escape;
use curfew_spec::{Dialect, Rule, Spec};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::conform::{judge_limits, require_distinct_names};
use crate::corpus::{self, Case};
use crate::error::{Error, Result, Status};
use crate::output::{self, WARN};
use crate::suite::JSON_VERSION;

const AFTER_HELP: &str = "\
Example:
  curfew export corpus --dialect jdk25

It writes DIR/index.json, and for each scenario DIR/scenarios/NAME.litmus, to hand to an adapter,
and DIR/scenarios/NAME.json with the outcomes that each dialect allows.";

/// Write the corpus and its allowed outcomes as JSON, for a test runner of your own
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The folder to write into
    dir: PathBuf,
    /// Scenario files, folders, or built-in names and topics [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this dialect; may be repeated [default: all]
    #[arg(long, value_name = "D", value_parser = corpus::dialect)]
    dialect: Vec<Dialect>,
}

pub fn run(args: Args) -> Result<Status> {
    let dialects = if args.dialect.is_empty() { Dialect::ALL } else { &args.dialect };
    let mut cases = corpus::load(&args.paths)?;
    cases.retain(|case| dialects.iter().any(|&dialect| case.scenario.is_for(dialect)));
    if cases.is_empty() {
        return Err(Error::new("none of these scenarios is for the dialects asked for"));
    }
    require_distinct_names(&cases)?;
    let folder = args.dir.join("scenarios");
    refuse_to_overwrite(&cases, &folder)?;

    let progress = output::progress("exporting", Some(cases.len() as u64));
    let exported = cases.par_iter().map(|case| export(case, dialects, &folder));
    let complete = exported.inspect(|_| progress.inc(1)).collect::<Result<Vec<bool>>>()?;
    drop(progress);
    write_json(&args.dir.join("index.json"), &index(&cases, dialects))?;

    let (count, dir) = (output::count(cases.len(), "scenario"), args.dir.display().to_string());
    output::print(format!("wrote {count} to {}", escape(&dir)));
    for (case, _) in cases.iter().zip(&complete).filter(|(_, complete)| !**complete) {
        let name = escape(&case.file.name);
        output::print(format!("{WARN}inconclusive{WARN:#}: {name} has `\"complete\": false`"));
    }
    Ok(if complete.contains(&false) { Status::Inconclusive } else { Status::Holds })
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

/// Writes one scenario's two files, and says whether every list of outcomes is complete.
fn export(case: &Case, dialects: &[Dialect], folder: &Path) -> Result<bool> {
    let (name, scenario) = (&case.file.name, case.scenario.normalised());
    let mut allowed = Map::new();
    for &dialect in dialects.iter().filter(|&&dialect| case.scenario.is_for(dialect)) {
        let spec = Spec::new(&case.scenario, dialect).map_err(case.not_modelled())?;
        let found = spec.outcomes(&judge_limits());
        let outcomes: Vec<_> = found.set.iter().map(|o| explain::outcome(&scenario, o)).collect();
        let list = json!({"complete": found.is_complete(), "outcomes": outcomes});
        allowed.insert(dialect.to_string(), list);
    }
    let json = json!({
        "version": JSON_VERSION,
        "name": name,
        "description": case.scenario.description(),
        "rules": case.rule_ids(),
        "scenario": scenario.source(),
        "files": scenario.files().map(|file| scenario.file(file)).collect::<Vec<_>>(),
        "dialects": allowed,
    });
    output::write_file(&folder.join(format!("{name}.litmus")), scenario.source())?;
    write_json(&folder.join(format!("{name}.json")), &json)?;
    Ok(allowed.values().all(|list| list["complete"] == true))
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

fn write_json(path: &Path, json: &Value) -> Result<()> {
    output::write_file(path, &format!("{json:#}\n"))
}
