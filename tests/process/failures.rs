//! Hooks that fail, and the status that says so.

use std::{io, process};

use curfew::{AfterSignal, Options};
use nix::sys::signal::Signal::{SIGINT, SIGTERM};

use crate::c_library;
use crate::harness::{Child, add_reporter, idle, program, ready};

tests![
    a_failed_hook_is_named_and_sets_the_status_at_every_end,
    a_plain_hooks_panic_sets_the_status_only_if_asked_to,
    a_hook_or_a_finalizer_can_set_the_status,
    a_print_that_nobody_reads_fails_no_hook,
];

fn a_failed_hook_is_named_and_sets_the_status_at_every_end() {
    extern "C" fn tear_down() {
        println!("torn down");
    }
    let program = program(|how| {
        c_library::at_exit(tear_down);
        let rt = Options::new().after_signal(AfterSignal::Reraise).install().unwrap();
        rt.add_fallible_hook("flush", |_| Err(io::Error::other("disk full"))).unwrap();
        rt.add_fallible_hook("fine", |_| io::Result::Ok(())).unwrap();
        rt.add_hook_in_stage(1, "log", |_| print!("closed, ")).unwrap();
        ready();
        match how {
            "return" => {}
            "run" => curfew::run(|_| {}),
            "exit" => rt.exit(0),
            "request" => rt.request_exit(0).unwrap(),
            "process" => process::exit(0),
            _ => idle(),
        }
    });
    let ends = ["return", "run", "exit", "request", "process"].map(|how| program.start(how).end());
    for ended in ends.into_iter().chain([program.start("idle").end_by(SIGTERM)]) {
        assert_eq!(
            ended.is(1, "closed, torn down\n"),
            "curfew: hook \"flush\" failed: disk full\n"
        );
    }
}

fn a_plain_hooks_panic_sets_the_status_only_if_asked_to() {
    let program = program(|how| {
        let options = Options::new();
        let options = if how.ends_with("74") { options.hook_failure_status(74) } else { options };
        let rt = options.install().unwrap();
        rt.spawn("no hook", || panic!("on purpose")).unwrap().join().unwrap();
        if how.starts_with("fallible") {
            rt.add_fallible_hook("flush", |_| -> io::Result<()> { panic!("broken") }).unwrap();
        } else if how.starts_with("plain") {
            rt.add_hook("flush", |_| panic!("broken")).unwrap();
        }
        add_reporter("other");
    });
    for (how, status) in [("plain", 0), ("plain, 74", 74), ("fallible", 1), ("fallible, 74", 74)] {
        let stderr = program.run(how).is(status, "other: process exit\n");
        assert!(stderr.contains("curfew: hook \"flush\" panicked: broken\n"), "{stderr}");
    }
    program.run("none, 74").is(0, "other: process exit\n");
}

fn a_hook_or_a_finalizer_can_set_the_status() {
    let program = program(|how| {
        let rt = curfew::runtime();
        let set = |status| rt.set_exit_status(status).unwrap();
        let fail = |stage| drop(rt.add_fallible_hook_in_stage(stage, "fails", |_| Err("no")));
        rt.add_hook("sets", {
            let status = if how.starts_with('0') { 0 } else { 9 };
            move |_| set(status)
        })
        .unwrap();
        match how {
            "9, then a failure" | "0, then a failure" => fail(1),
            "0 after a failure" => fail(-1),
            "finalizer" => {
                rt.add_finalizer(move || set(8));
                rt.set_finalizers_on_exit(true).unwrap();
            }
            "halt" => rt.set_slot(9, || rt.halt(7)).unwrap(),
            _ => {}
        }
    });
    for (how, status) in [
        ("9", 9),
        ("9, then a failure", 9),
        ("0, then a failure", 1),
        ("0 after a failure", 0),
        ("finalizer", 8),
        ("halt", 7),
    ] {
        program.run(how).is(status, "");
    }
}

fn a_print_that_nobody_reads_fails_no_hook() {
    let program = program(|_| {
        let print_then_save = |_| {
            println!("saving");
            eprintln!("saved");
            io::Result::Ok(())
        };
        curfew::runtime().add_fallible_hook("save", print_then_save).unwrap();
        ready();
        idle()
    });
    let child = Child::spawn_and_stop_reading(&mut program.command(""));
    assert_eq!(child.end_by(SIGINT).is(130, ""), "saved\n");
}
