//! Schedules a CPU second: `curfew fuzz` as a whole, against shuttle's PCT running the same
//! schedules of the same scenarios with nothing recorded, checked or judged.

#[allow(dead_code, reason = "only the choice of cases is needed")]
#[path = "../../campaign/src/plan.rs"]
mod plan;

use std::process::Command;

use curfew_check::Core;
use curfew_spec::Dialect;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use plan::{Plan, Shard};
use serde_json::Value;

/// No case up to here is a mutant, so the plan alone gives its scenario.
const CASES: u64 = 256;

/// What `work` gives, and the CPU seconds that it costs `who`.
fn timed<T>(who: UsageWho, work: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let usage = getrusage(who).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let start = now();
    (work(), now() - start)
}

/// The totals of a campaign.
fn campaign(seed: u64, runs: u64) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew"));
    let words = format!("fuzz --json --jobs 1 --seed {seed} --cases {CASES} --runs {runs}");
    command.args(words.split(' '));
    let output = command.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "the campaign failed");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["total"].take()
}

fn main() {
    println!("| runs a case | what | schedules | a CPU second | ratio |\n|--:|---|--:|--:|--:|");
    // The default, and then so many that the exhaustive searches matter little.
    compare(100, 4);
    compare(1000, 1);
}

fn compare(runs: u64, seeds: u64) {
    let (mut judged, mut comparing, mut bare) = (0, 0, 0);
    let (mut campaign_seconds, mut bare_seconds) = (0.0, 0.0);
    for seed in 1..=seeds {
        let (total, seconds) = timed(UsageWho::RUSAGE_CHILDREN, || campaign(seed, runs));
        judged += total["runs"].as_u64().unwrap();
        comparing += total["comparing_runs"].as_u64().unwrap();
        campaign_seconds += seconds;

        let (subject, starters) = (String::new(), Vec::new());
        let (dialect, shard) = (Dialect::Curfew, Shard::WHOLE);
        let plan =
            Plan { subject, dialect, seed, shard, runs: runs as u32, has_pairs: false, starters };
        for case in 0..CASES {
            let core = Core::new(&plan.scenario_of(case, None));
            let (runs, seconds) =
                timed(UsageWho::RUSAGE_SELF, || core.run_unwatched(plan.seed_of(case), runs));
            bare += runs;
            bare_seconds += seconds;
        }
    }
    assert_eq!(judged, bare);
    for (what, schedules, seconds) in [
        ("bare shuttle", bare, bare_seconds),
        ("campaign, judged samples only", judged, campaign_seconds),
        ("campaign, exhaustive executions too", judged + comparing, campaign_seconds),
    ] {
        let rate = schedules as f64 / seconds;
        let ratio = rate / (bare as f64 / bare_seconds);
        println!("| {runs} | {what} | {schedules} | {rate:.0} | {ratio:.2} |");
    }
}
