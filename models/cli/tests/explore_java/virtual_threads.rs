//! Virtual threads are controlled, and their carriers behave as the JDK's do.

use std::process::Command;

use tempfile::TempDir;

use crate::bugs::{fix_passes, is_found_and_replayed, setting};
use crate::repeats::{speed_changes_no_step, the_token_decides_each_line};
use crate::support::{
    Bug, Explored, JOINED, NO_JOB_LOST, agrees_with_a_plain_run, bug, command, compile, explore,
    java, passes, version,
};

const HOOK_DEADLOCK: Bug = bug(
    "virtual.HookDeadlock",
    &["HookDeadlock.java:18", "the monitor of Disk", "virtual thread 1", "the monitor of Cache"],
    JOINED,
);
const LOST_TASK: Bug = Bug {
    options: &["--check", NO_JOB_LOST],
    ..bug("virtual.LostTask", &["the check fails", "virtual thread 1"], None)
};
const READER: Bug =
    bug("virtual.Reader", &["Reader.java:15", "InputStream.read` to return"], JOINED);
const PINNED_IN_MONITOR: Bug = bug(
    "virtual.Pinned",
    &["a carrier", "session-0 is pinned to its carrier here, and holds the monitor of Session"],
    JOINED,
);
const PINNED_IN_INITIALISER: Bug = Bug {
    argument: "initialiser",
    ..bug("virtual.Pinned", &["a carrier", "is pinned to its carrier", "Licence.<clinit>"], JOINED)
};

fn monitors_pin() -> bool {
    version() < 24
}

fn bugs() -> impl Iterator<Item = Bug> {
    let everywhere = [HOOK_DEADLOCK, LOST_TASK, READER, PINNED_IN_INITIALISER];
    everywhere.into_iter().chain(monitors_pin().then_some(PINNED_IN_MONITOR))
}

/// The words that run a program's main method on a virtual thread.
fn on_virtual_thread(class: &str, argument: &str) -> Vec<String> {
    compile(class);
    let mut java = java("virtual.OnVirtualThread", class);
    java.push(argument.into());
    java
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn a_deadlock_has_a_lane_for_each_virtual_thread_and_none_for_the_jdks() {
    let found = HOOK_DEADLOCK.find(&["--jobs", "1"], &java(HOOK_DEADLOCK.class, "bug"));
    let interleaving = found.entry["reports"][0]["interleaving"].to_string();
    for part in ["virtual thread 1", "HookDeadlock.java:25", "flush", "HookDeadlock.java:17"] {
        assert!(interleaving.contains(part), "no `{part}` in {interleaving}");
    }
    for helper in ["ForkJoinPool", "unparker", "unblocker", "Poller", "Updater"] {
        assert!(!found.text.contains(helper), "`{helper}` in {}", found.text);
    }
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn bugs_are_found_with_each_seed_and_replayed() {
    for bug in bugs() {
        is_found_and_replayed(&bug);
        let java = java(bug.class, bug.argument);
        let find = |seed: u64| bug.find(&["--seed", &seed.to_string()], &java).count("executions");
        let counts: Vec<_> = (1..=setting("SEEDS", 2)).map(find).collect();
        println!("{} {}: found in {counts:?} executions", bug.class, bug.argument);
    }
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn fixes_pass() {
    [HOOK_DEADLOCK, LOST_TASK, READER, PINNED_IN_MONITOR].iter().for_each(fix_passes);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn a_monitor_starves_the_hook_only_if_it_pins_every_carrier() {
    let with_processors = |count: u8| {
        let mut java = java("virtual.Pinned", "bug");
        java.insert(1, format!("-XX:ActiveProcessorCount={count}"));
        java
    };
    passes(20, &[], &with_processors(3)).expect(0, &["a model of them"]);
    if monitors_pin() {
        PINNED_IN_MONITOR.find(&[], &with_processors(2));
    } else {
        passes(20, &[], &with_processors(1));
    }
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn a_race_is_found_unless_the_program_asks_for_one_carrier() {
    let options = ["--signal", "none", "--check", "grep -q 'counted 2'"];
    let on_one_carrier = |argument| {
        let mut java = java("virtual.LostUpdate", argument);
        java.insert(1, "-Djdk.virtualThreadScheduler.parallelism=1".into());
        java
    };
    explore(&options, &java("virtual.LostUpdate", "-")).expect(1, &["counted 1"]);
    passes(30, &options, &on_one_carrier("-"));
    explore(&options, &on_one_carrier("yields")).expect(1, &["counted 1", "had 1 carrier"]);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn a_thread_that_computes_keeps_its_carrier_unless_it_yields() {
    let on_one_carrier = |argument| {
        let mut java = java("virtual.Busy", argument);
        java.insert(1, "-XX:ActiveProcessorCount=1".into());
        explore(&["--signal", "none", "--replay", "x1-0", "--check", "grep -q passed"], &java)
    };
    on_one_carrier("spins").expect(1, &["starved"]);
    on_one_carrier("yields").expect(0, &[]);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn an_exit_starves_a_hook_on_one_carrier_if_monitors_pin() {
    let mut java = java("virtual.Quit", "-");
    java.insert(1, "-XX:ActiveProcessorCount=1".into());
    if monitors_pin() {
        explore(&[], &java).expect(1, &["a carrier", "virtual thread 1 is in exit(0)"]);
    } else {
        passes(20, &[], &java);
    }
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn a_crowd_needs_few_descriptors_and_is_counted_in_a_hang() {
    let explore =
        command(&["--after", "Started", "--replay", "x1-0"], &java("virtual.Idlers", "160"));
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -Sn 320 && exec "$0" "$@""#]);
    shell.arg(explore.get_program()).args(explore.get_args());
    Explored::by(shell).expect(1, &["virtual thread 3", "157 more virtual threads wait"]);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn too_large_a_crowd_is_refused() {
    explore(&["--jobs", "1"], &java("virtual.Idlers", "100000"))
        .expect(3, &["more than 1000 virtual threads"]);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn waits_end_as_on_real_carriers() {
    agrees_with_a_plain_run(&java("virtual.Waits", "-"), TempDir::new().unwrap().path());
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn the_same_waits_pin_as_on_real_carriers() {
    agrees_with_a_plain_run(&java("virtual.Carriers", "-"), TempDir::new().unwrap().path());
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn an_http_server_repeats_itself() {
    let java = java("sound.Sessions", "newVirtualThreadPerTaskExecutor");
    assert_eq!(passes(30, &[], &java).count("not_repeated"), 0);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn the_token_decides_what_a_virtual_thread_draws() {
    the_token_decides_each_line(&on_virtual_thread("sound.Secrets", "-"), 5);
    the_token_decides_each_line(&on_virtual_thread("sound.Identities", "-"), 4);
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn the_speed_of_an_answer_changes_no_step() {
    speed_changes_no_step(|port| on_virtual_thread("sound.Echoes", port));
}

#[test]
#[ignore = "needs JDK 21 or later; ci/explore-java virtual"]
fn a_scheduler_of_the_programs_own_is_refused_by_name() {
    let mut java = java("virtual.OwnScheduler", "-");
    java.insert(1, "--add-opens=java.base/java.lang=ALL-UNNAMED".into());
    explore(&[], &java).expect(3, &["by itself at virtual.OwnScheduler.main"]);
}
