//! Explores a Java program. It is an inside of `curfew explore`, and its API may change in any release.
//!
//! Each execution is a new JVM, whose threads are held and released through its debug interface. The
//! points are breakpoints, set through JDWP over loopback. `curfew-agent` stands in for the native
//! methods that read the clock, wait, start threads and draw random bytes. No class is rewritten, and
//! monitors, hooks and signals are the JVM's own. After each step, we wait until the kernel shows every
//! thread asleep.
//!
//! Each layer calls only those before it:
//!
//! 1. `jvm` is the process, with its debugger and its clock.
//! 2. `tracker` follows its events, and so knows what each thread is doing.
//! 3. `step` and `outside` let one thread or another process move.
//! 4. `tracer` and `hang` record that for the report.
//! 5. `runner` carries out the scheduler's moves.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod argument_file;
mod breakpoints;
mod carriers;
mod class_path;
mod clock;
mod command;
mod descriptors;
mod hang;
mod jdk;
mod jvm;
mod launcher;
mod memory_file;
mod outline;
mod outline_cache;
mod outside;
mod own_code;
mod places;
mod processors;
mod refusal;
mod runner;
mod scope;
mod services;
mod setup;
mod sockets;
mod source_file;
mod step;
mod threads;
mod tracer;
mod tracker;
mod virtual_threads;
mod words;

pub use setup::Java;
