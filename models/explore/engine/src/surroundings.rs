//! What executions had to do with clients, old files and the check. It decides whether a search that
//! has found nothing is a pass.

use std::collections::BTreeSet;
use std::path::PathBuf;

use curfew_process::sandbox::{Denial, Name, Observed};

use crate::job::Details;
use crate::words::last_lines;

/// A program may make up any number of addresses.
const MAX_CALLS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    pub has_listened: bool,
    pub has_client: bool,
    called_early: BTreeSet<String>,
    called_vacant: BTreeSet<String>,
    called_in_time: BTreeSet<String>,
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
    /// A note with the end of the first output, for as long as no client has come.
    pub last_output: Option<String>,
}

impl Surroundings {
    pub fn add(&mut self, observed: &Observed, details: &Details) {
        let checked = details.checked.as_ref();
        self.has_listened |= observed.has_listened;
        self.has_client |= observed.has_client;
        self.called_early.extend(observed.called_early.iter().cloned());
        self.called_vacant.extend(observed.called_vacant.iter().cloned());
        self.called_in_time.extend(observed.called_in_time.iter().cloned());
        if self.is_idle_server() && self.last_output.is_none() {
            self.last_output = last_lines("One run", &details.output.text());
        }
        for denial in &observed.denials {
            if let (Denial::Connection(address), ..MAX_CALLS) = (denial, self.refused_calls.len()) {
                self.refused_calls.insert(address.clone());
            }
        }
        let on_the_machine = |path: &Name| path.exists().then(|| path.to_path_buf());
        self.old_files_written.extend(observed.written.iter().filter_map(on_the_machine));
        self.old_files_checked.extend(observed.old_for_check.iter().filter_map(on_the_machine));
        match checked.filter(|checked| checked.status.success()).map(|checked| &checked.complaint) {
            Some(complaint) if complaint.is_empty() => self.has_passed_quietly = true,
            Some(complaint) => _ = self.complaint.get_or_insert_with(|| complaint.clone()),
            None => {}
        }
    }

    pub fn is_idle_server(&self) -> bool {
        self.has_listened && !self.has_client
    }

    /// An address that clients have only ever called before the program listened there.
    pub fn missed_address(&self) -> Option<&String> {
        self.called_early.difference(&self.called_in_time).next()
    }

    /// A port that clients have only ever found closed. A later execution may yet see it open.
    pub fn vacant_port(&self) -> Option<&String> {
        self.called_vacant.difference(&self.called_in_time).next()
    }
}
