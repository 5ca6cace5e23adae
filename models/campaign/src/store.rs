//! A campaign's folder. Every file is replaced atomically, so a kill leaves the old or the new.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use curfew_harness::Uncontrolled;
use curfew_report::suite::{Error, Result};
use curfew_spec::Scenario;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::plan::{Plan, Stored, mix};
use crate::subject::Tally;

/// The format of `campaign.json` and of the findings' records. Adding a field does not change it.
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;
/// No campaign comes near this in cases, runs or seconds, and sums of such numbers stay exact.
const LARGEST: u64 = 1 << 44;
/// A reason may quote the JVM, and so differ in every run.
const MAX_REASONS: usize = 100;
const STANDING: &str = "campaign.json";
const FINDINGS: &str = "findings";
const CORPUS: &str = "corpus";
const DEFAULT_PARENT: &str = "curfew-fuzz";

/// A campaign after its first `tally.cases` cases. Its size is bounded by the points of coverage.
#[derive(Debug, Serialize, Deserialize)]
pub struct Standing {
    pub plan: Plan,
    pub tally: Tally,
    pub seconds: f64,
    /// Whether the last run of the campaign used up its budget, and was not stopped.
    pub finished: bool,
    /// Whether its time ran out on a run that seemed to hang.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_off_a_hang: bool,
    /// A hash of every scenario so far, in order.
    pub fingerprint: u64,
    /// How many cases failed with each symptom.
    pub failures: BTreeMap<String, u64>,
    /// The runs whose steering failed, by the reason. Early releases stored only their number.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uncontrolled: BTreeMap<String, Occurrences>,
    /// Each point reached, with the first case that reached it.
    pub reached: BTreeMap<String, u64>,
    /// The points for which a scenario has been kept.
    pub guided: BTreeSet<String>,
    /// Those scenarios, each with its case, in order.
    pub kept: Vec<(u64, Stored)>,
}

/// How many runs something befell, and the first case that had one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Occurrences {
    pub runs: u64,
    pub case: u64,
}

impl Standing {
    pub fn new(plan: Plan) -> Self {
        Self {
            plan,
            tally: Tally::default(),
            seconds: 0.0,
            finished: false,
            cut_off_a_hang: false,
            fingerprint: 0,
            failures: BTreeMap::new(),
            uncontrolled: BTreeMap::new(),
            reached: BTreeMap::new(),
            guided: BTreeSet::new(),
            kept: Vec::new(),
        }
    }

    pub fn note_uncontrolled(&mut self, why: &Uncontrolled, case: u64) {
        let mut reason = why.to_string();
        if self.uncontrolled.len() >= MAX_REASONS && !self.uncontrolled.contains_key(&reason) {
            reason = format!("none of the first {MAX_REASONS} reasons");
        }
        self.uncontrolled.entry(reason).or_insert(Occurrences { runs: 0, case }).runs += 1;
    }
}

/// What a campaign's folder holds as JSON.
trait Record: DeserializeOwned {
    /// Says what is wrong with one that has the right shape, but that no campaign could write.
    fn check(&self) -> std::result::Result<(), String>;
}

impl Record for Standing {
    fn check(&self) -> std::result::Result<(), String> {
        if !(0.0..=LARGEST as f64).contains(&self.seconds) {
            return Err(format!("`seconds` cannot be {:?}", self.seconds));
        }
        if self.plan.runs == 0 {
            return Err("`runs` cannot be 0".into());
        }
        in_range("tally", self.tally.counts())?;
        in_range("failures", self.failures.values().copied())?;
        in_range("uncontrolled", self.uncontrolled.values().flat_map(|it| [it.runs, it.case]))?;
        in_range("reached", self.reached.values().copied())?;
        in_range("kept", self.kept.iter().map(|(case, _)| *case))?;
        let mut scenarios = self.plan.starters.iter().chain(self.kept.iter().map(|(_, kept)| kept));
        scenarios
            .try_for_each(|stored| self.plan.dialect.models(&stored.0))
            .map_err(|why| why.to_string())
    }
}

impl Record for Finding {
    fn check(&self) -> std::result::Result<(), String> {
        in_range("case", [self.case])
    }
}

fn in_range(
    field: &str,
    numbers: impl IntoIterator<Item = u64>,
) -> std::result::Result<(), String> {
    match numbers.into_iter().find(|&number| number > LARGEST) {
        Some(number) => Err(format!("`{field}` cannot hold {number}")),
        None => Ok(()),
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

    pub fn read_standing(&self) -> Result<Option<Standing>> {
        let path = self.path.join(STANDING);
        path.try_exists().map_err(Error::io("read", &path))?.then(|| read_json(&path)).transpose()
    }

    pub fn write_standing(&self, standing: &Standing) -> Result<()> {
        write_json(&self.path.join(STANDING), standing)
    }

    /// Adds a kept scenario to `corpus/`, from which a later campaign can start.
    pub fn keep(&self, scenario: &Scenario) -> Result<()> {
        let text = scenario.to_string();
        write(&self.path.join(CORPUS).join(format!("{:016x}.litmus", mix(&text))), &text)
    }

    pub fn read_findings(&self) -> Result<Vec<Finding>> {
        let paths = self.finding_files()?.into_iter();
        let records = paths.filter(|path| path.extension().is_some_and(|end| end == "json"));
        records.map(|path| read_json(&path)).collect()
    }

    /// Fails if it holds findings other than `own`, since they would pass for this campaign's.
    pub fn refuse_other_findings(&self, own: &[&Finding]) -> Result<()> {
        let is_own = |path: &&PathBuf| {
            let stem = path.file_stem().unwrap_or_default();
            own.iter().any(|finding| stem == &*finding.name || stem == &*finding.symptom)
        };
        let Some(other) = self.finding_files()?.iter().find(|path| !is_own(path)).cloned() else {
            return Ok(());
        };
        let (folder, other) = (self.path.display(), other.display());
        let error =
            Error::new(format!("{folder} holds findings of another campaign, such as {other}"));
        Err(error.help("give --out a new folder, or move them away"))
    }

    fn finding_files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.path.join(FINDINGS);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
        };
        let entries = entries.map_err(Error::io("read", &folder))?.into_iter();
        let visible =
            entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut paths: Vec<_> = visible.map(|entry| entry.path()).collect();
        paths.sort();
        Ok(paths)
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

fn read_json<T: Record>(path: &Path) -> Result<T> {
    let text = curfew_corpus::read_text(path, MAX_BYTES)?;
    let text = text.trim_start_matches('\u{feff}');
    let damaged = |error: String| {
        let error = Error::new(format!("{} is not a campaign file: {error}", path.display()));
        error.help("it has been left as it is; restore it, or use another folder")
    };
    let Versioned { version, value: () } =
        serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
    if version != VERSION {
        let message = format!(
            "{} has format version {version}, and this release reads {VERSION}",
            path.display()
        );
        return Err(Error::new(message).help("use a newer curfew"));
    }
    let record: T = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
    record.check().map_err(damaged)?;
    Ok(record)
}
