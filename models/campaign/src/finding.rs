//! A failure as a campaign's folder holds it: one for each symptom.

use std::ffi::OsString;
use std::path::Path;

use curfew_report::Report;
use curfew_report::suite::shell;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::plan::Stored;
use crate::subject::Replay;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    #[serde(deserialize_with = "file_name")]
    pub symptom: String,
    /// The name of its `.litmus` and `.trace` files.
    #[serde(deserialize_with = "file_name")]
    pub name: String,
    /// The first case with this symptom, counted from 0.
    pub case: u64,
    /// How many operations the scenario had before it was shrunk.
    pub found_with: usize,
    /// Whether no simpler scenario was left to try.
    pub shrunk: bool,
    pub scenario: Stored,
    pub trace: Option<String>,
    pub report: Report,
    pub replay: Replay,
    /// Whether the replay command failed again when it was tried, if it has been.
    pub reproduced: Option<bool>,
    /// Whether it was tried by a library, which has no `curfew` command to run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tried_in_process: bool,
}

/// Records come from other machines, so their names must not lead out of the folder.
fn file_name<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if plain { Ok(name) } else { Err(de::Error::custom(format!("{name:?} is no plain name"))) }
}

impl Finding {
    pub fn operations(&self) -> usize {
        self.scenario.0.ops().count()
    }

    /// Of duplicates, the lowest is the one to keep.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.reproduced != Some(true), self.operations(), !self.shrunk)
    }

    /// The arguments of `curfew` that replay it, if its scenario is in `file`.
    pub fn arguments(&self, file: &Path) -> Vec<OsString> {
        let start = [self.replay.command.clone().into(), shell::path(file)];
        start.into_iter().chain(self.replay.arguments.iter().map(Into::into)).collect()
    }

    pub fn replay_command(&self, file: &Path) -> String {
        shell::command(["curfew".into()].into_iter().chain(self.arguments(file)))
    }
}
