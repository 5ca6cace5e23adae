//! Children, groups, standard input and time.

use super::script;

#[test]
fn a_child_that_stays_is_a_violation_unless_it_is_allowed() {
    let leaves_child = "sleep 1000 & echo ready; wait";
    script("", leaves_child, 1).says("a process of its own is still alive").says("sleep waits");
    script("--allow orphans", leaves_child, 0);
    script("--to group", leaves_child, 0);
}

#[test]
fn the_check_waits_for_a_child_that_finishes() {
    let text = "(sleep 20; echo saved >state) & echo ready; wait";
    script("--check 'test -s state'", text, 0);
    script("--check 'test -s state' --grace 10s", text, 1).says("still alive 10s");
}

#[test]
fn a_failing_status_hides_no_lost_data() {
    let text = "echo 0 >state; trap 'exit 1' TERM; echo ready; exec 3>state; echo 1 >&3; sleep 1";
    script("--check 'test -s state'", text, 1).says("the check fails");
    script("--check 'test -e state'", text, 1).says("fails with `exit 1`");
}

#[test]
fn an_interrupt_goes_to_the_group_as_from_a_terminal() {
    let text = "trap : INT; sh -c 'echo ready; exec sleep 1000'; exit 0";
    script("--signal INT", text, 0);
    script("--signal INT --to process", text, 1).says("still running 30s later");
}

#[test]
fn a_slow_drain_counts_by_its_own_time() {
    let drains = |seconds| {
        format!("trap 'kill -KILL $!; exec sleep {seconds}' TERM; sleep 9000 & echo ready; wait")
    };
    script("--grace 1h", &drains(3500), 0);
    script("--grace 1h", &drains(3700), 1).says("still running 1h later").says("a sleep to end");
}

#[test]
fn computing_counts_towards_the_grace_period() {
    script("--grace 50ms", "trap 'while :; do :; done' TERM; echo ready; sleep 1000 & wait", 1)
        .says("still running 50ms later");
}

#[test]
fn a_program_that_reads_is_tried_with_an_input_that_stays_open() {
    let text = "trap '' TERM; echo ready; cat";
    script("--jobs 1", text, 1)
        .says("for input, in `read` on standard input")
        .says("a standard input that stays open");
    script("--stdin empty", text, 0);
}

#[test]
fn a_program_that_asks_is_tried_with_a_terminal_whose_colours_no_check_sees() {
    script("", "test -t 2 && trap '' TERM; echo ready; exec sleep 1000", 1)
        .says("has a terminal here");
    let colours = r"test -t 1 && printf '\033[1mready\033[0m\ta\n' && exec sleep 1000";
    script(r#"--stdin terminal --check 'test "$(cat)" = "$(printf "ready\ta")"'"#, colours, 0);
}

#[test]
fn a_window_that_opens_after_hours_is_found() {
    let text = "echo 0 >state; echo ready; exec sh -c 'sleep 20000; echo 1 >state; sleep 20000'";
    script("--allow orphans --check 'test -s state'", text, 1).says("on state");
}

#[test]
fn the_number_of_processors_varies() {
    script("", "test $(nproc) -gt 2 && trap '' TERM; echo ready; exec sleep 1000", 1)
        .says("has 8 processors");
}

#[test]
fn a_fatal_signal_cuts_a_large_write_short() {
    let text = "echo ready; exec dd if=/dev/zero of=log bs=1M count=1 status=none";
    script("--check 'test ! -s log || test $(wc -c <log) = 1048576'", text, 1)
        .says("in `write` on log");
}

#[test]
fn a_second_signal_comes_during_the_shutdown() {
    let text = "trap 'trap - TERM; : >state; echo saved >state; exit 0' TERM; sleep 100000 & echo ready; wait";
    script("--allow orphans --check 'test -s state'", text, 0);
    script("--allow orphans --check 'test -s state' --signal TERM --signal TERM", text, 1)
        .says("After TERM and TERM");
}

#[test]
fn every_process_and_file_is_on_one_clock() {
    let text = "a=$(date +%s); timeout 100 sleep 1000; : >new; b=$(date +%s); c=$(stat -c %Y new)
        echo ready $(( (b - a + 5) / 50 )) $(( (b - c) / 50 ))";
    script("--check 'grep -x \"ready 2 0\"' --replay p1-e2", text, 0);
}
