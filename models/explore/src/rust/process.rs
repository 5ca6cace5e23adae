//! The process of one execution, from its fork to the end of its last descendant.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

use curfew_linked::{Intent, MOST_THREADS, Message, Notice, Order, Refusal};
use curfew_report::suite::{Error, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use syscalls::x86_64::Sysno;

use super::calls;
use super::log::Log;
use super::outside::{self, State};
use super::server::Server;
use crate::program::{End, Execution};

/// How long a thread or a child may run or block out of our sight, on a clock that load slows down.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_micros(500);

/// Why an execution goes no further.
pub(super) enum Over {
    Ended(End),
    Error(Error),
}

pub(super) type Ongoing<T> = std::result::Result<T, Over>;

impl Over {
    pub fn uncontrolled(why: impl Into<String>) -> Self {
        Self::Ended(End::Uncontrolled(why.into()))
    }
}

impl From<Error> for Over {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// A moment at which no thread runs.
pub(super) struct Standstill {
    pub steps: u64,
    pub site: u64,
    pub yields: bool,
    pub is_ending: bool,
    pub has_written: bool,
    pub ready: Vec<usize>,
    pub sleeping: Vec<(usize, Duration)>,
}

/// What the runtime has said on the way.
#[derive(Default)]
pub(super) struct Findings {
    pub log: Log,
    pub notices: Vec<Notice>,
    pub has_forked: bool,
}

pub(super) struct Process<'a> {
    server: &'a mut Server,
    /// From its start to its end.
    pid: Option<Pid>,
    output_read: usize,
    findings: Findings,
}

impl<'a> Process<'a> {
    pub fn new(server: &'a mut Server) -> Self {
        Self { server, pid: None, output_read: 0, findings: Findings::default() }
    }

    pub fn order(&mut self, order: Order) -> Ongoing<()> {
        Ok(self.server.send(order)?)
    }

    pub fn signal(&mut self, signal: Signal) -> Ongoing<()> {
        self.findings.log.signal(signal);
        kill(self.pid.expect("it has started"), signal).map_err(Error::new)?;
        self.order(Order::Look)
    }

    pub fn new_output(&mut self) -> Result<Vec<u8>> {
        let output = self.server.output_from(self.output_read)?;
        self.output_read += output.len();
        Ok(output)
    }

    /// Takes messages until no thread runs.
    pub fn standstill(&mut self) -> Ongoing<Standstill> {
        loop {
            self.await_message()?;
            match self.server.message()? {
                Message::Hello { is_instrumented } => self.greet(is_instrumented)?,
                Message::Started(pid) => self.pid = Some(Pid::from_raw(pid)),
                Message::Point { steps, site, intent, has_written, threads } => {
                    if has_written && self.server.output_length()? > Execution::MOST_OUTPUT {
                        let most = Execution::MOST_OUTPUT >> 20;
                        return Err(Over::uncontrolled(format!("it prints more than {most} MiB")));
                    }
                    let (mut ready, mut sleeping) = (Vec::new(), Vec::new());
                    for &[thread, until] in threads {
                        match until {
                            0 => ready.push(thread as usize),
                            _ => sleeping.push((thread as usize, Duration::from_nanos(until))),
                        }
                    }
                    // A child writes without the runtime's knowledge.
                    let has_written = has_written || self.findings.has_forked;
                    let (yields, is_ending) = (intent == Intent::Yield, intent == Intent::Exit);
                    return Ok(Standstill {
                        steps,
                        site,
                        yields,
                        is_ending,
                        has_written,
                        ready,
                        sleeping,
                    });
                }
                Message::Settle => {
                    self.findings.has_forked = true;
                    self.await_children()?;
                    self.order(Order::Look)?;
                }
                Message::Notice(notice) => self.findings.notices.push(notice),
                Message::Trace(trace) => self.findings.log.trace(&trace),
                Message::Repeats => self.findings.log.has_gaps = true,
                Message::Waits { thread, waiting, other } => {
                    self.findings.log.waits.push((thread, waiting, other));
                }
                Message::Refused(refusal, detail) => {
                    return Err(Over::uncontrolled(reason(refusal, detail)));
                }
                Message::Ended(status) => {
                    self.pid = None;
                    return Err(Over::Ended(end_of(ExitStatus::from_raw(status))));
                }
            }
        }
    }

    fn greet(&self, is_instrumented: bool) -> Ongoing<()> {
        if !is_instrumented {
            return Err(Over::uncontrolled("its build left the atomic operations as they were"));
        }
        if outside::states(self.server.process.pid()).len() > 1 {
            return Err(Over::uncontrolled("a library of its starts a thread before `main`"));
        }
        Ok(())
    }

    /// One call that blocks out of our sight stops the only thread that runs.
    fn await_message(&mut self) -> Ongoing<()> {
        if self.server.receive()? {
            return Ok(());
        }
        let mut clock = self.server.process.clock();
        let before = clock.advance();
        while !self.server.receive()? {
            if let Some(status) = self.server.process.try_wait().map_err(Error::new)? {
                self.pid = None;
                let end = end_of(status);
                return Err(Over::uncontrolled(format!("it ended with `{end}` before `main`")));
            }
            if clock.advance() > before + LONGEST_SILENCE {
                return Err(Over::uncontrolled(self.reason_for_silence()));
            }
        }
        Ok(())
    }

    fn reason_for_silence(&self) -> String {
        let states = outside::states(self.pid.unwrap_or(self.server.process.pid()));
        // The threads that wait for their turn are all in `futex`.
        match states.into_iter().find(|&state| state != State::Asleep(Some(Sysno::futex))) {
            Some(State::Asleep(Some(call))) => format!("it is blocked in `{}`", call.name()),
            Some(State::Busy) => format!(
                "a thread ran for {LONGEST_SILENCE:?} with no atomic operation and no system call"
            ),
            Some(State::Asleep(None)) | None => "it is blocked in a call of the kernel's".into(),
        }
    }

    /// The processes that the execution has started, and theirs.
    fn children(&self) -> Vec<Pid> {
        let mut family =
            if self.findings.has_forked { self.server.process.descendants() } else { Vec::new() };
        family.retain(|&process| Some(process) != self.pid && !outside::states(process).is_empty());
        family
    }

    fn await_children(&mut self) -> Ongoing<()> {
        let mut clock = self.server.process.clock();
        let mut before = None;
        let is_busy = |child: &Pid| outside::states(*child).contains(&State::Busy);
        // One that was seen asleep may be woken by the next that is looked at, so we look twice.
        while let Some(busy) = (0..2).find_map(|_| self.children().into_iter().find(is_busy)) {
            let now = clock.advance();
            if now > *before.get_or_insert(now) + LONGEST_SILENCE {
                let name = outside::name(busy);
                return Err(Over::uncontrolled(format!("its child process `{name}` stays busy")));
            }
            thread::sleep(LOOK_EVERY);
        }
        let own = outside::executable(self.server.process.pid());
        if self.children().into_iter().any(|child| outside::executable(child) == own) {
            return Err(Over::uncontrolled(
                "it runs a copy of itself as another process, by `fork`",
            ));
        }
        Ok(())
    }

    /// The name of a child that may go on by itself.
    pub fn sleeping_child(&self) -> Option<String> {
        let may_go_on = |child: &Pid| outside::states(*child).iter().any(|s| !s.waits_for_others());
        self.children().into_iter().find(may_go_on).map(outside::name)
    }

    /// Lets up to `limit` of real time pass, until a thread can move.
    pub fn await_outside(&mut self, mut now: Standstill, limit: Duration) -> Ongoing<Standstill> {
        let started = Instant::now();
        while now.ready.is_empty() && started.elapsed() < limit {
            thread::sleep(limit / 100 + LOOK_EVERY);
            self.await_children()?;
            self.order(Order::Look)?;
            let Standstill { ready, sleeping, .. } = self.standstill()?;
            now = Standstill { ready, sleeping, ..now };
        }
        Ok(now)
    }

    /// Kills whatever is left of it.
    pub fn finish(mut self) -> Result<Findings> {
        if let Some(pid) = self.pid {
            // These fail only if the process has just ended.
            let _ = kill(pid, Signal::SIGKILL);
            while !(self.server.receive()? && matches!(self.server.message()?, Message::Ended(_))) {
                if self.server.process.try_wait().map_err(Error::new)?.is_some() {
                    break;
                }
            }
            self.pid = None;
        }
        while let left @ [_, ..] = &self.children()[..] {
            left.iter().for_each(|&child| _ = kill(child, Signal::SIGKILL));
            thread::sleep(LOOK_EVERY);
        }
        Ok(self.findings)
    }
}

fn end_of(status: ExitStatus) -> End {
    status.code().map_or_else(|| End::Killed(status.signal().unwrap_or_default()), End::Exit)
}

fn reason(refusal: Refusal, detail: u64) -> String {
    match refusal {
        Refusal::Call => format!("it calls `{}`", calls::name(detail)),
        Refusal::FutexOperation => format!("it calls `futex` with operation {detail}"),
        Refusal::TooManyThreads => format!("it starts more than {MOST_THREADS} threads"),
        Refusal::ForeignThread => "it starts a thread by `clone`, not `pthread_create`".into(),
        Refusal::MainThreadEnds => "its main thread calls `pthread_exit`".into(),
        Refusal::OtherMachine => {
            format!("it uses port {detail} of an address that is not loopback")
        }
        Refusal::OtherListener => {
            format!("it calls `connect` for port {detail}, on which another process listens")
        }
        Refusal::OtherProcess => {
            let name = outside::name(Pid::from_raw(detail as i32));
            format!("it calls `connect` for a socket of another process, `{name}`")
        }
        Refusal::Kernel => {
            "this kernel does not hand over its system calls and its clock; Linux does from 5.11"
                .into()
        }
    }
}
