//! Short models of the core, each named for its race: all their interleavings under the
//! exhaustive engine, and crowds under PCT.

use std::collections::BTreeSet;
use std::panic;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use curfew::{AddError, AfterSignal, Cause, Phase, RequestError, StartError, ThreadState};
use curfew_sim::{Ending, Lock, Model, Options, Runtime, Signal, raise, record};

fn describe(ending: &Ending) -> String {
    let status = ending.status().map(|status| status.to_string());
    let end = status.or(ending.killed_by().map(|signal| signal.to_string()));
    format!("{}: {}", ending.lines().join(" "), end.as_deref().unwrap_or("hang"))
}

/// Asserts that the endings, each as its lines in order and then its end, are exactly `expected`.
#[track_caller]
fn ends(model: Model, expected: &[&str], main: impl Fn(&Runtime) + Send + Sync + 'static) {
    let verdict = model.check(main);
    assert!(verdict.strength().is_exhaustive());
    let seen: BTreeSet<_> = verdict.endings().iter().map(describe).collect();
    assert_eq!(seen, expected.iter().map(ToString::to_string).collect());
}

fn count(ending: &Ending, line: &str) -> usize {
    ending.lines().iter().filter(|other| *other == line).count()
}

#[test]
fn a_hook_cannot_be_added_after_shutdown_has_begun() {
    ends(Model::exhaustive().signal(Signal::TERM), &["ran: 143", "ran: 0", ": 143"], |rt| {
        let had_begun = rt.is_shutting_down();
        match rt.add_hook("late", |_| record("ran")) {
            Ok(_) => assert!(!had_begun),
            Err(refusal) => assert_eq!(refusal, AddError::InProgress),
        }
    });
}

#[test]
fn twelve_adders_race_an_exit_and_two_signals_and_each_accepted_hook_runs_once() {
    let ran_once_if_accepted = |ending: &Ending| {
        (0..12).all(|n| {
            let [accepted, refused, ran] =
                ["accepted", "refused", "ran"].map(|what| count(ending, &format!("{what} {n}")));
            accepted <= ran && ran + refused <= 1
        })
    };
    let model = Model::pct(1_000, 1).always("an accepted hook runs once", ran_once_if_accepted);
    let verdict = model.check(|rt| {
        for n in 0..12 {
            let adder = rt.clone();
            let add = move || match adder.add_hook("hook", move |_| record(format!("ran {n}"))) {
                Ok(_) => record(format!("accepted {n}")),
                Err(_) => record(format!("refused {n}")),
            };
            rt.spawn("adder", add).unwrap();
        }
        raise(rt, Signal::TERM);
        raise(rt, Signal::INT);
        rt.exit(3);
    });
    let statuses: BTreeSet<_> = verdict.endings().iter().filter_map(Ending::status).collect();
    assert_eq!(statuses, [3, 130, 143].into());
    for line in ["accepted 11", "refused 11"] {
        assert!(verdict.endings().iter().any(|ending| ending.has(line)));
    }
}

#[test]
fn hooks_that_share_workers_still_meet_at_a_barrier() {
    ends(Model::exhaustive(), &[": 0"], |rt| {
        let arrived = Arc::new(Lock::new("arrived", 0));
        for _ in 0..3 {
            let arrived = Arc::clone(&arrived);
            let meet = move |_| {
                *arrived.lock() += 1;
                drop(arrived.lock_when(|arrived| *arrived == 3));
            };
            rt.add_hook("party", meet).unwrap();
        }
    });
}

#[test]
fn a_stage_starts_when_the_lower_ones_have_ended() {
    ends(Model::exhaustive(), &["first a b last: 0", "first b a last: 0"], |rt| {
        for (stage, name) in [(7, "last"), (0, "a"), (-1, "first"), (0, "b")] {
            rt.add_hook_in_stage(stage, name, move |_| record(name)).unwrap();
        }
    });
}

#[test]
fn an_exit_request_is_not_overtaken_by_the_natural_end_and_is_harmless_in_a_hook() {
    ends(Model::exhaustive(), &["returned: 5"], |rt| {
        let inner = rt.clone();
        let hook = move |_| {
            inner.request_exit(6).unwrap();
            record("returned");
        };
        rt.add_hook("hook", hook).unwrap();
        rt.request_exit(5).unwrap();
    });
}

#[test]
fn a_deadline_races_a_slow_hook_and_ends_a_stuck_one() {
    let main = |is_stuck: bool| {
        move |rt: &Runtime| {
            let inner = rt.clone();
            rt.set_deadline(Duration::from_secs(5), 9).unwrap();
            let hook = move |_| if is_stuck { inner.exit(1) } else { record("done") };
            rt.add_hook("hook", hook).unwrap();
        }
    };
    ends(Model::exhaustive(), &[": 9", "done: 9", "done: 0"], main(false));
    ends(Model::exhaustive().allow_hangs(), &[": 9"], main(true));
}

