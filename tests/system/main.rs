//! The decisions about a real process, in every interleaving with a model of the C library: who ends
//! it, with which status, and the order inside `install`.

mod posix;

use std::collections::BTreeSet;
use std::sync::Arc;

use curfew::platform::{Lock, Platform};
use curfew::{Cause, Options, Runtime};
use curfew_sim::{Ending, Model, Sim, Verdict, record};
use posix::{Posix, Variant};

const OLD_GLIBC: Variant = Variant {
    exit_admits_one: false,
    checkpoints: 2,
    catches_in_two_steps: false,
    failing_spawn: None,
};
const NEW_GLIBC: Variant = Variant { exit_admits_one: true, ..OLD_GLIBC };

fn without_signals() -> Options {
    Options::new().signals([])
}

/// The hook records the cause.
fn add_hook(rt: &Runtime<Posix>) {
    if rt.add_hook("save", |cause| record(format!("saved on {cause}"))).is_ok() {
        record("accepted");
    }
}

fn saves(ending: &Ending) -> usize {
    ending.lines().iter().filter(|line| line.starts_with("saved")).count()
}

fn no_hook_is_lost() -> Model {
    Model::exhaustive().always("an accepted hook runs once", |ending| {
        saves(ending) == 1 || (saves(ending) == 0 && !ending.has("accepted"))
    })
}

fn hooks_come_first() -> Model {
    no_hook_is_lost().always("libraries are torn down after the hooks", |ending| {
        let mut from_teardown = ending.lines().iter().skip_while(|line| *line != "teardown");
        !from_teardown.any(|line| line.starts_with("saved"))
    })
}

/// The C library's own race is left: a thread that finds every handler gone ends the process.
fn the_first_cause_wins(cause: Cause, status: u8) -> Model {
    let saved = format!("saved on {cause}");
    hooks_come_first().always("the first cause gives the status", move |ending| {
        ending.has("met no checkpoint") || ending.has(&saved) == (ending.status() == Some(status))
    })
}

#[track_caller]
fn statuses(verdict: &Verdict) -> BTreeSet<u8> {
    assert!(verdict.strength().is_exhaustive(), "{verdict}");
    verdict.endings().iter().filter_map(Ending::status).collect()
}

fn c_exit_races_the_end_of_main(variant: Variant) -> Verdict {
    hooks_come_first().explore(move |sim| {
        posix::launch(variant);
        add_hook(posix::install(without_signals()).unwrap());
        sim.spawn("C", || posix::c_exit(7)).unwrap();
        posix::rust_exit(0)
    })
}

#[test]
fn a_second_exit_does_not_cut_the_hooks_short() {
    for variant in [OLD_GLIBC, NEW_GLIBC] {
        let verdict = c_exit_races_the_end_of_main(variant);
        assert!(verdict.passed(), "{verdict}");
        assert_eq!(statuses(&verdict), [0, 7].into());
    }
}

#[test]
fn the_model_tears_a_library_down_too_soon_with_no_spare_checkpoint() {
    let verdict = c_exit_races_the_end_of_main(Variant { checkpoints: 1, ..OLD_GLIBC });
    assert!(verdict.report().unwrap().to_string().contains("torn down after the hooks"));
}

#[test]
fn an_exit_of_curfews_races_one_of_cs_and_the_first_wins() {
    for variant in [OLD_GLIBC, NEW_GLIBC] {
        let verdict = the_first_cause_wins(Cause::Exit(3), 3).check(move |sim| {
            posix::launch(variant);
            let rt = posix::install(without_signals()).unwrap();
            add_hook(rt);
            sim.spawn("C", || posix::c_exit(7)).unwrap();
            rt.exit(3)
        });
        assert_eq!(statuses(&verdict), [3, 7].into());
    }
}

#[test]
fn a_signal_races_the_end_of_main_and_the_first_wins() {
    let verdict = the_first_cause_wins(Cause::Signal(curfew::Signal::TERM), 143).check(|_| {
        posix::launch(OLD_GLIBC);
        add_hook(posix::install(Options::new()).unwrap());
        posix::send_term();
        posix::rust_exit(0)
    });
    assert_eq!(statuses(&verdict), [0, 143].into());
    assert!(verdict.endings().iter().all(|ending| ending.has("teardown")));
    assert!(verdict.endings().iter().all(|ending| !ending.has("met no checkpoint")));
}

#[test]
fn a_failed_hook_gives_its_status_to_an_exit_that_is_under_way() {
    let verdict = Model::exhaustive().check(|_| {
        posix::launch(OLD_GLIBC);
        let rt = posix::install(without_signals()).unwrap();
        rt.add_fallible_hook("flush", |_| Err("disk full")).unwrap();
        posix::rust_exit(0)
    });
    assert_eq!(statuses(&verdict), [1].into());
}

fn term_races_install(model: Model, variant: Variant) -> Verdict {
    model.explore(move |sim| {
        posix::launch(variant);
        if sim.spawn("kill", posix::send_term).is_ok() {
            if let Ok(rt) = posix::install(Options::new()) {
                add_hook(rt);
            }
            // Only the signal ends it.
            Sim::stall();
        }
    })
}

#[test]
fn a_signal_during_install_kills_the_process_or_runs_its_hooks() {
    // A signal that found no handler kills at once, which takes the model one more step.
    let model = Model::exhaustive().always("an accepted hook runs once", |ending| {
        ending.killed_by().is_some() || saves(ending) == 1 || !ending.has("accepted")
    });
    let verdict = term_races_install(model.thread_faults(), OLD_GLIBC);
    assert!(verdict.passed(), "{verdict}");
    assert!(statuses(&verdict).contains(&143));
    assert!(verdict.endings().iter().any(|ending| ending.killed_by().is_some()));
}

#[test]
fn the_model_hangs_if_a_handler_is_set_before_its_action() {
    let variant = Variant { catches_in_two_steps: true, ..OLD_GLIBC };
    let verdict = term_races_install(Model::exhaustive(), variant);
    assert!(verdict.endings().iter().any(Ending::hung), "{verdict}");
}

#[test]
fn an_exit_during_install_loses_no_accepted_hook() {
    let verdict = no_hook_is_lost().check(|sim| {
        posix::launch(OLD_GLIBC);
        sim.spawn("C", || posix::c_exit(7)).unwrap();
        if let Ok(rt) = posix::install(without_signals()) {
            add_hook(rt);
        }
        Sim::stall()
    });
    assert_eq!(statuses(&verdict), [7].into());
    assert!(verdict.endings().iter().any(|ending| saves(ending) == 1));
}

#[test]
fn two_hooks_meet_whichever_one_creation_of_a_worker_fails() {
    for failing_spawn in [1, 2] {
        let verdict = Model::exhaustive().check(move |_| {
            posix::launch(Variant { failing_spawn: Some(failing_spawn), ..OLD_GLIBC });
            let rt = posix::install(without_signals()).unwrap();
            let arrived = Arc::new(Lock::<_, Posix>::new("arrived", 0));
            for _ in 0..2 {
                let arrived = Arc::clone(&arrived);
                let meet = move |_| {
                    *arrived.lock() += 1;
                    drop(arrived.lock_when(|arrived| *arrived == 2));
                };
                rt.add_hook("meet", meet).unwrap();
            }
            rt.exit(0)
        });
        assert_eq!(statuses(&verdict), [0].into());
    }
}
