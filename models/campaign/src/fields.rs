//! The fields that only `fuzz` has in JSON.

use serde::Serialize;

use crate::plan::Shard;
use crate::subject::Tally;

#[derive(Serialize)]
pub(crate) struct SuiteFields<'a> {
    pub total: Tally,
    pub reached: Vec<&'a str>,
    pub never_reached: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EntryFields<'a> {
    Campaign {
        seed: u64,
        shard: Shard,
        tally: Tally,
        fingerprint: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        uncontrolled: Vec<Uncontrolled<'a>>,
    },
    Finding {
        symptom: &'a str,
        cases: u64,
        case: u64,
        file: String,
        operations: usize,
        shrunk: bool,
        replay: &'a str,
        reproduced: Option<bool>,
    },
}

#[derive(Serialize)]
pub(crate) struct Uncontrolled<'a> {
    pub reason: &'a str,
    pub runs: u64,
    pub case: u64,
}
