//! Opening a campaign, or resuming one, and taking its report.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use curfew_harness::Target;
use curfew_report::suite::{Error, Result, Suite};
use curfew_spec::Scenario;

use crate::black_box::BlackBox;
use crate::coordinator::Coordinator;
use crate::ledger::Ledger;
use crate::on_core::OnCore;
use crate::plan::{Plan, Shard, Stored, is_in};
use crate::settings::Fuzzing;
use crate::store::{Folder, Standing};

const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// A campaign, with its folder locked against others.
pub struct Campaign {
    settings: Fuzzing,
    target: Option<Target>,
    plan: Plan,
    ledger: Ledger,
    deadline: Option<Instant>,
}

impl Campaign {
    /// Begins or resumes a campaign against `target`, or against the core if there is none. Its
    /// time counts from here.
    pub fn open(settings: Fuzzing, target: Option<Target>) -> Result<Self> {
        let time = settings.time.or(settings.cases.is_none().then_some(DEFAULT_TIME));
        let deadline = time.and_then(|time| Instant::now().checked_add(time));
        let folder = settings.out.as_deref().map_or_else(Folder::fresh, Folder::for_writing)?;
        let earlier = folder.read_standing()?;
        let plan = plan(&settings, target.as_ref(), earlier.as_ref().map(|old| &old.plan));
        let standing = match earlier {
            Some(old) => {
                check_same_plan(&old.plan, &plan, !settings.starters.is_empty(), &folder)?;
                old
            }
            None => {
                folder.refuse_other_findings(&[])?;
                Standing::new(plan)
            }
        };
        let plan = standing.plan.clone();
        Ok(Self { settings, target, plan, ledger: Ledger::open(folder, standing)?, deadline })
    }

    /// When its time is up, if that is limited.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Runs cases until the time or their number is up, and reports on the whole campaign.
    ///
    /// A failure is in the suite. After an error, the campaign resumes where it stood.
    pub fn run(&self) -> Result<Suite> {
        let Self { settings, plan, ledger, deadline, .. } = self;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // An adapter mostly waits.
        let jobs = settings.jobs.unwrap_or(if self.target.is_some() { 2 * cores } else { cores });
        let coordinator = Coordinator::new(settings, plan, ledger, *deadline);
        let ran = match &self.target {
            Some(target) => coordinator.run(&BlackBox(target), jobs),
            None => coordinator.run(&OnCore, jobs),
        };
        let suite = ledger.close(ran.is_ok(), settings.verbose);
        ran.and(suite)
    }

    /// From another thread: saves the campaign as it stands, and reports on it without waiting for
    /// the cases under way. Unless its time is up, it counts as unfinished.
    pub fn stop(&self) -> Result<Suite> {
        let is_due = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        self.ledger.close(is_due, self.settings.verbose)
    }
}

/// A setting that is left out keeps the value that the campaign began with.
fn plan(settings: &Fuzzing, target: Option<&Target>, old: Option<&Plan>) -> Plan {
    let own_dialect = target.map(Target::dialect).unwrap_or_default();
    let own_runs = if target.is_some() { BlackBox::RUNS } else { OnCore::RUNS };
    let dialect = settings.dialect.or(old.map(|plan| plan.dialect)).unwrap_or(own_dialect);
    let shard = settings.shard.or(old.map(|plan| plan.shard)).unwrap_or(Shard::WHOLE);
    let usable = settings.starters.iter().filter(|case| dialect.models(&case.scenario).is_ok());
    let starters = usable.map(|case| case.scenario.normalised()).filter(|s| is_in(shard, s));
    Plan {
        subject: target.map_or(OnCore::NAME, Target::name).into(),
        dialect,
        seed: settings.seed.or(old.map(|plan| plan.seed)).unwrap_or_else(random_seed),
        shard,
        runs: settings.runs.or(old.map(|plan| plan.runs)).unwrap_or(own_runs),
        has_pairs: old.map_or(target.is_some() && settings.runs.is_none(), |plan| plan.has_pairs),
        starters: starters.map(Stored).collect(),
    }
}

/// Short enough to type.
fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

fn check_same_plan(old: &Plan, new: &Plan, corpus_given: bool, folder: &Folder) -> Result<()> {
    let describe = |plan: &Plan| {
        [
            format!("of {}", plan.subject),
            format!("with --dialect {}", plan.dialect),
            format!("with --seed {}", plan.seed),
            format!("with --shard {}", plan.shard),
            format!("with --runs {}", plan.runs),
        ]
    };
    let texts = |plan: &Plan| {
        plan.starters.iter().map(|s| &s.0).map(Scenario::to_string).collect::<Vec<_>>()
    };
    let difference =
        match describe(old).into_iter().zip(describe(new)).find(|(old, new)| old != new) {
            Some((old, new)) => format!("{old}, not {new}"),
            None if corpus_given && texts(old) != texts(new) => {
                "that began with another --corpus".into()
            }
            None => return Ok(()),
        };
    let error = Error::new(format!("{} holds a campaign {difference}", folder.path().display()));
    Err(error.help("resume it as it began, or give --out a new folder"))
}
