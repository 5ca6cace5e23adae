//! The fields that only `conform` has in JSON.

use serde::Serialize;

#[derive(Serialize)]
pub(super) struct SuiteFields<'a> {
    pub dialect: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vm: Option<String>,
    pub steering: SteeringTotals,
    pub totals: Totals,
}

/// A suite has this if no dialect was named.
#[derive(Serialize)]
pub(super) struct FitFields<'a> {
    pub fits: Vec<&'a str>,
}

#[derive(Serialize)]
pub(super) struct EntryFields {
    pub all_outcomes_listed: bool,
}

#[derive(Serialize)]
pub(super) struct Totals {
    pub runs: u64,
    pub outcomes_seen: usize,
    pub outcomes_allowed: usize,
    pub scenarios_with_all_seen: usize,
    pub scenarios_not_listed: usize,
    pub timeouts_recovered: u64,
}

#[derive(Serialize)]
pub(super) struct SteeringTotals {
    pub gates: &'static str,
    pub aimed_runs: usize,
    pub aimed_outcomes_seen: usize,
    pub aimed_outcomes_allowed: usize,
    pub crowds: usize,
    pub search_runs: usize,
}
