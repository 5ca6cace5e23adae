//! A campaign's folder. Every file is replaced atomically, so a kill leaves the old or the new.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use curfew_spec::Scenario;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::plan::{Plan, Stored, mix};
use super::subject::Tally;
use crate::error::{Error, Result};
use crate::input;

/// The format of `campaign.json` and of the findings' records. Adding a field does not change it.
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;
const STATE: &str = "campaign.json";
const FINDINGS: &str = "findings";
const CORPUS: &str = "corpus";
const DEFAULT_PARENT: &str = "curfew-fuzz";

/// A campaign after its first `tally.cases` cases. Its size is bounded by the points of coverage.
#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    pub plan: Plan,
    pub tally: Tally,
    pub seconds: f64,
    /// Whether the last run of the campaign used up its budget, and was not stopped.
    pub finished: bool,
    /// A hash of every scenario so far, in order.
    pub fingerprint: u64,
    /// How many cases failed with each symptom.
    pub failures: BTreeMap<String, u64>,
    /// Each point reached, with the first case that reached it.
    pub reached: BTreeMap<String, u64>,
    /// The points for which a scenario has been kept.
    pub guided: BTreeSet<String>,
    /// Those scenarios, each with its case, in order.
    pub kept: Vec<(u64, Stored)>,
}

impl State {
    pub fn new(plan: Plan) -> Self {
        Self {
            plan,
            tally: Tally::default(),
            seconds: 0.0,
            finished: false,
            fingerprint: 0,
            failures: BTreeMap::new(),
            reached: BTreeMap::new(),
            guided: BTreeSet::new(),
            kept: Vec::new(),
        }
    }
}

pub struct Folder {
    path: PathBuf,
    _lock: Option<File>,
}

impl Folder {
    /// A folder that is only read, perhaps while its campaign runs.
    pub fn for_reading(path: &Path) -> Self {
        Self { path: path.into(), _lock: None }
    }

    /// Makes the folder if need be, and keeps other campaigns out of it.
    pub fn for_writing(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(Error::io("create", path))?;
        let lock = File::open(path).map_err(Error::io("open", path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: Some(lock) }),
            Err(TryLockError::WouldBlock) => {
                let error =
                    Error::new(format!("another campaign is running in {}", path.display()));
                Err(error.help("give each shard an --out of its own"))
            }
            Err(TryLockError::Error(error)) => Err(Error::io("lock", path)(error)),
        }
    }

    /// The first unused `curfew-fuzz/run-N`.
    pub fn fresh() -> Result<Self> {
        let parent = Path::new(DEFAULT_PARENT);
        fs::create_dir_all(parent).map_err(Error::io("create", parent))?;
        let mut number = 1;
        loop {
            let path = parent.join(format!("run-{number}"));
            match fs::create_dir(&path) {
                Ok(()) => return Self::for_writing(&path),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(Error::io("create", &path)(error)),
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read_state(&self) -> Result<Option<State>> {
        let path = self.path.join(STATE);
        path.try_exists().map_err(Error::io("read", &path))?.then(|| read_json(&path)).transpose()
    }

    pub fn write_state(&self, state: &State) -> Result<()> {
        write_json(&self.path.join(STATE), state)
    }

    /// Adds a kept scenario to `corpus/`, from which a later campaign can start.
    pub fn keep(&self, scenario: &Scenario) -> Result<()> {
        let text = scenario.to_string();
        write(&self.path.join(CORPUS).join(format!("{:016x}.litmus", mix(&text))), &text)
    }

    pub fn read_findings(&self) -> Result<Vec<Finding>> {
        let folder = self.path.join(FINDINGS);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
        };
        let paths =
            entries.map_err(Error::io("read", &folder))?.into_iter().map(|entry| entry.path());
        let records = paths.filter(|path| path.extension().is_some_and(|end| end == "json"));
        records.map(|path| read_json(&path)).collect()
    }

    /// Where a finding's scenario is.
    pub fn scenario_path(&self, finding: &Finding) -> PathBuf {
        self.path.join(FINDINGS).join(format!("{}.litmus", finding.name))
    }

    /// Saves a finding in place of `old`. The record goes last, so that it never names a missing file.
    pub fn write_finding(&self, finding: &Finding, old: Option<&Finding>) -> Result<()> {
        let path = self.scenario_path(finding);
        write(&path, finding.scenario.0.source())?;
        finding.trace.iter().try_for_each(|trace| write(&path.with_extension("trace"), trace))?;
        write_json(&path.with_file_name(format!("{}.json", finding.symptom)), finding)?;
        if let Some(old) = old.filter(|old| old.name != finding.name) {
            // They are superseded, so it does no harm if they stay or have been moved away.
            let _ = fs::remove_file(self.scenario_path(old));
            let _ = fs::remove_file(self.scenario_path(old).with_extension("trace"));
        }
        Ok(())
    }
}

/// The temporary name is fixed, so that kills leave no growing litter. The folder's lock guards it.
fn write(path: &Path, text: &str) -> Result<()> {
    let replace = || {
        let temporary = path.with_file_name(".partial");
        fs::create_dir_all(temporary.parent().expect("a file has a folder"))?;
        let mut file = File::create(&temporary)?;
        file.write_all(text.as_bytes())?;
        file.sync_data()?;
        fs::rename(&temporary, path)
    };
    replace().map_err(Error::io("write", path))
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    value: T,
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(&Versioned { version: VERSION, value });
    write(path, &(json.map_err(Error::new)? + "\n"))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = input::read_text(path, MAX_BYTES)?;
    let text = text.trim_start_matches('\u{feff}');
    let damaged = |error| {
        let error = Error::new(format!("{} is not a campaign file: {error}", path.display()));
        error.help("it has been left as it is; restore it, or use another folder")
    };
    let Versioned { version, value: () } = serde_json::from_str(text).map_err(damaged)?;
    if version != VERSION {
        let message = format!(
            "{} has format version {version}, and this release reads {VERSION}",
            path.display()
        );
        return Err(Error::new(message).help("use a newer curfew"));
    }
    serde_json::from_str(text).map_err(damaged)
}
