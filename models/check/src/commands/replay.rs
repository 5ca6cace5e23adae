//! `replay`: the execution that a token names, shown again.

use curfew_corpus::Case;
use curfew_report::suite::{Error, Result, Status};
use curfew_report::{Evidence, Report, Strength};
use curfew_spec::{Dialect, Finding, Outcome, Rule, Spec};

use crate::commands::allowance::Allowance;
use crate::commands::judge::Answer;
use crate::commands::searched::{Searched, evidence};
use crate::commands::token::{self, Sought, SpecToken};
use crate::explain::Explainer;
use crate::{Core, Token, TokenError};

/// Finds the execution of `case` that `token` names. `dialect` judges one of the core, and a token
/// of the spec names its own.
pub fn replay(
    case: &Case,
    token: &str,
    dialect: Option<Dialect>,
    allowance: Allowance,
) -> Result<Answer> {
    match (SpecToken::parse(token.trim()), token.parse()) {
        (Some(token), _) => replay_spec(case, token, dialect, allowance),
        (_, Ok(token)) => replay_core(case, &token, dialect, allowance),
        _ => {
            let error = Error::new(format!("`{token}` is no replay token that this release knows"));
            Err(error.help("copy the whole command after `Replay:` in a report"))
        }
    }
}

impl Answer {
    /// The answer of a replay that had to stop, for the reason `why`.
    pub fn unreplayed(why: impl ToString) -> Self {
        let report = Report::new("the execution did not come to its end");
        let report = report.with_strength(Strength::inconclusive(why.to_string()), "");
        Self { status: Status::Inconclusive, report }
    }
}

fn misfit(case: &Case) -> Error {
    Error::new(format!("no execution of {} fits the token", case.file.path))
        .help("the token is for another scenario, or this one or curfew has changed")
}

fn replay_core(
    case: &Case,
    token: &Token,
    asked: Option<Dialect>,
    allowance: Allowance,
) -> Result<Answer> {
    let dialect = asked.unwrap_or(Dialect::Curfew);
    let spec = case.spec(dialect)?;
    let execution = match Core::new(&case.scenario).replay(token) {
        Ok(execution) => execution,
        Err(TokenError::CutShort(why)) => return Ok(Answer::unreplayed(why)),
        Err(_) => return Err(misfit(case)),
    };
    let allowed = spec.allows(&execution.trace, &allowance.for_verdict());
    // Only a refusal is set beside the nearest allowed outcome.
    let nearby = (allowed == Ok(false)).then(|| spec.outcomes(&allowance.for_report()).set);
    let nearby = nearby.unwrap_or_default();
    let explainer = Explainer::new(&spec, allowance.for_report());
    let explainer = explainer.named(&case.file.path).allowing(&nearby);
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
    let flag = asked.map(|dialect| format!(" --dialect {dialect}")).unwrap_or_default();
    Ok(Answer {
        status,
        report: report.with_replay(token::command(case, token, &allowance) + &flag),
    })
}

fn replay_spec(
    case: &Case,
    token: SpecToken,
    asked: Option<Dialect>,
    allowance: Allowance,
) -> Result<Answer> {
    if let Some(asked) = asked.filter(|&asked| asked != token.dialect) {
        let message = format!("the token is for the {} dialect, not {asked}", token.dialect);
        return Err(Error::new(message).help("leave out --dialect"));
    }
    let spec = case.spec(token.dialect)?;
    let (found, evidence) = match token.sought {
        Sought::Breach(rule) => find_breach(case, &spec, rule, allowance),
        sought => find_outcome(&Searched::new(case, spec, allowance), sought),
    };
    let mut answer = match found {
        Some(answer) => answer,
        None if evidence.strength.is_inconclusive() => {
            let report = Report::new("the search ended before it found the execution");
            Answer { status: Status::Inconclusive, report }
        }
        None => return Err(misfit(case)),
    };
    answer.report.evidence = Some(evidence);
    answer.report.replay = Some(token::command(case, token, &allowance));
    Ok(answer)
}

fn find_breach(
    case: &Case,
    spec: &Spec,
    rule: Rule,
    allowance: Allowance,
) -> (Option<Answer>, Evidence) {
    let breaches = spec.breaches(&allowance.for_verdict());
    let found = breaches.found.iter().find(|found| found.breach.rule == rule).map(|found| {
        let status = if found.deviation.is_some() { Status::Holds } else { Status::Violation };
        let explainer = Explainer::new(spec, allowance.for_report()).named(&case.file.path);
        Answer { status, report: explainer.breached(found) }
    });
    (found, evidence("invariants", breaches.cut_short.as_ref(), breaches.states))
}

fn find_outcome(searched: &Searched<'_>, sought: Sought) -> (Option<Answer>, Evidence) {
    let scenario = &searched.case.scenario;
    let tell = |outcome: &Outcome| {
        let broken = scenario.expectations().iter().find(|expectation| {
            expectation.applies_to(searched.spec.dialect())
                && matches!(expectation.evaluate([outcome], false), Finding::BrokenBy(_))
        });
        let explainer = searched.explainer();
        match broken {
            Some(broken) => {
                Answer { status: Status::Violation, report: explainer.broken(broken, outcome) }
            }
            None => Answer { status: Status::Holds, report: explainer.allowed(outcome) },
        }
    };
    let named = |outcome: &&Outcome| Sought::outcome(scenario, outcome) == sought;
    (searched.outcomes.set.iter().find(named).map(tell), searched.evidence())
}
