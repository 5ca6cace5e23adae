//! Recorded traces: `NAME.json` has the traces that each implementation printed, by its label.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::corpus::Case;
use crate::error::{Error, Result};

const VERSION: u32 = 1;

/// Unknown fields are refused, because writing the file back would drop them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    version: u32,
    traces: BTreeMap<String, BTreeSet<String>>,
}

pub(super) struct Recorder {
    folder: PathBuf,
    label: String,
}

impl Recorder {
    /// Fails now, not after the runs, if the traces of these scenarios could not be added.
    pub fn open(folder: &Path, label: String, cases: &[Case]) -> Result<Self> {
        require_distinct_names(cases)?;
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let recorder = Self { folder: folder.into(), label };
        for case in cases {
            recorder.read(&case.file.name)?;
        }
        Ok(recorder)
    }

    /// Adds traces to those that the file has.
    pub fn add(&self, name: &str, new: BTreeSet<String>) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let mut recording = self.read(name)?;
        recording.traces.entry(self.label.clone()).or_default().extend(new);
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

/// Scenarios whose names clash go by their paths, which cannot name files in one folder.
pub fn require_distinct_names(cases: &[Case]) -> Result<()> {
    match cases.iter().find(|case| case.file.name.contains('/')) {
        Some(case) => Err(Error::new(format!("{} has another scenario's name", case.file.path))
            .help("each gets a file by its name, so rename one of them")),
        None => Ok(()),
    }
}
