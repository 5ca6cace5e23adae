//! `curfew outcomes`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use curfew_check::explain::{self, Explainer};
use curfew_check::{Core, Engine};
use curfew_report::{Evidence, Report, escape};
use curfew_spec::{Dialect, Outcome, Spec};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::check::Subject;
use crate::corpus::{self, Case};
use crate::error::{Error, Result, Status};
use crate::output::{self, BOLD, DIM, WARN, count};
use crate::search::{self, Budget, Dialects, Sampling};
use crate::suite::JSON_VERSION;
use crate::token::{self, SpecToken, Target};

/// List every outcome of a scenario
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  curfew outcomes add-races-exit
  curfew outcomes hook-prestarted-others --dialect jdk17,jdk21   side by side
  curfew outcomes race.litmus --engine loom                      what the core does
  curfew outcomes race.litmus --tokens                           for `curfew replay`")]
pub struct Args {
    /// The scenario: a file, or the name of a built-in one
    file: PathBuf,
    #[command(flatten)]
    dialects: Dialects,
    /// The spec, or the core under one of its engines
    #[arg(long, value_name = "E", default_value = "spec", ignore_case = true)]
    #[arg(value_parser = search::engine())]
    // Spelt in full, since clap takes a bare `Option` to mean that the flag may be absent.
    engine: std::option::Option<Engine>,
    #[command(flatten)]
    sampling: Sampling,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    /// Give each outcome a token, with which `curfew replay` shows how it comes about
    #[arg(long)]
    tokens: bool,
    #[command(flatten)]
    budget: Budget,
}

/// What one search found.
struct Column {
    dialect: Dialect,
    /// Each outcome with its replay token.
    outcomes: BTreeMap<Outcome, String>,
    evidence: Evidence,
    violation: Option<Report>,
}

pub fn run(args: &Args) -> Result<Status> {
    let case = corpus::load_one(&args.file)?;
    let progress = output::progress("Searching", None);
    let columns = match args.engine {
        Some(engine) => vec![search_core(&case, engine, args)?],
        None => search_spec(&case, args)?,
    };
    drop(progress);
    let outcomes: BTreeSet<_> = columns.iter().flat_map(|column| column.outcomes.keys()).collect();
    if args.json {
        output::print_json(&to_json(&case, &columns, &outcomes))?;
    } else {
        print_table(&case, &columns, &outcomes, args.tokens);
        print_evidence(&columns);
    }
    Ok(if columns.iter().any(|column| column.violation.is_some()) {
        Status::Violation
    } else if columns.iter().any(|column| column.evidence.strength.is_inconclusive()) {
        Status::Inconclusive
    } else {
        Status::Holds
    })
}

fn search_spec(case: &Case, args: &Args) -> Result<Vec<Column>> {
    let mut specs = Vec::new();
    for dialect in args.dialects.list() {
        match Spec::new(&case.scenario, dialect) {
            Ok(spec) => specs.push(spec),
            Err(refusal) if args.dialects.names(dialect) => {
                return Err(case.not_modelled()(refusal));
            }
            Err(refusal) => output::eprint(format!("note: {refusal}, so it is left out")),
        }
    }
    let search = |spec: Spec| {
        let dialect = spec.dialect();
        let subject = Subject::new(case, spec, &args.budget);
        let evidence = subject.evidence();
        let with_token = |outcome| {
            let token = SpecToken { dialect, target: Target::outcome(&case.scenario, &outcome) };
            (outcome, token.to_string())
        };
        let outcomes = subject.outcomes.set.into_iter().map(with_token).collect();
        Column { dialect, outcomes, evidence, violation: None }
    };
    Ok(specs.into_par_iter().map(search).collect())
}

