//! Races that are planted in stand-ins for the shutdown classes of a JDK 17, whose home is in
//! `CURFEW_TEST_JDK`. Each test prints what it took, as a row of a Markdown table.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::time::Duration;

use curfew_campaign::{Campaign, Fuzzing};
use curfew_corpus::Case;
use curfew_harness::{Conformance, Implementation, Target};
use curfew_report::Report;
use curfew_report::suite::{Grade, Status, Suite};
use rayon::prelude::*;
use tempfile::TempDir;

const CLASSES: [&str; 3] =
    ["lang/Shutdown.java", "lang/ApplicationShutdownHooks.java", "io/DeleteOnExitHook.java"];
const MAX_RUNS: u64 = 100;
const REPLAYS: usize = 20;
const CAMPAIGN_TIME: Duration = Duration::from_secs(600);
/// Enough for two rounds of pairs, of which the second varies the way into shutdown.
const SOUND_CASES: u64 = 280;

fn stand_ins() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stand-ins")
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// The JDK with the stand-ins in place of its own classes, and the folder that holds them.
fn patched_jdk(patch: Option<&Path>) -> (Target, TempDir) {
    let home = PathBuf::from(std::env::var_os("CURFEW_TEST_JDK").expect("it names a JDK 17"));
    let folder = TempDir::new().unwrap();
    succeed(Command::new("cp").arg("-R").arg(stand_ins().join("sound/java")).arg(folder.path()));
    if let Some(patch) = patch {
        succeed(Command::new("git").arg("apply").arg(patch).current_dir(&folder));
    }
    let mut javac = Command::new(home.join("bin/javac"));
    javac.args(["-Xlint:all", "-Werror", "--patch-module", "java.base=.", "-d", "classes"]);
    succeed(javac.args(CLASSES.map(|class| format!("java/{class}"))).current_dir(&folder));

    let mut jdk = Implementation::jdk(home);
    let classes = folder.path().join("classes");
    jdk.java_args.push(format!("--patch-module=java.base={}", classes.display()));
    jdk.timeout = Some(Duration::from_secs(1));
    (jdk.open().unwrap(), folder)
}

fn scenarios(name: &str) -> Vec<Case> {
    curfew_corpus::load(&[PathBuf::from(name)]).unwrap()
}

fn from_environment<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

fn searching(runs: u64) -> Conformance {
    let mut settings = Conformance::default();
    settings.runs = runs;
    settings.seed = from_environment("SEED").unwrap_or(1);
    settings.jobs = from_environment("JOBS");
    settings
}

/// A campaign that has the default runs, and stops at its first finding.
fn fuzzing(folder: &TempDir) -> Fuzzing {
    let mut settings = Fuzzing::default();
    settings.out = Some(folder.path().into());
    settings.seed = Some(from_environment("SEED").unwrap_or(1));
    settings.jobs = from_environment("JOBS");
    settings.fail_fast = true;
    settings
}

fn patch(race: &str) -> PathBuf {
    stand_ins().join(format!("races/{}.patch", race.replace('_', "-")))
}

fn runs(suite: &Suite) -> u64 {
    serde_json::to_value(&suite.fields).unwrap()["totals"]["runs"].as_u64().unwrap()
}

#[track_caller]
fn failure(suite: &Suite) -> &Report {
    let entry = &suite.entries[0];
    assert_eq!(entry.grade, Grade::Fail, "{}", entry.detail);
    &entry.reports[0]
}

