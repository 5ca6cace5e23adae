//! No silent hang: reports, deadlines, dumps and the ways out.

use std::io::Write;
use std::panic::Location;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{io, process};

use curfew::{AfterSignal, Lock, Options};
use nix::sys::signal::Signal::{SIGINT, SIGKILL, SIGQUIT, SIGTERM};

use crate::harness::{Child, add_reporter, idle, pause, program, ready};

tests![
    a_deadline_names_the_stuck_hooks_only,
    a_deadline_counts_from_the_start_of_shutdown,
    a_deadline_names_a_stuck_slot,
    a_deadline_halts_though_standard_error_is_stuck,
    an_exit_request_is_safe_under_a_lock_and_in_a_hook,
    an_exit_in_a_hook_says_why_it_stalls,
    a_deadlock_with_an_exit_is_reported_unasked,
    a_hook_that_is_stuck_outside_curfew_is_named,
    a_process_exit_under_a_lock_is_a_cycle,
    a_slow_hook_is_not_called_a_deadlock,
    a_second_signal_halts_only_if_asked_to,
    quit_dumps_and_the_process_lives_on,
    a_dump_lists_a_hundred_of_a_kind,
];

static CONFIG: LazyLock<Lock<()>> = LazyLock::new(|| Lock::new("config", ()));

/// Leaves out line and column numbers, which change with every edit, and calls the caller's file HERE.
#[track_caller]
pub fn without_positions(report: &str) -> String {
    let is_position = |c: char| c.is_ascii_digit() || c == ':';
    let parts = report.split(".rs:").enumerate();
    let parts =
        parts.map(|(i, part)| if i > 0 { part.trim_start_matches(is_position) } else { part });
    Vec::from_iter(parts).join(".rs").replace(Location::caller().file(), "HERE")
}

/// In a child: only a dump shows that a thread has begun to wait.
pub fn await_dump(is_wanted: fn(&str) -> bool) {
    while !is_wanted(&curfew::runtime().dump()) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn a_deadline_names_the_stuck_hooks_only() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let worker = rt.spawn("worker", || idle()).unwrap();
        rt.add_hook_in_stage(-1, "quick", |_| {}).unwrap();
        rt.add_hook("joiner", move |_| worker.join().unwrap()).unwrap();
        rt.add_hook("sleeper", |_| idle()).unwrap();
        let arm = || {
            await_dump(|dump| dump.contains("\"joiner\" waits") && !dump.contains("not started"));
            rt.set_deadline(Duration::MAX, 71).unwrap();
            rt.set_deadline(Duration::from_millis(1), 70).unwrap();
        };
        rt.spawn("arms the deadline", arm).unwrap();
        rt.exit(3)
    });
    let expected = r#"curfew: shutdown took over 1ms; halting with status 70
phase Hooks, slot 1, begun by exit(3) on "main"
  hook "joiner" waits for the end of "worker" at HERE
    "worker" is running, or blocked outside curfew
  hook "sleeper" is running, or blocked outside curfew
"#;
    assert_eq!(without_positions(&program.run("").is(70, "")), expected);
}

fn a_deadline_counts_from_the_start_of_shutdown() {
    const LIMIT: Duration = Duration::from_millis(50);
    let program = program(|_| {
        let rt = curfew::runtime();
        rt.set_deadline(LIMIT, 70).unwrap();
        rt.add_hook("stuck", |_| idle()).unwrap();
        std::thread::sleep(LIMIT * 2);
        ready();
        idle()
    });
    let (child, sent) = (program.start(""), Instant::now());
    assert!(child.end_by(SIGTERM).is(70, "").contains("begun by SIGTERM"));
    assert!(sent.elapsed() >= LIMIT);
}

fn a_deadline_names_a_stuck_slot() {
    let program = program(|_| {
        let rt = curfew::runtime();
        add_reporter("waiting");
        let stick = || {
            rt.set_deadline(Duration::ZERO, 70).unwrap();
            idle()
        };
        rt.set_slot(0, stick).unwrap();
        rt.exit(3)
    });
    let expected = r#"phase Hooks, slot 0, begun by exit(3) on "main"
  sequence "main" is running, or blocked outside curfew
  hook "waiting" has not started
"#;
    let report = program.run("").is(70, "");
    assert!(report.ends_with(expected), "{report}");
}

