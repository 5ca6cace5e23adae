//! The ways in which a process ends, with `main` handed over or kept.

use std::io::{self, Write};
use std::sync::{Arc, Barrier};
use std::{process, thread};

use curfew::{Action, AddError, InstallError, Options, RemoveError, RequestError, Runtime};
use nix::sys::signal::Signal::SIGTERM;

use crate::harness::{Child, Program, Status, add_reporter, idle, program, ready};

tests![
    each_end_runs_the_hook_once_and_flushes,
    a_kept_main_runs_the_hook_once_and_flushes,
    there_is_one_runtime_for_the_process,
    a_library_can_ask_without_installing,
    a_removed_hook_is_dropped_and_never_runs,
    a_late_add_or_remove_is_refused,
    racing_exits_give_the_status_of_the_first,
    a_held_standard_output_does_not_block_the_end,
    a_policy_denies_what_it_chooses,
    a_private_runtime_ends_the_process,
    a_private_runtime_runs_no_hook_of_the_installed_one,
];

fn end_as_told(how: &str) {
    let rt = curfew::runtime();
    // No line feed, so only a flush can deliver it.
    rt.add_hook("report", |cause| print!("{cause}")).unwrap();
    ready();
    match how {
        "return" => {}
        "panic" => panic!("on purpose"),
        "exit" => rt.exit(259),
        "request" => rt.request_exit(4).unwrap(),
        "process" => process::exit(5),
        "process, elsewhere" => thread::spawn(|| process::exit(6)).join().unwrap(),
        "halt" => rt.halt(7),
        _ => idle(),
    }
}

fn check_explicit_ends(program: &Program) {
    program.start("exit").end().is(3, "exit(259)");
    program.start("request").end().is(4, "exit(4)");
    program.start("process").end().is(5, "process exit");
    program.start("process, elsewhere").end().is(6, "process exit");
    program.start("halt").end().is(7, "");
    program.start("idle").end_by(SIGTERM).is(143, "SIGTERM");
}

fn each_end_runs_the_hook_once_and_flushes() {
    let program = program(|how| curfew::run(|_| end_as_told(how)));
    assert_eq!(program.start("return").end().is(0, "natural end"), "");
    program.start("panic").end().is(1, "natural end after a panic");
    check_explicit_ends(&program);
}

fn a_kept_main_runs_the_hook_once_and_flushes() {
    let program = program(end_as_told);
    assert_eq!(program.start("return").end().is(0, "process exit"), "");
    program.start("panic").end().is(101, "process exit");
    check_explicit_ends(&program);
}

fn there_is_one_runtime_for_the_process() {
    let program = program(|_| {
        let gate = Barrier::new(4);
        let reach = || {
            gate.wait();
            add_reporter("hook");
        };
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(reach)));
        assert!(matches!(curfew::install(), Err(InstallError::AlreadyInstalled)));
        curfew::run(|rt| assert!(std::ptr::eq(rt, curfew::runtime())))
    });
    program.run("").is(0, &"hook: natural end\n".repeat(4));
}

fn a_library_can_ask_without_installing() {
    let program = program(|application| {
        if application == "installs" {
            add_reporter("hook");
        }
        println!("{:?}", curfew::try_runtime().map(Runtime::is_shutting_down));
        idle()
    });
    let mut child = Child::spawn(&mut program.command("does not"));
    child.expect("None");
    child.end_by(SIGTERM).died_by(SIGTERM, "");
    let mut child = Child::spawn(&mut program.command("installs"));
    child.expect("Some(false)");
    child.end_by(SIGTERM).is(143, "hook: SIGTERM\n");
}

fn a_removed_hook_is_dropped_and_never_runs() {
    let program = program(|_| {
        let owned = Arc::new("removed");
        let watcher = Arc::downgrade(&owned);
        let hook = curfew::runtime().add_hook("removed", move |_| println!("{owned}")).unwrap();
        drop(add_reporter("kept"));
        hook.remove().unwrap();
        assert!(watcher.upgrade().is_none());
    });
    program.run("").is(0, "kept: process exit\n");
}

fn a_late_add_or_remove_is_refused() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let later = rt.add_hook_in_stage(1, "later", |_| println!("later")).unwrap();
        let change = |_| {
            assert_eq!(rt.add_hook("late", |_| println!("late")).err(), Some(AddError::InProgress));
            assert_eq!(later.remove(), Err(RemoveError::InProgress));
            println!("refused");
        };
        rt.add_hook("change", change).unwrap();
    });
    program.run("").is(0, "refused\nlater\n");
}

fn racing_exits_give_the_status_of_the_first() {
    let program = program(|_| {
        static GATE: Barrier = Barrier::new(5);
        add_reporter("hook");
        let exits: [fn() -> !; 4] = [
            || process::exit(10),
            || process::exit(11),
            || curfew::runtime().exit(12),
            || curfew::runtime().exit(13),
        ];
        for exit in exits {
            thread::spawn(move || {
                GATE.wait();
                exit()
            });
        }
        GATE.wait();
    });
    for _ in 0..50 {
        let ended = program.run("");
        match ended.status {
            Status::Code(code @ (0 | 10 | 11)) => ended.is(code, "hook: process exit\n"),
            Status::Code(code) => ended.is(code, &format!("hook: exit({code})\n")),
            _ => panic!("{ended:?}"),
        };
    }
}

fn a_held_standard_output_does_not_block_the_end() {
    let program = program(|_| {
        curfew::runtime().add_hook("hook", |_| eprint!("ran")).unwrap();
        let mut held = io::stdout().lock();
        writeln!(held, "ready").unwrap();
        idle()
    });
    assert_eq!(program.start("").end_by(SIGTERM).is(143, ""), "ran");
}

fn a_policy_denies_what_it_chooses() {
    let program = program(|denied| {
        let denied = if denied == "exit" { Action::Exit } else { Action::ChangeHooks };
        let rt = Options::new().policy(move |action| action != denied).install().unwrap();
        println!("{:?}", rt.add_hook("hook", |cause| println!("{cause}")).err());
        println!("{}", rt.try_exit(2));
        assert_eq!(rt.try_halt(3), rt.try_exit(3));
        assert!(matches!(rt.request_exit(4), Err(RequestError::Denied(_))));
        assert!(rt.set_exit_status(6).is_err());
        assert!(rt.set_finalizers_on_exit(true).is_err());
        rt.exit(5)
    });
    program.run("hooks").is(2, "Some(Denied)\n");
    let stdout = "None\nthe policy denies ending the process\nprocess exit\n";
    assert!(program.run("exit").is(101, stdout).contains("the policy denies"));
}

fn a_private_runtime_ends_the_process() {
    let program =
        program(|_| Runtime::new().run(|rt| drop(rt.add_hook("hook", |cause| print!("{cause}")))));
    program.run("").is(0, "natural end");
}

fn a_private_runtime_runs_no_hook_of_the_installed_one() {
    let program = program(|_| {
        add_reporter("installed");
        Runtime::new().exit(3)
    });
    program.run("").is(3, "");
}
