//! The plan of an execution that has the signal at a given point, and how its threads go on from there.

use curfew_schedule::{Chooser, Delays, Pct};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::ids::{ProcessId, Site};
use crate::interleaver::Interleaver;
use crate::plan::{Horizon, Plan, Record, SignalPoint};
use crate::rules::Rules;
use crate::strategy::{Onset, Picker, Strategy};
use crate::token::{Action, Decision, Token};

/// How many choices a chooser makes after the signal, before the fair default takes over.
pub(crate) const CHOICES: u64 = 3000;

/// The shared choosers, each with its own memory of how long an execution is.
pub(crate) struct Choosers([Box<dyn Chooser>; 2]);

impl Choosers {
    pub fn new(random: &mut Rng) -> Self {
        let delays = Delays::new(random.u64(..), u64::MAX);
        Self([Box::new(delays), Box::new(Pct::new(random.u64(..), u64::MAX))])
    }

    /// Any number names one of them.
    pub fn get(&mut self, number: usize) -> Picker<'_> {
        Picker::Chooser(&mut *self.0[number % 2])
    }
}

/// What follows the signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The interrupted thread is held back. Most bugs are a window in it, so that is tried first.
    Held,
    /// The same, and the process ends before that thread goes on, if it can.
    Abrupt,
    /// The same, but that thread goes on before the process ends.
    Lingering,
    /// Any of the strategies.
    Varied,
}

/// How a point is found again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum By {
    /// By its thread's steps, which is exact.
    Steps,
    /// By its site and the number of its visit.
    Visit,
}

pub(crate) struct Aim<'a> {
    rules: &'a Rules,
    random: Rng,
    choosers: Choosers,
    /// The most points that an execution has had after its first signal.
    longest_ending: u64,
    /// The sites that have had a signal other than the first.
    later_sites: FxHashSet<Site>,
}

impl<'a> Aim<'a> {
    pub fn new(rules: &'a Rules, mut random: Rng) -> Self {
        let choosers = Choosers::new(&mut random);
        Self { rules, random, choosers, longest_ending: 0, later_sites: FxHashSet::default() }
    }

    /// With no signal to send, the plan has a pause at the point.
    pub fn plan(
        &mut self,
        schedule: &Token,
        point: SignalPoint,
        by: By,
        ending: Ending,
    ) -> Plan<'_> {
        let (mut token, random) = (point.way_in(schedule), &mut self.random);
        let pause = self.rules.signals.is_empty().then_some(point.at).filter(|_| by == By::Steps);
        if by == By::Visit {
            token = token.anchored(point.visit(), point.steps);
        } else if pause.is_none() {
            let action = Action::Signal(ProcessId::MAIN);
            token.decisions.push(Decision { at: point.at, action });
        }
        let interleaves = ending == Ending::Varied && random.u8(..4) == 0;
        let picker = if interleaves {
            Picker::Interleaver(Interleaver::new(random.fork()))
        } else {
            self.choosers.get(random.usize(..))
        };
        let mut strategy = Strategy::new(picker, Onset::Signal, CHOICES, random.fork());
        strategy.holds_back = ending != Ending::Varied || (!interleaves && random.u8(..4) > 0);
        // The window does its harm if that thread goes on after the hooks, or in the midst of them.
        strategy.lingers = match ending {
            Ending::Abrupt | Ending::Lingering => ending == Ending::Lingering,
            Ending::Held | Ending::Varied => random.u8(..3) > 0,
        };
        if strategy.holds_back && ending == Ending::Varied && random.bool() {
            strategy.comes_back_after = Some(random.u64(..=self.longest_ending.min(CHOICES)));
        }
        strategy.stalls = random.bool();
        let points = random.u64(..=self.longest_ending.min(Horizon::NEAR.points));
        Plan {
            strategy: Some(strategy),
            pause,
            expected: Some(point.visit()).filter(|_| by == By::Steps),
            later_signal: Horizon { points, ..Horizon::NEAR },
            later_sites: Some(&mut self.later_sites),
            ..Plan::following(token)
        }
    }

    /// Learns from the execution of such a plan, and says whether it came to the point as planned.
    pub fn has_hit(&mut self, point: SignalPoint, by: By, record: &Record) -> bool {
        self.longest_ending = self.longest_ending.max(record.points_since_signal);
        // As many steps can lead to another site.
        record.interruption.as_ref().is_some_and(|it| {
            it.at == point.visit() && (by == By::Visit || it.fingerprint == point.fingerprint)
        })
    }
}
