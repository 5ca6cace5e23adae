//! Short models of the core under loom, each named for its race. None needs `--cfg loom`.

use std::collections::BTreeSet;
use std::sync::Arc;

use curfew::{AddError, RemoveError};
use curfew_sim::{Model, Runtime, Signal, record};
use loom::cell::UnsafeCell;

/// Every ending, as its lines in order and then its status.
#[track_caller]
fn endings(model: Model, main: impl Fn(&Runtime) + Send + Sync + 'static) -> BTreeSet<String> {
    let verdict = model.check(main);
    assert!(verdict.strength().is_exhaustive());
    let text = |e: &curfew_sim::Ending| format!("{}: {}", e.lines().join(" "), e.status().unwrap());
    verdict.endings().iter().map(text).collect()
}

fn set<const N: usize>(endings: [&str; N]) -> BTreeSet<String> {
    endings.map(String::from).into()
}

#[test]
fn a_hook_cannot_be_added_after_shutdown_has_begun() {
    let seen = endings(Model::loom(), |rt| {
        let adder = rt.clone();
        let add = move || {
            let had_begun = adder.is_shutting_down();
            match adder.add_hook("late", |_| record("ran")) {
                Ok(_) => assert!(!had_begun),
                Err(refusal) => assert_eq!(refusal, AddError::InProgress),
            }
        };
        rt.spawn("adder", add).unwrap();
        rt.exit(3);
    });
    assert_eq!(seen, set(["ran: 3", ": 3"]));
}

#[test]
fn a_remove_that_races_exit_wins_or_leaves_the_hook_to_run() {
    let seen = endings(Model::loom(), |rt| {
        let hook = rt.add_hook("hook", |_| record("ran")).unwrap();
        let remove = move || match hook.remove() {
            Ok(()) => record("removed"),
            Err(refusal) => assert_eq!(refusal, RemoveError::InProgress),
        };
        rt.spawn("remover", remove).unwrap();
        rt.exit(3);
    });
    assert_eq!(seen, set(["ran: 3", "removed: 3", ": 3"]));
}

#[test]
fn two_exits_run_a_hook_once_and_the_first_gives_the_status() {
    let seen = endings(Model::loom(), |rt| {
        rt.add_hook("hook", |cause| record(cause.to_string())).unwrap();
        let rival = rt.clone();
        rt.spawn("rival", move || rival.exit(4)).unwrap();
        rt.exit(3);
    });
    assert_eq!(seen, set(["exit(3): 3", "exit(4): 4"]));
}

#[test]
fn a_signal_that_races_the_natural_end_is_the_cause_or_changes_nothing() {
    let seen = endings(Model::loom(), |rt| {
        rt.add_hook("hook", |cause| record(cause.to_string())).unwrap();
        curfew_sim::raise(rt, Signal::TERM);
    });
    assert_eq!(seen, set(["SIGTERM: 143", "natural end: 0"]));
}

#[test]
fn an_interrupt_does_not_shorten_the_wait_for_a_hook() {
    let seen = endings(Model::loom(), |rt| {
        let main = rt.current().unwrap();
        let hook = move |_| {
            main.interrupt();
            record("finished");
        };
        rt.add_hook("hook", hook).unwrap();
        rt.exit(0);
    });
    assert_eq!(seen, set(["finished: 0"]));
}

/// Plain memory, whose every access loom checks against happens-before.
#[derive(Clone, Default)]
struct Plain(Arc<Cell>);

#[derive(Default)]
struct Cell(UnsafeCell<u32>);

// SAFETY: loom runs one thread at a time, and panics before an access that would race.
#[allow(unsafe_code)]
unsafe impl Sync for Cell {}

#[allow(unsafe_code)]
impl Plain {
    /// Adds one, and gives the sum.
    fn bump(&self) -> u32 {
        // SAFETY: as above.
        self.0.0.with_mut(|value| unsafe {
            *value += 1;
            *value
        })
    }
}

#[test]
fn happens_before_start_and_join() {
    endings(Model::loom(), |rt| {
        let plain = Plain::default();
        let shared = plain.clone();
        let thread = rt.thread("thread").build(move || assert_eq!(shared.bump(), 2));
        plain.bump();
        thread.start().unwrap();
        thread.join().unwrap();
        assert_eq!(plain.bump(), 3);
    });
}

#[test]
fn happens_before_seeing_a_thread_dead() {
    let seen = endings(Model::loom(), |rt| {
        let plain = Plain::default();
        let shared = plain.clone();
        if !rt.spawn("thread", move || _ = shared.bump()).unwrap().is_alive() {
            record(plain.bump().to_string());
        }
    });
    assert_eq!(seen, set(["2: 0", ": 0"]));
}

#[test]
fn happens_before_add_when_another_thread_exits() {
    let seen = endings(Model::loom(), |rt| {
        let (plain, exiter) = (Plain::default(), rt.clone());
        rt.spawn("exiter", move || exiter.exit(0)).unwrap();
        plain.bump();
        _ = rt.add_hook("hook", move |_| record(plain.bump().to_string()));
    });
    assert_eq!(seen, set(["2: 0", ": 0"]));
}

#[test]
fn happens_before_interrupt() {
    let seen = endings(Model::loom(), |rt| {
        let plain = Plain::default();
        let (shared, inner) = (plain.clone(), rt.clone());
        let wait = move || {
            inner.current().unwrap().join().unwrap_err();
            record(shared.bump().to_string());
        };
        let waiter = rt.spawn("waiter", wait).unwrap();
        plain.bump();
        waiter.interrupt();
    });
    assert_eq!(seen, set(["2: 0"]));
}

#[test]
fn happens_before_from_a_hook_to_a_later_slot() {
    let seen = endings(Model::loom(), |rt| {
        let plain = Plain::default();
        let shared = plain.clone();
        rt.add_hook("hook", move |_| _ = shared.bump()).unwrap();
        rt.set_slot(3, move || record(plain.bump().to_string())).unwrap();
    });
    assert_eq!(seen, set(["2: 0"]));
}

#[test]
fn happens_before_is_really_checked_for_a_write_after_add_races_with_the_hook() {
    let main = |rt: &Runtime| {
        let (plain, exiter) = (Plain::default(), rt.clone());
        let shared = plain.clone();
        rt.add_hook("hook", move |_| _ = shared.bump()).unwrap();
        rt.spawn("exiter", move || exiter.exit(0)).unwrap();
        plain.bump();
        rt.wait_for_shutdown();
    };
    let verdict = Model::loom().explore(main);
    assert!(verdict.to_string().contains("Causality violation"), "{verdict}");
    let replayed = Model::loom().replay(verdict.token().unwrap()).explore(main);
    assert_eq!(replayed.report().unwrap().verdict, verdict.report().unwrap().verdict);
}
