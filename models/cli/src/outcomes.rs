//! `curfew outcomes`.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use curfew_check::Engine;
use curfew_check::commands::{Allowance, Column, Table};
use curfew_report::escape;
use curfew_report::suite::style::{BOLD, DIM, WARN, count};
use curfew_report::suite::{Error, JSON_VERSION, Result, Status};
use curfew_spec::{Dialect, Outcome};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::flags::{self, BudgetFlags, Dialects, SamplingFlags};
use crate::output;
use crate::watchdog::{Watchdog, Work};

/// How long past the deadline outcomes are still printed.
const OVERTIME: Duration = Duration::from_millis(500);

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
    #[arg(value_parser = flags::engine())]
    // Spelt in full, since clap takes a bare `Option` to mean that the flag may be absent.
    engine: std::option::Option<Engine>,
    #[command(flatten)]
    sampling: SamplingFlags,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    /// Give each outcome a token, with which `curfew replay` shows how it comes about
    #[arg(long)]
    tokens: bool,
    #[command(flatten)]
    budget: BudgetFlags,
}

pub fn run(args: &'static Args) -> Result<Status> {
    let allowance = args.budget.start();
    let table =
        match Watchdog::within("Searching", &allowance).run(move || search(args, allowance))? {
            Work::Done(table) => table,
            Work::Abandoned(why) => Table::abandoned(&args.dialects.list(), why),
        };
    // Freeing millions of outcomes would take longer than the time that is left.
    let table = Box::leak(Box::new(table));
    let listing = Listing { args, table, deadline: allowance.deadline(), is_cut: Cell::new(false) };
    if args.json {
        output::print_json(&listing)?;
    } else {
        listing.print_rows();
        listing.print_evidence();
    }
    Ok(match listing.table.status() {
        Status::Holds if listing.is_cut.get() => Status::Inconclusive,
        status => status,
    })
}

fn search(args: &Args, allowance: Allowance) -> Result<Table> {
    let case = curfew_corpus::load_one(&args.file)?;
    let mut dialects = args.dialects.list();
    if let Some(engine) = args.engine {
        if dialects != [Dialect::Curfew] {
            let message = format!("{engine} runs the core, which has only the curfew dialect");
            return Err(Error::new(message).help("leave out --dialect or --engine"));
        }
        return Table::of_core(&case, engine, args.sampling.into(), allowance);
    }
    dialects.retain(|&dialect| match dialect.models(&case.scenario) {
        Err(refusal) if !args.dialects.names(dialect) => {
            output::eprint(format!("note: {refusal}, so it is left out"));
            false
        }
        _ => true,
    });
    Table::of_spec(&case, &dialects, allowance)
}

/// Puts one outcome at a time into words, which take far more memory than the search did.
struct Listing<'a> {
    args: &'a Args,
    table: &'a Table,
    deadline: Option<Instant>,
    /// Whether the time ran out before every outcome was printed.
    is_cut: Cell<bool>,
}

impl Listing<'_> {
    fn rows(&self) -> impl Iterator<Item = &Outcome> {
        self.table.rows().take_while(|_| {
            self.is_cut.set(self.deadline.is_some_and(|deadline| deadline.elapsed() > OVERTIME));
            !self.is_cut.get()
        })
    }

    fn print_rows(&self) {
        let columns = &self.table.columns[..];
        let side_by_side = if columns.len() > 1 { columns } else { &[] };
        let cells = |text: &dyn Fn(&Column) -> &'static str| -> String {
            let cell = |c: &Column| format!("{:1$}  ", text(c), c.dialect.name().len());
            side_by_side.iter().map(cell).collect()
        };
        if !side_by_side.is_empty() {
            output::print(format!("{BOLD}{}outcome{BOLD:#}", cells(&|c| c.dialect.name())));
        }
        for outcome in self.rows() {
            let differs = side_by_side.iter().any(|column| !column.outcomes.contains(outcome));
            let style = if differs { WARN } else { anstyle::Style::new() };
            let (marks, words) =
                (cells(&|c| mark(c, outcome)), self.table.words(outcome).to_string());
            output::print(format!("{style}{marks}{style:#}{}", escape(&words)));
            if self.args.tokens
                && let Some(token) = self.table.token(outcome)
            {
                output::print(format!("{}  {DIM}{token}{DIM:#}", cells(&|_| "")));
            }
        }
        if self.is_cut.get() {
            output::print(format!(
                "{WARN}inconclusive{WARN:#}: no time was left to print the rest"
            ));
        }
    }

    fn print_evidence(&self) {
        output::print("");
        for Column { dialect, outcomes, evidence, violation, .. } in &self.table.columns {
            let partial = if evidence.strength.is_exhaustive() { "" } else { "at least " };
            let outcomes = count(outcomes.len(), "outcome");
            output::print(format!("{dialect}: {partial}{outcomes}; {evidence}"));
            violation.iter().for_each(|report| output::print(format!("\n{}", report.coloured())));
        }
    }
}

/// Only a complete search can say that an outcome is absent.
fn mark(column: &Column, outcome: &Outcome) -> &'static str {
    match (column.outcomes.contains(outcome), column.evidence.strength.is_exhaustive()) {
        (true, _) => "yes",
        (false, true) => "-",
        (false, false) => "?",
    }
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let columns = &self.table.columns;
        let search = |Column { dialect, evidence, violation, .. }: &Column| json!({"dialect": dialect.name(), "evidence": evidence, "violation": violation});
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("version", &JSON_VERSION)?;
        map.serialize_entry("scenario", &self.args.file.to_string_lossy())?;
        map.serialize_entry("outcomes", &JsonRows(self))?;
        // Only now is it known whether there was time for all of them.
        let searched_all = columns.iter().all(|column| column.evidence.strength.is_exhaustive());
        map.serialize_entry("complete", &(searched_all && !self.is_cut.get()))?;
        map.serialize_entry("searches", &columns.iter().map(search).collect::<Vec<_>>())?;
        map.end()
    }
}

struct JsonRows<'a>(&'a Listing<'a>);

impl Serialize for JsonRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let table = self.0.table;
        serializer.collect_seq(self.0.rows().map(|outcome| {
            let words = table.words(outcome);
            let having = table.columns.iter().filter(|column| column.outcomes.contains(outcome));
            let dialects = having.map(|column| column.dialect.name()).collect();
            JsonRow { dialects, end: words.end, lines: words.lines, token: table.token(outcome) }
        }))
    }
}

#[derive(Serialize)]
struct JsonRow {
    dialects: Vec<&'static str>,
    end: String,
    lines: Vec<String>,
    token: Option<String>,
}
