//! What cannot be controlled is named, and is never a pass.

use super::in_programs;
use crate::{Folder, Run};

#[track_caller]
fn odd(options: &str, arguments: &str, status: i32) -> Run {
    in_programs(
        &format!("curfew explore --bin odd -j 1 --runs 30 {options} -- {arguments}"),
        status,
    )
}

#[test]
fn a_call_that_has_no_model_is_named_with_its_line() {
    odd("", "timer", 3).says("it calls `timer_getoverrun`").says("odd.rs:17");
}

#[test]
fn a_call_that_blocks_out_of_sight_is_named() {
    odd("", "fifo", 3).says("it is blocked in `openat2`");
}

#[test]
fn a_program_that_leaves_for_the_background_is_refused() {
    odd("", "daemon", 3).says("a copy of itself");
}

#[test]
fn waiting_for_a_child_is_not_called_a_hang() {
    odd("--signal none", "child", 3).says("another process, `sleep`");
}

#[test]
fn a_child_that_outlives_the_program_finishes_before_the_check() {
    odd("--after ready --check 'test -s saved'", "leaves 'cat; sleep 0.01; date >saved'", 0);
}

#[test]
fn too_few_descriptors_are_an_error_that_says_so() {
    in_programs("ulimit -n 200; curfew explore --bin odd", 2).says("`ulimit -n` is 200");
}

#[test]
fn a_child_that_never_ends_gives_no_verdict() {
    odd("--after ready --check false", "leaves 'mkfifo pipe; exec cat 0<>pipe'", 3)
        .says("its child process `cat` outlives it");
}

#[test]
fn a_program_that_does_not_repeat_itself_is_searched_and_its_first_difference_is_named() {
    let folder = Folder::new();
    let memory = folder.0.path().join("memory");
    odd("--after ready --no-sandbox", &format!("remembers '{}'", memory.display()), 0)
        .says("thread `main`, after plain/src/bin/odd.rs:41");
}

#[test]
fn a_bug_after_work_that_varies_is_found_counted_and_replayed() {
    let explore = "curfew explore --bin varying_work -j 1 --runs 60 --after ready --json";
    for source in ["rdrand", "child"] {
        let found = in_programs(&format!("{explore} -- {source}"), 1).json()["entries"][0].take();
        assert_eq!(found["repeats"]["failed"], found["repeats"]["runs"]);
        assert_eq!(found["first_difference"]["thread"], "main");
        let token = found["token"].as_str().unwrap();
        assert!(token.starts_with("x2-"), "{token}");
        in_programs(&format!("{explore} --replay {token} -- {source}"), 1)
            .says("varying_work.rs:45");
    }
    in_programs(&format!("{explore} -- fixed"), 0).says("varying_work.rs:42");
}

#[test]
fn each_line_of_the_main_thread_is_a_site_of_its_own() {
    let sites = |arguments| {
        odd("--json", arguments, 0).json()["entries"][0]["coverage"]["sites"].as_u64().unwrap()
    };
    // The second has a file to read before it does the same.
    assert!(sites("") + 3 <= sites("reads Cargo.toml"));
}

#[test]
fn an_execution_that_had_no_signal_is_repeated_without_one() {
    assert!(!odd("", "dawdles", 0).stdout.contains("not repeated"));
}

#[test]
fn a_signal_that_was_never_sent_is_no_pass() {
    let run = odd("--after listening", "", 3);
    run.says("had not printed `listening`");
    assert!(!run.stdout.contains("failed:") && !run.stdout.contains("latest signal"));
}

#[test]
fn a_program_that_fails_by_itself_is_no_pass() {
    odd("", "reads missing.txt", 3).says("fails before any signal, with status 7");
}

#[test]
fn relative_paths_keep_working() {
    odd("--after workspace", "reads Cargo.toml", 0);
}

#[test]
fn output_is_capped() {
    let run = odd("--after never", "floods", 3);
    assert!(run.says("prints more than 16 MiB").stdout.len() < 20_000);
}

#[test]
fn an_abort_and_an_endless_spin_are_violations() {
    odd("", "aborts", 1).says("crashes: killed SIGABRT");
    odd("--grace 5ms", "spins", 1).says("still running 5ms later");
}

#[test]
fn a_fault_still_reaches_the_programs_own_handler() {
    odd("--after ready", "faults", 1).says("crashes: killed SIGSEGV");
    odd("--after ready", "overflows", 1).says("has overflowed its stack");
}

#[test]
fn a_sleep_without_end_is_a_hang() {
    odd("--signal none", "", 1).says("With no signal, the program never ends");
}

#[test]
fn an_execution_that_the_time_cuts_short_is_no_pass() {
    odd("--grace 1h --time 2s", "spins", 3).says("The time ran out");
}

#[test]
fn the_time_holds_while_a_thread_or_the_check_is_out_of_sight() {
    odd("--time 1s", "fifo", 3).says("The time ran out");
    odd("--time 1s --check 'sleep 59'", "", 3).says("The time ran out");
}

#[test]
fn a_check_that_cannot_run_is_bad_input() {
    odd("--check ./missing.sh", "", 2).says("cannot be run");
}

#[test]
fn a_token_of_another_program_is_no_pass() {
    odd("--replay x1-0-9.9s", "", 3).says("does not fit");
}

#[test]
fn the_seed_decides_how_many_processors_there_are() {
    for (seed, count) in [(0, 2), (1, 8), (2, 1)] {
        odd(&format!("--after ready --check false --replay x1-{seed}"), "counts", 1)
            .says(&format!("{count} processors"))
            .says(&format!("in this run it has {count}."));
    }
    assert!(!odd("--after ready --check false", "", 1).stdout.contains("processors"));
}

#[test]
fn a_fatal_signal_cuts_a_large_write_short_and_a_handled_one_does_not() {
    let explore = "curfew explore --bin large_record -j 1 --runs 30 --after ready \
                   --check 'size=$(wc -c <log); echo $size bytes; [ $((size % 100000)) = 0 ]'";
    for signal in ["TERM", "KILL"] {
        let run = in_programs(&format!("{explore} --signal {signal}"), 1);
        run.says("98304 bytes").says("in the middle of one large write");
    }
    in_programs(&format!("{explore} -- fixed"), 0);
}

#[test]
fn a_mapped_file_is_named_as_not_covered() {
    odd("--after ready", "maps", 0).says("mapped files");
    assert!(!odd("--after ready", "", 0).stdout.contains("mapped files"));
    // It maps the file before it is ready.
    for readiness in ["", "--after ready"] {
        let options = format!("--level processes --bin odd --runs 60 {readiness}");
        in_programs(&format!("\"$CURFEW\" explore {options} -- maps"), 0)
            .says("through memory to mapped were not followed");
    }
}

#[test]
fn a_drain_that_counts_the_processors_ticks_is_no_hang() {
    in_programs("curfew explore --bin timed_by_ticks -j 1 --runs 30 --after ready", 0);
}

#[test]
fn the_counter_follows_the_clock_at_the_level_processes_too() {
    in_programs(
        "\"$CURFEW\" explore --level processes --bin timed_by_ticks --runs 40 --after ready",
        0,
    );
}
