//! The library in real processes, with real signals sent from outside.
//!
//! A test names its child's `main` with [`harness::program`], and this binary runs itself again to
//! be that child.

#[macro_use]
mod harness;

mod c_exit;
mod c_library;
mod ends;
mod examples;
mod failures;
#[cfg(target_os = "linux")]
mod first_process;
mod hangs;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod injected;
mod limits;
mod messages;
mod order;
mod output;
mod panics;
mod signals;
#[cfg(target_os = "linux")]
mod starved;
mod storm;
mod terminal;
mod threads;

/// Stands in for modules that do not compile here, so that the report shows them as ignored.
#[allow(unused_macros)]
macro_rules! skipped {
    ($reason:literal: $($module:ident),*) => {$(
        mod $module {
            pub const TESTS: &[(&str, fn())] = &[("all", || crate::harness::skip($reason))];
        }
    )*};
}

#[cfg(not(target_os = "linux"))]
skipped!("needs Linux": first_process, starved);
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
skipped!("replaces functions of glibc": injected);

fn main() -> std::process::ExitCode {
    harness::main(&[
        ("c_exit", c_exit::TESTS),
        ("ends", ends::TESTS),
        ("examples", examples::TESTS),
        ("failures", failures::TESTS),
        ("first_process", first_process::TESTS),
        ("hangs", hangs::TESTS),
        ("injected", injected::TESTS),
        ("limits", limits::TESTS),
        ("messages", messages::TESTS),
        ("order", order::TESTS),
        ("output", output::TESTS),
        ("panics", panics::TESTS),
        ("signals", signals::TESTS),
        ("starved", starved::TESTS),
        ("storm", storm::TESTS),
        ("terminal", terminal::TESTS),
        ("threads", threads::TESTS),
    ])
}
