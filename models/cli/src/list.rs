//! `curfew list`.

use std::path::PathBuf;
use std::str::FromStr;

use curfew_corpus::Case;
use curfew_report::escape;
use curfew_report::suite::style::BOLD;
use curfew_report::suite::{JSON_VERSION, Result, Status};
use curfew_spec::Rule;

use crate::output;

/// Name the built-in scenarios, and what each shows
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  curfew list signals
  curfew list --rule closed-registry")]
pub struct Args {
    /// Files, folders, or built-in scenarios and topics [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the scenarios that demonstrate this rule
    #[arg(long, value_name = "ID", value_parser = Rule::from_str)]
    rule: Option<Rule>,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut cases = curfew_corpus::load(&args.paths)?;
    cases.retain(|case| args.rule.is_none_or(|rule| case.scenario.rules().contains(&rule)));
    if args.json {
        let scenarios: Vec<_> = cases.iter().map(json).collect();
        output::print_json(&serde_json::json!({"version": JSON_VERSION, "scenarios": scenarios}))?;
        return Ok(Status::Holds);
    }
    let width = cases.iter().map(|case| case.file.name.chars().count()).max().unwrap_or(0);
    for topic in cases.chunk_by(|a, b| a.file.topic == b.file.topic) {
        topic[0]
            .file
            .topic
            .iter()
            .for_each(|topic| output::print(format!("{BOLD}{topic}{BOLD:#}")));
        for Case { file, scenario, .. } in topic {
            let about = scenario.description().split_whitespace().collect::<Vec<_>>().join(" ");
            output::print(
                format!("  {:width$}  {}", escape(&file.name), escape(&about)).trim_end(),
            );
        }
    }
    Ok(Status::Holds)
}

fn json(case: &Case) -> serde_json::Value {
    serde_json::json!({
        "name": case.file.name,
        "topic": case.file.topic,
        "description": case.scenario.description(),
        "rules": case.rule_ids(),
        "dialects": case.scenario.dialects().iter().map(|d| d.name()).collect::<Vec<_>>(),
    })
}
