//! The executions that a search keeps.

use std::hash::Hasher;
use std::iter;
use std::sync::Arc;

use curfew::platform::End;
use curfew_schedule::{LoomRun, Token};
use foldhash::HashSet;

use super::fingerprint::fingerprint;
use super::limits::Stop;
use super::probe::{Finish, Probe};
use super::world::World;

/// About what a kept execution costs, and what each of its steps adds.
const BYTES_PER_RUN: usize = 1024;
const BYTES_PER_STEP: usize = 96;
const MAX_LOSSES: usize = 1 << 16;

/// One complete execution.
#[derive(Debug)]
pub struct Run<T: ?Sized> {
    /// What watched it.
    pub probe: Arc<T>,
    /// How it ended.
    pub finish: Finish,
    /// The lines that the end overtook, by their order among all calls of `write_line`.
    pub lost_lines: Vec<usize>,
    /// What replays it.
    pub token: Token,
    pub(super) switches: u32,
    /// Stands for its failure or, if it had none, for its outcome.
    pub(super) key: u128,
}

/// Which executions to keep.
#[derive(Clone)]
pub(crate) enum Goal {
    EachOutcome,
    All,
    /// The one with the fewest switches among those with this key, if it has fewer than `best`.
    Simplest {
        key: u128,
        best: u32,
    },
    /// loom's execution of this number, with these choices of lost lines.
    Numbered(u64, Vec<u8>),
}

pub(crate) struct Findings {
    pub goal: Goal,
    pub runs: Vec<Run<dyn Probe>>,
    pub bytes: usize,
    known_outcomes: HashSet<u128>,
}

/// The hashes of the lines of one thread that the end of the process may overtake.
pub(crate) type Tail = Vec<u128>;

/// Picks how many lines of a tail are lost, for a search that does not try every way.
pub(crate) type PickLoss<'a> = Option<&'a mut dyn FnMut(usize) -> usize>;

impl Findings {
    pub fn new(goal: Goal) -> Self {
        Self { goal, runs: Vec::new(), bytes: 0, known_outcomes: HashSet::default() }
    }

    /// Whether an execution that ends like this could bring no new outcome.
    pub fn knows(&self, end: Option<End>, settled_lines: u128, tails: &[Tail]) -> bool {
        every_loss(tails, end.is_some()).is_ok_and(|mut losses| {
            losses.all(|lost| {
                self.known_outcomes.contains(&outcome(end, settled_lines, tails, &lost))
            })
        })
    }

    /// Takes what is worth keeping from an execution that has ended.
    pub fn collect(
        &mut self,
        mut world: World,
        loom: Option<LoomRun>,
        pick_loss: PickLoss<'_>,
    ) -> Result<(), Stop> {
        let Some(finish) = world.finish.take() else { return Ok(()) };
        world.probe.finished(&finish);
        let failure = world.probe.failure();
        let unsettled = world.tasks.iter().map(|task| &task.unsettled_lines);
        let (numbers, tails): (Vec<Vec<usize>>, Vec<Tail>) = unsettled
            .filter(|lines| !lines.is_empty())
            .map(|lines| lines.iter().copied().unzip())
            .unzip();
        let end = match &finish {
            Finish::Ended { end, .. } => Some(*end),
            Finish::Hang(_) | Finish::Livelock(_) => None,
        };
        let probe: Arc<dyn Probe> = Arc::from(world.probe);
        let number = loom.map(|run| run.number);
        for lost in self.losses(&tails, end.is_some() && failure.is_none(), pick_loss)? {
            let key = failure.map_or(outcome(end, world.settled_lines, &tails, &lost), u128::from);
            if !self.wants(key, world.switches, number) {
                continue;
            }
            let choices = [&world.choices[..], &lost].concat();
            let token = match (&finish, loom) {
                (Finish::Livelock(_), None) => Token::endless(choices, world.max_steps),
                _ => Token::new(loom, choices),
            };
            let token = token.with_checksum(world.trail.finish() as u32);
            let lost_lines = iter::zip(&numbers, &lost)
                .flat_map(|(tail, count)| &tail[tail.len() - usize::from(*count)..])
                .copied()
                .collect();
            let (probe, finish) = (Arc::clone(&probe), finish.clone());
            self.runs.push(Run { probe, finish, lost_lines, token, switches: world.switches, key });
            self.bytes += BYTES_PER_RUN + BYTES_PER_STEP * world.steps;
            match self.goal {
                Goal::Numbered(..) => return Err(Stop::Found),
                Goal::EachOutcome | Goal::All if failure.is_some() => return Err(Stop::Found),
                _ => {}
            }
        }
        Ok(())
    }

    /// The ways to try in which the end overtakes unsettled lines: how many of each tail are lost.
    fn losses(
        &self,
        tails: &[Tail],
        can_lose: bool,
        pick_loss: PickLoss<'_>,
    ) -> Result<Vec<Vec<u8>>, Stop> {
        let most = |tail: &Tail| if can_lose { tail.len() } else { 0 };
        if tails.iter().any(|tail| most(tail) > 255) {
            let reason = "a thread wrote more than 255 lines between two steps";
            return Err(Stop::Uncontrolled(reason.into()));
        }
        if let Goal::Numbered(_, choices) = &self.goal {
            let chosen = choices.iter().chain(iter::repeat(&0));
            return Ok(vec![
                tails.iter().zip(chosen).map(|(t, n)| (*n).min(most(t) as u8)).collect(),
            ]);
        }
        match pick_loss {
            Some(pick) => Ok(vec![tails.iter().map(|tail| pick(most(tail) + 1) as u8).collect()]),
            None => Ok(every_loss(tails, can_lose)?.collect()),
        }
    }

    fn wants(&mut self, key: u128, switches: u32, loom_number: Option<u64>) -> bool {
        match &mut self.goal {
            Goal::Simplest { key: wanted, best } => {
                let is_better = key == *wanted && switches < *best;
                if is_better {
                    *best = switches;
                    self.runs.clear();
                    self.bytes = 0;
                }
                is_better
            }
            Goal::Numbered(number, _) => Some(*number) == loom_number,
            Goal::All => true,
            Goal::EachOutcome => self.known_outcomes.insert(key),
        }
    }
}

/// Lines are a set here, so their order plays no part.
fn outcome(end: Option<End>, settled_lines: u128, tails: &[Tail], lost: &[u8]) -> u128 {
    let kept = iter::zip(tails, lost).flat_map(|(tail, n)| &tail[..tail.len() - usize::from(*n)]);
    kept.fold(fingerprint(&end).wrapping_add(settled_lines), |sum, line| sum.wrapping_add(*line))
}

fn every_loss(tails: &[Tail], can_lose: bool) -> Result<impl Iterator<Item = Vec<u8>>, Stop> {
    let ways_of = move |tail: &Tail| if can_lose { tail.len() + 1 } else { 1 };
    let ways = tails.iter().fold(1usize, |ways, tail| ways.saturating_mul(ways_of(tail)));
    if ways > MAX_LOSSES {
        return Err(Stop::Spent(format!("one execution has more than {MAX_LOSSES} outcomes")));
    }
    Ok((0..ways).map(move |mut way| {
        let mut lost = Vec::with_capacity(tails.len());
        for tail in tails {
            lost.push((way % ways_of(tail)) as u8);
            way /= ways_of(tail);
        }
        lost
    }))
}
