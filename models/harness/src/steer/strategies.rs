//! Searches the schedules of a scenario. No one strategy finds every race, so they take turns.
//!
//! | strategy | share | does |
//! |---|--:|---|
//! | pauses | half | hurries one thread to one gate, and holds it there while the others run |
//! | random priorities | a quarter | runs the thread of highest priority, and demotes it at up to two points |
//! | bounded delays | a quarter | runs each thread until it blocks, but for up to three delays |

use std::collections::BTreeMap;

use curfew_schedule::{Chooser, Delays, Pct};
use curfew_spec::{Op, Scenario, ThreadId, Who};
use fastrand::Rng;

use super::gate::{Gate, Party, Role, Station};
use super::observed::Steered;
use super::pilot::{Choice, Pilot, View};

/// The order in which the strategies take the runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StrategyKind {
    Pauses,
    Priorities,
    Delays,
}

impl StrategyKind {
    pub const ALL: [Self; 3] = [Self::Pauses, Self::Priorities, Self::Delays];

    /// Whose run this is, counting from 0.
    pub fn of_run(run: u64) -> Self {
        [Self::Pauses, Self::Priorities, Self::Pauses, Self::Delays][run as usize % 4]
    }
}

/// One strategy, through all its runs of one scenario.
pub(crate) struct Strategy {
    kind: Kind,
    random: Rng,
    /// Whether in this run the process ends only when nothing else can happen. A race that has
    /// gone wrong often shows only in a line that the end would cut off.
    lingers: bool,
    last: Option<Party>,
}

enum Kind {
    Pauses(Pauses),
    Chooser(Box<dyn Chooser + Send>),
}

impl Strategy {
    pub fn new(which: StrategyKind, seed: u64) -> Self {
        let kind = match which {
            StrategyKind::Pauses => Kind::Pauses(Pauses::default()),
            StrategyKind::Priorities => Kind::Chooser(Box::new(Pct::new(seed, u64::MAX))),
            StrategyKind::Delays => Kind::Chooser(Box::new(Delays::new(seed, u64::MAX))),
        };
        Self { kind, random: Rng::with_seed(seed), lingers: false, last: None }
    }

    /// Has pauses at a place with these words come first.
    pub fn suspect(&mut self, words: Option<String>) {
        if let Kind::Pauses(pauses) = &mut self.kind {
            pauses.suspect = words;
        }
    }

    /// Has the first pause at each gate end in the midst of shutdown, as it may be the only one.
    pub fn slow_hooks_at_first(&mut self) {
        if let Kind::Pauses(pauses) = &mut self.kind {
            pauses.slows_hooks_at_first = true;
        }
    }

    pub fn has_untried_gate(&self) -> bool {
        matches!(&self.kind, Kind::Pauses(pauses) if pauses.has_untried_gate())
    }

    /// Prepares the next run.
    pub fn begin(&mut self, scenario: &Scenario) {
        self.last = None;
        self.lingers = self.random.u8(..4) > 0;
        match &mut self.kind {
            Kind::Pauses(pauses) => {
                self.lingers |= pauses.begin(scenario, &mut self.random);
            }
            // One that has run out of schedules goes on with its first.
            Kind::Chooser(chooser) => _ = chooser.begin(),
        }
    }

    /// Takes in the gates that a run came to, and notes there where it paused.
    pub fn learn(&mut self, scenario: &Scenario, run: &mut Steered) {
        let Kind::Pauses(pauses) = &mut self.kind else { return };
        run.pause = pauses.target.take().map(|(_, place)| words(scenario, &place));
        // To wait before a line is, to the runtime, the same as to wait after it.
        for gate in run.contested_gates() {
            if !matches!(gate.place, Station::Printing(_)) {
                pauses.tries.entry((gate.party, gate.place.clone())).or_default();
            }
        }
    }
}

impl Pilot for Strategy {
    fn choose(&mut self, view: &View) -> Choice {
        let mut ready: Vec<usize> = (0..view.held.len()).collect();
        let is_last = |index: &usize| view.held[*index].is_last(view.scenario);
        // An end that comes too soon shows only while a hook has yet to print.
        let may_be_cut_off = |index: &usize| {
            is_last(index)
                || matches!(&self.kind, Kind::Pauses(it) if it.is_slow(view.held[*index].party))
        };
        if self.lingers && !ready.iter().all(may_be_cut_off) {
            ready.retain(|index| !is_last(index));
        }
        // Choosers expect the party that went last to come first.
        ready.sort_by_key(|&index| Some(view.held[index].party) != self.last);
        let gates: Vec<&Gate> = ready.iter().map(|&index| &view.held[index]).collect();
        let chosen = match &mut self.kind {
            Kind::Pauses(pauses) => pauses.choose(&gates, &mut self.random),
            Kind::Chooser(chooser) => {
                let numbers: Vec<_> =
                    gates.iter().map(|gate| gate.party.number(view.scenario)).collect();
                // A real process need not take the same path twice, and any turn is a valid one.
                chooser.next_thread(&numbers).unwrap_or(0)
            }
        };
        self.last = Some(gates[chosen].party);
        Choice::Release(ready[chosen])
    }
}

