//! Explores a Rust program. Cargo builds it with `curfew-shim` inside, which holds its threads and talks
//! to a runner. It is an inside of `curfew explore`, and its API may change in any release.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod awaits;
mod build;
mod calls;
mod cargo;
mod dwarf;
mod lanes;
mod launcher;
mod link;
mod log;
mod refusal;
mod runner;
mod steps;
mod symbols;
mod target;
mod tasks;
mod trace;
mod values;
mod waits;

pub use cargo::PlainBuild;
pub use launcher::RustProgram;
pub use target::{CargoTarget, Kind};
