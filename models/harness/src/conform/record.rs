//! Recorded traces: `NAME.json` has the traces that each implementation printed, by its label.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use curfew_corpus::{Case, require_distinct_names};
use curfew_report::suite::{Error, Result};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// Unknown fields are refused, because writing the file back would drop them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    version: u32,
    traces: BTreeMap<String, BTreeSet<String>>,
}

/// A folder to which [`Conformance::record`](crate::Conformance::record) adds traces, in a file
/// `SCENARIO.json` for each scenario.
#[derive(Clone, Debug)]
pub struct Recordings {
    folder: PathBuf,
    label: Option<String>,
}

impl Recordings {
    /// The traces go under the key `label`, or else under the JDK's version or the dialect.
    pub fn new(folder: impl Into<PathBuf>, label: Option<String>) -> Self {
        Self { folder: folder.into(), label }
    }

    /// Fails now, not after the runs, if the traces of these scenarios could not be added.
    pub(super) fn prepare(&self, cases: &[Case]) -> Result<()> {
        require_distinct_names(cases)?;
        std::fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))?;
        cases.iter().try_for_each(|case| self.read(&case.file.name).map(drop))
    }

    /// Adds traces to those that the file has.
    pub(super) fn add(&self, name: &str, default_label: &str, new: BTreeSet<String>) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let mut recording = self.read(name)?;
        let label = self.label.as_deref().unwrap_or(default_label);
        recording.traces.entry(label.into()).or_default().extend(new);
        let json = serde_json::to_string_pretty(&recording).map_err(Error::new)?;
        let write = || -> std::io::Result<()> {
            let readable = std::fs::Permissions::from_mode(0o666);
            let mut file =
                tempfile::Builder::new().permissions(readable).tempfile_in(&self.folder)?;
            writeln!(file, "{json}")?;
            file.persist(self.path(name))?;
            Ok(())
        };
        write().map_err(Error::io("write", &self.path(name)))
    }

    fn read(&self, name: &str) -> Result<Recording> {
        let path = self.path(name);
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Recording { version: VERSION, traces: BTreeMap::new() });
            }
            text => text.map_err(Error::io("read", &path))?,
        };
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(recording @ Recording { version: VERSION, .. }) => Ok(recording),
            Ok(Recording { version, .. }) => {
                Err(format!("it has version {version}, not {VERSION}"))
            }
            Err(error) => Err(error.to_string()),
        }
        .map_err(Error::io("add traces to", &path))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }
}
