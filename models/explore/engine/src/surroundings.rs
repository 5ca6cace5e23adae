//! What executions had to do with clients, old files and the check. It decides whether a search that
//! has found nothing is a pass.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// A program may make up any number of addresses.
const MAX_CALLS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Surroundings {
    pub has_listened: bool,
    pub has_client: bool,
    /// The addresses that the sandbox has kept the program from.
    pub refused_calls: BTreeSet<String>,
    /// The machine's paths that the program has changed.
    pub old_files_written: BTreeSet<PathBuf>,
    /// The machine's files that the check has read as they were before the execution.
    pub old_files_checked: BTreeSet<PathBuf>,
    /// Whether the check has passed with nothing on its standard error.
    pub has_passed_quietly: bool,
    /// What it wrote there the first time that it passed otherwise.
    pub complaint: Option<String>,
}

impl Surroundings {
    pub fn add(&mut self, other: &Self) {
        self.has_listened |= other.has_listened;
        self.has_client |= other.has_client;
        let room = MAX_CALLS.saturating_sub(self.refused_calls.len());
        self.refused_calls.extend(other.refused_calls.iter().take(room).cloned());
        self.old_files_written.extend(other.old_files_written.iter().cloned());
        self.old_files_checked.extend(other.old_files_checked.iter().cloned());
        self.has_passed_quietly |= other.has_passed_quietly;
        self.complaint = self.complaint.take().or_else(|| other.complaint.clone());
    }

    pub fn is_idle_server(&self) -> bool {
        self.has_listened && !self.has_client
    }
}
