//! Loops that poll, and the clock.

use std::collections::VecDeque;
use std::time::Duration;

use curfew_sim::sync::atomic::Ordering::SeqCst;
use curfew_sim::sync::atomic::{AtomicBool, AtomicUsize};
use curfew_sim::sync::mpsc::{self, RecvTimeoutError};
use curfew_sim::sync::{Arc, Condvar, Mutex};
use curfew_sim::time::{Instant, SystemTime};
use curfew_sim::{Model, Runtime, Signal, Strength, Verdict, hint, record, thread};

use crate::support::{assert_endings, assert_fails, assert_says, line_of};

const SOURCE: &str = include_str!("polling.rs");
const TICK: Duration = Duration::from_millis(10);

fn engines() -> [Model; 3] {
    [Model::exhaustive(), Model::loom_bounded(1), Model::pct(100, 1)]
}

/// A worker runs `wait`, and `main` sets the flag, or not, and joins it.
fn stop_a_worker(sets_flag: bool, wait: impl FnOnce(&AtomicBool) + Send) {
    let stops = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| wait(&stops));
        stops.store(sets_flag, SeqCst);
    });
}

fn poll(stops: &AtomicBool, pause: fn()) {
    while !stops.load(SeqCst) {
        pause();
    }
}

/// The search followed each loop to its end, and says that it could not see into the repeats.
#[track_caller]
fn assert_only_skips_repeats(verdict: &Verdict) {
    let Strength::Bounded { bound } = verdict.strength() else { panic!("{verdict}") };
    let mut of_loops = bound.split("; ").filter(|bound| !bound.contains("spurious")).peekable();
    assert!(of_loops.peek().is_some(), "{verdict}");
    assert!(of_loops.all(|bound| bound.starts_with("repeated rounds of the loop")), "{verdict}");
}

#[test]
fn a_loop_that_ends_when_the_others_get_their_turn_passes() {
    let pauses: [fn(); 4] =
        [|| thread::sleep(TICK), thread::yield_now, || thread::park_timeout(TICK), hint::spin_loop];
    for pause in pauses {
        let main = move |_: &Runtime| stop_a_worker(true, |stops| poll(stops, pause));
        let [exhaustive, loom, _] = engines().map(|model| model.check(main));
        assert_only_skips_repeats(&exhaustive);
        assert_says(&exhaustive, &["assumed: the loop at", "does not count its rounds"]);
        assert_says(&loom, &["bounded", "lets all others go first"]);
    }
}

#[test]
fn a_loop_that_never_ends_is_a_livelock() {
    fn main(_: &Runtime) {
        stop_a_worker(false, |stops| {
            while !stops.load(SeqCst) {
                thread::sleep(TICK); // polls
            }
        });
    }
    for model in engines() {
        let phrases = ["it is in a livelock", "Livelock:", &line_of(SOURCE, "// polls")];
        let verdict = assert_fails(model, main, &phrases);
        assert!(verdict.to_string().lines().count() < 50, "{verdict}");
        assert!(verdict.token().unwrap().len() < 60, "{verdict}");
    }
    assert_endings(&Model::exhaustive().allow_hangs().explore(main), &[": hang"]);
}

#[test]
fn a_livelock_that_only_one_interleaving_leads_to_is_found() {
    let main = |_: &Runtime| {
        stop_a_worker(true, |stops| {
            stops.store(false, SeqCst);
            poll(stops, thread::yield_now);
        });
    };
    for model in engines() {
        assert_fails(model, main, &["livelock"]);
    }
}

#[test]
fn a_deadline_hides_no_livelock() {
    let main = |rt: &Runtime| {
        rt.set_deadline(Duration::from_secs(30), 70).unwrap();
        rt.add_hook("drain", |_| poll(&AtomicBool::new(false), thread::yield_now)).unwrap();
    };
    for model in engines() {
        assert_fails(model, main, &["livelock", "drain waits"]);
    }
}

#[test]
fn two_threads_that_keep_giving_way_to_each_other_are_a_livelock() {
    let main = |_: &Runtime| {
        let wants = [AtomicBool::new(false), AtomicBool::new(false)];
        let enter = |me: usize| loop {
            wants[me].store(true, SeqCst);
            let is_free = !wants[1 - me].load(SeqCst);
            wants[me].store(false, SeqCst);
            if is_free {
                return;
            }
            thread::yield_now();
        };
        thread::scope(|scope| {
            scope.spawn(|| enter(0));
            enter(1);
        });
    };
    assert_fails(Model::exhaustive(), main, &["livelock"]);
}

