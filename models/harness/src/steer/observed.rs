//! What was seen at the gates of one run.

use curfew_explain::refused_step;
use curfew_report::{Interleaving, Step};
use curfew_spec::{Actor, Item, Scenario};

use super::gate::{Gate, Station};
use super::token::{Schedule, Setup};

#[derive(Clone, Debug)]
pub(super) enum Happening {
    Arrived(Gate),
    Passed(Gate),
}

/// How a run was steered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Steered {
    /// What repeats it.
    pub schedule: Schedule,
    history: Vec<Happening>,
    /// The words for the place at which a search made a thread wait for all the others.
    pub(crate) pause: Option<String>,
}

impl Steered {
    pub(super) fn new(scenario: &Scenario, setup: Setup, history: Vec<Happening>) -> Self {
        let turns = passed(&history).map(|gate| gate.party.number(scenario)).collect();
        Self { schedule: Schedule { setup, turns }, history, pause: None }
    }

    /// The gates that were passed while another party waited too.
    pub(super) fn contested_gates(&self) -> Vec<&Gate> {
        let (mut contested, mut waiting) = (Vec::new(), 0);
        for happening in &self.history {
            match happening {
                Happening::Arrived(_) => waiting += 1,
                Happening::Passed(gate) => {
                    waiting -= 1;
                    contested.extend((waiting > 0).then_some(gate));
                }
            }
        }
        contested
    }

    pub(crate) fn went_inside(&self) -> bool {
        passed(&self.history).any(|gate| gate.role().is_some())
    }

    /// The turns that the threads took, in a run of `scenario`. A thread's turns in a row inside
    /// a JVM are one step, which says where they led.
    pub fn interleaving(&self, scenario: &Scenario) -> Interleaving {
        Interleaving::new(self.steps(scenario).into_iter().map(|(step, _)| step))
    }

    /// As [`interleaving`](Self::interleaving), marking the step of the line that the spec refuses.
    pub fn interleaving_with_fault(&self, scenario: &Scenario, refused: Item) -> Interleaving {
        let (mut steps, printed): (Vec<_>, Vec<_>) = self.steps(scenario).into_iter().unzip();
        match printed.iter().rposition(|lines| lines.contains(&refused)) {
            Some(index) => steps[index].culprit = true,
            None => steps.push(refused_step(scenario, steps.last(), refused)),
        }
        Interleaving::new(steps)
    }

    /// Each step, with the lines that it prints.
    fn steps(&self, scenario: &Scenario) -> Vec<(Step, Vec<Item>)> {
        let mut steps = Vec::new();
        let turns: Vec<_> = self.turns().collect();
        for run in
            turns.chunk_by(|one, next| one.gate.party == next.gate.party && next.continues(one))
        {
            let (first, last) = (run[0].gate, &run[run.len() - 1]);
            let printed = matches!(last.gate.place, Station::Printing(_)) && run.len() > 1;
            let end = if printed { Some(last.gate) } else { last.next };
            let action = action(scenario, first, end, printed, last.gate);
            let lines = run.iter().filter_map(|turn| match turn.gate.place {
                Station::Printing(line) => Some(Item::Line(line)),
                _ => None,
            });
            steps.push((Step::new(first.party.name(scenario), action), lines.collect()));
        }
        steps
    }

    fn turns(&self) -> impl Iterator<Item = Interval<'_>> {
        self.history.iter().enumerate().filter_map(|(index, happening)| {
            let Happening::Passed(gate) = happening else { return None };
            let mut arrivals = self.history[index + 1..].iter().map_while(|next| match next {
                Happening::Arrived(gate) => Some(gate),
                Happening::Passed(_) => None,
            });
            Some(Interval { gate, next: arrivals.find(|next| next.party == gate.party) })
        })
    }
}

fn passed(history: &[Happening]) -> impl Iterator<Item = &Gate> {
    history.iter().filter_map(|happening| match happening {
        Happening::Passed(gate) => Some(gate),
        Happening::Arrived(_) => None,
    })
}

/// From one gate to the party's next, if it got there before anybody else had a turn.
struct Interval<'a> {
    gate: &'a Gate,
    next: Option<&'a Gate>,
}

impl Interval<'_> {
    fn continues(&self, earlier: &Interval) -> bool {
        matches!(self.gate.place, Station::Inside(_) | Station::Printing(_))
            && earlier.next.is_some()
    }
}

/// The words for going from the gate `first`, by way of `last`, to `end`.
fn action(
    scenario: &Scenario,
    first: &Gate,
    end: Option<&Gate>,
    printed: bool,
    last: &Gate,
) -> String {
    let deed = match &first.place {
        Station::Before(..) => first.op(scenario).map(|op| scenario.show(&op)),
        Station::Printing(line) => Some(format!("prints \"{}\"", scenario.show(line))),
        Station::Leaving(Actor::Thread(_)) => Some("leaves its block".into()),
        Station::Leaving(actor) => Some(format!("leaves {}", scenario.show(actor))),
        Station::Sending(signal) => Some(format!("sends SIG{}", signal.name())),
        Station::Inside(_) => None,
    };
    let progress = match (end.map(|gate| &gate.place), &last.place) {
        (Some(Station::Printing(line)), _) => {
            let op = scenario.op(*line).map(|op| scenario.show(&op));
            let delay = if printed { "" } else { " (not yet printed)" };
            return format!("{} → {}{delay}", op.unwrap_or_default(), line.reply);
        }
        // All that follows is the thread's own end.
        (None, _) if matches!(first.place, Station::Leaving(Actor::Thread(_))) => None,
        (Some(Station::Inside(site)), _) => Some(format!("up to {}", site.words)),
        (_, Station::Inside(site)) => Some(format!("past {}", site.words)),
        _ => None,
    };
    match (deed, progress) {
        (Some(deed), Some(progress)) => format!("{deed}, {progress}"),
        (None, Some(progress)) => format!("runs {progress}"),
        (deed, None) => deed.unwrap_or("runs on".into()),
    }
}