fn a_deadline_halts_though_standard_error_is_stuck() {
    let program = program(|_| {
        let rt = curfew::runtime();
        rt.set_deadline(Duration::from_millis(100), 70).unwrap();
        let flood = |_| loop {
            io::stderr().write_all(&[b'x'; 4096]).unwrap();
        };
        rt.add_hook("flood", flood).unwrap();
    });
    let (_never_read, stderr) = io::pipe().unwrap();
    Child::spawn(program.command("").stderr(stderr)).end().is(70, "");
}

fn an_exit_request_is_safe_under_a_lock_and_in_a_hook() {
    let program = program(|_| {
        curfew::run(|rt| {
            let save = |cause| {
                let _config = CONFIG.lock();
                rt.request_exit(9).unwrap();
                println!("saved on {cause}");
            };
            rt.add_hook("save", save).unwrap();
            let _config = CONFIG.lock();
            rt.request_exit(3).unwrap();
            println!("returned");
        })
    });
    assert_eq!(program.run("").is(3, "returned\nsaved on exit(3)\n"), "");
}

fn an_exit_in_a_hook_says_why_it_stalls() {
    let program = program(|whose| {
        let (rt, is_ours) = (curfew::runtime(), whose == "curfew");
        rt.add_hook("quitter", move |_| if is_ours { rt.exit(4) } else { process::exit(4) })
            .unwrap();
        ready();
        idle()
    });
    for (whose, exit) in [("curfew", "exit(4) at HERE"), ("std", "process exit")] {
        let child = program.start(whose);
        child.signal(SIGTERM);
        let message = without_positions(&child.stderr_until("request_exit"));
        assert!(message.starts_with(&format!("curfew: hook \"quitter\" stalls in {exit}")));
        child.end_by(SIGKILL).died_by(SIGKILL, "");
    }
}

fn a_deadlock_with_an_exit_is_reported_unasked() {
    let program = program(|how| {
        curfew::run(|rt| {
            let (main, joins) = (rt.current().unwrap(), how != "lock");
            let bystander = rt.spawn("bystander", || idle()).unwrap();
            rt.add_hook("innocent", move |_| bystander.join().unwrap()).unwrap();
            // It has a message of its own, and must not hide the other hook's.
            if how == "join" {
                rt.add_hook("quitter", |_| rt.exit(4)).unwrap();
            }
            let save = move |_| if joins { main.join().unwrap() } else { drop(CONFIG.lock()) };
            rt.add_hook("save", save).unwrap();
            let _config = CONFIG.lock();
            if how == "late exit" {
                rt.request_exit(2).unwrap();
            }
            rt.exit(3)
        })
    });
    let exiting = "\"main\" waits for the hooks at HERE";
    let late = "\"main\" waits for the shutdown already under way at HERE
    \"exit request\" waits for the hooks";
    for (how, awaited, chain) in [
        ("lock", "lock \"config\" at HERE, which \"main\" took at HERE", exiting),
        ("join", "the end of \"main\" at HERE", exiting),
        ("late exit", "the end of \"main\" at HERE", late),
    ] {
        let child = Child::spawn(&mut program.command(how));
        let stderr = without_positions(&child.stderr_until("waits for the hooks"));
        assert_eq!(
            stderr[stderr.find("curfew: shutdown").unwrap()..],
            format!(
                "curfew: shutdown is deadlocked:\n  hook \"save\" waits for {awaited}\n    {chain}\n"
            )
        );
    }
}

fn a_hook_that_is_stuck_outside_curfew_is_named() {
    let program = program(|how| {
        static PLAIN: Mutex<()> = Mutex::new(());
        let (rt, exits_twice) = (curfew::runtime(), how == "two exits");
        let save = move |_| if exits_twice { process::exit(4) } else { drop(PLAIN.lock()) };
        rt.add_hook("save", save).unwrap();
        let _held = PLAIN.lock();
        ready();
        match how {
            "two exits" => process::exit(3),
            "mutex" => rt.exit(3),
            _ => idle(),
        }
    });
    let signalled = program.start("signal");
    signalled.signal(SIGTERM);
    let hints = [("mutex", "releases no lock\n"), ("two exits", "a second one blocks for good\n")];
    for (child, hint) in hints.map(|(how, hint)| (program.start(how), hint)) {
        let report = child.stderr_until("hook \"save\" is running");
        assert!(report.starts_with("curfew: still waiting for hooks after 5s; "), "{report}");
        assert!(report.contains(hint), "{report}");
    }
    let report = signalled.stderr_until("hook \"save\" is running");
    assert!(report.starts_with("curfew: still waiting for hooks after 5s\n"), "{report}");
}

