//! Holds the threads of one process at their gates, and lets one go whenever none can move.

use std::io::ErrorKind;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use curfew_jdwp::{Error as VmError, Listener, Tasks, Thread};
use curfew_process::POLL_MILLIS;
use curfew_spec::{Actor, Op, Reply, Scenario};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::gate::{Gate, Party, Role, Station, StepGate};
use super::inside::{Inside, News};
use super::lost::{Lost, Uncontrolled};
use super::observed::{Happening, Steered};
use super::pilot::{Choice, Pilot, View};
use super::pipes::Pipes;
use super::token::{Gates, Setup};

/// A runtime that spins is never quiet, so after this long it is taken to be waiting.
const LONGEST_STEP: Duration = Duration::from_millis(250);
/// For a timer of the scenario's, which takes about 100 ms.
const LONGEST_TIMER: Duration = Duration::from_secs(2);
/// Far more threads than a scenario can have.
const MAX_HELD: usize = 2048;

/// What came of one look at the process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// A party had its turn.
    Moved,
    /// Some are held, and will get their turn.
    Holding,
    /// The process is on its own.
    Free,
}

/// How a held party is let go.
enum Latch {
    Line(String),
    Breakpoint(Thread),
    Signal(Pid, Signal),
}

impl Latch {
    fn thread(&self) -> Option<Thread> {
        if let Self::Breakpoint(thread) = self { Some(*thread) } else { None }
    }
}

pub(crate) struct Controller<'a> {
    /// The normalised copy.
    scenario: Scenario,
    setup: Setup,
    /// Whether the adapter is the built-in one for JVMs.
    is_jvm: bool,
    pilot: &'a mut dyn Pilot,
    pipes: Pipes,
    listener: Option<Listener>,
    inside: Option<Inside>,
    /// The process that uses the gates, once it has come to one.
    user: Option<(Pid, Tasks)>,
    /// How often it has been looked at since a thread last moved.
    looks: u8,
    /// Side by side, in the order of the parties.
    held: Vec<Gate>,
    latches: Vec<Latch>,
    history: Vec<Happening>,
    turns_left: usize,
    /// The block that waits for a timer. Nobody else moves meanwhile, so that the run repeats.
    timed: Option<Actor>,
    /// At the last look no thread could move, and none was let go.
    is_idle: bool,
    /// The JVM has said that it is ending.
    is_ending: bool,
}

impl<'a> Controller<'a> {
    pub fn new(
        scenario: &Scenario,
        setup: Setup,
        is_jvm: bool,
        pilot: &'a mut dyn Pilot,
        folder: &Path,
    ) -> Result<Self, Uncontrolled> {
        let listener = setup.gates.are_inside().then(Listener::bind).transpose();
        Ok(Self {
            scenario: scenario.normalised(),
            listener: listener.map_err(Uncontrolled::Debugger)?,
            setup,
            is_jvm,
            pilot,
            pipes: Pipes::create(folder).map_err(Uncontrolled::Pipes)?,
            inside: None,
            user: None,
            looks: 0,
            held: Vec::new(),
            latches: Vec::new(),
            history: Vec::new(),
            turns_left: 1000 + 20 * scenario.ops().count(),
            timed: None,
            is_idle: false,
            is_ending: false,
        })
    }

    /// Offers the gates to a command that has no argument yet, since a JVM's flag comes first.
    pub fn offer(&self, command: &mut Command) {
        // An adapter has no say in the place of `main`, but the built-in one can put others around it.
        let first = usize::from(self.setup.gates != Gates::Steps);
        let thread =
            |&index: &usize| self.scenario.threads().skip(first).find(|id| id.index() == index);
        let hooks = self.setup.hooks.iter().filter_map(thread);
        let hooks: Vec<_> = hooks.map(|hook| &*self.scenario.thread(hook).name).collect();
        command.env("CURFEW_GATES", self.pipes.folder()).env("CURFEW_HOOK_ORDER", hooks.join(" "));
        command.args(self.listener.as_ref().map(Listener::flag));
        if self.setup.gates == Gates::Steps {
            command.arg("-Dcurfew.steps=true");
        }
    }

