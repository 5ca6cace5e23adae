//! `--time` and `--memory` bound the whole command. Nothing here is timed: without its limit, each
//! would run for minutes or for ever. The benchmark `budgets` measures how soon they end.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::resource::{UsageWho, getrusage};
use wait4::Wait4;

use crate::{DEADLOCK, Folder, RACE, large};

const BASE_MIB: u64 = 64;

/// Runs `curfew ARGUMENTS`, which must end with `status` and hold no more than it may with
/// `mebibytes` of `--memory`. Gives what it printed.
#[track_caller]
fn within(folder: &Folder, mebibytes: u64, arguments: &str, status: i32) -> String {
    let line = format!("exec \"$CURFEW\" >out 2>&1 {arguments}");
    let used = folder.command(&line).spawn().unwrap().wait4().unwrap();
    let (peak, said) = (used.rusage.maxrss >> 20, folder.read("out"));
    assert_eq!(used.status.code(), Some(status), "{arguments}: {said:.2000}");
    // On Linux a child's peak begins at its parent's.
    let inherited = getrusage(UsageWho::RUSAGE_SELF).unwrap().max_rss() as u64 >> 10;
    let most = mebibytes + mebibytes / 4 + BASE_MIB;
    let most = if cfg!(target_os = "linux") { most.max(inherited) } else { most };
    assert!(peak <= most, "{arguments}: {peak} MiB");
    said
}

#[test]
fn a_long_trace_is_refused_and_reported() {
    let folder = Folder::new().with("a", large::repeated("mark", 4096));
    let folder = folder.with("t", large::stuttering_trace(104_000));
    assert!(within(&folder, 32, "judge a t --memory 32", 1).starts_with("refused"));
}

#[test]
fn false_expectations_are_all_counted_and_some_shown() {
    let folder = Folder::new().with("a", large::false_expectations(50_000));
    let said = within(&folder, 16, "check a --engine spec --memory 16 --html h --junit j", 1);
    let shown = said.matches("Replay: ").count();
    assert!(
        shown > 0 && said.contains(&format!("{} expectations broken", 50_000 - shown)),
        "{said}"
    );
}

#[test]
fn searches_side_by_side_share_the_memory() {
    let mut folder = Folder::new();
    for name in 0..8 {
        folder = folder.with(&format!("{name}.litmus"), large::daemons(127));
    }
    let said = within(&folder, 16, "check . --engine spec --jobs 8 --memory 16 --json", 3);
    assert!(said.contains("limit on memory"));
    within(&folder, 16, "outcomes 0.litmus --dialect all --memory 16", 3);
}

#[test]
fn a_verdict_does_not_depend_on_how_many_share_the_memory() {
    let mut folder = Folder::new();
    for name in 0..8 {
        folder = folder.with(&format!("{name}.litmus"), large::daemons(13));
    }
    let check = "curfew check --engine spec --jobs 8";
    folder.run(&format!("{check} 0.litmus --memory 1"), 3);
    folder.run(&format!("{check} . --memory 8"), 0).says("8 passed");
}

#[test]
fn input_that_alone_is_past_the_memory_is_inconclusive() {
    let mut folder = Folder::new();
    for name in 0..40 {
        folder = folder.with(&format!("{name}.litmus"), large::false_expectations(50_000));
    }
    let run = folder.run("curfew check . --memory 1 --json", 3);
    assert_eq!(run.json()["entries"][0]["detail"], "the command reached its limit on memory");
}

#[test]
fn the_time_is_for_all_scenarios_together() {
    let mut folder = Folder::new();
    for name in 0..200 {
        folder = folder.with(&format!("{name}.litmus"), large::ring(40));
    }
    let run = folder.run("curfew check . --time 1s --jobs 1", 3);
    assert!(
        run.stdout.matches("limit on time (the spec's outcomes").count() <= 1,
        "{}",
        run.stdout
    );
}

/// No search is running, so only the watchdog can end these.
#[test]
fn a_command_that_is_stuck_ends_inconclusive_in_its_own_form() {
    let folder = Folder::new().with("a", RACE);
    folder.run("mkfifo silent", 0);
    let stuck =
        |arguments: &str| folder.run(&format!("curfew {arguments} --time 1ms --json"), 3).json();
    assert_eq!(stuck("check silent")["result"], "inconclusive");
    assert_eq!(stuck("outcomes silent")["complete"], false);
    assert_eq!(stuck("judge a silent")["verdict"], "inconclusive");
    assert_eq!(stuck("replay silent s1-")["status"], 3);
    assert_eq!(stuck("fuzz --corpus silent")["result"], "inconclusive");
}

