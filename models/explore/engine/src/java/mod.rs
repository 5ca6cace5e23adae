//! Java programs. Each execution is a new JVM, whose threads are held and released through its debug
//! interface and whose clock is the director's.
//!
//! The points are breakpoints, set through JDWP over loopback. A small agent stands in for the native
//! methods that read the clock, wait and start threads. No class is rewritten, and monitors, hooks and
//! signals are the JVM's own. After each step, we wait until the kernel shows every thread asleep.

mod clock;
mod command;
mod control;
mod drive;
mod gates;
mod hang;
mod landmarks;
mod outside;
mod process;
mod scope;
mod services;
mod setup;
mod sockets;
mod step;
mod story;
mod teller;
mod threads;
mod watch;

use std::ffi::OsString;
use std::time::Duration;

use curfew_process::sandbox::Instance;
use curfew_report::suite::{Result, Section};

use self::control::Control;
use self::process::Launch;
use self::scope::Scope;
pub use self::setup::Java;
use self::setup::STEP_TIME;
use crate::{Director, End, Execution, Program, Runner, Workplace};

impl Program for Java {
    fn name(&self) -> String {
        self.command.name.clone()
    }

    fn step_time(&self) -> Duration {
        STEP_TIME
    }

    fn arguments(&self) -> Vec<OsString> {
        self.command.possible_paths()
    }

    fn runner(&self, workplace: &Workplace) -> Result<Box<dyn Runner + '_>> {
        Ok(Box::new(JavaRunner { java: self, workplace: workplace.clone() }))
    }

    fn sections(&self) -> Vec<Section> {
        self.scope.get().map(Scope::section).into_iter().collect()
    }
}

struct JavaRunner<'a> {
    java: &'a Java,
    workplace: Workplace,
}

impl Runner for JavaRunner<'_> {
    fn run(&mut self, sandbox: &Instance, director: &mut Director) -> Result<Execution> {
        match process::launch(self.java, &self.workplace, sandbox, director)? {
            Launch::Held(jvm) => Control::run(self.java, sandbox, *jvm, director),
            Launch::Refused { why, output } => Ok(Execution::new(End::Uncontrolled(why), output)),
        }
    }
}
