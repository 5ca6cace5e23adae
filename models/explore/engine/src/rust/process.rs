//! The process of one execution, from its start to the end of its last descendant.

use std::ffi::CStr;
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use curfew_process::proc;
use curfew_process::sandbox::{self, Instance, Role, memory_file};
use curfew_report::suite::{Error, Result};
use curfew_shim::{
    Intent, LEARNT_DESCRIPTOR, LINK_DESCRIPTOR, MAX_THREADS, Message, Order, Refusal,
};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use syscalls::x86_64::Sysno;

use super::calls;
use super::link::Link;
use super::log::Log;
use super::outside::{self, State};
use crate::program::{End, Execution};

/// How long a thread or a child may run or block out of our sight, on a clock that load slows down.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);
const LOOK_AT_SILENCE_EVERY: Duration = Duration::from_millis(250);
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
    pub has_panicked: bool,
    pub has_forked: bool,
}

pub(super) struct Process<'a> {
    pub sandbox: &'a Instance,
    child: sandbox::Process,
    link: Link,
    /// Its standard output and standard error.
    output: File,
    output_read: usize,
    has_greeted: bool,
    findings: Findings,
}

impl<'a> Process<'a> {
    /// `learnt` is the file that the runtime keeps from one execution to the next.
    pub fn start(sandbox: &'a Instance, command: &Command, learnt: &File) -> Result<Self> {
        let (output, (link, theirs)) = (memory_file()?, Link::new()?);
        let descriptors = [
            (1, output.as_fd()),
            (2, output.as_fd()),
            (LINK_DESCRIPTOR, theirs.as_fd()),
            (LEARNT_DESCRIPTOR, learnt.as_fd()),
        ];
        let child = sandbox.spawn(Role::Program, command, &descriptors)?;
        let findings = Findings::default();
        Ok(Self { sandbox, child, link, output, output_read: 0, has_greeted: false, findings })
    }

