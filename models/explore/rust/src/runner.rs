//! One execution: passes the scheduler's moves to the shim, and the shim's points back.

use std::cell::{Cell, OnceCell};
use std::ffi::CStr;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use curfew_explore::outside::{self, Children, LOOK_EVERY, MAX_SILENCE};
use curfew_explore::{Context, Flow, InternalError, Interruption, Running, Transcript};
use curfew_process::proc;
use curfew_process::sandbox::{Process, Role, memory_file};
use curfew_report::suite::{Error, Result};
use curfew_search::{End, Lease, Point, Runner, Signal, Site, Whereabouts};
use curfew_shim::{Fact, Intent, LEARNT_DESCRIPTOR, Message, Order, Start, Turn};
use rustc_hash::FxHashMap;

use crate::awaits::Awaits;
use crate::build::Built;
use crate::link::Link;
use crate::log::{Event, Log};
use crate::refusal::Refusal;
use crate::symbols::{Line, Symbols};
use crate::trace;

/// How long an idle program gives another process, in real time, before its own clock jumps.
const WAIT_FOR_OTHERS: Duration = Duration::from_secs(1);
/// How long the kernel gets to stir a descriptor, before a program is said to hang.
const WAIT_FOR_KERNEL: Duration = Duration::from_millis(20);
/// How many processors the program sees. The seed chooses, and the first is that of seed 0.
const PROCESSORS: [u32; 3] = [2, 8, 1];
const LOOK_AT_SILENCE_EVERY: Duration = Duration::from_millis(250);

/// What the executions of one job share.
pub(crate) struct Shared<'a> {
    pub command: Command,
    /// What the shim keeps from one execution to the next.
    pub learnt: File,
    pub built: &'a Built,
    pub symbols: OnceCell<Symbols>,
    pub seen: &'a Seen,
    pub has_run: Cell<bool>,
}

impl Shared<'_> {
    fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| Symbols::load(self.built))
    }
}

/// What any execution has done.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    pub has_forked: AtomicBool,
    pub has_mapped_file: AtomicBool,
    pub has_read_tsc: AtomicBool,
}

pub(crate) struct RustRunner<'a> {
    shared: &'a Shared<'a>,
    context: Context<'a>,
    process: Process,
    link: Link,
    /// Its standard output and standard error, read up to where the context has them.
    output: File,
    /// The program's own time at the last move.
    now: Duration,
    /// Whether no thread could move at the last point.
    is_idle: bool,
    has_greeted: bool,
    has_forked: bool,
    has_panicked: bool,
    log: Log,
    awaits: Awaits,
    /// The line of the user's at each thread's last stop, while facts are reported.
    lines: FxHashMap<usize, Option<Line>>,
}

impl<'a> RustRunner<'a> {
    pub fn start(shared: &'a Shared<'a>, context: Context<'a>) -> Flow<Self> {
        let (output, link) = (memory_file()?, Link::new()?);
        let [orders, messages] = link.other_ends();
        let descriptors = [
            (1, output.as_fd()),
            (2, output.as_fd()),
            orders,
            messages,
            (LEARNT_DESCRIPTOR, shared.learnt.as_fd()),
        ];
        let process = context.sandbox.spawn(Role::Program, &shared.command, &descriptors)?;
        // Opening it again gives a position that the program's writes do not move.
        let output =
            File::open(format!("/proc/self/fd/{}", output.as_raw_fd())).map_err(Error::new)?;
        let (now, log, is_idle, has_greeted, has_forked, has_panicked) = Default::default();
        Ok(Self {
            shared,
            context,
            process,
            link,
            output,
            now,
            is_idle,
            has_greeted,
            has_forked,
            has_panicked,
            log,
            awaits: Awaits::default(),
            lines: FxHashMap::default(),
        })
    }