    /// Waits for a JVM that was given the flag.
    pub fn connect(&mut self, pid: Pid, worth_waiting: impl FnMut() -> bool) -> Result<(), Lost> {
        if let Some(listener) = self.listener.take() {
            let (vm, main) = listener.accept(pid.as_raw().cast_unsigned(), worth_waiting)?;
            self.inside = Some(Inside::new(vm, main, self.setup.gates)?);
        }
        Ok(())
    }

    /// How long to wait for the bell. No bell tells of a breakpoint, or of a thread that blocks.
    pub fn poll_millis(&mut self) -> u8 {
        self.looks = self.looks.saturating_add(1);
        match (&self.user, &self.inside) {
            (None, None) => POLL_MILLIS,
            (_, Some(_)) if self.looks == 1 => 0,
            _ => self.looks.div_ceil(2).min(POLL_MILLIS),
        }
    }

    pub fn bell(&self) -> BorrowedFd<'_> {
        self.pipes.bell()
    }

    /// Gives a party its turn if the time has come. `waited` is the time since the last turn, and
    /// `hang_after` the silence after which nothing more is expected.
    pub fn advance(
        &mut self,
        root: Pid,
        waited: Duration,
        hang_after: Duration,
    ) -> Result<Pace, Lost> {
        let pace = match self.try_to_advance(root, waited, hang_after) {
            Err(Lost::Control(Uncontrolled::Debugger(VmError::Ended))) => {
                self.is_ending = true;
                Pace::Free
            }
            other => other?,
        };
        if self.is_jvm && (self.is_idle || (pace == Pace::Free && !self.is_ending)) {
            self.nudge();
        }
        Ok(pace)
    }

    fn try_to_advance(
        &mut self,
        root: Pid,
        waited: Duration,
        hang_after: Duration,
    ) -> Result<Pace, Lost> {
        self.is_idle = false;
        if self.is_ending {
            self.is_idle = self.inside.as_mut().is_none_or(Inside::leave);
            return Ok(Pace::Free);
        }
        let vm_is_quiet = self.take_breakpoints()?;
        self.take_lines(root)?;
        if self.held.is_empty() {
            return Ok(Pace::Free);
        }
        let Some((user, tasks)) = self.user.as_mut().filter(|_| self.turns_left > 0) else {
            // The scenario has not begun, or it goes on without end and is left to the time limit.
            while !self.held.is_empty() {
                self.release(0)?;
            }
            return Ok(Pace::Free);
        };
        let has_been_asked = self.inside.is_some() && *user == root;
        let is_quiet = vm_is_quiet && (has_been_asked || tasks.are_quiet().unwrap_or(false));
        // A thread may have come to a gate just before it fell asleep.
        self.take_lines(root)?;
        if (!is_quiet && waited < LONGEST_STEP) || (self.timed.is_some() && waited < LONGEST_TIMER)
        {
            return Ok(Pace::Holding);
        }
        let view = View { scenario: &self.scenario, held: &self.held, waited, hang_after };
        let Choice::Release(index) = self.pilot.choose(&view) else {
            self.is_idle = true;
            return Ok(Pace::Holding);
        };
        let gate = self.held[index].clone();
        self.timed = gate.actor().filter(|_| gate.starts_timer(&self.scenario));
        self.history.push(Happening::Passed(gate));
        self.turns_left -= 1;
        self.release(index)?;
        Ok(Pace::Moved)
    }

    /// Wakes the thread of the built-in Java adapter that reads the answers. HotSpot's exit waits
    /// 300 ms for a thread that is blocked in native code, which is longer than the rest of a run.
    fn nudge(&mut self) {
        if self.user.is_some() {
            // A nudge that is lost only costs time.
            let _ = self.pipes.answer("");
        }
    }

    /// Says whether the JVM is quiet, or `true` if it has no gates inside.
    fn take_breakpoints(&mut self) -> Result<bool, Lost> {
        while let Some(inside) = &mut self.inside {
            match inside.next(&self.scenario)? {
                // Only the timed block moves, and to hold it would let others move during its wait.
                News::Arrived(_, thread) if self.timed.is_some() => inside.release(thread)?,
                News::Arrived(gate, thread) => self.hold(gate, Latch::Breakpoint(thread)),
                News::Quiet => break,
                News::Busy => return Ok(false),
                News::Ended => return Err(VmError::Ended.into()),
            }
        }
        Ok(true)
    }

    fn take_lines(&mut self, root: Pid) -> Result<(), Lost> {
        for text in self.pipes.arrivals()? {
            let Some(gate) = Gate::parse(&self.scenario, &text) else {
                let text = crate::text::cut(&text);
                return Err(Lost::Fault(format!(
                    "the adapter waits at `{text}`, which is no gate"
                )));
            };
            if self.held.len() == MAX_HELD {
                return Err(Lost::Fault("the adapter does not wait at its gates".into()));
            }
            let user = match &self.user {
                Some((user, _)) => *user,
                None => {
                    let user = self.pipes.user(root);
                    self.user.insert((user, Tasks::of(user.as_raw().cast_unsigned())?)).0
                }
            };
            self.timed.take_if(|actor| gate.actor() == Some(*actor));
            if let Station::Printing(line) = gate.place
                && let (Some(Op::Signal(signal)), Reply::Ok) = (self.scenario.op(line), line.reply)
            {
                let real = Signal::try_from(signal.number()).expect("every Unix has these signals");
                let sender = Gate { party: Party::Sender(signal), place: Station::Sending(signal) };
                self.hold(sender, Latch::Signal(user, real));
            }
            self.hold(gate, Latch::Line(text));
        }
        Ok(())
    }

    fn hold(&mut self, gate: Gate, latch: Latch) {
        if self.user.is_some() && self.turns_left > 0 {
            self.history.push(Happening::Arrived(gate.clone()));
        }
        self.looks = 0;
        // Not in the order of arrival, which is the kernel's choice.
        let index = self.held.partition_point(|other| other.party <= gate.party);
        self.held.insert(index, gate);
        self.latches.insert(index, latch);
    }

    fn release(&mut self, index: usize) -> Result<(), Lost> {
        self.looks = 0;
        let is_end = self.held.remove(index).role() == Some(Role::Step(StepGate::End));
        match self.latches.remove(index) {
            Latch::Line(text) => match self.pipes.answer(&text) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Err(Lost::Fault(
                        "the adapter does not read the answers at its gates".into(),
                    ));
                }
                answered => answered?,
            },
            Latch::Breakpoint(thread) => {
                let inside = self.inside.as_mut().expect("a breakpoint is inside");
                let others = Vec::from_iter(self.latches.iter().filter_map(Latch::thread));
                if is_end && !others.is_empty() {
                    inside.hold_to_the_end(others)?;
                }
                inside.release(thread)?;
            }
            // It fails only if the process has ended, which the caller is about to see.
            Latch::Signal(user, signal) => _ = kill(user, signal),
        }
        Ok(())
    }

    /// Why the run's end may be the debugger's doing, given all that the process wrote.
    pub fn doubt(&self, has_ended: bool, output: &str) -> Option<Uncontrolled> {
        self.inside.as_ref()?;
        if output.lines().any(|line| line.starts_with("# C") && line.contains("[libjdwp.")) {
            return Some(Uncontrolled::AgentCrashed);
        }
        if self.is_ending && !has_ended {
            return Some(Uncontrolled::AgentLeft);
        }
        // The dump after QUIT lists the agent's threads, with their names in quotes.
        let complaint =
            output.lines().find(|line| line.contains("JDWP") && !line.starts_with('"'))?;
        Some(Uncontrolled::AgentFailed(crate::text::cut(complaint)))
    }

    /// What happened, unless the adapter has no gates. Kill the process first: this lets go of it.
    pub fn finish(self) -> Option<Steered> {
        self.user.map(|_| Steered::new(&self.scenario, self.setup, self.history))
    }
}