    pub fn order(&mut self, order: Order) {
        self.link.send(order);
    }

    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        self.findings.log.signal(signal);
        self.sandbox.signal(&self.child, signal)?;
        self.order(Order::Look);
        Ok(())
    }

    pub fn new_output(&mut self) -> Result<Vec<u8>> {
        let length = self.output_length()?.min(Execution::MOST_OUTPUT);
        let mut bytes = vec![0; length.saturating_sub(self.output_read)];
        self.output.read_exact_at(&mut bytes, self.output_read as u64).map_err(Error::new)?;
        self.output_read = length;
        Ok(bytes)
    }

    fn output_length(&self) -> Result<usize> {
        Ok(self.output.metadata().map_err(Error::new)?.len() as usize)
    }

    /// Takes messages until no thread runs.
    pub fn standstill(&mut self) -> Ongoing<Standstill> {
        loop {
            self.await_message()?;
            match self.link.receive()? {
                Message::Hello { is_instrumented } => self.greet(is_instrumented)?,
                Message::Point { steps, site, intent, has_written, threads } => {
                    let (mut ready, mut sleeping) = (Vec::new(), Vec::new());
                    for &[thread, until] in threads {
                        match until {
                            0 => ready.push(thread as usize),
                            _ => sleeping.push((thread as usize, Duration::from_nanos(until))),
                        }
                    }
                    if has_written && self.output_length()? > Execution::MOST_OUTPUT {
                        let most = Execution::MOST_OUTPUT >> 20;
                        return Err(Over::uncontrolled(format!("it prints more than {most} MiB")));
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
                    self.order(Order::Look);
                }
                Message::Panic => self.findings.has_panicked = true,
                Message::Trace(trace) => self.findings.log.trace(&trace),
                Message::Repeats => self.findings.log.has_gaps = true,
                Message::Waits { thread, waiting, other } => {
                    self.findings.log.waits.push((thread, waiting, other));
                }
                Message::Refused(refusal, detail) => {
                    return Err(Over::uncontrolled(reason(refusal, detail)));
                }
                Message::Fault { file, line } => return Err(fault(&file, line).into()),
            }
        }
    }

    fn greet(&mut self, is_instrumented: bool) -> Ongoing<()> {
        self.has_greeted = true;
        if !is_instrumented {
            return Err(Over::uncontrolled("its build left the atomic operations as they were"));
        }
        if proc::threads(self.child.pid()).count() > 1 {
            return Err(Over::uncontrolled("a library of its starts a thread before `main`"));
        }
        Ok(())
    }

    /// One call that blocks out of our sight stops the only thread that runs.
    fn await_message(&mut self) -> Ongoing<()> {
        let mut silence = None;
        while !self.child.await_input(self.link.socket.as_fd(), LOOK_AT_SILENCE_EVERY)? {
            if let Some(status) = self.child.wait_for(Duration::ZERO)? {
                let end = End::from(status);
                let early = || Over::uncontrolled(format!("it ended with `{end}` before `main`"));
                return Err(if self.has_greeted { Over::Ended(end) } else { early() });
            }
            if silence.get_or_insert_with(|| self.sandbox.clock()).advance() > LONGEST_SILENCE {
                return Err(Over::uncontrolled(self.reason_for_silence()));
            }
        }
        Ok(())
    }

    fn reason_for_silence(&self) -> String {
        let states = outside::states(self.child.pid());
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
            if self.findings.has_forked { self.sandbox.processes() } else { Vec::new() };
        family
            .retain(|&process| process != self.child.pid() && !outside::states(process).is_empty());
        family
    }

    fn await_children(&mut self) -> Ongoing<()> {
        let mut clock = self.sandbox.clock();
        let mut before = None;
        let is_busy = |child: &Pid| outside::states(*child).contains(&State::Busy);
        // One that was seen asleep may be woken by the next that is looked at, so we look twice.
        let all = || self.children().into_iter().chain([self.sandbox.init()]);
        while let Some(busy) = (0..2).find_map(|_| all().find(is_busy)) {
            let now = clock.advance();
            if now > *before.get_or_insert(now) + LONGEST_SILENCE {
                let name = proc::name(busy);
                return Err(Over::uncontrolled(format!("its child process `{name}` stays busy")));
            }
            thread::sleep(LOOK_EVERY);
        }
        let own = proc::executable(self.child.pid());
        if self.children().into_iter().any(|child| proc::executable(child) == own) {
            return Err(Over::uncontrolled(
                "it runs a copy of itself as another process, by `fork`",
            ));
        }
        Ok(())
    }

    /// The name of a child that may go on by itself.
    pub fn sleeping_child(&self) -> Option<String> {
        let may_go_on = |child: &Pid| outside::states(*child).iter().any(|s| !s.waits_for_others());
        self.children().into_iter().find(may_go_on).map(proc::name)
    }

    /// Lets up to `limit` of real time pass, until a thread can move.
    pub fn await_outside(&mut self, mut now: Standstill, limit: Duration) -> Ongoing<Standstill> {
        let started = Instant::now();
        while now.ready.is_empty() && started.elapsed() < limit {
            thread::sleep(limit / 100 + LOOK_EVERY);
            self.await_children()?;
            self.order(Order::Look);
            let Standstill { ready, sleeping, .. } = self.standstill()?;
            now = Standstill { ready, sleeping, ..now };
        }
        Ok(now)
    }

    /// Kills whatever is left of it, and gives all its output.
    pub fn finish(mut self) -> Result<(Findings, Vec<u8>)> {
        self.sandbox.kill_all()?;
        self.output_read = 0;
        let output = self.new_output()?;
        Ok((self.findings, output))
    }
}

fn fault(file: &[u8], line: u32) -> Error {
    let file = CStr::from_bytes_until_nul(file).unwrap_or_default().to_string_lossy();
    Error::new(format!(
        "internal error: curfew's own code inside the program panicked at {file}:{line}"
    ))
    .help("this is a fault of curfew's and not of your program, so please report it")
}

#[cfg(test)]
#[test]
fn a_panic_of_the_runtime_is_named_as_curfews_own() {
    let mut words = Vec::new();
    Message::Fault { file: *b"turns.rs\0\0\0\0\0\0\0\0", line: 7 }
        .encode(|part| words.extend(part));
    let Some(Message::Fault { file, line }) = Message::decode(&words) else { panic!("{words:?}") };
    let said = format!("{:?}", fault(&file, line));
    assert!(said.contains("internal error") && said.contains("turns.rs:7"), "{said}");
}

fn reason(refusal: Refusal, detail: u64) -> String {
    match refusal {
        Refusal::Call => format!("it calls `{}`", calls::name(detail)),
        Refusal::FutexOperation => format!("it calls `futex` with operation {detail}"),
        Refusal::TooManyThreads => format!("it starts more than {MAX_THREADS} threads"),
        Refusal::ForeignThread => "it starts a thread by `clone`, not `pthread_create`".into(),
        Refusal::MainThreadEnds => "its main thread calls `pthread_exit`".into(),
        Refusal::Kernel => {
            "this kernel does not hand over its system calls and its clock; Linux does from 5.11"
                .into()
        }
    }
}
