//! `curfew replay`.

use std::path::PathBuf;

use curfew_check::explain::Explainer;
use curfew_check::{Core, Token, TokenError};
use curfew_report::{Evidence, Report, Strength};
use curfew_spec::{Dialect, Finding, Outcome, Rule, Spec};

use crate::check::Subject;
use crate::corpus::{self, Case};
use crate::error::{Error, Result, Status};
use crate::search::{self, Budget};
use crate::token::{self, SpecToken, Target};
use crate::{output, suite};

/// Show again the execution that a token names
#[derive(clap::Args)]
#[command(after_help = "\
Tokens come from the reports of `check` and `fuzz`, and from `outcomes --tokens`. The status is 1
if the execution shows a violation, and 2 if the token does not fit the scenario.

Example:
  curfew replay add-from-slot0-warm spec1.jdk17.closed-registry")]
pub struct Args {
    /// The scenario: a file, or the name of a built-in one
    file: PathBuf,
    /// The token
    token: String,
    /// The dialect that judges an execution of the core; a token of the spec names its own
    #[arg(long, value_name = "D", value_parser = corpus::dialect)]
    dialect: Option<Dialect>,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budget: Budget,
}

type Replayed = (Status, Report);

pub fn run(args: &Args) -> Result<Status> {
    let case = corpus::load_one(&args.file)?;
    let progress = output::progress("Replaying", None);
    let (status, report) = match (SpecToken::parse(args.token.trim()), args.token.parse()) {
        (Some(token), _) => replay_spec(&case, token, args)?,
        (_, Ok(token)) => replay_core(&case, &token, args)?,
        _ => {
            let error = format!("`{}` is no replay token that this release knows", args.token);
            return Err(
                Error::new(error).help("copy the whole command after `Replay:` in a report")
            );
        }
    };
    drop(progress);
    if args.json {
        let (version, status) = (suite::JSON_VERSION, status as u8);
        output::print_json(
            &serde_json::json!({"version": version, "status": status, "report": report}),
        )?;
    } else {
        output::print(report.coloured());
    }
    Ok(status)
}

fn spec_for(case: &Case, dialect: Dialect, args: &Args) -> Result<Spec> {
    if let Some(asked) = args.dialect.filter(|&asked| asked != dialect) {
        let error = Error::new(format!("the token is for the {dialect} dialect, not {asked}"));
        return Err(error.help("leave out --dialect"));
    }
    Spec::new(&case.scenario, dialect).map_err(case.not_modelled())
}

fn misfit(case: &Case) -> Error {
    Error::new(format!("no execution of {} fits the token", case.file.path))
        .help("the token is for another scenario, or this one has changed")
}

fn replay_core(case: &Case, token: &Token, args: &Args) -> Result<Replayed> {
    let dialect = args.dialect.unwrap_or(Dialect::Curfew);
    let spec = spec_for(case, dialect, args)?;
    let execution = match Core::new(&case.scenario).replay(token) {
        Ok(execution) => execution,
        Err(TokenError::CutShort(why)) => {
            let report = Report::new("the execution did not come to its end");
            return Ok((
                Status::Inconclusive,
                report.with_strength(Strength::inconclusive(why), ""),
            ));
        }
        Err(_) => return Err(misfit(case)),
    };
    let subject = Subject::new(case, spec, &args.budget);
    let explainer = subject.explainer();
    let allowed = subject.spec.allows(&execution.trace, &args.budget.limits());
    let shown = |verdict: String| explainer.execution(verdict, &execution.trace, &execution.events);
    let (status, report) = match (&execution.fault, allowed) {
        (Some(_), _) | (None, Ok(false)) => (Status::Violation, execution.report(&explainer)),
        (None, Ok(true)) => (
            Status::Holds,
            shown(format!("the {dialect} dialect allows this execution of the core")),
        ),
        (None, Err(why)) => {
            (Status::Inconclusive, shown(format!("the spec could not judge this execution: {why}")))
        }
    };
    let report = report.with_strength(Strength::sampled(1), "the core, replayed");
    let flag = args.dialect.map(|dialect| format!(" --dialect {dialect}")).unwrap_or_default();
    Ok((status, report.with_replay(token::command(case, token, &args.budget) + &flag)))
}

fn replay_spec(case: &Case, token: SpecToken, args: &Args) -> Result<Replayed> {
    let spec = spec_for(case, token.dialect, args)?;
    let (found, evidence) = match token.target {
        Target::Breach(rule) => find_breach(case, &spec, rule, &args.budget),
        target => find_outcome(&Subject::new(case, spec, &args.budget), target),
    };
    let (status, mut report) = match found {
        Some(replayed) => replayed,
        None if evidence.strength.is_inconclusive() => {
            (Status::Inconclusive, Report::new("the search ended before it found the execution"))
        }
        None => return Err(misfit(case)),
    };
    report.evidence = Some(evidence);
    Ok((status, report.with_replay(token::command(case, token, &args.budget))))
}

fn find_breach(
    case: &Case,
    spec: &Spec,
    rule: Rule,
    budget: &Budget,
) -> (Option<Replayed>, Evidence) {
    let breaches = spec.breaches(&budget.limits());
    let found = breaches.found.iter().find(|found| found.breach.rule == rule).map(|found| {
        let status = if found.deviation.is_some() { Status::Holds } else { Status::Violation };
        (status, Explainer::new(spec, budget.limits()).named(&case.file.path).breached(found))
    });
    (found, search::evidence("invariants", breaches.cut_short.as_ref(), breaches.states))
}

fn find_outcome(subject: &Subject<'_>, target: Target) -> (Option<Replayed>, Evidence) {
    let scenario = &subject.case.scenario;
    let tell = |outcome: &Outcome| {
        let broken = scenario.expectations().iter().find(|expectation| {
            expectation.applies_to(subject.spec.dialect())
                && matches!(expectation.evaluate([outcome], false), Finding::BrokenBy(_))
        });
        match broken {
            Some(broken) => (Status::Violation, subject.explainer().broken(broken, outcome)),
            None => (Status::Holds, subject.explainer().allowed(outcome)),
        }
    };
    let named = |outcome: &&Outcome| Target::outcome(scenario, outcome) == target;
    (subject.outcomes.set.iter().find(named).map(tell), subject.evidence())
}
