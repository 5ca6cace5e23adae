//! The process in the storm. It logs what it tries and what it is told, as `event: detail`.

use std::time::Duration;
use std::{io, process, thread};

use curfew::Hook;
use fastrand::Rng;

use crate::c_library;
use crate::harness::{idle, ready};

/// One system call, so that the end of the process never cuts a line.
fn log(event: &str, detail: impl std::fmt::Display) {
    nix::unistd::write(io::stdout(), format!("{event}: {detail}\n").as_bytes()).unwrap();
}

fn dawdle(rng: &mut Rng) {
    match rng.u8(..4) {
        0 => thread::sleep(Duration::from_micros(rng.u64(..300))),
        1 => thread::yield_now(),
        _ => {}
    }
}

extern "C" fn tear_down_early_library() {
    log("torn down", "early");
}

extern "C" fn tear_down_late_library() {
    log("torn down", "late");
}

pub fn main(argument: &str) {
    let (seed, fault) = argument.split_once(' ').unwrap();
    let mut rng = Rng::with_seed(seed.parse().unwrap());
    c_library::at_exit(tear_down_early_library);
    let is_struck_in_install = fault == "none" && rng.u8(..4) == 0;
    if is_struck_in_install {
        ready();
        // Signals come within 1.5 ms.
        thread::sleep(Duration::from_micros(rng.u64(..1000)));
        log("installing", "");
    }
    let rt = curfew::runtime();
    c_library::at_exit(tear_down_late_library);
    // So that a hook tells the cause.
    if add(0, 2, rng.fork()).is_none() {
        // A signal has come first, and ends the process.
        idle()
    }
    sabotage(fault);
    if !is_struck_in_install {
        ready();
    }
    log("accepted", 0);
    let (hands_over, workers) = (rng.bool(), rng.u32(2..=4));
    let mut start_workers = || {
        for worker in 1..=workers {
            let (is_daemon, rng) = (rng.u8(..3) == 0, rng.fork());
            if !is_daemon {
                log("holding", worker);
            }
            let body = move || {
                work(worker, rng);
                log("finished", worker);
            };
            rt.thread("worker").daemon(is_daemon).spawn(body).unwrap();
        }
    };
    if hands_over {
        curfew::run(|_| start_workers())
    }
    start_workers();
    work(9, rng);
    log("process exit", 0);
}

fn work(worker: u32, mut rng: Rng) {
    let (rt, mut held) = (curfew::runtime(), Vec::new());
    for step in 0..rng.u32(..40) {
        dawdle(&mut rng);
        let (number, status) = (worker * 100 + step, rng.i32(2..28));
        match rng.u8(..150) {
            0 => {
                log("exit", status);
                rt.exit(status)
            }
            1 => {
                log("exit", status);
                rt.request_exit(status).unwrap();
            }
            2 => {
                log("process exit", status);
                process::exit(status)
            }
            3 => {
                // A status of its own, so that the judge can tell whose it is.
                log("C exit", status + 100);
                c_library::exit(status + 100)
            }
            4..60 if !held.is_empty() => {
                let (number, hook): (u32, Hook) = held.swap_remove(rng.usize(..held.len()));
                log("removing", number);
                log(if hook.remove().is_ok() { "removed" } else { "kept" }, number);
            }
            _ => {
                let hook = add(number, rng.i32(0..3), rng.fork());
                log(if hook.is_some() { "accepted" } else { "refused" }, number);
                held.extend(hook.map(|hook| (number, hook)));
            }
        }
    }
}

fn add(number: u32, stage: i32, rng: Rng) -> Option<Hook> {
    add_claiming(number, stage, stage, rng)
}

fn add_claiming(number: u32, stage: i32, claimed_stage: i32, mut rng: Rng) -> Option<Hook> {
    let body = move |cause| {
        dawdle(&mut rng);
        log("ran", format_args!("{number} {claimed_stage} {cause}"));
    };
    curfew::runtime().add_hook_in_stage(stage, "hook", body).ok()
}

/// Acts out a fault of the library, to show that the judge would see it.
fn sabotage(fault: &str) {
    let (rt, hook) =
        (curfew::runtime(), |stage| drop(add_claiming(1, stage, 0, Rng::with_seed(0))));
    let claim = |event: &'static str| rt.set_slot(9, || log(event, 1)).unwrap();
    match fault {
        "lose" => claim("accepted"),
        "repeat" => [0, 0].into_iter().for_each(hook),
        "keep" => {
            hook(0);
            claim("removed");
        }
        "reorder" => hook(3),
        "tear down" => rt.set_slot(0, || tear_down_late_library()).unwrap(),
        "skip" => rt.set_slot(9, || rt.halt(0)).unwrap(),
        "status" => rt.set_exit_status(99).unwrap(),
        "hang" => rt.set_slot(9, || idle()).unwrap(),
        _ => {}
    }
}
