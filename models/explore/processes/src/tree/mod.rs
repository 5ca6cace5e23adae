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
mod members;
mod probe;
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
use curfew_process::proc;
use curfew_process::sandbox::{Gate, Instance, Role, Tracing};
use curfew_report::suite::Error;
use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use self::adjust::Adjustments;
pub(crate) use self::members::{Party, Process, Thread};
use self::members::{Stance, Substitute};
use self::probe::Probe;
use self::ticker::Ticker;
use self::time::Time;
use self::timeouts::Timeout;
pub(crate) use self::tracee::{Call, Tracee};
use self::tracee::{INTERRUPTED, RESTART_UNLESS_HANDLED, RESTARTS, Status};
use self::vdso::Vdso;
use crate::refusal::Refused;

pub(crate) const MAX_PROCESSES: usize = 500;
pub(crate) const MAX_THREADS: usize = 5000;
/// Descriptors are scarce, and each job has a tree.
const MAX_PROBES_KEPT_OPEN: usize = 64;
/// The length of the instruction `syscall`.
const INSTRUCTION: u64 = 2;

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
    traps_ticks: bool,
    /// The commands that have not yet been run, each with its program's name.
    gates: BTreeMap<Pid, (Gate, String)>,
    watched: Vec<Role>,
    time: Time,
    adjustments: Adjustments,
    ticker: Ticker,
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
    /// It has to be used by one thread, which has no children. Its processes die with that thread.
    pub fn new(sandbox: &'a Instance, processors: u8, traps_ticks: bool) -> io::Result<Self> {
        Ok(Self {
            sandbox,
            processes: BTreeMap::new(),
            threads: BTreeMap::new(),
            has_read_ticks: false,
            traps_ticks,
            gates: BTreeMap::new(),
            watched: Vec::new(),
            time: Time::new(),
            adjustments: Adjustments::new(processors),
            ticker: Ticker::start()?,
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

    pub fn next(&mut self) -> Flow<Event> {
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
        let is_crowded = self.threads.len() > MAX_PROBES_KEPT_OPEN;
        let runs = |thread: &mut Thread| {
            let can_move = thread.can_move();
            if is_crowded {
                thread.probe.close();
            }
            can_move
        };
        let before = switches();
        if self.runner.and_then(|runner| self.threads.get_mut(&runner)).is_some_and(runs) {
            return false;
        }
        let asleep = self.runner;
        let mut others = self.threads.iter_mut().filter(|(id, _)| Some(**id) != asleep);
        self.runner = others.find_map(|(id, thread)| runs(thread).then_some(*id));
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

    fn take(&mut self, tracee: Tracee, status: Status) -> Flow<Option<Event>> {
        if let Status::Ended(status) = status {
            return self.bury(tracee, status);
        }
        if let Status::Executed { former } = status
            && let Some(old) = self.threads.remove(&former)
        {
            let mut thread = Thread::new(tracee, tracee.0);
            (thread.call, thread.worked) = (old.call, old.worked);
            self.threads.insert(tracee, thread);
        }
        if matches!(status, Status::Signalled(libc::SIGSEGV))
            && self.traps_ticks
            && self.answer_for_ticks(tracee)
        {
            self.resume(tracee, 0);
            return Ok(None);
        }
        // A child may stop before its parent tells of it.
        let begun = self.adopt(tracee)?;
        let Some(thread) = self.threads.get_mut(&tracee) else { return Ok(None) };
        (thread.stance, self.current) = (Stance::Stopped, Some(tracee));
        match status {
            Status::Entering(call) => return Ok(self.enter(tracee, call)),
            Status::Leaving(result) => return Ok(self.leave(tracee, result)),
            Status::Executed { .. } => return self.execute(tracee).map(Some),
            Status::Cloned { child, waits } => {
                if waits {
                    self.resume(tracee, 0);
                    self.current = None;
                    self.threads
                        .entry(tracee)
                        .and_modify(|thread| thread.stance = Stance::Suspended);
                }
                return self.adopt(child);
            }
            Status::Stopped => {
                (thread.stance, self.current) = (Stance::Suspended, None);
                tracee.listen();
            }
            Status::Trapped => {
                let registers = tracee.registers();
                thread.stack =
                    thread.stack.or(registers.map(|it| it.rsp).filter(|_| thread.is_new));
                thread.is_new = false;
                restart_unless_handled(tracee, registers);
            }
            Status::Signalled(signal) => {
                if thread.stands_in_for.take_if(|sent| *sent == signal).is_some() {
                    tracee.disguise_signal();
                }
                thread
                    .restarting
                    .take_if(|_| tracee.standing().is_some_and(|it| it.catches(signal)));
                restart_unless_handled(tracee, tracee.registers());
                self.current = None;
                self.resume(tracee, signal);
            }
            Status::VforkDone | Status::Ended(_) => {}
        }
        Ok(begun)
    }

    fn adopt(&mut self, tracee: Tracee) -> Flow<Option<Event>> {
        if self.threads.contains_key(&tracee) {
            return Ok(None);
        }
        // It may have ended already.
        let Some(standing) = tracee.standing().filter(|it| it.is_traced) else { return Ok(None) };
        let is_process = !self.processes.contains_key(&standing.process);
        if is_process {
            // A parent that is killed as it forks never tells of its child.
            let parent = self.processes.get(&standing.parent).or(self.last_to_end.as_ref());
            let Some(child) = parent.map(Process::child) else { return Ok(None) };
            self.processes.insert(standing.process, child);
        }
        let thread = self.threads.entry(tracee).or_insert(Thread::new(tracee, standing.process));
        thread.is_new = !is_process;
        if self.processes.len() > MAX_PROCESSES || self.threads.len() > MAX_THREADS {
            return Err(Refused::ForkLoop(self.process_of(tracee).name.clone()).into());
        }
        Ok(is_process.then_some(Event::Begun(standing.process)))
    }

    fn execute(&mut self, tracee: Tracee) -> Flow<Event> {
        let (id, lead) = (tracee.0, self.time.clock.lead);
        self.gates.remove(&id);
        self.threads.entry(tracee).and_modify(|it| it.stack = tracee.registers().map(|it| it.rsp));
        let process = self.processes.get_mut(&id).expect("each thread has its process");
        (process.name, process.is_forked, process.has_begun) = (proc::name(id), false, true);
        process.timers.execute();
        process.vdso = match Vdso::patch(id, lead) {
            Err(error) if tracee.registers().is_some() => {
                return Err(Refused::NoClock(process.name.clone(), error).into());
            }
            vdso => vdso.unwrap_or_default(),
        };
        Ok(Event::Begun(id))
    }

    fn bury(&mut self, tracee: Tracee, status: ExitStatus) -> Flow<Option<Event>> {
        self.threads.remove(&tracee);
        self.may_be_quiet = true;
        if let Some((gate, name)) = self.gates.remove(&tracee.0)
            && let Some(why) = gate.failure()
        {
            return Err(Error::new(format!("cannot run {name}: {why}")).into());
        }
        let Some(process) = self.processes.remove(&tracee.0) else { return Ok(None) };
        self.threads.retain(|_, thread| thread.process != tracee.0);
        self.last_to_end = Some(process.child());
        Ok(Some(Event::Ended(tracee.0, Box::new(process), status)))
    }

    fn enter(&mut self, tracee: Tracee, call: Call) -> Option<Event> {
        // A watched thread stops once more if the filter has its call too.
        let thread = self.threads.get_mut(&tracee).filter(|thread| thread.call.is_none())?;
        let process = self.processes.get_mut(&thread.process)?;
        let is_same = |(old, _): &(Call, _)| {
            call.number == libc::SYS_restart_syscall
                || (old.number, old.sp) == (call.number, call.sp)
        };
        let clock = self.time.clock;
        let (call, timeout) = thread.restarting.take().filter(is_same).unwrap_or_else(|| {
            let of_socket = || self.adjustments.socket_timeout(tracee, &call, clock);
            (call, Timeout::of(tracee, &call, clock).or_else(of_socket))
        });
        (thread.call, thread.timeout) = (Some(call), timeout);
        let result =
            process.timers.enter(tracee, &call, clock).or_else(|| adjust::result_of(&call));
        if let Some(result) = result {
            substitute(tracee, thread, Substitute::Result(result));
        }
        self.time
            .expect(timeout.map(|it| it.deadline).into_iter().chain(process.timers.deadline()));
        self.time.note_call(process.party.role);
        Some(Event::Entering(tracee, call))
    }

    fn leave(&mut self, tracee: Tracee, mut result: i64) -> Option<Event> {
        let (thread, clock) = (self.threads.get_mut(&tracee)?, self.time.clock);
        let (call, timeout) = (thread.call.take()?, thread.timeout.take());
        let was_interrupted = std::mem::take(&mut thread.is_interrupted);
        match thread.substitute.take() {
            Some(Substitute::Rewind) => {
                tracee.set(libc::RIP, (call.ip - INSTRUCTION).cast_signed());
                tracee.set(libc::RAX, call.number);
                tracee.set(libc::ORIG_RAX, -1);
                return None;
            }
            Some(Substitute::Result(own)) => {
                tracee.set(libc::RAX, own);
                return Some(Event::Leaving(tracee, call, own));
            }
            None => {}
        }
        // After a handler, the result is that of whatever the signal has interrupted.
        let is_cut_short = call.number != libc::SYS_rt_sigreturn
            && (result == INTERRUPTED || RESTARTS.contains(&result));
        timeout.inspect(|timeout| timeout.tell_rest(tracee, &call, is_cut_short, clock));
        match timeout.filter(|timeout| timeout.deadline <= clock.now()) {
            Some(timeout) if is_cut_short => {
                timeout.expire(tracee, &call);
                result = timeout.result;
            }
            Some(timeout) if result == timeout.result && !was_interrupted => {
                self.count_short_wait(tracee, timeout)
            }
            _ if is_cut_short => {
                thread.restarting = Some((call, timeout));
                if result == INTERRUPTED && was_interrupted {
                    tracee.set(libc::RAX, RESTART_UNLESS_HANDLED);
                }
            }
            _ if result >= 0 => self.adjust(tracee, &call, result),
            _ => {}
        }
        Some(Event::Leaving(tracee, call, result))
    }
}

/// The guard would take the usual number for no call, -1, for a call of another architecture.
fn substitute(tracee: Tracee, thread: &mut Thread, substitute: Substitute) {
    tracee.set(libc::ORIG_RAX, libc::SYS_getpid);
    (thread.substitute, thread.timeout) = (Some(substitute), None);
}

/// A traced thread is also woken by signals that it ignores, and a few calls would then fail.
fn restart_unless_handled(tracee: Tracee, registers: Option<libc::user_regs_struct>) {
    let has_failed = |it: libc::user_regs_struct| {
        it.orig_rax.cast_signed() >= 0 && it.rax.cast_signed() == INTERRUPTED
    };
    if registers.is_some_and(has_failed) {
        tracee.set(libc::RAX, RESTART_UNLESS_HANDLED);
    }
}