#[test]
fn a_second_signal_gets_past_a_stuck_hook_only_if_asked_to() {
    let main = |rt: &Runtime| {
        let inner = rt.clone();
        let stuck = move |_| {
            raise(&inner, Signal::INT);
            inner.exit(1);
        };
        rt.add_hook("stuck", stuck).unwrap();
        raise(rt, Signal::TERM);
        rt.current().unwrap().join().unwrap();
    };
    ends(Model::exhaustive().allow_hangs(), &[": hang"], main);
    ends(Model::exhaustive().options(Options::new().second_signal_halts()), &[": 130"], main);
}

#[test]
fn the_end_after_a_signal_is_the_chosen_one() {
    for (after, end) in [(AfterSignal::Status(0), ": 0"), (AfterSignal::Reraise, ": SIGTERM")] {
        let model = Model::exhaustive().options(Options::new().after_signal(after));
        ends(model.signal(Signal::TERM), &[end], |rt| rt.current().unwrap().join().unwrap());
    }
}

#[test]
fn a_future_that_is_polled_as_shutdown_begins_is_woken() {
    struct Flag(Lock<bool>);
    impl Wake for Flag {
        fn wake(self: Arc<Self>) {
            *self.0.lock() = true;
        }
    }
    ends(Model::exhaustive(), &["SIGTERM: 143", "woken SIGTERM: 143"], |rt| {
        let main = rt.current().unwrap();
        rt.add_hook("join", move |_| main.join().unwrap()).unwrap();
        raise(rt, Signal::TERM);
        let flag = Arc::new(Flag(Lock::new("woken", false)));
        let waker = Waker::from(Arc::clone(&flag));
        let mut future = pin!(rt.shutdown_begun());
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(cause) => return record(cause.to_string()),
                Poll::Pending => drop(flag.0.lock_when(|woken| *woken)),
            }
            record("woken");
        }
    });
}

#[test]
fn a_thread_that_cannot_be_created_is_not_counted_and_can_be_tried_again() {
    ends(
        Model::exhaustive().thread_faults(),
        &["ran: 0", "refused ran: 0", "refused refused: 0"],
        |rt| {
            let thread = rt.thread("worker").build(|| record("ran"));
            for _ in 0..2 {
                let Err(StartError::NoThread(_)) = thread.start() else { return };
                assert_eq!(thread.state(), ThreadState::New);
                record("refused");
            }
        },
    );
}

/// A model in which any thread creation may fail, and each of `hooks` has to run once.
fn losing_no_hook(hooks: &'static [&str], main: fn(&Runtime)) -> BTreeSet<u8> {
    let all_ran = |ending: &Ending| hooks.iter().all(|hook| count(ending, hook) == 1);
    let model = Model::exhaustive().thread_faults().always("each hook runs once", all_ran);
    let verdict = model.check(move |rt| {
        hooks.iter().for_each(|&name| _ = rt.add_hook(name, move |_| record(name)).unwrap());
        main(rt);
    });
    verdict.endings().iter().filter_map(Ending::status).collect()
}

#[test]
fn no_hook_is_lost_whichever_thread_creations_fail() {
    assert_eq!(losing_no_hook(&["a", "b", "c"], |_| {}), [0].into());
}

#[test]
fn a_signal_and_an_exit_request_lose_no_hook_whichever_thread_creations_fail() {
    let statuses = losing_no_hook(&["a", "b"], |rt| {
        raise(rt, Signal::TERM);
        assert!(matches!(rt.request_exit(5), Ok(()) | Err(RequestError::NoThread(_))));
    });
    assert_eq!(statuses, [0, 5, 143].into());
}

#[test]
fn a_late_slot_that_races_the_sequence_is_refused_or_run() {
    ends(Model::exhaustive().late_slots(), &["4 6: 0", "6: 0", "4: 0", ": 0"], |rt| {
        let late = rt.clone();
        let ask = move || {
            for slot in [4, 6] {
                _ = late.set_slot_late(slot, move || record(slot.to_string()));
            }
        };
        rt.spawn("late", ask).unwrap();
        rt.exit(0);
    });
}

/// Calls into the runtime when it is dropped, which would deadlock under the core's lock, and
/// then panics.
struct Bomb(Runtime);

impl Drop for Bomb {
    fn drop(&mut self) {
        self.0.phase();
        record("boom");
        panic!("boom");
    }
}

#[test]
fn panics_in_hooks_handlers_slots_finalizers_and_payloads_harm_nothing_else() {
    let expected = ["handler boom hook slot finalizer: 0"];
    ends(Model::exhaustive().allow_panics(), &expected, |rt| {
        rt.set_default_handler(|_| {
            record("handler");
            panic!("in a handler");
        });
        let bomb = Bomb(rt.clone());
        rt.add_hook("panics", move |_| panic::panic_any(bomb)).unwrap();
        rt.add_hook_in_stage(1, "later", |_| record("hook")).unwrap();
        rt.set_slot(3, || panic!("in a slot")).unwrap();
        rt.set_slot(4, || record("slot")).unwrap();
        rt.set_finalizers_on_exit(true).unwrap();
        rt.add_finalizer(|| record("finalizer"));
        rt.add_finalizer(|| panic!("in a finalizer"));
    });
}

