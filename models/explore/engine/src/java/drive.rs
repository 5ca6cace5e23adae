//! One execution: asks the director for each move, and carries it out.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::Duration;

use curfew_jdwp::Vm;
use curfew_process::sandbox::Instance;
use curfew_report::suite::Result;
use nix::sys::signal::Signal;
use rustc_hash::FxBuildHasher;

use super::clock::Clock;
use super::control::{Control, Going, Over};
use super::gates::Gates;
use super::landmarks::Landmarks;
use super::process::{self, Jvm};
use super::services::Services;
use super::setup::Java;
use super::teller::Teller;
use super::threads::{State, Threads};
use crate::{Director, End, Execution, Move, Point, Story};

impl<'a, 'plan> Control<'a, 'plan> {
    pub fn run(
        java: &'a Java,
        sandbox: &'a Instance,
        mut jvm: Jvm<'a>,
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
            sandbox,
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
            Over::Jvm(curfew_jdwp::Error::Ended) => self.process.end(),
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
        self.sandbox.signal(&self.process.child, signal).map_err(Over::BadInput)
    }

    fn run_thread(&mut self, number: usize) -> Going {
        // The program's clock moves only at moments at which the director is always asked.
        if number != self.current || self.threads[number].state != State::Ready {
            self.clock.set(&mut self.vm, self.director.now())?;
        }
        if let Some(time) = self.director.time_for_files() {
            self.sandbox.set_time(time).map_err(Over::BadInput)?;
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
}

fn prepare(vm: &mut Vm) -> curfew_jdwp::Result<(Clock, Landmarks)> {
    vm.report_threads()?;
    vm.report_contention()?;
    vm.report_ends_of_waits()?;
    Ok((Clock::take(vm)?, Landmarks::set(vm)?))
}