    /// Gives an order, and takes messages until no thread runs.
    fn order(&mut self, order: Order) -> Flow<Point> {
        self.link.send(order)?;
        loop {
            self.await_message()?;
            match self.link.receive()? {
                Message::Hello { is_instrumented } => self.greet(is_instrumented)?,
                Message::Point { steps, site, intent, has_written, has_called, threads } => {
                    let (yields, is_ending) = (intent == Intent::Yield, intent == Intent::Exit);
                    let mut point =
                        Point { steps, site: Site(site), yields, is_ending, ..Point::default() };
                    for &[thread, until] in threads {
                        match until {
                            0 => point.ready.push(thread as usize),
                            _ => {
                                point.sleeping.push((thread as usize, Duration::from_nanos(until)))
                            }
                        }
                    }
                    // A child writes without the shim's knowledge.
                    if has_written || self.has_forked {
                        self.context.output.read_from(&self.output)?;
                    }
                    return Ok(Point {
                        has_printed_text: self.context.output.has_awaited_text(),
                        is_private: !has_called && !self.has_forked,
                        ..point
                    });
                }
                Message::Settle => {
                    self.has_forked = true;
                    self.await_children()?;
                    self.link.send(Order::Look)?;
                }
                Message::Panic => self.has_panicked = true,
                Message::Fact(Fact::CountsProcessors) => {
                    self.log.processors = Some(self.processors())
                }
                Message::Fact(Fact::MapsFile) => {
                    self.shared.seen.has_mapped_file.store(true, Relaxed)
                }
                Message::Fact(Fact::ReadsTsc) => self.shared.seen.has_read_tsc.store(true, Relaxed),
                Message::Fact(Fact::WriteIsCut) => self.log.has_cut_write = true,
                Message::Trace(trace) => self.log.trace(&trace),
                Message::Repeats => self.log.has_gaps = true,
                Message::Task(change) => self.log.change_task(change),
                Message::Waits(waits) => self.log.waits.push(waits),
                Message::Refused(refusal, detail) => {
                    return Err(Refusal::of_shim(refusal, detail).into());
                }
                Message::Fault { file, line } => return Err(fault(&file, line)),
            }
        }
    }

    fn processors(&self) -> u32 {
        PROCESSORS[self.context.seed as usize % PROCESSORS.len()]
    }

    fn settings(&self) -> Start {
        let Context { seed, date, is_traced, .. } = self.context;
        // The trap doubles the cost of each switch in a virtual machine. So it is set only to find out
        // whether it is needed, and to make sure that no failure is reported for the lack of it.
        let is_first = !self.shared.has_run.replace(true);
        let traps_tsc = is_first || is_traced || self.shared.seen.has_read_tsc.load(Relaxed);
        let task_counter = is_traced.then(|| self.shared.symbols().task_counter()).flatten();
        Start {
            seed: seed.into(),
            wall_time: date,
            processors: self.processors(),
            traps_tsc,
            task_counter: task_counter.unwrap_or(0),
            is_traced,
        }
    }

    fn greet(&mut self, is_instrumented: bool) -> std::result::Result<(), Refusal> {
        self.has_greeted = true;
        match proc::threads(self.process.pid()).count() {
            _ if !is_instrumented => Err(Refusal::NotInstrumented),
            2.. => Err(Refusal::EarlyThread),
            _ => Ok(()),
        }
    }

    /// One call that blocks out of our sight stops the only thread that runs.
    fn await_message(&mut self) -> Flow<()> {
        let mut silence = None;
        while !self.link.has_message() {
            if self.process.await_input(self.link.source(), LOOK_AT_SILENCE_EVERY)? {
                self.link.read()?;
                continue;
            }
            if let Some(end) = self.process.wait_for(Duration::ZERO)?.map(End::from) {
                self.children()
                    .iter()
                    .try_for_each(|it| it.await_end(self.context.allows_orphans))?;
                self.context.output.read_from(&self.output)?;
                return Err(if self.has_greeted {
                    Interruption::Ended(end)
                } else {
                    Refusal::EarlyEnd(end).into()
                });
            }
            if silence.get_or_insert_with(|| self.context.sandbox.clock()).advance() > MAX_SILENCE {
                return Err(outside::reason_for_silence(self.process.pid()).into());
            }
        }
        Ok(())
    }

    fn children(&self) -> Option<Children<'a>> {
        self.has_forked
            .then(|| Children { sandbox: self.context.sandbox, program: self.process.pid() })
    }

    fn await_children(&self) -> Flow<()> {
        Ok(self.children().iter().try_for_each(Children::await_rest)?)
    }

    /// Other processes do not run on the program's clock, so an idle program gives them some real time.
    fn order_and_wait(&mut self, order: Order) -> Flow<Point> {
        let mut point = self.order(order)?;
        let has_sleeper = || self.children().is_some_and(|children| children.sleeper().is_some());
        if point.ready.is_empty() && (has_sleeper() || self.context.sandbox.has_called_out()?) {
            let timers = point.sleeping.iter().map(|(_, until)| until.saturating_sub(self.now));
            let limit = timers.fold(WAIT_FOR_OTHERS, Duration::min);
            point = self.await_outside(point, limit)?;
        }
        self.is_idle = point.ready.is_empty();
        Ok(point)
    }

    /// Only its first stop for a line of the user's counts, since a library may take many steps for that.
    fn has_come_to_own_line(&mut self, thread: usize) -> bool {
        let act = self.log.latest.get(&thread);
        let line = act.and_then(|act| self.shared.symbols().fold(&act.frames).line);
        self.lines.insert(thread, line.clone()).flatten() != line && line.is_some()
    }

    /// Lets up to `limit` of real time pass, until a thread can move.
    fn await_outside(&mut self, mut point: Point, limit: Duration) -> Flow<Point> {
        let started = Instant::now();
        while point.ready.is_empty() && started.elapsed() < limit {
            thread::sleep(limit / 100 + LOOK_EVERY);
            self.await_children()?;
            let Point { ready, sleeping, has_printed_text, .. } = self.order(Order::Look)?;
            point = Point { ready, sleeping, has_printed_text, ..point };
        }
        Ok(point)
    }
}