#[test]
fn a_daemon_or_a_main_that_polls_for_ever_keeps_nobody_from_ending_the_process() {
    for model in engines() {
        let verdict = model
            .clone()
            .check(|_| _ = thread::spawn(|| poll(&AtomicBool::new(false), thread::yield_now)));
        assert_endings(&verdict, &[": 0"]);
        let verdict = model.signal(Signal::TERM).check(|_| {
            loop {
                thread::sleep(TICK);
            }
        });
        assert_endings(&verdict, &[": 143"]);
    }
}

#[test]
fn a_loop_that_sleeps_under_a_lock_starves_nobody() {
    for model in engines() {
        model.check(|_| {
            let stops = Mutex::new(false);
            thread::scope(|scope| {
                scope.spawn(|| {
                    loop {
                        let stops = stops.lock().unwrap();
                        if *stops {
                            return;
                        }
                        thread::sleep(TICK);
                    }
                });
                *stops.lock().unwrap() = true;
            });
        });
    }
}

#[test]
fn a_loop_with_a_limited_number_of_tries_can_use_them_up() {
    for (tries, strength) in [(2, "exhaustive"), (20, "exhaustive"), (5_000, "bounded")] {
        let verdict = Model::exhaustive().explore(move |_| {
            stop_a_worker(true, |stops| {
                let is_in_time = (0..tries).any(|_| {
                    thread::sleep(TICK);
                    stops.load(SeqCst)
                });
                record(if is_in_time { "in time" } else { "gave up" });
            });
        });
        assert_endings(&verdict, &["gave up: 0", "in time: 0"]);
        assert_eq!(verdict.strength().name(), strength, "{verdict}");
    }
}

#[test]
fn a_count_of_rounds_that_only_matters_after_the_loop_is_noticed() {
    fn count_rounds(then: fn(u32)) {
        stop_a_worker(true, |stops| {
            let mut rounds = 0;
            while !stops.load(SeqCst) {
                rounds += 1;
                thread::sleep(TICK);
            }
            then(rounds);
        });
    }
    let asserts = |_: &Runtime| count_rounds(|rounds| assert!(rounds < 50, "too slow"));
    let verdict = assert_fails(Model::exhaustive(), asserts, &["too slow", "more such rounds"]);
    assert!(verdict.to_string().lines().count() < 60, "{verdict}");
    let verdict = Model::exhaustive().check(|_| count_rounds(|rounds| record(rounds.to_string())));
    assert_says(&verdict, &["bounded, at most 3 rounds of the loop at"]);
}

#[test]
fn a_count_that_begins_in_the_middle_of_a_loop_is_noticed() {
    let verdict = Model::exhaustive().explore(|_| {
        stop_a_worker(true, |stops| {
            let mut grace = 10;
            while grace > 0 {
                grace -= u32::from(stops.load(SeqCst));
                thread::sleep(TICK);
            }
            record("stopped");
        });
    });
    assert_endings(&verdict, &["stopped: 0"]);
}

#[test]
fn a_loop_that_changes_something_in_each_round_passes_as_bounded() {
    fn tick(sets_flag: bool) {
        let ticks = AtomicUsize::new(0);
        stop_a_worker(sets_flag, |stops| {
            while !stops.load(SeqCst) {
                ticks.fetch_add(1, SeqCst);
                thread::sleep(TICK);
            }
        });
    }
    assert_says(&Model::exhaustive().check(|_| tick(true)), &["bounded", "whose rounds differ"]);
    assert_fails(Model::exhaustive(), |_| tick(false), &["livelock"]);
}

/// Two workers poll a queue. They look for jobs once more after the flag is set, or not.
fn poll_a_queue(drains: bool) {
    let (queue, stops) = (Mutex::new(VecDeque::new()), AtomicBool::new(false));
    let work = || loop {
        let is_last = stops.load(SeqCst);
        if is_last && !drains {
            return;
        }
        let job = queue.lock().unwrap().pop_front();
        match job {
            Some(job) => record(job),
            None if is_last => return,
            None => thread::sleep(TICK),
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        scope.spawn(work);
        queue.lock().unwrap().push_back("job");
        stops.store(true, SeqCst);
    });
}

