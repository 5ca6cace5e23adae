//! Runs one execution after another: it passes the runtime's points to the director, and its moves back.

use std::cell::OnceCell;
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use curfew_process::sandbox::{Instance, memory_file};
use curfew_report::suite::{Error, Result};
use curfew_shim::{LEARNT_BYTES, Order, Start, Turn, VARIABLE};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::sys::personality::{self, Persona};
use nix::unistd::Pid;

use super::build::Built;
use super::process::{Findings, Ongoing, Over, Process, Standstill};
use super::story;
use super::symbols::Symbols;
use crate::director::{Director, Move, Point};
use crate::program::{End, Execution, Runner, Workplace};

/// How long an idle program gives another process, in real time, before its own clock jumps.
const WAIT_FOR_CHILD: Duration = Duration::from_secs(1);
/// How long the kernel gets to stir a descriptor, before a program is said to hang.
const WAIT_FOR_KERNEL: Duration = Duration::from_millis(20);

pub(super) struct RustRunner<'a> {
    built: &'a Built,
    command: Command,
    /// What the runtime keeps from one execution to the next.
    learnt: File,
    has_forked: &'a AtomicBool,
    symbols: OnceCell<Symbols<'a>>,
}

impl<'a> RustRunner<'a> {
    pub fn new(
        built: &'a Built,
        arguments: &[OsString],
        has_forked: &'a AtomicBool,
        workplace: &Workplace,
    ) -> Result<Self> {
        let mut command = workplace.place(Command::new(&built.executable));
        command.args(arguments).env(OsStr::from_bytes(VARIABLE.to_bytes()), "");
        // Printing a panic's stack takes very many steps.
        command.env("RUST_BACKTRACE", "0");
        let learnt = memory_file()?;
        learnt.set_len(LEARNT_BYTES as u64).map_err(Error::new)?;
        settle_in(workplace.job);
        Ok(Self { built, command, learnt, has_forked, symbols: OnceCell::new() })
    }
}

impl Runner for RustRunner<'_> {
    fn run(&mut self, sandbox: &Instance, director: &mut Director) -> Result<Execution> {
        let mut process = Process::start(sandbox, &self.command, &self.learnt)?;
        let Err(over) = direct(&mut process, director);
        let (Findings { log, has_panicked, has_forked }, output) = process.finish()?;
        self.has_forked.fetch_or(has_forked, Relaxed);
        let end = match over {
            Over::Ended(end) => end,
            Over::Error(error) => return Err(error),
        };
        let mut execution = Execution::new(end, output);
        execution.panic = has_panicked.then(|| log.panic());
        if director.is_traced() {
            let symbols = self.symbols.get_or_init(|| Symbols::load(self.built));
            execution.story = story::tell(&log, symbols, &execution.end);
        }
        Ok(execution)
    }
}

fn direct(process: &mut Process, director: &mut Director) -> Ongoing<Infallible> {
    process.order(Order::Start(Start {
        seed: director.seed().into(),
        wall_time: director.date(),
        is_traced: director.is_traced(),
    }));
    let mut now = process.standstill()?;
    loop {
        if now.ready.is_empty()
            && (process.sleeping_child().is_some() || process.sandbox.has_called_out()?)
        {
            let timer = now.sleeping.iter().map(|(_, until)| until.saturating_sub(director.now()));
            let limit = timer.fold(WAIT_FOR_CHILD, Duration::min);
            now = process.await_outside(now, limit)?;
        }
        if now.has_written && !director.is_armed() {
            director.printed(&process.new_output()?);
        }
        let Standstill { steps, site, yields, is_ending, ref ready, ref sleeping, .. } = now;
        match director.next(&Point { steps, site, yields, is_ending, ready, sleeping }) {
            Move::Run(thread) => {
                if let Some(time) = director.time_for_files() {
                    process.sandbox.set_time(time)?;
                }
                let lease = director.lease();
                process.order(Order::Run(Turn {
                    thread,
                    now: director.now().as_nanos().try_into().unwrap_or(u64::MAX),
                    steps: lease.steps,
                    stops_at_points: lease.stops_at_points,
                    spare_points: lease.spare_points,
                    stops_after_writing: !director.is_armed(),
                }));
            }
            Move::Signal(signal) => process.signal(signal)?,
            Move::Stop => return Err(Over::Ended(stop(process, director, now)?)),
        }
        now = process.standstill()?;
    }
}

/// A program that waits for something outside it does not hang.
fn stop(process: &mut Process, director: &Director, now: Standstill) -> Ongoing<End> {
    if director.has_found_hang() && now.ready.is_empty() {
        if let Some(child) = process.sleeping_child() {
            return Err(Over::uncontrolled(format!(
                "it waits while another process, `{child}`, runs"
            )));
        }
        if process.sandbox.has_called_out()? {
            return Err(Over::uncontrolled("it waits, perhaps for an answer from outside"));
        }
        if !process.await_outside(now, WAIT_FOR_KERNEL)?.ready.is_empty() {
            return Err(Over::uncontrolled("something outside it woke one of its threads"));
        }
    }
    process.order(Order::Explain);
    process.standstill()?;
    Ok(End::Stopped)
}

/// Has this thread and its children share one processor, where they hand over several times faster.
/// Addresses stay the same from run to run, as some programs hash them. A container may forbid either,
/// which costs speed, or shows as a program that does not repeat itself.
fn settle_in(job: usize) {
    let this_thread = Pid::from_raw(0);
    let pin = || {
        let allowed = sched_getaffinity(this_thread)?;
        let all: Vec<_> = (0..CpuSet::count()).filter(|&n| allowed.is_set(n) == Ok(true)).collect();
        // Commands that run side by side should not all begin at the first processor.
        let mut one = CpuSet::new();
        one.set(all[(std::process::id() as usize + job) % all.len()])?;
        sched_setaffinity(this_thread, &one)
    };
    let _ = pin();
    let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
}
