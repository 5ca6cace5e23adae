//! Every process of one execution, under ptrace and on one clock.
//!
//! A filter stops each thread only at the calls that wait with a limit, or that have to be changed.
//! Once a role is *watched*, its threads stop at every call. The tree reports each stop as an event,
//! and lets the thread go on when it is asked for the next, unless that has been held.
//!
//! The tree is *quiet* when no thread can move by itself. All of it shares one processor with the
//! tracer, so a look at each thread is a snapshot, unless the tracer has lost that processor meanwhile.

mod adjust;
mod clock;
mod kept;
mod members;
mod probe;
mod stops;
#[allow(unsafe_code)]
mod ticker;
#[allow(unsafe_code)]
mod ticks;
mod time;
mod timeouts;
#[allow(unsafe_code)]
mod timers;
#[allow(unsafe_code)]
mod tracee;
#[allow(unsafe_code)]
mod vdso;

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::process::{Command, ExitStatus};

use curfew_explore::Flow;
use curfew_process::sandbox::{Gate, Instance, Role, Tracing};
use curfew_report::suite::Error;
use nix::errno::Errno;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use self::adjust::Adjustments;
pub(crate) use self::members::{Party, Process, Thread};
use self::members::{Stance, Substitute};
use self::probe::Probe;
use self::stops::substitute;
pub(crate) use self::stops::{MAX_PROCESSES, MAX_THREADS};
use self::ticker::Ticker;
use self::time::Time;
pub(crate) use self::time::with_slack;
pub(crate) use self::tracee::{Call, Tracee};
use crate::refusal::Refused;

#[derive(Debug)]
pub(crate) enum Event {
    /// A thread is about to make a call.
    Entering(Tracee, Call),
    Leaving(Tracee, Call, i64),
    /// A process has been forked, or has run a new program.
    Begun(Pid),
    Ended(Pid, Box<Process>, ExitStatus),
    Quiet,
    /// Some time has passed.
    Busy,
}

pub(crate) struct Tree<'a> {
    sandbox: &'a Instance,
    pub processes: BTreeMap<Pid, Process>,
    pub threads: BTreeMap<Tracee, Thread>,
    /// Whether the program has read the processor's counter after a jump. Only a trap shows that.
    pub has_read_ticks: bool,
    /// Whether files are dated by its clock. A program that is not in the tree has a clock of its own.
    pub dates_files: bool,
    traps_ticks: bool,
    /// The commands that have not yet been run, each with its program's name.
    gates: BTreeMap<Pid, (Gate, String)>,
    watched: Vec<Role>,
    time: Time,
    adjustments: Adjustments,
    ticker: Ticker,
    is_paused: bool,
    /// While init answers a call, the caller looks asleep.
    init: Probe,
    /// The thread of the last event.
    current: Option<Tracee>,
    /// Whether the last thread to go on has gone into a wait.
    may_be_quiet: bool,
    /// The last thread that was seen running, and so the likeliest to be.
    runner: Option<Tracee>,
    /// What a child of the process that ended last would be.
    last_to_end: Option<Process>,
}

impl<'a> Tree<'a> {
    /// It has to be used by one thread, of which no child may end meanwhile. Its processes die with
    /// that thread.
    pub fn new(sandbox: &'a Instance, processors: u8, traps_ticks: bool) -> io::Result<Self> {
        Ok(Self {
            sandbox,
            processes: BTreeMap::new(),
            threads: BTreeMap::new(),
            has_read_ticks: false,
            dates_files: true,
            traps_ticks,
            gates: BTreeMap::new(),
            watched: Vec::new(),
            time: Time::new(),
            adjustments: Adjustments::new(processors),
            ticker: Ticker::start()?,
            is_paused: false,
            init: Probe::new(sandbox.init(), sandbox.init()),
            current: None,
            may_be_quiet: false,
            runner: None,
            last_to_end: None,
        })
    }

    pub fn start(
        &mut self,
        party: Party,
        command: &Command,
        streams: &[(RawFd, BorrowedFd)],
        is_first_process: bool,
    ) -> Flow<Pid> {
        let traps_ticks = self.traps_ticks && party.role == Role::Program;
        let tracing = Tracing { stops: adjust::stops(party.role), is_first_process, traps_ticks };
        let (process, gate) =
            self.sandbox.spawn_for_tracing(party.role, command, streams, tracing)?;
        let id = process.pid();
        Tracee(id).seize().map_err(Refused::NoTracing)?;
        gate.open()?;
        self.processes.insert(id, Process::new(party));
        self.threads.insert(Tracee(id), Thread::new(Tracee(id), id));
        self.gates.insert(id, (gate, command.get_program().to_string_lossy().into()));
        Ok(id)
    }

    pub fn of(&self, role: Role) -> impl Iterator<Item = (Pid, &Process)> {
        self.processes.iter().filter(move |(_, it)| it.party.role == role).map(|(id, it)| (*id, it))
    }

    pub fn threads_of(&self, role: Role) -> impl Iterator<Item = (Tracee, &Thread)> {
        let has_role = move |thread: &Thread| self.processes[&thread.process].party.role == role;
        self.threads
            .iter()
            .filter(move |(_, thread)| has_role(thread))
            .map(|(id, thread)| (*id, thread))
    }

    pub fn process_of(&self, tracee: Tracee) -> &Process {
        &self.processes[&self.threads[&tracee].process]
    }

    pub fn has_counted_processors(&self) -> bool {
        self.adjustments.has_counted_processors
    }

    /// Has a role's threads stop at every call. One that is in a wait makes that call again.
    pub fn watch(&mut self, role: Role) {
        if !self.watched.contains(&role) {
            self.watched.push(role);
            self.interrupt_unseen(|process| process.party.role == role);
        }
    }