fn is_caught_and_replays(race: &str) {
    let patch = patch(race);
    let text = std::fs::read_to_string(&patch).unwrap();
    let name = text.lines().find_map(|line| line.strip_prefix("Scenario: ")).unwrap();
    let ((jdk, _classes), cases) = (patched_jdk(Some(&patch)), scenarios(name));

    let mut search = searching(MAX_RUNS);
    search.fail_fast = true;
    let suite = search.run(&jdk, &cases).unwrap();
    let found = failure(&suite);
    let rule = &found.rule.as_ref().expect("a rule is broken").id;
    assert!(!found.interleaving.as_ref().unwrap().inferred);

    let mut words = found.replay.as_ref().unwrap().split(' ');
    words.find(|&word| word == "--replay").expect("the command has a token");
    let mut replay = Conformance::default();
    replay.replay = Some(words.next().unwrap().parse().unwrap());
    (0..REPLAYS).into_par_iter().for_each(|_| {
        let suite = replay.run(&jdk, &cases).unwrap();
        let again = failure(&suite);
        assert_eq!(again.unexplained, found.unexplained);
        assert_eq!(again.interleaving, found.interleaving);
    });
    println!("\n| {race} | `{name}` | `{rule}` | {} |", runs(&suite));
}

fn is_found_by_a_campaign(race: &str) {
    let ((jdk, _classes), folder) = (patched_jdk(Some(&patch(race))), TempDir::new().unwrap());
    let mut settings = fuzzing(&folder);
    settings.time = Some(CAMPAIGN_TIME);
    settings.shrink_time = Some(Duration::ZERO);
    let suite = Campaign::open(settings, Some(jdk)).unwrap().run().unwrap();
    assert_eq!(suite.status(), Status::Violation, "{suite}");
    let (finding, total) = (
        &serde_json::to_value(&suite.entries[1].fields).unwrap()["finding"],
        &serde_json::to_value(&suite.fields).unwrap()["total"],
    );
    assert!(finding["symptom"] != "fault" && finding["reproduced"] == true, "{suite}");
    let (symptom, seconds) = (finding["symptom"].as_str().unwrap(), suite.entries[0].seconds);
    println!(
        "\n| {race} | `{symptom}` | {} | {} | {seconds:.0} s |",
        finding["case"], total["runs"]
    );
}

macro_rules! races {
    ($($race:ident)*) => {
        $(
            mod $race {
                #[test]
                #[ignore = "needs a JDK; ci/stand-ins runs it"]
                fn conform_catches_it() {
                    super::is_caught_and_replays(stringify!($race));
                }

                #[test]
                #[ignore = "needs a JDK; ci/stand-ins runs it"]
                fn fuzz_finds_it() {
                    super::is_found_by_a_campaign(stringify!($race));
                }
            }
        )*

        #[test]
        fn every_patch_has_a_test() {
            let patches = std::fs::read_dir(stand_ins().join("races")).unwrap();
            assert_eq!(patches.count(), [$(stringify!($race)),*].len());
        }
    };
}

races! {
    add_checks_outside_lock
    add_trusts_concurrent_set
    files_closed_after_deleting
    hooks_copied_before_closing
    locks_in_both_orders
    remove_looks_then_removes
    slot_checked_outside_lock
    two_threads_take_the_turn
}

#[test]
#[ignore = "needs a JDK; ci/stand-ins runs it"]
fn the_sound_stand_ins_pass_a_thousand_runs() {
    let ((jdk, _classes), cases) = (patched_jdk(None), scenarios("races"));
    let suite = searching(1000_u64.div_ceil(cases.len() as u64)).run(&jdk, &cases).unwrap();
    suite.assert_holds();
    assert!(runs(&suite) >= 1000);
    println!("\n| sound | `races` | | none in {} |", runs(&suite));
}

#[test]
#[ignore = "needs a JDK; ci/stand-ins runs it"]
fn the_sound_stand_ins_pass_a_campaign() {
    let ((jdk, _classes), folder) = (patched_jdk(None), TempDir::new().unwrap());
    let mut settings = fuzzing(&folder);
    settings.cases = Some(SOUND_CASES);
    let suite = Campaign::open(settings, Some(jdk)).unwrap().run().unwrap();
    suite.assert_holds();
    let (runs, seconds) =
        (&serde_json::to_value(&suite.fields).unwrap()["total"]["runs"], suite.entries[0].seconds);
    println!("\n| sound | | none in {SOUND_CASES} | {runs} | {seconds:.0} s |");
}
