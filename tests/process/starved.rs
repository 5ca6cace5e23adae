//! A process that the kernel allows no more threads.

use std::time::Duration;

use curfew::{InstallError, Options, RequestError, StartError, ThreadState};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal::{SIGINT, SIGTERM};
use nix::unistd::{Uid, setuid};

use crate::harness::{add_reporter, idle, program, ready};

tests![
    a_start_fails_cleanly_and_can_be_tried_again,
    no_end_loses_a_hook,
    a_hook_that_starves_the_rest_loses_none,
    a_deadline_and_a_second_signal_still_work,
    a_failed_install_leaves_signals_as_they_were,
];

/// Returns the cure.
fn starve() -> impl FnOnce() {
    // The limit does not bind root.
    if Uid::effective().is_root() {
        setuid(Uid::from_raw(65534)).unwrap();
    }
    let (soft, hard) = getrlimit(Resource::RLIMIT_NPROC).unwrap();
    setrlimit(Resource::RLIMIT_NPROC, 0, hard).unwrap();
    assert!(std::thread::Builder::new().spawn(|| {}).is_err(), "the limit has no effect");
    move || setrlimit(Resource::RLIMIT_NPROC, soft, hard).unwrap()
}

fn a_start_fails_cleanly_and_can_be_tried_again() {
    let program = program(|_| {
        curfew::run(|rt| {
            add_reporter("hook");
            let cure = starve();
            // Were this one counted, the natural end would never come.
            assert!(rt.spawn("never", || {}).is_err());
            let worker = rt.thread("worker").build(|| println!("worked"));
            assert!(matches!(worker.start(), Err(StartError::NoThread(_))));
            assert_eq!(worker.state(), ThreadState::New);
            assert!(matches!(rt.request_exit(3), Err(RequestError::NoThread(_))));
            assert!(rt.set_deadline(Duration::ZERO, 70).is_err() && !rt.is_shutting_down());
            cure();
            worker.start().unwrap();
        })
    });
    program.run("").is(0, "worked\nhook: natural end\n");
}

fn no_end_loses_a_hook() {
    let program = program(|how| {
        curfew::run(|rt| {
            (0..3).for_each(|_| drop(add_reporter("hook")));
            rt.add_hook("panics", |_| panic!("on purpose")).unwrap();
            rt.add_hook_in_stage(1, "last", |_| println!("last")).unwrap();
            drop(starve());
            ready();
            match how {
                "return" => {}
                "exit" => rt.exit(3),
                "process" => std::process::exit(4),
                _ => idle(),
            }
        })
    });
    let all = |cause| format!("hook: {cause}\n").repeat(3) + "last\n";
    program.start("return").end().is(0, &all("natural end"));
    program.start("exit").end().is(3, &all("exit(3)"));
    program.start("process").end().is(4, &all("process exit"));
    program.start("idle").end_by(SIGTERM).is(143, &all("SIGTERM"));
}

fn a_hook_that_starves_the_rest_loses_none() {
    let program = program(|_| {
        let rt = curfew::runtime();
        rt.add_hook("starves", |_| drop(starve())).unwrap();
        for stage in [0, 1] {
            (0..20).for_each(|_| drop(rt.add_hook_in_stage(stage, "hook", |_| println!("ran"))));
        }
    });
    assert_eq!(program.run("").is(0, &"ran\n".repeat(40)), "");
}

fn a_deadline_and_a_second_signal_still_work() {
    let program = program(|milliseconds| {
        let rt = Options::new().second_signal_halts().install().unwrap();
        rt.set_deadline(Duration::from_millis(milliseconds.parse().unwrap()), 70).unwrap();
        let stick = |_| {
            eprintln!("stuck");
            idle()
        };
        rt.add_hook("stuck", stick).unwrap();
        drop(starve());
        ready();
        idle()
    });
    assert!(program.start("20").end_by(SIGTERM).is(70, "").contains("shutdown took over 20ms"));
    let child = program.start("600000");
    child.signal(SIGINT);
    child.stderr_until("stuck");
    child.end_by(SIGINT).is(130, "");
}

fn a_failed_install_leaves_signals_as_they_were() {
    let program = program(|then| {
        let cure = starve();
        assert!(matches!(curfew::install(), Err(InstallError::System(_))));
        cure();
        if then == "retry" {
            add_reporter("hook");
        }
        ready();
        idle()
    });
    program.start("give up").end_by(SIGTERM).died_by(SIGTERM, "");
    program.start("retry").end_by(SIGTERM).is(143, "hook: SIGTERM\n");
}
