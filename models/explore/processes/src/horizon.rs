//! Decides how long a program runs on before it gets a signal that no move has sent.

use std::time::{Duration, Instant};

use curfew_explore::Flow;
use curfew_process::sandbox::Role;
use curfew_search::sweep::Horizon;

use crate::clients::{self, Clients};
use crate::stage::Stage;
use crate::tree::Tree;

/// The least horizon while a client waits for its answer, or the program has never yet been idle.
const WHILE_AT_WORK: Horizon = Horizon { time: Duration::from_secs(10), steps: 20_000 };
/// A horizon allows this much computing, and more for each of its steps.
const WORK_AT_LEAST: Duration = Duration::from_secs(1);
const WORK_FOR_A_STEP: Duration = Duration::from_micros(20);
/// A client that computes for so long without a rest is at work.
const WORK_OF_A_CLIENT: Duration = Duration::from_millis(200);
/// The files of an execution are kept in memory.
const MAX_BYTES_WRITTEN: u64 = 256 << 20;

/// How far the program has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub time: Duration,
    /// The real time that it has cost.
    pub work: Duration,
    pub steps: u64,
}

pub(crate) struct Odometer {
    /// The calls that the program has made.
    pub steps: u64,
    /// When the count began: at the start, when the program got ready, or when a client was last at work.
    start: Progress,
    /// When the real time for looking ahead is over.
    patience_ends: Option<Instant>,
    client_acts: u64,
    /// The clients' processor time when all was last quiet.
    client_work: Duration,
    has_been_idle: bool,
}

impl Odometer {
    pub fn new(patience: Option<Duration>) -> Self {
        Self {
            steps: 0,
            start: Progress::default(),
            patience_ends: patience.and_then(|patience| Instant::now().checked_add(patience)),
            client_acts: 0,
            client_work: Duration::ZERO,
            has_been_idle: false,
        }
    }

    fn total(&self, tree: &Tree) -> Progress {
        let work = tree.work(Role::Program) + tree.real_waits();
        Progress { time: tree.own_time(Role::Program), work, steps: self.steps }
    }

    pub fn reset(&mut self, tree: &Tree) {
        self.start = self.total(tree);
    }

    pub fn read(&self, tree: &Tree) -> Progress {
        let (now, then) = (self.total(tree), self.start);
        Progress {
            time: now.time - then.time,
            work: now.work.saturating_sub(then.work),
            steps: now.steps - then.steps,
        }
    }

    /// Lets a quiet program go on to its next timer. Once it has come to the horizon or to rest, this
    /// gives the horizon that would bring it there again.
    pub fn advance(
        &mut self,
        stage: &mut Stage,
        planned: Horizon,
        is_quiet: bool,
    ) -> Flow<Option<Horizon>> {
        let is_client_asleep = self.follow_clients(stage, is_quiet)?;
        let horizon = if self.has_been_idle && !stage.clients.are_alive(&stage.tree) {
            planned
        } else {
            Horizon {
                time: planned.time.max(WHILE_AT_WORK.time),
                steps: planned.steps.max(WHILE_AT_WORK.steps),
            }
        };
        let since = self.read(&stage.tree);
        let has_gone_far =
            since.work > WORK_AT_LEAST || (self.has_been_idle && since.steps > Horizon::NEAR.steps);
        if has_gone_far && self.patience_ends.is_some_and(|end| Instant::now() > end) {
            return Ok(Some(Horizon { steps: since.steps.max(1), ..Horizon::FAR }));
        }
        if self.is_beyond(stage, horizon, since) {
            return Ok(Some(planned));
        }
        let limit = if is_client_asleep {
            clients::MAX_TIME.saturating_sub(stage.clients.age(&stage.tree))
        } else {
            horizon.time - since.time
        };
        if !is_quiet || stage.tree.skip(limit)? {
            Ok(None)
        } else if is_client_asleep {
            Err(Clients::too_slow().into())
        } else {
            Ok(Some(planned))
        }
    }

    /// Counts from nothing again while they are at work. Says whether one is asleep.
    fn follow_clients(
        &mut self,
        Stage { clients, tree, .. }: &Stage,
        is_quiet: bool,
    ) -> Flow<bool> {
        let is_asleep = is_quiet && clients.are_alive(tree) && clients.is_any_asleep(tree);
        if is_quiet {
            self.client_work = tree.work(Role::Client);
        }
        let is_busy = tree.work(Role::Client) > self.client_work + WORK_OF_A_CLIENT;
        if is_asleep
            || is_busy
            || clients.acts != self.client_acts
            || (is_quiet && !self.has_been_idle)
        {
            clients.refuse_if_endless(tree)?;
            self.client_acts = clients.acts;
            self.reset(tree);
        }
        self.has_been_idle |= is_quiet;
        Ok(is_asleep)
    }

    fn is_beyond(&self, stage: &Stage, horizon: Horizon, since: Progress) -> bool {
        let work =
            WORK_AT_LEAST + WORK_FOR_A_STEP * u32::try_from(horizon.steps).unwrap_or(u32::MAX);
        let work = if self.has_been_idle { work } else { work.max(WHILE_AT_WORK.time) };
        // Output that fills up at once is a flood, and is refused.
        let is_full = (stage.streams.output.is_half_full() && since.time > Horizon::NEAR.time)
            || stage.bytes_written > MAX_BYTES_WRITTEN;
        since.time >= horizon.time || since.steps > horizon.steps || since.work > work || is_full
    }
}
