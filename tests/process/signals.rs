//! Which signals count, what they lead to, and who else may use them.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::{process, thread};

use curfew::{AddError, AfterSignal, InstallError, Options, Signal, SlotError};
use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use nix::sys::signal::{self, SigHandler, SigSet};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{self, ForkResult};
use signal_hook::iterator::Signals;

use crate::harness::{Child, Status, add_reporter, idle, pause, program, ready};

tests![
    hup_int_and_term_run_the_hooks_and_kill_does_not,
    the_set_can_be_chosen,
    a_runtime_without_signals_opens_no_file,
    a_signal_that_cannot_be_handled_is_refused,
    a_signal_ignored_at_launch_stays_ignored,
    a_signal_blocked_at_launch_is_heard,
    the_end_after_a_signal_can_be_chosen,
    reraise_dies_by_any_signal_that_kills,
    signal_hook_hears_the_same_signal,
    a_forked_child_runs_no_hook_and_dies_by_a_signal,
];

fn serve(options: Options) -> ! {
    options.install().unwrap().add_hook("hook", |cause| print!("{cause}")).unwrap();
    ready();
    idle()
}

fn hup_int_and_term_run_the_hooks_and_kill_does_not() {
    let program = program(|_| serve(Options::new()));
    for (signal, status) in [(SIGHUP, 129), (SIGINT, 130), (SIGTERM, 143)] {
        assert_eq!(program.start("").end_by(signal).is(status, signal.as_str()), "");
    }
    program.start("").end_by(SIGKILL).died_by(SIGKILL, "");
}

fn the_set_can_be_chosen() {
    let program = program(|choice| {
        serve(match choice {
            "usr" => Options::new().signals([Signal::USR1]).dump_signal(Some(Signal::USR2)),
            "quit" => Options::new().signals([Signal::QUIT]),
            _ => Options::new().signals([]).dump_signal(None),
        })
    });
    let child = program.start("usr");
    child.signal(SIGUSR2);
    child.stderr_until("phase Running");
    child.end_by(SIGUSR1).is(128 + SIGUSR1 as i32, "SIGUSR1");
    program.start("usr").end_by(SIGTERM).died_by(SIGTERM, "");
    assert_eq!(program.start("quit").end_by(SIGQUIT).is(131, "SIGQUIT"), "");
    program.start("none").end_by(SIGINT).died_by(SIGINT, "");
}

fn a_runtime_without_signals_opens_no_file() {
    let program = program(|_| {
        let lowest_free = || File::open("/dev/null").unwrap().as_raw_fd();
        let before = lowest_free();
        Options::new().signals([]).dump_signal(None).install().unwrap();
        assert_eq!(lowest_free(), before);
    });
    program.run("").is(0, "");
}

fn a_signal_that_cannot_be_handled_is_refused() {
    let program = program(|_| {
        for number in [libc::SIGKILL, libc::SIGSEGV, 0, -1, 4000] {
            let bad = Signal::from_number(number);
            let refusal = Options::new().signals([Signal::INT, bad]).install().unwrap_err();
            assert!(matches!(refusal, InstallError::BadSignal(named) if named == bad));
        }
        serve(Options::new().signals([Signal::TERM]))
    });
    program.start("").end_by(SIGTERM).is(143, "SIGTERM");
    program.start("").end_by(SIGINT).died_by(SIGINT, "");
}

fn a_signal_ignored_at_launch_stays_ignored() {
    let program = program(|_| {
        // Unlike a caught signal, an ignored one is still ignored after `exec`.
        curfew::install().unwrap();
        let shell = process::Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap();
        assert!(shell.success());
        add_reporter("hook");
        ready();
        idle()
    });
    let mut command = program.command("");
    // SAFETY: `signal` is async-signal-safe, and installs no handler here.
    unsafe { command.pre_exec(|| Ok(signal::signal(SIGHUP, SigHandler::SigIgn).map(drop)?)) };
    let mut child = Child::spawn(&mut command);
    child.expect("ready");
    child.signal(SIGHUP);
    child.end_by(SIGTERM).is(143, "hook: SIGTERM\n");
}

