//! Waits and stages with a limit.

use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use curfew::{AddError, JoinTimeoutError, Lock};

use crate::hangs::{await_dump, without_positions};
use crate::harness::{add_reporter, idle, program};

tests![
    each_wait_gives_up_after_its_limit_and_no_sooner,
    each_wait_ends_when_what_it_waits_for_comes,
    a_limit_frees_a_hook_from_an_exit_under_its_lock,
    a_stage_that_outlasts_its_limit_is_named_and_left_behind,
    a_stage_within_its_limit_changes_nothing,
];

const SHORT: Duration = Duration::from_millis(20);
static CONFIG: LazyLock<Lock<u32>> = LazyLock::new(|| Lock::new("config", 0));

fn each_wait_gives_up_after_its_limit_and_no_sooner() {
    #[track_caller]
    fn times_out(wait: impl FnOnce() -> bool) {
        let started = Instant::now();
        assert!(wait() && started.elapsed() >= SHORT);
    }
    let program = program(|_| {
        let rt = curfew::runtime();
        let sleeper = rt.spawn("sleeper", || idle()).unwrap();
        times_out(|| sleeper.join_timeout(SHORT) == Err(JoinTimeoutError::TimedOut));
        times_out(|| rt.wait_for_shutdown_timeout(SHORT).is_none());
        times_out(|| CONFIG.lock_when_timeout(SHORT, |_| false).is_none());
        let held = CONFIG.lock();
        thread::spawn(|| times_out(|| CONFIG.lock_timeout(SHORT).is_none())).join().unwrap();
        drop(held);
        thread::spawn(|| {
            loop {
                *CONFIG.lock() ^= 1;
            }
        });
        times_out(|| CONFIG.lock_when_timeout(SHORT, |value| *value == 2).is_none());
    });
    program.run("").is(0, "");
}

fn each_wait_ends_when_what_it_waits_for_comes() {
    let program = program(|seconds| {
        let (rt, limit) = (curfew::runtime(), Duration::from_secs(seconds.parse().unwrap()));
        let wait = move || {
            println!("{:?}", CONFIG.lock_when_timeout(limit, |value| *value == 1));
            println!("{:?}", rt.wait_for_shutdown_timeout(limit));
        };
        let waiter = rt.spawn("waiter", wait).unwrap();
        let join = move || {
            println!("{:?}", waiter.join_timeout(limit));
            println!("{:?}", waiter.join_timeout(limit));
        };
        let joiner = rt.spawn("joiner", join).unwrap();
        await_dump(|dump| dump.contains("a change") && dump.contains("the end of"));
        joiner.interrupt();
        rt.add_hook("join", move |_| joiner.join().unwrap()).unwrap();
        *CONFIG.lock_timeout(limit).unwrap() = 1;
        await_dump(|dump| dump.contains("shutdown to begin"));
        rt.exit(0)
    });
    for seconds in [600, u64::MAX] {
        let ended = program.run(&seconds.to_string());
        let mut lines = Vec::from_iter(ended.stdout.lines());
        lines.sort_unstable();
        assert_eq!(lines, ["Err(Interrupted)", "Ok(())", "Some(1)", "Some(Exit(0))"], "{ended:?}");
    }
}

fn a_limit_frees_a_hook_from_an_exit_under_its_lock() {
    let program = program(|_| {
        let rt = curfew::runtime();
        // Long enough for the sequence to look for a deadlock.
        let save = |_| println!("{:?}", CONFIG.lock_timeout(Duration::from_millis(600)));
        rt.add_hook("save", save).unwrap();
        let _config = CONFIG.lock();
        rt.exit(3)
    });
    assert_eq!(program.run("").is(3, "None\n"), "");
}

fn a_stage_that_outlasts_its_limit_is_named_and_left_behind() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let (release, released) = mpsc::channel();
        let slow = rt.thread("slow").build(move || released.recv().unwrap());
        slow.register().unwrap();
        // This starts by hand, so that it is waiting however soon the limit passes.
        let save = rt.thread("save").build(|| drop(CONFIG.lock()));
        save.register().unwrap();
        let _config = CONFIG.lock();
        save.start().unwrap();
        await_dump(|dump| dump.contains("waits for lock"));
        rt.set_stage_limit(0, SHORT).unwrap();
        let close_the_log = move |_| {
            assert_eq!(rt.set_stage_limit(2, SHORT), Err(AddError::InProgress));
            // The end of a hook that was left behind is not the end of this stage.
            release.send(()).unwrap();
            slow.join().unwrap();
            println!("log closed");
        };
        rt.add_hook_in_stage(1, "log", close_the_log).unwrap();
        rt.exit(0)
    });
    let expected = r#"curfew: stage 0 took over 20ms; going on without
  hook "slow", which is running, or blocked outside curfew
  hook "save", which waits for lock "config" at HERE, which "main" took at HERE
"#;
    assert_eq!(without_positions(&program.run("").is(1, "log closed\n")), expected);
}

fn a_stage_within_its_limit_changes_nothing() {
    let program = program(|_| {
        let rt = curfew::runtime();
        add_reporter("hook");
        rt.set_stage_limit(0, Duration::MAX).unwrap();
        rt.set_stage_limit(1, Duration::ZERO).unwrap();
    });
    assert_eq!(program.run("").is(0, "hook: process exit\n"), "");
}
