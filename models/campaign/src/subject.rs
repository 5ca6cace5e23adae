//! What a campaign needs of the thing that it fuzzes.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use curfew_harness::Uncontrolled;
use curfew_report::Report;
use curfew_report::suite::Result;
use curfew_spec::{Dialect, End, Item, Limits, Refusal, Rule, Spec, Trace};
use serde::{Deserialize, Serialize};

use crate::coverage::Point;

/// For every search of the spec. It counts states and not time, so that results repeat.
pub fn limits() -> Limits {
    Limits::default().with_states(200_000)
}

/// The core, or an implementation behind an adapter.
pub trait Subject: Sync {
    /// Whatever it needs to explain a failure and to repeat it.
    type Clue: Send;

    /// Whether a seed always gives the same runs, so that a lost failure is found again.
    const REPEATS: bool;

    /// Gives a scenario its runs, or those until it fails. Once `stop` says so, it gives an error.
    fn examine(
        &self,
        spec: &Spec,
        seed: u64,
        runs: Runs,
        stop: &dyn Fn() -> bool,
    ) -> Result<Examined<Self::Clue>>;

    /// Looks for a failure like `like` in a simpler scenario.
    fn retry(
        &self,
        spec: &Spec,
        like: &Failure<Self::Clue>,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Failure<Self::Clue>>>;

    /// The same failure by a simpler schedule, if schedules can be chosen.
    fn simplify_schedule(&self, _spec: &Spec, failure: Failure<Self::Clue>) -> Failure<Self::Clue> {
        failure
    }

    /// The report on a failure of the scenario in `file`.
    fn explain(&self, spec: &Spec, file: &str, failure: &Failure<Self::Clue>) -> Report;

    /// How to repeat a failure.
    fn replay(&self, dialect: Dialect, failure: &Failure<Self::Clue>) -> Replay;
}

/// How often to run a scenario.
#[derive(Clone, Copy)]
pub enum Runs {
    Exactly(u32),
    /// Until a thread has been held at each gate at which another could overtake it.
    UntilSwept,
}

pub struct Examined<Clue> {
    pub tally: Tally,
    pub reached: BTreeSet<Point>,
    /// What decides whether the scenario is kept, where `reached` does not repeat.
    pub guidance: Option<BTreeSet<Point>>,
    pub failure: Option<Failure<Clue>>,
    /// The reason for each run whose steering failed.
    pub uncontrolled: Vec<Uncontrolled>,
    /// Whether it was stopped in a run that seemed to hang, and so counts for nothing.
    pub is_stuck: bool,
}

pub struct Failure<Clue> {
    pub symptom: Symptom,
    /// The trace seen, or the lines of the outcome that was not. An adapter's fault has none.
    pub trace: Option<Trace>,
    pub clue: Clue,
}

/// Failures with the same symptom count as duplicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    Breaks(Rule),
    /// Breaks a rule by never ending.
    Hangs(Rule),
    /// An exhaustive search of the core lacks an outcome that the spec has.
    MissingOutcome,
    /// The core panicked or ran for ever, or an adapter broke its protocol.
    Fault,
}

impl Symptom {
    pub fn of(refusal: &Refusal) -> Self {
        let hangs = refusal.item == Item::End(End::Hang);
        if hangs { Self::Hangs(refusal.rule) } else { Self::Breaks(refusal.rule) }
    }

    pub fn rule(self) -> Option<Rule> {
        match self {
            Self::Breaks(rule) | Self::Hangs(rule) => Some(rule),
            Self::MissingOutcome | Self::Fault => None,
        }
    }

    pub fn describe(self) -> String {
        match self {
            Self::Breaks(rule) => format!("a run broke the rule {rule}"),
            Self::Hangs(rule) => format!("a run hung, against the rule {rule}"),
            Self::MissingOutcome => "no schedule gave an outcome that the spec allows".into(),
            Self::Fault => "a run broke down before it had a trace".into(),
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Breaks(rule) => rule.to_string(),
            Self::Hangs(rule) => format!("{rule}-hang"),
            Self::MissingOutcome => "missing-outcome".into(),
            Self::Fault => "fault".into(),
        }
    }
}

/// `curfew COMMAND FILE ARGUMENTS...`, less the file, which moves with its folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub command: String,
    pub arguments: Vec<String>,
}

/// How much was done.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub cases: u64,
    /// Sampled runs whose trace got a verdict.
    pub runs: u64,
    /// Sampled runs whose trace was too large to judge.
    pub unjudged: u64,
    /// Cases that the implementation cannot express.
    pub skipped: u64,
    /// Cases in which every outcome of the core was compared with the spec's.
    pub compared: u64,
    /// Cases in which a limit cut that comparison short.
    pub compared_in_part: u64,
    /// Executions that those comparisons began.
    #[serde(default)]
    pub comparing_runs: u64,
    /// Runs whose steering failed, and which so say nothing.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub uncontrolled: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Tally {
    pub fn counts(&self) -> [u64; 8] {
        [
            self.cases,
            self.runs,
            self.unjudged,
            self.skipped,
            self.compared,
            self.compared_in_part,
            self.comparing_runs,
            self.uncontrolled,
        ]
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.cases += other.cases;
        self.runs += other.runs;
        self.unjudged += other.unjudged;
        self.skipped += other.skipped;
        self.compared += other.compared;
        self.compared_in_part += other.compared_in_part;
        self.comparing_runs += other.comparing_runs;
        self.uncontrolled += other.uncontrolled;
    }
}
