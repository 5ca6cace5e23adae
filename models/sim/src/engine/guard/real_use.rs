//! Uses of the real process from inside a model: its runtime, its `Lock` and its exit.
#![allow(unsafe_code)]

use std::io::{self, Write};
use std::panic::Location;
use std::sync::Once;

use super::foreign::Watch;
use crate::engine::limits::Stop;
use crate::engine::session;
use crate::engine::world::task::Status;

/// The status of a test binary in which a test has failed.
const TEST_FAILED: i32 = 101;

/// From here on, the calling thread may use nothing of the real platform.
pub(crate) fn forbid() {
    curfew::platform::refuse_real_use(Some(|what| {
        give_up(format!(
            "it uses {what}, which is real and so outside the model; use the runtime that the \
             model passes in, and curfew_sim::Lock"
        ))
    }));
}

/// Gives up on a function of std's that hands out what the model could not follow.
#[track_caller]
pub(crate) fn refuse(function: &str) -> ! {
    let site = Location::caller();
    give_up(format!("it calls {function} at {site}, and a model cannot follow what that gives"))
}

/// Ends the search, and the calling task, because the model has lost control for `reason`.
pub(crate) fn give_up(reason: String) -> ! {
    give_up_as(Stop::Uncontrolled, reason)
}

pub(crate) fn give_up_as(stop: fn(String) -> Stop, reason: String) -> ! {
    let Some((carrier, is_leaving)) = session::try_with(|session| {
        session.world_if_any()?;
        let task = session.current_task();
        let is_leaving = session.world().tasks[task].leaving;
        if !is_leaving {
            let name = session.world().name_of(task);
            session.cut_short(stop(format!("on thread {name:?}, {reason}")));
            session.world().over = true;
        }
        Some((session.carrier, is_leaving))
    })
    .flatten() else {
        panic!("{reason}")
    };
    if !is_leaving {
        carrier.retire(Status::Stalled);
        carrier.leave();
    }
    carrier.strand()
}

/// Makes sure that a real exit inside a model cannot pass for the end of a good test run.
pub(super) fn watch_for_exit() {
    extern "C" fn at_exit() {
        if session::is_attached() || Watch::of_this_thread().is_some() {
            fail_at_real_exit();
        }
    }
    static ONCE: Once = Once::new();
    // SAFETY: the callback is a plain function, which lives as long as the program.
    ONCE.call_once(|| _ = unsafe { libc::atexit(at_exit) });
}

/// The standard library lets only one thread exit, so no other test could finish now.
pub(crate) fn fail_at_real_exit() -> ! {
    let thread = session::try_with(|session| {
        let world = session.world_if_any()?;
        Some(world.name_of(world.latest_user))
    });
    let thread =
        thread.flatten().map_or("a foreign thread".into(), |name| format!("thread {name:?}"));
    let test = Watch::of_this_thread().map(|watch| format!(" of {:?}", watch.test));
    _ = writeln!(
        io::stderr(),
        "\ncurfew-sim: in the model{}, {thread} called the real std::process::exit, so the test \
         fails; use curfew_sim::process::exit",
        test.unwrap_or_default()
    );
    // SAFETY: it ends the process, and runs nothing.
    unsafe { libc::_exit(TEST_FAILED) }
}
