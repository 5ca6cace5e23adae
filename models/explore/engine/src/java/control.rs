//! The state of one execution, and the reasons for which it ends.

use std::collections::HashSet;
use std::time::Duration;

use curfew_jdwp::{Thread, Vm};
use curfew_process::sandbox::Instance;
use curfew_report::suite::Error;

use super::clock::Clock;
use super::gates::Gates;
use super::landmarks::{Landmark, Landmarks};
use super::process::Process;
use super::scope::{JDK, Scope};
use super::services::Services;
use super::setup::{Java, STEP_TIME};
use super::teller::Teller;
use super::threads::Threads;
use crate::{Director, End, Execution};

/// Why an execution cannot go on.
pub(super) enum Over {
    End(End),
    Jvm(curfew_jdwp::Error),
    BadInput(Error),
}

pub(super) type Going<T = ()> = Result<T, Over>;

impl From<curfew_jdwp::Error> for Over {
    fn from(error: curfew_jdwp::Error) -> Self {
        Self::Jvm(error)
    }
}

pub(super) fn uncontrolled<T>(why: impl Into<String>) -> Going<T> {
    Err(Over::End(End::Uncontrolled(why.into())))
}

pub(super) struct Control<'a, 'plan> {
    pub java: &'a Java,
    pub director: &'a mut Director<'plan>,
    pub sandbox: &'a Instance,
    /// It is dropped before `vm`, since a JVM that loses its debugger runs on.
    pub process: Process<'a>,
    pub vm: Vm,
    pub debug_port: u16,
    pub clock: Clock,
    pub landmarks: Landmarks,
    pub gates: Gates,
    /// It is known once the main class has been found.
    pub scope: Option<&'a Scope>,
    pub has_gates: bool,
    pub threads: Threads,
    pub services: Services,
    /// The thread that ran last, and its steps since the director was last asked.
    pub current: usize,
    pub steps: u64,
    /// How often it has been let through without a point in this step.
    pub passes: u32,
    /// How much of the output the director has seen.
    pub shown: usize,
    /// The program's time at the last signal.
    pub signalled_at: Option<Duration>,
    /// The real time for which the program has waited for other processes since.
    pub waited: Duration,
    /// Threads that have a hold of the runner's, besides any of an event's.
    pub computing: HashSet<Thread>,
    pub main_has_thrown: bool,
    pub uncaught: Option<String>,
    pub teller: Teller,
}

impl Control<'_, '_> {
    /// The time at which a wait that begins in this step runs out.
    pub fn after(&self, limit: Duration) -> Duration {
        let steps = STEP_TIME.saturating_mul(self.steps.try_into().unwrap_or(u32::MAX));
        self.director.now().saturating_add(steps).saturating_add(limit)
    }

    pub fn read_output(&mut self) -> Going<bool> {
        let is_new =
            self.process.read_output().map_err(|error| Over::BadInput(Error::new(error)))?;
        if self.process.output.len() > Execution::MOST_OUTPUT {
            return uncontrolled(format!("it prints over {} MiB", Execution::MOST_OUTPUT >> 20));
        }
        Ok(is_new)
    }

    /// Gives the director the new output, and sets the program's gates once start-up is over.
    pub fn show_output(&mut self) -> Going {
        self.read_output()?;
        self.director.printed(&self.process.output[self.shown..]);
        self.shown = self.process.output.len();
        if let Some(scope) = self.scope.filter(|_| self.director.is_armed() && !self.has_gates) {
            self.has_gates = true;
            self.landmarks.clear(&mut self.vm, Landmark::Wrote)?;
            let patterns = JDK.map(|prefix| format!("{prefix}*"));
            self.vm.report_loading_except(&patterns.each_ref().map(String::as_str))?;
            let classes = self.vm.classes()?;
            self.gates.add(&mut self.vm, scope, &classes)?;
        }
        Ok(())
    }
}
