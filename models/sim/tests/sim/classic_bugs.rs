//! Three classic shutdown bugs. Every engine finds each, replays it, and passes the fix.

use std::sync::Arc;

use curfew_sim::{Lock, Model, Runtime, Signal, raise};

fn engines() -> [Model; 3] {
    // Unbounded, loom needs over 250,000 executions for the fixes with four threads.
    [Model::exhaustive(), Model::loom_bounded(2), Model::pct(2_000, 1)]
}

/// Asserts that each engine's report of `buggy` has every one of `phrases`.
#[track_caller]
fn finds_then_passes(buggy: fn(&Runtime), fixed: fn(&Runtime), phrases: &[&str]) {
    for model in engines() {
        let verdict = model.explore(buggy);
        let report = verdict.report().unwrap_or_else(|| panic!("{model:?} missed it: {verdict}"));
        let text = report.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        for phrase in phrases {
            assert!(text.contains(phrase), "no {phrase:?} in:\n{report}");
        }
        let replayed = model.clone().replay(verdict.token().unwrap()).explore(buggy);
        assert_eq!(replayed.report().unwrap().interleaving, report.interleaving);
        model.check(fixed);
    }
}

fn fail_under_a_lock(rt: &Runtime, stop: fn(&Runtime)) {
    let config = Arc::new(Lock::new("config", 0));
    let saved = Arc::clone(&config);
    rt.add_hook("save", move |_| drop(saved.lock())).unwrap();
    let _editing = config.lock();
    stop(rt);
}

#[test]
fn exit_while_holding_a_lock_that_a_hook_needs() {
    finds_then_passes(
        |rt| fail_under_a_lock(rt, |rt| rt.exit(1)),
        |rt| fail_under_a_lock(rt, |rt| rt.request_exit(1).unwrap()),
        &[
            "for lock \"config\", which main took at",
            "for the hooks, so save has to move",
            "cycle: main → save → main",
            "classic_bugs.rs:",
        ],
    );
}

fn drain_a_failing_worker(rt: &Runtime, stop: fn(&Runtime)) {
    let inner = rt.clone();
    let worker = rt.thread("worker").build(move || stop(&inner));
    let joined = worker.clone();
    rt.add_hook("drain", move |_| joined.join().unwrap()).unwrap();
    worker.start().unwrap();
}

#[test]
fn a_hook_that_joins_the_exiting_worker() {
    finds_then_passes(
        |rt| drain_a_failing_worker(rt, |rt| rt.exit(1)),
        |rt| drain_a_failing_worker(rt, |rt| rt.request_exit(1).unwrap()),
        &["for the end of \"worker\"", "for the hooks, so drain has to move"],
    );
}

fn log_while_stopping(rt: &Runtime, logger_stage: i32) {
    let is_open = Arc::new(Lock::new("log", true));
    let closing = Arc::clone(&is_open);
    rt.add_hook("server", move |_| assert!(*is_open.lock(), "the log is closed")).unwrap();
    rt.add_hook_in_stage(logger_stage, "logger", move |_| *closing.lock() = false).unwrap();
    raise(rt, Signal::TERM);
    rt.current().unwrap().join().unwrap();
}

#[test]
fn a_logger_closed_under_another_hook() {
    finds_then_passes(
        |rt| log_while_stopping(rt, 0),
        |rt| log_while_stopping(rt, 1),
        &["server panicked: the log is closed", "classic_bugs.rs:"],
    );
}
