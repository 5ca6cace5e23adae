//! `judge`: whether the spec allows a trace, and why not.

use curfew_corpus::{Case, File};
use curfew_report::suite::{Result, Status};
use curfew_report::{Report, Strength};
use curfew_spec::{Dialect, Judgement, Refusal, Spec, Trace};

use crate::commands::allowance::Allowance;
use crate::explain::{self, Explainer};

/// The verdict is in by the time of the search for the nearest allowed outcome, so keep that short.
const STATES_FOR_NEAREST: usize = 300_000;
const METHOD: &str = "the spec's executions that print this trace";

/// What one trace or one execution comes to.
#[derive(Clone, Debug)]
pub struct Answer {
    /// Whether it is allowed.
    pub status: Status,
    /// Why.
    pub report: Report,
}

impl Answer {
    /// The answer of a judge that had to stop, for the reason `why`.
    pub fn unjudged(why: impl ToString) -> Self {
        let report = Report::new("the search ended before it could judge the trace");
        let report = report.with_strength(Strength::inconclusive(why.to_string()), METHOD);
        Self { status: Status::Inconclusive, report }
    }
}

/// Judges the trace in `file`, and with `verbose` finds an interleaving for one that is allowed.
///
/// An explanation can take far longer than its verdict. So `answer` is called as soon as there is
/// a verdict, and again with each fuller report.
pub fn judge(
    case: &Case,
    dialect: Dialect,
    file: &File,
    verbose: bool,
    allowance: Allowance,
    answer: &dyn Fn(Answer),
) -> Result<()> {
    let spec = case.spec(dialect)?;
    let trace = Trace::parse(&case.scenario, &file.text).map_err(|error| file.error(error))?;
    match spec.judge(&trace, &allowance.for_verdict()) {
        Judgement::Allowed => {
            let mut report = Report::new(format!("the {dialect} dialect can print this trace"));
            answer(Answer { status: Status::Holds, report: report.clone() });
            if verbose {
                report.interleaving =
                    Explainer::new(&spec, allowance.for_report()).inferred(&trace);
                answer(Answer { status: Status::Holds, report });
            }
        }
        Judgement::Refused(refusal) => {
            let replay = replay(case, dialect, file, &allowance);
            explain_refusal(case, &spec, &trace, &refusal, allowance, &|mut report| {
                report.replay.clone_from(&replay);
                let report = report.with_strength(Strength::Exhaustive, METHOD);
                answer(Answer { status: Status::Violation, report });
            });
        }
        Judgement::Inconclusive(why) => answer(Answer::unjudged(why)),
    }
    Ok(())
}

fn explain_refusal(
    case: &Case,
    spec: &Spec,
    trace: &Trace,
    refusal: &Refusal,
    allowance: Allowance,
    tell: &dyn Fn(Report),
) {
    let mut rule = explain::rule(refusal.rule);
    rule.authority = refusal.authority.to_string();
    let bare = Report::new(&refusal.reason).with_rule(rule);
    tell(bare.with_note("a limit cut short the rest of this report"));

    let brief = |allowance: Allowance| allowance.for_report().with_states(STATES_FOR_NEAREST);
    let outcomes = spec.outcomes(&brief(allowance));
    let beside_outcomes = allowance.holding(outcomes.bytes);
    let explainer = Explainer::new(spec, beside_outcomes.for_report());
    let report = explainer.named(&case.file.path).allowing(&outcomes.set).refusal(trace, refusal);
    tell(report.clone());
    drop(outcomes);

    let allows = |dialect: &&Dialect| {
        let other = Spec::new(&case.scenario, **dialect);
        other.is_ok_and(|other| other.allows(trace, &brief(allowance)) == Ok(true))
    };
    let others = Dialect::ALL.iter().filter(|&&dialect| dialect != spec.dialect());
    let others: Vec<_> = others.filter(allows).map(|dialect| dialect.name()).collect();
    if !others.is_empty() {
        tell(report.with_note(format!("the trace is allowed in: {}", others.join(", "))));
    }
}

/// There is none for a trace that came through a pipe.
fn replay(case: &Case, dialect: Dialect, trace: &File, allowance: &Allowance) -> Option<String> {
    let flags = allowance.flags_after(&["--dialect", dialect.name()]).into_iter().map(Into::into);
    Some(case.file.command("judge", [trace.argument()?].into_iter().chain(flags)))
}