#[test]
fn workers_that_poll_a_queue_under_a_mutex_are_searched_to_the_end() {
    let model = Model::exhaustive().always("the job is done once", |end| end.lines() == ["job"]);
    assert_fails(model.clone(), |_| poll_a_queue(false), &["not always so"]);
    let verdict = model.check(|_| poll_a_queue(true));
    assert_only_skips_repeats(&verdict);
}

#[test]
fn a_change_that_a_loop_makes_only_on_the_heap_is_not_taken_for_a_look() {
    let main = |_: &Runtime| {
        let counts = Arc::new(Mutex::new(vec![0]));
        let theirs = Arc::clone(&counts);
        thread::spawn(move || {
            loop {
                theirs.lock().unwrap()[0] += 1;
                thread::sleep(TICK);
            }
        });
        assert_ne!(counts.lock().unwrap()[0], 3, "three rounds");
    };
    assert_fails(Model::exhaustive(), main, &["three rounds"]);
}

#[test]
fn loops_of_timed_waits_are_searched_to_the_end() {
    let verdict = Model::exhaustive().check(|_| {
        let (sender, receiver) = mpsc::channel();
        let worker = thread::spawn(move || {
            loop {
                match receiver.recv_timeout(TICK) {
                    Ok(job) => record(job),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        sender.send("job").unwrap();
        drop(sender);
        worker.join().unwrap();
    });
    assert_endings(&verdict, &["job: 0"]);
    assert_only_skips_repeats(&verdict);

    // The notification is missing, and the time-out makes up for that.
    let verdict = Model::exhaustive().check(|_| {
        let (stops, changed) = (Mutex::new(false), Condvar::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut stops = stops.lock().unwrap();
                while !*stops {
                    stops = changed.wait_timeout(stops, TICK).unwrap().0;
                }
            });
            *stops.lock().unwrap() = true;
        });
    });
    assert_only_skips_repeats(&verdict);
}

#[test]
fn a_loop_with_a_time_limit_may_reach_it() {
    let main = |_: &Runtime| {
        stop_a_worker(true, |stops| {
            let started = Instant::now();
            while !stops.load(SeqCst) {
                if started.elapsed() > Duration::from_secs(30) {
                    return record("gave up");
                }
                thread::sleep(TICK);
            }
            record("in time");
        });
    };
    for model in engines() {
        assert_endings(&model.explore(main), &["gave up: 0", "in time: 0"]);
    }
    assert_says(&Model::exhaustive().check(main), &["bounded, each reading of the clock"]);
}

#[test]
fn a_time_limit_on_the_date_may_be_reached_too() {
    let verdict = Model::exhaustive().check(|_| {
        let started = SystemTime::now();
        thread::sleep(TICK);
        let slept = started.elapsed().unwrap();
        record(if slept == TICK { "in time" } else { "late" });
    });
    assert_endings(&verdict, &["in time: 0", "late: 0"]);
    assert_says(&verdict, &["bounded", "the date is never set back"]);
}

#[test]
fn the_clock_never_goes_back_and_a_sleep_on_any_thread_moves_it() {
    for model in engines() {
        model.check(|_| {
            let started = Instant::now();
            let woke = thread::spawn(|| {
                thread::sleep(TICK);
                Instant::now()
            });
            let woke = woke.join().unwrap();
            assert!(woke >= started + TICK && started.elapsed() >= woke - started);
        });
    }
}

#[test]
fn a_loop_that_only_writes_is_not_taken_for_idle() {
    let records = |_: &Runtime| {
        thread::spawn(|| {
            loop {
                record("tick");
                thread::sleep(TICK);
            }
        });
    };
    let sends = |_: &Runtime| {
        let (sender, receiver) = mpsc::channel();
        let heart = thread::spawn(move || {
            while sender.send(1).is_ok() {
                thread::sleep(TICK);
            }
        });
        receiver.recv().unwrap();
        drop(receiver);
        heart.join().unwrap();
    };
    for main in [records, sends] {
        assert_says(&Model::exhaustive().check(main), &["bounded", "whose rounds differ"]);
    }
}