#[test]
fn closures_that_the_core_lets_go_of_are_dropped_outside_its_lock() {
    let lets_go: [fn(&Runtime, Bomb); 5] = [
        |rt, bomb| _ = rt.add_hook("removed", move |_| drop(bomb)).unwrap().remove(),
        |rt, bomb| _ = rt.set_slot(1, move || drop(bomb)),
        |rt, bomb| {
            rt.set_default_handler(move |_| _ = &bomb);
            rt.set_default_handler(|_| {});
        },
        |rt, bomb| rt.current().unwrap().set_handler(move |_| _ = &bomb),
        |rt, bomb| {
            let finished = rt.spawn("finished", || {}).unwrap();
            finished.join().unwrap();
            finished.set_handler(move |_| _ = &bomb);
        },
    ];
    let unharmed = |ending: &Ending| ending.has("kept") && ending.status() == Some(0);
    let model = Model::exhaustive().allow_panics().always("the other hook runs", unharmed);
    for let_go in lets_go {
        let verdict = model.check(move |rt| {
            let inner = rt.clone();
            rt.add_hook("kept", |_| record("kept")).unwrap();
            rt.spawn("worker", move || let_go(&inner, Bomb(inner.clone()))).unwrap();
        });
        assert!(verdict.endings().iter().any(|ending| ending.has("boom")));
    }
}

#[test]
fn the_crash_handler_kills_the_process_and_runs_no_hook() {
    ends(Model::exhaustive().allow_panics(), &[": SIGKILL"], |rt| {
        rt.set_default_handler(rt.crash_handler());
        rt.add_hook("hook", |_| record("ran")).unwrap();
        rt.spawn("worker", || panic!("crash")).unwrap();
    });
}

#[test]
fn phases_move_forward_as_an_onlooker_sees_them() {
    ends(Model::exhaustive(), &[": 0"], |rt| {
        let (onlooker, finalizer) = (rt.clone(), rt.clone());
        rt.set_finalizers_on_exit(true).unwrap();
        rt.add_finalizer(move || assert_eq!(finalizer.phase(), Phase::Finalizers));
        let look = move || {
            let (before, cause, after) = (onlooker.phase(), onlooker.cause(), onlooker.phase());
            assert!(before <= after);
            assert_eq!(cause.unwrap_or(Cause::Exit(0)), Cause::Exit(0));
            assert!(cause.is_some() || before == Phase::Running);
        };
        rt.spawn("onlooker", look).unwrap();
        rt.exit(0);
    });
}

#[test]
fn only_a_non_zero_exit_request_changes_the_finalizer_switch() {
    for (on, status, end) in [(true, 0, "finalized: 0"), (true, 5, ": 5"), (false, 0, ": 0")] {
        ends(Model::exhaustive(), &[end], move |rt| {
            rt.set_finalizers_on_exit(on).unwrap();
            rt.add_finalizer(|| record("finalized"));
            rt.request_exit(status).unwrap();
        });
    }
}

#[test]
fn an_exit_0_on_another_thread_does_not_cut_a_finalizer_short() {
    ends(Model::exhaustive(), &["finalized: 0"], |rt| {
        let (finalizer, late) = (rt.clone(), rt.clone());
        rt.set_finalizers_on_exit(true).unwrap();
        rt.add_finalizer(move || {
            finalizer.spawn("late", move || late.exit(0)).unwrap();
            record("finalized");
        });
    });
}

#[test]
fn a_hang_is_blamed_on_the_stuck_hook_and_not_on_one_that_waited_before() {
    for stuck in ["a", "b"] {
        let verdict = Model::exhaustive().explore(move |rt| {
            for name in ["a", "b"] {
                let lock = Lock::new("never true", false);
                rt.add_hook(name, move |_| drop(lock.lock_when(|_| name != stuck))).unwrap();
            }
            rt.exit(0);
        });
        assert!(verdict.to_string().contains(&format!("chain: main → {stuck}")), "{verdict}");
    }
}

#[test]
fn a_report_shows_a_lock_taken_and_released_but_not_one_only_looked_at() {
    let verdict = Model::exhaustive().explore(|rt| {
        let lock = Arc::new(Lock::new("jobs", 0));
        // Twice, so that the counts tell these from the one look.
        drop(lock.lock());
        drop(lock.lock());
        rt.add_hook("stuck", move |_| drop(lock.lock_when(|jobs| *jobs > 0))).unwrap();
    });
    let text = verdict.to_string();
    assert_eq!(
        [" locks jobs", "unlocks jobs"].map(|step| text.matches(step).count()),
        [2, 2],
        "{text}"
    );
}
