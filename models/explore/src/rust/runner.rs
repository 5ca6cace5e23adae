//! Runs one execution after another: it passes the runtime's points to the director, and its moves back.

use std::cell::OnceCell;
use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use curfew_linked::{Notice, Order, Start, Turn};
use curfew_report::suite::Result;

use super::build::Built;
use super::process::{Findings, Ongoing, Over, Process, Standstill};
use super::reach::Reach;
use super::server::Server;
use super::symbols::Symbols;
use super::{calls, story};
use crate::director::{Director, Move, Point};
use crate::program::{End, Execution, Runner};

/// How long an idle program gives a child that sleeps, in real time, before its own clock jumps.
const WAIT_FOR_CHILD: Duration = Duration::from_secs(1);
/// How long the kernel gets to stir a descriptor, before a program is said to hang.
const WAIT_FOR_KERNEL: Duration = Duration::from_millis(20);

pub(super) struct RustRunner<'a> {
    built: &'a Built,
    reach: &'a Reach,
    server: Server,
    symbols: OnceCell<Symbols<'a>>,
}

impl<'a> RustRunner<'a> {
    pub fn new(built: &'a Built, reach: &'a Reach, server: Server) -> Self {
        Self { built, reach, server, symbols: OnceCell::new() }
    }
}

impl Runner for RustRunner<'_> {
    fn run(&mut self, director: &mut Director) -> Result<Execution> {
        let mut process = Process::new(&mut self.server);
        let Err(over) = direct(&mut process, director);
        let Findings { log, notices, has_forked } = process.finish()?;
        self.reach.note(&notices, has_forked);
        let end = match over {
            Over::Ended(end) => end,
            Over::Error(error) => return Err(error),
        };
        let mut execution = Execution::new(end, self.server.take_output()?);
        execution.panic = notices.contains(&Notice::Panic).then(|| log.panic());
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
        wall_time: wall_time(),
        is_traced: director.is_traced(),
        unseen_calls: calls::unseen(),
        seen_calls: calls::seen(),
    }))?;
    let mut now = process.standstill()?;
    loop {
        if now.ready.is_empty() && process.sleeping_child().is_some() {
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
                let lease = director.lease();
                process.order(Order::Run(Turn {
                    thread,
                    now: director.now().as_nanos().try_into().unwrap_or(u64::MAX),
                    steps: lease.steps,
                    stops_at_points: lease.stops_at_points,
                    spare_points: lease.spare_points,
                    stops_after_writing: !director.is_armed(),
                }))?;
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
        if !process.await_outside(now, WAIT_FOR_KERNEL)?.ready.is_empty() {
            return Err(Over::uncontrolled("something outside it woke one of its threads"));
        }
    }
    process.order(Order::Explain)?;
    process.standstill()?;
    Ok(End::Stopped)
}

/// The same all day, and later than the time of any file that the program makes.
fn wall_time() -> u64 {
    const DAY: u64 = 24 * 60 * 60;
    let today = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / DAY;
    (today + 2) * DAY
}
