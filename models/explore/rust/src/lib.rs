//! Explores a Rust program. Cargo builds it with `curfew-shim` inside, which holds its threads and talks
//! to a runner. It is an inside of `curfew explore`, and its API may change in any release.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod build;
mod calls;
mod cargo;
mod launcher;
mod link;
mod log;
mod refusal;
mod runner;
mod symbols;
mod target;
mod trace;

pub use launcher::RustProgram;
pub use target::{CargoTarget, Kind};