#[test]
fn a_report_taken_early_keeps_the_failures_and_passes_nothing_unfinished() {
    use curfew_check::commands::{Allowance, Check, Checking, Listed};
    use curfew_report::suite::{Grade, Progress};

    let folder = Folder::new().with("a.litmus", DEADLOCK).with("b.litmus", large::ring(40));
    let folder = folder.with("c.litmus", RACE);
    let progress = Progress::default();
    let check = Check {
        dialects: vec![Default::default()],
        engines: Vec::new(),
        attempt: 1,
        sampling: Default::default(),
        fail_fast: false,
        jobs: Some(1),
        listed: Listed::Count,
        allowance: Allowance::new(None, Some(8), None),
        progress: progress.clone(),
    };
    let checking = Checking::new(check, curfew_corpus::load(&[folder.0.path()]).unwrap()).unwrap();
    let suite = std::thread::scope(|scope| {
        scope.spawn(|| checking.run().unwrap());
        while progress.fraction().is_none_or(|(done, _)| done == 0) {
            std::thread::yield_now();
        }
        checking.take_suite("it was stopped")
    });
    let [failed, endless, _] = &suite.entries[..] else { panic!("{suite}") };
    assert!(failed.grade == Grade::Fail && !failed.reports.is_empty(), "{suite}");
    assert_eq!(endless.grade, Grade::Inconclusive, "{suite}");
}

#[test]
fn a_campaign_ends_in_the_middle_of_a_case() {
    let folder = Folder::new();
    let patient = "--timeout 1h --hang-after 1h -- sh -c 'sleep 600'";
    folder.run(&format!("curfew fuzz --time 300ms --out a {patient}"), 3);
    folder.run("curfew fuzz --time 300ms --runs 100000 --seed 1 --corpus crowds --out b", 3);
}

#[test]
fn a_campaign_that_ends_before_a_hang_has_timed_out_is_no_pass() {
    let folder = Folder::new().with("first/a.litmus", "thread main\nmark\n");
    let folder = folder.with("first/b.litmus", "thread main\nmark\nexit 7\n");
    let folder =
        folder.with("mock.sh", "echo main 1 ok; if grep -q exit \"$1\"; then sleep 600; fi");
    let flags = "--corpus first --cases 2 --timeout 1h --hang-after 1ms --out c -- sh mock.sh";
    // Each try resumes the one before, with more time in case the machine is slow.
    for seconds in 1..30 {
        let run = folder.run(&format!("curfew fuzz --time {seconds}s {flags}"), 3);
        if run.stdout.contains("1 case, 0 failed, in c; the time ran out on a run that seemed") {
            return;
        }
    }
    panic!("the hang was never named");
}

#[test]
fn conformance_lists_only_so_many_outcomes() {
    let folder = Folder::new().with("12", large::ring(12)).with("40", large::ring(40));
    let folder = folder.with("11", large::daemons(11));
    for name in ["11", "12", "40"] {
        let arguments = format!("conform {name} --runs 1 --json -- \"$CURFEW\" adapter");
        let said = within(&folder, 32, &arguments, 0);
        let json = said.lines().filter(|line| !line.starts_with("Running for")).collect::<String>();
        let entry = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["entries"][0];
        assert!(entry["outcomes"].as_array().unwrap().len() <= 1001);
        assert_eq!(entry["all_outcomes_listed"], false);
        assert_eq!(entry["outcomes"][0]["seen"], 1);
    }
}

#[test]
fn stale_known_failures_cost_no_more_than_their_lines() {
    let folder = Folder::new().with("known", large::stale_failures(5000));
    let arguments = "conform two-exits --runs 1 --known-failures known -- \"$CURFEW\" adapter";
    let said = within(&folder, 0, arguments, 1);
    assert!(said.contains("5000 failed") && said.contains("known:5000"));
}

#[test]
fn a_long_run_says_how_far_it_is_when_there_is_no_terminal() {
    let folder = Folder::new();
    folder.run("mkfifo silent", 0);
    let patient = "--timeout 1h --hang-after 1h -- sh -c 'sleep 600'";
    let commands = [
        (format!("conform two-exits --runs 3 {patient}"), "Running for ", "; 0 of 3; two-exits"),
        (format!("fuzz --cases 7 {patient}"), "Fuzzing for ", "; 0 of 7"),
        ("check silent".into(), "Checking for ", "s"),
    ];
    let started = commands.map(|(arguments, start, end)| {
        let mut command = folder.command(&format!("exec \"$CURFEW\" {arguments}"));
        (command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap(), start, end)
    });
    let lines = started.map(|(mut child, start, end)| {
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
        crate::stopping::stop(&mut child, nix::sys::signal::Signal::SIGTERM);
        (line.unwrap().unwrap(), start, end)
    });
    for (line, start, end) in lines {
        assert!(line.starts_with(start) && line.ends_with(end), "{line}");
    }
}