fn a_signal_blocked_at_launch_is_heard() {
    let program = program(|when| {
        if when == "before install" {
            ready();
            pause();
            curfew::install().unwrap();
            idle()
        }
        serve(Options::new())
    });
    let start = |when| {
        let mut command = program.command(when);
        // SAFETY: setting the mask is async-signal-safe.
        unsafe { command.pre_exec(|| Ok(SigSet::from(SIGTERM).thread_block()?)) };
        let mut child = Child::spawn(&mut command);
        child.expect("ready");
        child.signal(SIGTERM);
        child
    };
    start("after install").end().is(143, "SIGTERM");
    let mut pending = start("before install");
    pending.proceed();
    assert_eq!(pending.end().status, Status::Code(143));
}

fn reraise_dies_by_any_signal_that_kills() {
    let program = program(|number| {
        let signal = Signal::from_number(number.parse().unwrap());
        serve(Options::new().signals([signal]).after_signal(AfterSignal::Reraise))
    });
    #[cfg(target_os = "linux")]
    let numbers = [libc::SIGUSR2, libc::SIGIO, libc::SIGPWR, libc::SIGRTMIN(), libc::SIGRTMAX()];
    #[cfg(not(target_os = "linux"))]
    let numbers = [libc::SIGUSR2];
    for number in numbers {
        let mut child = program.start(&number.to_string());
        child.signal_number(number);
        child.end().has(Status::Killed(number), &Signal::from_number(number).to_string());
    }
}

fn the_end_after_a_signal_can_be_chosen() {
    let program = program(|choice| {
        let after = choice.parse().map_or(AfterSignal::Reraise, AfterSignal::Status);
        // By default WINCH does nothing, so there is no dying by it.
        let signals = [Signal::INT, Signal::from_number(libc::SIGWINCH)];
        serve(Options::new().signals(signals).after_signal(after))
    });
    program.start("0").end_by(SIGINT).is(0, "SIGINT");
    program.start("9").end_by(SIGINT).is(9, "SIGINT");
    program.start("reraise").end_by(SIGINT).died_by(SIGINT, "SIGINT");
    program.start("reraise").end_by(signal::SIGWINCH).is(128 + libc::SIGWINCH, "SIGWINCH");
}

fn signal_hook_hears_the_same_signal() {
    let program = program(|first| {
        let listen = || Signals::new([libc::SIGTERM]).unwrap();
        let before = (first == "signal-hook").then(listen);
        let rt = curfew::install().unwrap();
        for mut signals in [before.unwrap_or_else(listen), listen()] {
            let listener = thread::spawn(move || signals.forever().next());
            rt.add_hook("join", |_| println!("{:?}", listener.join().unwrap())).unwrap();
        }
        ready();
        idle()
    });
    for first in ["signal-hook", "curfew"] {
        program.start(first).end_by(SIGTERM).is(143, "Some(15)\nSome(15)\n");
    }
}

fn a_forked_child_runs_no_hook_and_dies_by_a_signal() {
    fn fork_and_wait(body: fn() -> !) -> WaitStatus {
        // SAFETY: the other threads only wait for signals, and hold nothing that `body` needs.
        match unsafe { unistd::fork() }.unwrap() {
            ForkResult::Child => body(),
            ForkResult::Parent { child } => waitpid(child, None).unwrap(),
        }
    }
    let program = program(|_| {
        add_reporter("hook");
        assert!(matches!(fork_and_wait(|| process::exit(7)), WaitStatus::Exited(_, 7)));
        let refused = fork_and_wait(|| {
            let rt = curfew::runtime();
            assert_eq!(rt.add_hook("never", |_| {}).err(), Some(AddError::Forked));
            assert_eq!(rt.thread("never").build(|| {}).register(), Err(AddError::Forked));
            assert_eq!(rt.set_slot(9, || {}), Err(SlotError::Forked));
            assert!(rt.delete_on_exit("").is_err());
            process::exit(6)
        });
        assert!(matches!(refused, WaitStatus::Exited(_, 6)));
        let terminated = fork_and_wait(|| {
            _ = signal::raise(SIGTERM);
            process::exit(8)
        });
        assert!(matches!(terminated, WaitStatus::Signaled(_, SIGTERM, _)));
        ready();
        pause();
    });
    let mut child = program.start("");
    child.proceed();
    child.end().is(0, "hook: process exit\n");
}
