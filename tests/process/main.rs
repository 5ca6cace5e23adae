//! The library in real processes, with real signals sent from outside.
//!
//! A test names its child's `main` with [`harness::program`], and this binary runs itself again to
//! be that child.

/// Lists a module's tests. One that is left out is dead code, which the compiler reports.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[(&str, fn())] = &[$((stringify!($test), $test)),*];
    };
}

mod ends;
mod examples;
mod hangs;
mod harness;
mod order;
mod panics;
mod signals;
#[cfg(target_os = "linux")]
mod starved;
mod storm;
mod terminal;
mod threads;

fn main() -> std::process::ExitCode {
    harness::main(&[
        ("ends", ends::TESTS),
        ("examples", examples::TESTS),
        ("hangs", hangs::TESTS),
        ("order", order::TESTS),
        ("panics", panics::TESTS),
        ("signals", signals::TESTS),
        #[cfg(target_os = "linux")]
        ("starved", starved::TESTS),
        ("storm", storm::TESTS),
        ("terminal", terminal::TESTS),
        ("threads", threads::TESTS),
    ])
}
