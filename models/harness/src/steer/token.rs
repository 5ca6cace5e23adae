//! The token of a steered run: `KIND-HOOKS-TURNS`, where KIND says which [`Gates`] there were.
//!
//! HOOKS are threads, in the order in which the adapter is asked to have them started. TURNS are the
//! parties that were let go, by `Party::number`. A number is one digit in base 36, or is in decimal
//! between two `_`.

use std::fmt;
use std::str::FromStr;

use curfew_report::suite::{Error, Result};
use curfew_spec::{Op, Scenario};
use fastrand::Rng;

/// The gates of a run. A turn lasts from one gate to the next, so a token fits only one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gates {
    /// Only the adapter's own.
    Adapter,
    /// Also wherever threads may meet inside a JVM.
    Races,
    /// Also before each step of the spec inside a JVM.
    Steps,
}

impl Gates {
    const ALL: [Self; 3] = [Self::Adapter, Self::Races, Self::Steps];

    pub fn are_inside(self) -> bool {
        self != Self::Adapter
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Adapter => "g1",
            Self::Races => "j1",
            Self::Steps => "js1",
        }
    }
}

/// What is settled before a steered run starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setup {
    pub gates: Gates,
    /// By their indices among the threads.
    pub hooks: Vec<usize>,
}

impl Setup {
    /// With the hooks in an order that `seed` decides.
    pub fn shuffled(scenario: &Scenario, gates: Gates, seed: u64) -> Self {
        let added = |op| if let Op::Add(hook, _) = op { Some(hook.index()) } else { None };
        let mut hooks: Vec<_> = scenario.ops().filter_map(added).collect();
        hooks.sort_unstable();
        hooks.dedup();
        Rng::with_seed(seed).shuffle(&mut hooks);
        Self { gates, hooks }
    }
}

/// The turns of one steered run. Its text is a replay token, such as `g1-1-0001110`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub(crate) setup: Setup,
    pub(crate) turns: Vec<usize>,
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.setup.gates.prefix();
        write!(f, "{kind}-{}-{}", digits(&self.setup.hooks), digits(&self.turns))
    }
}

fn digits(numbers: &[usize]) -> String {
    let digit =
        |&number: &usize| match u32::try_from(number).ok().and_then(|n| char::from_digit(n, 36)) {
            Some(digit) => digit.to_string(),
            None => format!("_{number}_"),
        };
    numbers.iter().map(digit).collect()
}

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(&text.trim().to_ascii_lowercase()).ok_or_else(|| {
            Error::new("this is not the token of a steered run, which looks like `g1-1-0001110`")
        })
    }
}

fn parse(text: &str) -> Option<Schedule> {
    let [kind, hooks, turns] = text.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let gates = Gates::ALL.into_iter().find(|gates| gates.prefix() == kind)?;
    let setup = Setup { gates, hooks: numbers(hooks)? };
    Some(Schedule { setup, turns: numbers(turns)? })
}

fn numbers(mut text: &str) -> Option<Vec<usize>> {
    let mut numbers = Vec::new();
    while let Some(first) = text.chars().next() {
        if first == '_' {
            let (decimal, rest) = text[1..].split_once('_')?;
            numbers.push(decimal.parse().ok()?);
            text = rest;
        } else {
            numbers.push(first.to_digit(36)? as usize);
            text = &text[1..];
        }
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_reads_back() {
        let setup = Setup { gates: Gates::Races, hooks: vec![2, 1] };
        let schedule = Schedule { setup, turns: vec![0, 35, 36, 0] };
        assert_eq!(schedule.to_string(), "j1-21-0z_36_0");
        assert_eq!(" J1-21-0Z_36_0\r\n".parse::<Schedule>().unwrap(), schedule);
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "g1", "g1-0", "g2--0", "s1-012", "g1--_1", "g1--__", "g1--é", "g1--0-0"] {
            assert!(text.parse::<Schedule>().is_err(), "{text}");
        }
    }
}
