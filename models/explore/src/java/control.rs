//! One execution: asks the director for each move, and carries it out.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::Duration;

use curfew_jvm::{Clock, Thread, Vm};
use curfew_report::suite::{Error, Result};
use nix::sys::signal::{Signal, kill};
use rustc_hash::FxBuildHasher;

use super::gates::Gates;
use super::landmarks::{Landmark, Landmarks};
use super::process::{self, Jvm, Process};
use super::scope::{JDK, Scope};
use super::story::Teller;
use super::threads::{State, Threads};
use super::watch::Services;
use super::{Java, STEP_TIME};
use crate::{Director, End, Execution, Move, Point, Story};

/// Why an execution cannot go on.
pub(super) enum Over {
    End(End),
    Jvm(curfew_jvm::Error),
    BadInput(Error),
}

pub(super) type Going<T = ()> = std::result::Result<T, Over>;

impl From<curfew_jvm::Error> for Over {
    fn from(error: curfew_jvm::Error) -> Self {
        Self::Jvm(error)
    }
}

pub(super) fn uncontrolled<T>(why: impl Into<String>) -> Going<T> {
    Err(Over::End(End::Uncontrolled(why.into())))
}

pub(super) struct Control<'a, 'plan> {
    pub java: &'a Java,
    pub director: &'a mut Director<'plan>,
    /// It is dropped before `vm`, since a JVM that loses its debugger runs on.
    pub process: Process,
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
    shown: usize,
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

impl<'a, 'plan> Control<'a, 'plan> {
    pub fn run(
        java: &'a Java,
        mut jvm: Jvm,
        director: &'a mut Director<'plan>,
    ) -> Result<Execution> {
        let (clock, landmarks) = match prepare(&mut jvm.vm) {
            Ok(prepared) => prepared,
            Err(error) => {
                return Ok(Execution::new(
                    End::Uncontrolled(error.to_string()),
                    jvm.process.kill(),
                ));
            }
        };
        let mut threads = Threads::default();
        threads.add(jvm.main, "main".into(), State::Ready);
        let mut control = Self {
            java,
            teller: Teller::new(director.is_traced()),
            director,
            process: jvm.process,
            vm: jvm.vm,
            debug_port: jvm.debug_port,
            clock,
            landmarks,
            gates: Gates::default(),
            scope: None,
            has_gates: false,
            threads,
            services: Services::default(),
            current: 0,
            steps: 0,
            passes: 0,
            shown: 0,
            signalled_at: None,
            waited: Duration::ZERO,
            computing: HashSet::new(),
            main_has_thrown: false,
            uncaught: None,
        };
        let Err(over) = control.follow_director();
        control.finish(over)
    }

    fn follow_director(&mut self) -> Going<std::convert::Infallible> {
        // The launcher's search for the main class is not yet the program.
        self.step()?;
        self.steps = 0;
        loop {
            match self.ask()? {
                Move::Run(number) => self.run_thread(number)?,
                Move::Signal(signal) => self.send(signal)?,
                Move::Stop => return Err(Over::End(End::Stopped)),
            }
        }
    }

    fn finish(mut self, over: Over) -> Result<Execution> {
        let end = match over {
            Over::End(end) => end,
            Over::Jvm(curfew_jvm::Error::Ended) => self.process.end(),
            Over::Jvm(error) => End::Uncontrolled(error.to_string()),
            Over::BadInput(error) => return Err(error),
        };
        let story = if self.director.is_traced() { self.story(&end) } else { Story::default() };
        let output = self.process.kill();
        self.director.printed(&output[self.shown..]);
        if self.scope.is_none() && matches!(end, End::Exit(_)) {
            return Err(process::failure("the JVM cannot load the main class", &output));
        }
        if self.has_gates && matches!(end, End::Exit(_) | End::Killed(_)) {
            self.java.refuse_unseen_packages(&self.gates.own_classes)?;
        }
        let has_failed = self.uncaught.is_some() || !self.has_gates;
        if has_failed && String::from_utf8_lossy(&output).contains("Address already in use") {
            let why =
                "its port is in use, perhaps by another execution; give `--jobs 1`, or port 0";
            return Ok(Execution::new(End::Uncontrolled(why.into()), output));
        }
        Ok(Execution { panic: self.uncaught, story, ..Execution::new(end, output) })
    }

    fn ask(&mut self) -> Going<Move> {
        self.settle()?;
        self.look_at_monitors()?;
        if self.threads.ready().is_empty() && self.threads.any_in_the_kernel() {
            self.wait_for_the_outside()?;
        }
        self.show_output()?;
        let (ready, sleeping) = (self.threads.ready(), self.threads.sleeping());
        let point = Point {
            steps: std::mem::take(&mut self.steps),
            site: self.site()?,
            yields: self.yields(),
            is_ending: self.end_ahead().is_some(),
            ready: &ready,
            sleeping: &sleeping,
        };
        Ok(self.director.next(&point))
    }

    /// It is the same in every execution, which the JVM's ids of classes and methods are not.
    fn site(&mut self) -> Going<u64> {
        let stack = &self.threads[self.current].stack;
        let offsets: Vec<_> = stack.iter().map(|at| at.index).collect();
        let Some(&gate) = stack.first().filter(|at| self.gates.get(**at).is_some()) else {
            return Ok(FxBuildHasher.hash_one(offsets));
        };
        let method = self.vm.method(gate)?;
        let class = self.vm.class_name(gate.class)?;
        Ok(FxBuildHasher.hash_one((class, method.name, method.descriptor, offsets)))
    }

    fn yields(&self) -> bool {
        let thread = &self.threads[self.current];
        thread.state == State::Ready
            && thread.stack.first().is_some_and(|at| self.gates.yields(*at))
    }

    fn send(&mut self, signal: Signal) -> Going {
        self.signalled_at = Some(self.director.now());
        self.waited = Duration::ZERO;
        self.tell_signal(signal)?;
        // It fails only if the JVM has ended, which the next look shows.
        let _ = kill(self.process.child.pid(), signal);
        Ok(())
    }

    fn run_thread(&mut self, number: usize) -> Going {
        // The program's clock moves only at moments at which the director is always asked.
        if number != self.current || self.threads[number].state != State::Ready {
            self.clock.set(&mut self.vm, self.director.now())?;
        }
        self.current = number;
        let lease = self.director.lease();
        loop {
            let had_gates = self.has_gates;
            self.step()?;
            let goes_on = self.threads[number].state == State::Ready && !self.yields();
            let is_leased = self.steps < lease.steps && !lease.stops_at_points;
            if !goes_on || !is_leased || self.has_gates != had_gates {
                return Ok(());
            }
            if self.threads.any_in_the_kernel() {
                self.settle()?;
            }
        }
    }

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

fn prepare(vm: &mut Vm) -> curfew_jvm::Result<(Clock, Landmarks)> {
    vm.report_threads()?;
    vm.report_contention()?;
    vm.report_ends_of_waits()?;
    Ok((Clock::take(vm)?, Landmarks::set(vm)?))
}
