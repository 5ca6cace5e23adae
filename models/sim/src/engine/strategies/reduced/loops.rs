//! How far the search follows each loop that pauses.
//!
//! A loop gets a few rounds. When a thread wants more, an execution runs it alone for a long time,
//! in a *trial*, to see what kind of loop it is.

use crate::engine::coverage::Coverage;
use crate::engine::world::rounds::{LoopId, Position};
use crate::engine::world::stamina::FREE_PAUSES;

/// The most rounds of a loop with an end of its own that are each interleaved with the others.
const MAX_UNROLLED: u32 = 128;
/// How often a loop that other threads keep going is given more rounds.
const MAX_TRIALS: u32 = 8;
/// How many different rounds an idle loop gets at first, and at most.
const FIRST_CHANGES: u32 = 8;
const MAX_CHANGES: u32 = 64;
/// The most equal rounds that are told apart before one is folded.
const MAX_PATIENCE: u32 = 64;
/// The first rounds of an idle loop may differ, until it has seen all that the others left.
const SETTLING_ROUNDS: u32 = 16;

#[derive(Clone, Copy)]
enum Kind {
    /// It ends or blocks by itself, after at most so many pauses so far.
    Finite { pauses: u32, trials: u32 },
    /// Left alone, it repeats the same round for ever, as it did so many times in its trial.
    Idle { patience: u32, changes: u32, tried_rounds: u32 },
    /// It goes on for ever, and its rounds differ.
    Busy,
}

/// What the walk does with a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    Free,
    /// It is in the middle of a long finite loop, which it runs through alone.
    Rushing,
    /// It has had its rounds, and waits for a trial.
    Untried,
    /// It has had its rounds, and goes no further.
    Cut,
}

/// What a trial saw.
pub(super) enum Trial {
    Stopped { pauses: u32 },
    Endless { rounds: u32, folds: u32 },
}

#[derive(Default)]
pub(super) struct Loops {
    kinds: Vec<(LoopId, Kind)>,
    /// The loops that the latest pass has cut or rushed.
    limited: Vec<LoopId>,
}

impl Loops {
    fn kind(&self, id: LoopId) -> Kind {
        let known = self.kinds.iter().find(|(known, _)| *known == id);
        known.map_or(Kind::Finite { pauses: FREE_PAUSES, trials: 0 }, |(_, kind)| *kind)
    }

    fn set(&mut self, id: LoopId, kind: Kind) {
        self.kinds.retain(|(known, _)| *known != id);
        self.kinds.push((id, kind));
    }

    pub fn stance(&self, thread: u64, position: Option<Position>) -> Stance {
        let Some(Position { site, pauses: so_far, .. }) = position else { return Stance::Free };
        match self.kind(LoopId { thread, site }) {
            Kind::Finite { pauses, trials } if so_far > pauses && trials < MAX_TRIALS => {
                Stance::Untried
            }
            Kind::Finite { pauses, .. } if so_far > pauses => Stance::Cut,
            Kind::Finite { pauses, .. }
                if pauses > MAX_UNROLLED && (FREE_PAUSES + 2..pauses - 1).contains(&so_far) =>
            {
                Stance::Rushing
            }
            Kind::Idle { changes, .. } if so_far > changes => Stance::Cut,
            Kind::Busy if so_far > FREE_PAUSES => Stance::Cut,
            _ => Stance::Free,
        }
    }

    /// Each idle loop, with its patience.
    pub fn idle(&self) -> Vec<(LoopId, u32)> {
        let patience = |(id, kind): &(LoopId, Kind)| match kind {
            Kind::Idle { patience, .. } => Some((*id, *patience)),
            _ => None,
        };
        self.kinds.iter().filter_map(patience).collect()
    }

    /// Takes in a trial, and says whether histories now mean something else.
    pub fn judge(&mut self, id: LoopId, trial: Trial) -> bool {
        let Kind::Finite { pauses: before, trials } = self.kind(id) else { return false };
        let kind = match trial {
            Trial::Stopped { pauses } => {
                Kind::Finite { pauses: pauses.max(before + 2), trials: trials + 1 }
            }
            Trial::Endless { rounds, folds } if folds + SETTLING_ROUNDS >= rounds => {
                Kind::Idle { patience: 1, changes: FIRST_CHANGES, tried_rounds: rounds }
            }
            Trial::Endless { .. } => Kind::Busy,
        };
        self.set(id, kind);
        matches!(kind, Kind::Idle { .. })
    }

    /// An idle loop did something new after so many more equal rounds, so it counts them.
    pub fn be_patient(&mut self, id: LoopId, rounds: u32) {
        let Kind::Idle { patience, changes, tried_rounds } = self.kind(id) else { return };
        let patience = patience + rounds + 2;
        if patience > MAX_PATIENCE {
            self.set(id, Kind::Busy);
        } else {
            self.set(id, Kind::Idle { patience, changes, tried_rounds });
        }
    }

    /// Stops folding, because it may have hidden a difference. Says whether any loop was folded.
    pub fn distrust(&mut self) -> bool {
        let idle = self.idle();
        for (id, _) in &idle {
            self.set(*id, Kind::Busy);
        }
        !idle.is_empty()
    }

    pub fn begin_pass(&mut self) {
        self.limited.clear();
    }

    pub fn note_limited(&mut self, id: LoopId) {
        if !self.limited.contains(&id) {
            self.limited.push(id);
        }
    }

    /// Gives the idle loops that were cut more rounds, and says whether any got them.
    pub fn widen(&mut self) -> bool {
        let mut has_widened = false;
        for (id, kind) in &mut self.kinds {
            if let Kind::Idle { changes, .. } = kind
                && *changes < MAX_CHANGES
                && self.limited.contains(id)
            {
                *changes += *changes / 4;
                has_widened = true;
            }
        }
        has_widened
    }

    pub fn qualify(&self, coverage: &mut Coverage) {
        for &id in &self.limited {
            let site = id.site;
            coverage.bound(&match self.kind(id) {
                Kind::Finite { pauses, .. } if pauses > MAX_UNROLLED => {
                    format!("no switch in the middle of the {pauses} rounds of the loop at {site}")
                }
                Kind::Finite { pauses, .. } => {
                    format!("at most {pauses} rounds of the loop at {site}")
                }
                Kind::Idle { changes, .. } => {
                    format!("at most {changes} different rounds of the loop at {site}")
                }
                Kind::Busy => format!(
                    "at most {FREE_PAUSES} rounds of the loop at {site}, whose rounds differ"
                ),
            });
        }
        for (id, kind) in &self.kinds {
            if let Kind::Idle { tried_rounds, .. } = kind {
                coverage.idle_loops.insert(id.site, *tried_rounds);
            }
        }
    }
}