impl Runner<Interruption> for RustRunner<'_> {
    fn look(&mut self) -> Flow<Point> {
        self.log.events.extend(self.context.take_news()?.into_iter().map(Event::OfPeer));
        self.order_and_wait(if self.has_greeted {
            Order::Look
        } else {
            Order::Start(self.settings())
        })
    }

    fn run(&mut self, thread: usize, lease: Lease) -> Flow<Point> {
        let Lease {
            now,
            steps,
            stops_at_points,
            spare_points,
            is_alone,
            skips_old_sites,
            stops_at,
            stops_after_writing,
            time_for_files,
            reports_facts,
        } = lease;
        self.now = now;
        time_for_files.map_or(Ok(()), |time| self.context.sandbox.set_time(time))?;
        let now = now.as_nanos().try_into().unwrap_or(u64::MAX);
        let mut point = self.order_and_wait(Order::Run(Turn {
            thread,
            now,
            steps,
            stops_at_points,
            spare_points,
            stops_at: stops_at.map(|site| site.0),
            is_alone,
            skips_old_sites,
            stops_after_writing,
        }))?;
        point.facts.is_own = reports_facts && self.has_come_to_own_line(thread);
        Ok(point)
    }

    fn signal(&mut self, signal: Signal, now: Duration) -> Flow<Point> {
        self.now = now;
        self.log.signal(signal);
        if signal == Signal::SIGKILL {
            self.order(Order::CutWrites)?;
        }
        self.context.sandbox.signal(&self.process, signal)?;
        self.order_and_wait(Order::Look)
    }

    fn whereabouts(&mut self, thread: usize) -> Flow<Whereabouts> {
        let symbols = self.shared.symbols();
        let folded = self.log.latest.get(&thread).map(|act| symbols.fold(&act.frames));
        let line = folded.and_then(|folded| match folded.line {
            Some(line) => Some(symbols.locate(&line).name),
            None => folded.library.map(|library| format!("a step inside {library}")),
        });
        Ok(Whereabouts { thread: self.log.name(thread), line })
    }
}

impl Running for RustRunner<'_> {
    /// A program that waits for something outside it does not hang.
    fn stop(&mut self, is_hang: bool) -> Flow<()> {
        if is_hang && self.is_idle {
            if let Some(child) = self.children().and_then(|children| children.sleeper()) {
                return Err(Refusal::WaitsForChild(child).into());
            } else if self.context.sandbox.has_called_out()? {
                return Err(Refusal::WaitsForOutside.into());
            } else if !self.await_outside(Point::default(), WAIT_FOR_KERNEL)?.ready.is_empty() {
                return Err(Refusal::WokenFromOutside.into());
            }
        }
        self.order(Order::Explain)?;
        if self.context.is_traced {
            let awaits = Awaits::find(self.process.pid(), &self.log, self.shared.symbols());
            self.awaits = awaits.unwrap_or_default();
        }
        Ok(())
    }

    fn finish(self: Box<Self>, end: End) -> Result<Transcript> {
        let Self { shared, context, log, awaits, .. } = *self;
        context.sandbox.kill_all()?;
        // Too much of it has already ended the execution.
        let _ = context.output.read_from(&self.output);
        shared.seen.has_forked.fetch_or(self.has_forked, Relaxed);
        let mut transcript = Transcript::default();
        if context.is_traced {
            transcript.trace = trace::of(&log, shared.symbols(), &awaits, end);
        }
        transcript.panic = self.has_panicked.then(|| trace::panic(&transcript.trace));
        Ok(transcript)
    }
}

fn fault(file: &[u8], line: u32) -> Interruption {
    let file = CStr::from_bytes_until_nul(file).unwrap_or_default().to_string_lossy().into();
    InternalError { file, line }.into()
}

#[cfg(test)]
#[test]
fn a_panic_of_the_shim_is_named_as_curfews_own() {
    let mut words = Vec::new();
    Message::Fault { file: *b"turns.rs\0\0\0\0\0\0\0\0", line: 7 }
        .encode(|part| words.extend(part));
    let Some(Message::Fault { file, line }) = Message::decode(&words) else { panic!("{words:?}") };
    let Interruption::Failed(error) = fault(&file, line) else { panic!("it is no error") };
    assert!(
        error.to_string().starts_with("internal error")
            && error.to_string().ends_with("turns.rs:7")
    );
}