fn search_core(case: &Case, engine: Engine, args: &Args) -> Result<Column> {
    let dialect = Dialect::Curfew;
    if args.dialects.list() != [dialect] {
        let error =
            Error::new(format!("{engine} runs the core, which has only the {dialect} dialect"));
        return Err(error.help("leave out --dialect or --engine"));
    }
    let spec = Spec::new(&case.scenario, dialect).map_err(case.not_modelled())?;
    let core = Core::new(&case.scenario);
    let found = engine.explore(&core, &args.budget.for_core(&args.sampling));
    let evidence = search::core_evidence(engine, found.strength, found.runs);
    let violation = found.faulty.map(|faulty| {
        let faulty = core.fewest_switches(faulty);
        let explainer = Explainer::new(&spec, args.budget.limits()).named(&case.file.path);
        let mut report = faulty.report(&explainer);
        report.evidence = Some(evidence.clone());
        report.with_replay(token::command(case, &faulty.token, &args.budget))
    });
    let outcomes =
        found.outcomes.into_iter().map(|(outcome, run)| (outcome, run.token.to_string()));
    Ok(Column { dialect, outcomes: outcomes.collect(), evidence, violation })
}

impl Column {
    /// Only a complete search can say that an outcome is absent.
    fn mark(&self, outcome: &Outcome) -> &'static str {
        match (self.outcomes.contains_key(outcome), self.evidence.strength.is_exhaustive()) {
            (true, _) => "yes",
            (false, true) => "-",
            (false, false) => "?",
        }
    }
}

fn token<'a>(columns: &'a [Column], outcome: &Outcome) -> &'a str {
    columns.iter().find_map(|column| column.outcomes.get(outcome)).map_or("", String::as_str)
}

fn print_table(case: &Case, columns: &[Column], outcomes: &BTreeSet<&Outcome>, tokens: bool) {
    let side_by_side = if columns.len() > 1 { columns } else { &[] };
    let cells = |text: &dyn Fn(&Column) -> &'static str| -> String {
        let cell = |c: &Column| format!("{:1$}  ", text(c), c.dialect.name().len());
        side_by_side.iter().map(cell).collect()
    };
    if !side_by_side.is_empty() {
        output::print(format!("{BOLD}{}outcome{BOLD:#}", cells(&|column| column.dialect.name())));
    }
    for outcome in outcomes {
        let differs = columns.iter().any(|column| !column.outcomes.contains_key(outcome));
        let style = if differs { WARN } else { anstyle::Style::new() };
        let words = explain::outcome(&case.scenario, outcome).to_string();
        output::print(format!("{style}{}{style:#}{}", cells(&|c| c.mark(outcome)), escape(&words)));
        if tokens {
            output::print(format!("{}  {DIM}{}{DIM:#}", cells(&|_| ""), token(columns, outcome)));
        }
    }
}

fn print_evidence(columns: &[Column]) {
    output::print("");
    for Column { dialect, outcomes, evidence, violation } in columns {
        let partial = if evidence.strength.is_exhaustive() { "" } else { "at least " };
        output::print(format!(
            "{dialect}: {partial}{}; {evidence}",
            count(outcomes.len(), "outcome")
        ));
        violation.iter().for_each(|report| output::print(format!("\n{}", report.coloured())));
    }
}

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    scenario: &'a str,
    complete: bool,
    outcomes: Listing<'a>,
    searches: Vec<serde_json::Value>,
}

/// Puts one outcome at a time into words, which take far more memory than the search did.
struct Listing<'a> {
    case: &'a Case,
    columns: &'a [Column],
    outcomes: &'a BTreeSet<&'a Outcome>,
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.outcomes.iter().map(|outcome| {
            let having = self.columns.iter().filter(|column| column.outcomes.contains_key(outcome));
            json!({
                "lines": outcome.text_lines(&self.case.scenario),
                "end": outcome.end().to_string(),
                "dialects": having.map(|column| column.dialect.name()).collect::<Vec<_>>(),
                "token": token(self.columns, outcome),
            })
        }))
    }
}

fn to_json<'a>(
    case: &'a Case,
    columns: &'a [Column],
    outcomes: &'a BTreeSet<&Outcome>,
) -> Json<'a> {
    let search = |column: &Column| {
        let Column { dialect, evidence, violation, .. } = column;
        json!({"dialect": dialect.name(), "evidence": evidence, "violation": violation})
    };
    Json {
        version: JSON_VERSION,
        scenario: &case.file.path,
        complete: columns.iter().all(|column| column.evidence.strength.is_exhaustive()),
        outcomes: Listing { case, columns, outcomes },
        searches: columns.iter().map(search).collect(),
    }
}