fn a_process_exit_under_a_lock_is_a_cycle() {
    let program = program(|thread| {
        let exit_under_lock: fn() = || {
            let _config = CONFIG.lock();
            curfew::runtime().add_hook("save", |_| drop(CONFIG.lock())).unwrap();
            process::exit(3)
        };
        match thread {
            "main" => exit_under_lock(),
            "worker" => _ = curfew::runtime().spawn("worker", exit_under_lock),
            _ => _ = std::thread::Builder::new().name(thread.into()).spawn(exit_under_lock),
        }
        idle()
    });
    for thread in ["main", "worker", "made by std"] {
        let child = Child::spawn(&mut program.command(thread));
        let expected = format!(
            "curfew: shutdown is deadlocked:
  hook \"save\" waits for lock \"config\" at HERE, which {thread:?} took at HERE
    {thread:?} waits for the hooks\n"
        );
        assert_eq!(without_positions(&child.stderr_until("waits for the hooks")), expected);
    }
}

fn a_slow_hook_is_not_called_a_deadlock() {
    let program = program(|_| {
        let rt = curfew::runtime();
        let slow = rt.spawn("slow", || std::thread::sleep(Duration::from_millis(600))).unwrap();
        rt.add_hook("patient", move |_| slow.join().unwrap()).unwrap();
    });
    assert_eq!(program.run("").is(0, ""), "");
}

fn a_second_signal_halts_only_if_asked_to() {
    let program = program(|choice| {
        let options = Options::new();
        let options = match choice {
            "halts" => options.second_signal_halts(),
            "halts, status 0" => options.second_signal_halts().after_signal(AfterSignal::Status(0)),
            "halts, reraise" => options.second_signal_halts().after_signal(AfterSignal::Reraise),
            _ => options,
        };
        let slow = |_| {
            println!("started");
            pause();
            println!("finished");
        };
        options.install().unwrap().add_hook("slow", slow).unwrap();
        ready();
        idle()
    });
    let interrupted = |choice| {
        let mut child = program.start(choice);
        child.signal(SIGINT);
        child.expect("started");
        child
    };
    interrupted("halts").end_by(SIGINT).is(130, "");
    interrupted("halts").end_by(SIGTERM).is(143, "");
    interrupted("halts, status 0").end_by(SIGINT).is(130, "");
    interrupted("halts, reraise").end_by(SIGINT).died_by(SIGINT, "");

    let mut child = interrupted("waits");
    child.signal(SIGINT);
    child.signal(SIGQUIT);
    child.stderr_until("hook \"slow\" is running");
    child.proceed();
    child.end().is(130, "finished\n");
}

fn quit_dumps_and_the_process_lives_on() {
    let program = program(|_| {
        curfew::run(|rt| {
            add_reporter("save");
            let jobs = Arc::new(Lock::new("jobs", 0));
            let take_job = move || drop(jobs.lock_when(|jobs| *jobs > 0));
            rt.thread("worker").daemon(true).spawn(take_job).unwrap();
            let main = rt.current().unwrap();
            let twin = rt.spawn("twin", move || main.join().unwrap()).unwrap();
            let announce = || {
                await_dump(|dump| dump.contains("a change") && !dump.contains("is running"));
                ready();
            };
            std::thread::spawn(announce);
            twin.join().unwrap();
        })
    });
    let child = program.start("");
    child.signal(SIGQUIT);
    let expected = r#"curfew: phase Running
  hook "save" has not started
  thread "main" waits for the end of "twin" at HERE
    "twin" waits for the end of "main" at HERE
    which leads back to "main": a deadlock
  daemon thread "worker" waits for a change under lock "jobs" at HERE
  thread "twin" waits for the end of "main" at HERE
    "main" waits for the end of "twin" at HERE
    which leads back to "twin": a deadlock
"#;
    assert_eq!(without_positions(&child.stderr_until("back to \"twin\"")), expected);
    child.end_by(SIGTERM).is(143, "save: SIGTERM\n");
}

fn a_dump_lists_a_hundred_of_a_kind() {
    let program = program(|count| {
        let rt = curfew::runtime();
        (0..count.parse().unwrap()).for_each(|_: u32| drop(rt.add_hook("hook", |_| {})));
        print!("{}", rt.dump());
    });
    let hundred = format!("phase Running{}", "\n  hook \"hook\" has not started".repeat(100));
    program.run("100").is(0, &hundred);
    program.run("250").is(0, &format!("{hundred}\n  and 150 more"));
}
