//! `curfew explain`: one rule, with its authority, its dialects and its scenarios.

mod java_se;

use std::str::FromStr;

use curfew_corpus::Case;
use curfew_report::suite::style::BOLD;
use curfew_report::suite::{Result, Status};
use curfew_spec::{Dialect, Rule, Switch};

use crate::output;

const WIDTH: usize = 96;

/// Print one rule of the spec, or list them all
#[derive(clap::Args)]
#[command(after_help = after_help())]
pub struct Args {
    /// A rule's id, as in a report
    #[arg(value_parser = Rule::from_str)]
    rule: Option<Rule>,
}

fn after_help() -> String {
    let method = textwrap::fill(java_se::METHOD, wrapping());
    format!("{method}\n\nExample:\n  curfew explain closed-registry")
}

pub fn run(args: &Args) -> Result<Status> {
    match args.rule {
        Some(rule) => explain(rule),
        None => Rule::ALL.iter().for_each(|r| output::print(format!("{r:26}{}", r.authority()))),
    }
    Ok(Status::Holds)
}

fn explain(rule: Rule) {
    output::print(format!("{BOLD}{rule}{BOLD:#} ({})\n", rule.authority()));
    output::print(textwrap::fill(rule.text(), wrapping()));

    if let Some(promise) = java_se::promise(rule) {
        section("Documented in", [promise.documented_in.to_owned()]);
        section("Not promised there", promise.not_promised.map(str::to_owned));
    }

    let switches = Switch::ALL.iter().filter(|switch| switch.rule() == rule);
    let switches = switches.map(|&s| format!("{}: {}", dialects(|d| d.has(s)), s.text()));
    section("Differs by dialect", switches);

    let all = Dialect::ALL.iter().flat_map(|dialect| dialect.deviations());
    let mut deviations: Vec<_> = all.filter(|deviation| deviation.rule == rule).collect();
    deviations.dedup();
    let deviations = (deviations.iter())
        .map(|own| format!("{}: {}", dialects(|d| d.deviations().contains(own)), own.text));
    section("Known to be broken by", deviations);

    let cases =
        curfew_corpus::built_in().into_iter().filter(|case| case.scenario.rules().contains(&rule));
    let summary = |case: Case| {
        format!("{}: {}", case.file.name, case.scenario.description().replace('\n', " "))
    };
    section("Scenarios (`curfew outcomes NAME` runs one)", cases.map(summary));
}

fn dialects(wanted: impl Fn(Dialect) -> bool) -> String {
    let names = Dialect::ALL.iter().filter(|&&dialect| wanted(dialect)).map(|d| d.name());
    names.collect::<Vec<_>>().join(", ")
}

fn section(title: &str, items: impl IntoIterator<Item = String>) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            output::print(format!("\n{BOLD}{title}{BOLD:#}"));
        }
        let indented = wrapping().initial_indent("  ").subsequent_indent("      ");
        output::print(textwrap::fill(&item, indented));
    }
}

/// Ids have hyphens, and must stay whole to be copied.
fn wrapping() -> textwrap::Options<'static> {
    textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation)
}