    pub fn stop_watching(&mut self, role: Role) {
        self.watched.retain(|watched| *watched != role);
    }

    fn interrupt_unseen(&mut self, is_meant: impl Fn(&Process) -> bool) {
        for (tracee, thread) in &mut self.threads {
            if is_meant(&self.processes[&thread.process])
                && thread.call.is_none()
                && thread.stance == Stance::Free
            {
                thread.is_interrupted = true;
                tracee.interrupt();
            }
        }
    }

    /// Whether it is the thread of the last event, and has not gone on.
    pub fn is_current(&self, tracee: Tracee) -> bool {
        self.current == Some(tracee)
    }

    /// Says whether these roles had any process left.
    pub fn kill(&self, roles: &[Role]) -> bool {
        let all: Vec<_> = roles.iter().flat_map(|&role| self.of(role)).collect();
        // It fails only if the process has just ended.
        all.iter().for_each(|(id, _)| _ = kill(*id, Signal::SIGKILL));
        !all.is_empty()
    }

    /// Keeps the thread of the last event where it is.
    pub fn hold(&mut self, tracee: Tracee) {
        self.current.take_if(|current| *current == tracee);
        self.threads.entry(tracee).and_modify(|thread| thread.stance = Stance::Held);
        self.may_be_quiet = true;
    }

    pub fn release(&mut self, tracee: Tracee) {
        if self.threads.get(&tracee).is_some_and(|thread| thread.stance == Stance::Held) {
            self.resume(tracee, 0);
        }
    }

    /// Puts a thread that is held as it enters a call back before that, where a handler can come first.
    pub fn rewind(&mut self, tracee: Tracee) {
        let thread =
            self.threads.get_mut(&tracee).filter(|it| it.call.is_some() && it.substitute.is_none());
        if let Some(thread) = thread {
            substitute(tracee, thread, Substitute::Rewind);
        }
    }

    /// Signals a process, and says whether its main thread takes the signal.
    ///
    /// Linux gives it to that thread unless it is blocked there, and programs rely on that. But Linux
    /// passes over a thread that is stopped for its tracer, so it is told which one to take.
    pub fn signal(&mut self, process: Pid, signal: Signal) -> bool {
        let (main, number) = (Tracee(process), signal as i32);
        let is_for_main =
            signal != Signal::SIGKILL && main.standing().is_some_and(|it| it.accepts(number));
        if is_for_main {
            self.threads.entry(main).and_modify(|thread| thread.stands_in_for = Some(number));
            main.signal(process, number);
        } else {
            // It fails only if the process has just ended.
            let _ = kill(process, signal);
        }
        is_for_main
    }

    /// Until the next event is asked for, nothing interrupts the caller's other waits.
    pub fn pause(&mut self) {
        self.ticker.stop();
        self.is_paused = true;
    }

    /// Kills every process, and returns once none is left for the tracer to bury.
    pub fn kill_all(&mut self) {
        while self.kill(&[Role::Program, Role::Client, Role::Service, Role::Check]) {
            // The execution is over, so nothing that goes wrong here can matter to it.
            let _ = self.next();
        }
    }

    pub fn next(&mut self) -> Flow<Event> {
        if std::mem::take(&mut self.is_paused) {
            self.ticker.hurry();
        }
        loop {
            if let Some(tracee) = self.current.take() {
                self.resume(tracee, 0);
            }
            self.keep_time();
            if std::mem::take(&mut self.may_be_quiet) {
                if self.is_quiet() {
                    return self.confirm_quiet();
                }
                self.ticker.hurry();
            }
            let change = match tracee::wait(true) {
                Err(Errno::ECHILD) => return Ok(Event::Quiet),
                change => change.map_err(Error::new)?,
            };
            match change {
                Some((tracee, status)) => {
                    if let Some(event) = self.take(tracee, status)? {
                        return Ok(event);
                    }
                }
                None if self.is_quiet() => return self.confirm_quiet(),
                None => {
                    self.ticker.relax();
                    return Ok(Event::Busy);
                }
            }
        }
    }

    /// A thread that has ended looks asleep, and its end may wake others once the tracer has seen it.
    fn confirm_quiet(&mut self) -> Flow<Event> {
        match tracee::wait(false) {
            Ok(Some((tracee, status))) => Ok(self.take(tracee, status)?.unwrap_or(Event::Busy)),
            _ => Ok(Event::Quiet),
        }
    }

    /// Whether no thread can move, those that are stopped for the tracer's own purposes aside.
    pub fn is_quiet(&mut self) -> bool {
        let switches = || {
            let usage = getrusage(UsageWho::RUSAGE_THREAD).expect("the argument is valid");
            usage.voluntary_context_switches() + usage.involuntary_context_switches()
        };
        let before = switches();
        if self
            .runner
            .and_then(|runner| self.threads.get_mut(&runner))
            .is_some_and(Thread::can_move)
        {
            return false;
        }
        let asleep = self.runner;
        let mut others = self.threads.iter_mut().filter(|(id, _)| Some(**id) != asleep);
        self.runner = others.find_map(|(id, thread)| thread.can_move().then_some(*id));
        self.runner.is_none()
            && self.init.state() == Some(b'S')
            && self.init.has_left_run_queue()
            && switches() == before
    }

    fn resume(&mut self, tracee: Tracee, signal: i32) {
        let Some(thread) = self.threads.get_mut(&tracee) else { return };
        let process = &self.processes[&thread.process];
        let is_watched = process.has_socket_limits || self.watched.contains(&process.party.role);
        thread.stance = Stance::Free;
        tracee.resume(thread.call.is_some() || (is_watched && process.has_begun), signal);
        self.runner = Some(tracee);
        self.may_be_quiet = thread.timeout.is_some();
    }
}