/// The priorities of the parties in a run of [`Pauses`]. The others get random ones above `PAUSED`.
const SLOW_HOOK: u64 = 0;
const PAUSED: u64 = 1;
const HURRIED: u64 = u64::MAX;

const MAIN: Party = Party::Thread(Who::Thread(ThreadId::MAIN));

/// Hurries one party to one of its gates, and holds it there while the others run. Each gate that
/// has been seen gets such a run, so a window between a check and an act is found in about as many
/// runs as there are gates.
#[derive(Default)]
struct Pauses {
    tries: BTreeMap<(Party, Station), u32>,
    suspect: Option<String>,
    target: Option<(Party, Station)>,
    priorities: BTreeMap<Party, u64>,
    has_paused: bool,
    slows_hooks_at_first: bool,
}

impl Pauses {
    /// Picks a gate of those tried least, and says whether this is its first try.
    fn begin(&mut self, scenario: &Scenario, random: &mut Rng) -> bool {
        self.priorities.clear();
        self.has_paused = false;
        // Mostly the pause ends in the midst of shutdown, where a second actor does most harm.
        if random.u8(..4) > 0 || (self.slows_hooks_at_first && self.has_untried_gate()) {
            for op in scenario.ops() {
                if let Op::Add(hook, _) = op {
                    self.priorities.insert(Party::Thread(Who::Thread(hook)), SLOW_HOOK);
                }
            }
        }
        let rank = |((_, place), tries): &(&(Party, Station), &mut u32)| {
            let is_suspect = self.suspect.as_ref().is_some_and(|it| *it == words(scenario, place));
            let is_in_shutdown =
                matches!(place, Station::Inside(site) if site.role != Role::Threading);
            (if is_suspect { **tries / 3 } else { **tries + 1 }, !is_in_shutdown, random.u64(..))
        };
        let Some((target, tries)) = self.tries.iter_mut().min_by_key(rank) else { return false };
        self.target = Some(target.clone());
        *tries += 1;
        *tries == 1
    }

    fn has_untried_gate(&self) -> bool {
        self.tries.values().any(|&tries| tries == 0)
    }

    fn is_slow(&self, party: Party) -> bool {
        self.priorities.get(&party) == Some(&SLOW_HOOK)
    }

    fn choose(&mut self, gates: &[&Gate], random: &mut Rng) -> usize {
        if let Some((party, place)) = self.target.as_ref().filter(|_| !self.has_paused) {
            self.has_paused = gates.iter().any(|gate| gate.party == *party && gate.place == *place);
            self.priorities.insert(*party, if self.has_paused { PAUSED } else { HURRIED });
            // A hidden thread gets to its gate only once others have brought it about.
            let brings_it_about = |gate: &&Gate| match (*party, gate.party) {
                (Party::Thread(Who::Signal(..)), Party::Sender(_)) => true,
                (Party::Thread(Who::Signal(..) | Who::NaturalEnd), other) => other == MAIN,
                _ => false,
            };
            if gates.iter().all(|gate| gate.party != *party)
                && let Some(index) = gates.iter().rposition(brings_it_about)
            {
                return index;
            }
        }
        let priority = |&index: &usize| {
            *self
                .priorities
                .entry(gates[index].party)
                .or_insert_with(|| random.u64(PAUSED + 1..HURRIED))
        };
        (0..gates.len()).max_by_key(priority).unwrap_or(0)
    }
}

/// The same for a place in a scenario and in a simpler one.
fn words(scenario: &Scenario, place: &Station) -> String {
    match place {
        Station::Inside(site) => format!("{} at {}", site.words, site.offset),
        Station::Before(actor, step) => {
            scenario.block(*actor).ops[usize::from(*step) - 1].keyword().into()
        }
        Station::Printing(_) | Station::Leaving(_) | Station::Sending(_) => String::new(),
    }
}
