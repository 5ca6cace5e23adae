//! The table at the end of the library's guide: for each way of ending, whether the clean-up ran.
//!
//! Each program is written as its crate's documentation suggests, with the clean-up in the one place
//! that the crate offers for it.

use std::time::Duration;
use std::{future, process, thread};

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use signal_hook::iterator::Signals;
use tokio_graceful_shutdown::{SubsystemBuilder, SubsystemHandle, Toplevel};

use crate::executor;
use crate::harness::{Status, idle, program, ready};

tests![the_guide_has_the_table_that_these_programs_give];

const CRATES: [&str; 4] = ["curfew", "ctrlc", "signal-hook", "tokio-graceful-shutdown"];
const ENDS: [&str; 9] = [
    "INT",
    "TERM",
    "HUP",
    "the work returns",
    "the work panics",
    "`std::process::exit` in the work",
    "`std::process::exit` on another thread",
    "C's `exit`",
    "KILL",
];

fn clean_up() {
    println!("cleaned up");
}

/// Says whether the work is done, rather than waiting for its end.
fn work(end: &str) -> bool {
    ready();
    match end {
        "the work returns" => return true,
        "the work panics" => panic!("on purpose"),
        "`std::process::exit` in the work" => process::exit(3),
        "`std::process::exit` on another thread" => _ = thread::spawn(|| process::exit(3)),
        // SAFETY: no other thread exits.
        "C's `exit`" => unsafe { libc::exit(3) },
        _ => {}
    }
    false
}

fn with_tokio_graceful_shutdown(end: &'static str) {
    let service = async |subsystem: &mut SubsystemHandle| {
        subsystem.on_shutdown_requested().await;
        clean_up();
        Ok::<_, String>(())
    };
    let worker = async move |subsystem: &mut SubsystemHandle| {
        // The crate begins to catch signals in a task of its own, which this lets run.
        tokio::time::sleep(Duration::from_millis(10)).await;
        if work(end) {
            subsystem.request_shutdown();
        }
        subsystem.create_cancellation_token().run_until_cancelled(future::pending::<()>()).await;
        Ok::<_, String>(())
    };
    executor("current").block_on(async {
        let start = async move |top: &mut SubsystemHandle| {
            top.start(SubsystemBuilder::new("service", service));
            top.start(SubsystemBuilder::new("worker", worker));
        };
        _ = Toplevel::new(start)
            .catch_signals()
            .handle_shutdown_requests(Duration::from_secs(30))
            .await;
    });
}

fn child(argument: &str) {
    let (name, end) = argument.to_owned().leak().split_once(' ').unwrap();
    let clean_up_and_exit = || {
        clean_up();
        process::exit(0);
    };
    match name {
        "curfew" => _ = curfew::runtime().add_hook("clean up", |_| clean_up()).unwrap(),
        "ctrlc" => ctrlc::set_handler(clean_up_and_exit).unwrap(),
        "signal-hook" => {
            let mut signals = Signals::new([libc::SIGHUP, libc::SIGINT, libc::SIGTERM]).unwrap();
            thread::spawn(move || signals.forever().for_each(|_| clean_up_and_exit()));
        }
        _ => return with_tokio_graceful_shutdown(end),
    }
    if !work(end) {
        idle()
    }
}

fn the_guide_has_the_table_that_these_programs_give() {
    let program = program(child);
    let mut table = format!("| ending | {} |\n|---|---|---|---|---|\n", CRATES.join(" | "));
    for end in ENDS {
        table += &format!("| {end} |");
        for name in CRATES {
            let mut child = program.start(&format!("{name} {end}"));
            let signal = [SIGINT, SIGTERM, SIGHUP, SIGKILL]
                .into_iter()
                .find(|signal| signal.as_str()[3..] == *end);
            if let Some(signal) = signal {
                child.signal(signal);
            }
            let ended = child.end();
            assert_ne!(ended.status, Status::Hung, "{name}: {end}");
            table += if ended.stdout == "cleaned up\n" { " yes |" } else { " no |" };
        }
        table += "\n";
    }
    assert!(
        include_str!("../../docs/library.md").contains(&table),
        "the guide should have\n{table}"
    );
}
