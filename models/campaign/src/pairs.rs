//! Scenarios in which just two calls race, for a subject whose every run is a process.
//!
//! A generated scenario seldom has two threads that want the same thing at once, and a window of a few
//! instructions shows only in the run that holds a thread right there. So a campaign also takes each
//! pair of calls that share state, in the least scenario that shows which of them came first, and
//! searches it thoroughly. One pass over all the pairs is a round.

use curfew_spec::Scenario;

use crate::plan::{Plan, mix};

/// One case in so many is a pair, during the first round and afterwards. A pair takes as many runs as
/// ten other cases.
const SPACING: (u64, u64) = (4, 16);

/// The state that a call works on. Shutdown works on all of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Registry {
    Hooks,
    Slots,
    Files,
}

/// `old` is in the registry of hooks before the race, and `new` is not. `$slot` is filled in.
const CALLS: [(Registry, &str); 5] = [
    (Registry::Hooks, "add new"),
    (Registry::Hooks, "remove old"),
    (Registry::Hooks, "start old"),
    (Registry::Slots, "slot $slot r late"),
    (Registry::Files, "delete-on-exit y"),
];
/// How `main` begins shutdown. The last is the natural end.
const ENDINGS: [&str; 4] = ["exit 3", "exit 0", "signal TERM\nawait never", ""];
const SLOTS: [&str; 4] = ["3", "0", "2", "9"];

/// What `main` and another thread do at once.
#[derive(Clone, Copy)]
enum Pair {
    Calls(Registry, &'static str, &'static str),
    CallAndShutdown(Registry, &'static str),
    Shutdowns,
}

fn all() -> Vec<Pair> {
    let mut pairs = vec![Pair::Shutdowns];
    for (index, &(registry, call)) in CALLS.iter().enumerate() {
        pairs.push(Pair::CallAndShutdown(registry, call));
        let rivals = CALLS[index..].iter().filter(|rival| rival.0 == registry);
        pairs.extend(rivals.map(|rival| Pair::Calls(registry, call, rival.1)));
    }
    pairs
}

/// The scenario of a case that is a pair. Where that is another shard's, the case is a plain one.
pub fn of_case(plan: &Plan, case: u64) -> Option<Scenario> {
    let case = case.checked_sub(plan.starters.len() as u64).filter(|_| plan.has_pairs)?;
    let (early, late) = SPACING;
    let (earlier_pairs, case, spacing) = match case.checked_sub(early * count()) {
        None => (0, case, early),
        Some(case) => (count(), case, late),
    };
    let number = (case % spacing == spacing - 1).then_some(earlier_pairs + case / spacing)?;
    let pair = scenario(plan.seed, number);
    (plan.dialect.models(&pair).is_ok() && crate::plan::is_in(plan.shard, &pair)).then_some(pair)
}

/// How many pairs a round has.
fn count() -> u64 {
    all().len() as u64
}

/// A campaign's pair of this number, from 0. The first round has the plainest form of each, and later
/// ones draw the way into shutdown, the slot, and whether the race is the registry's first use.
fn scenario(seed: u64, number: u64) -> Scenario {
    let round = number / count();
    let mut order = Vec::from_iter(all().into_iter().enumerate());
    order.sort_by_key(|&(index, _)| mix((seed, round, index)));
    let pair = order[(number % count()) as usize].1;
    let draw = |what: &str, ways: usize| match round {
        0 => 0,
        _ => (mix((seed, number, what)) % ways as u64) as usize,
    };
    let ending = ENDINGS[draw("ending", ENDINGS.len())];
    let (registry, of_main, of_other) = match pair {
        Pair::Calls(registry, one, other) => (registry, one, other),
        Pair::CallAndShutdown(registry, call) => (registry, ending, call),
        Pair::Shutdowns => (Registry::Hooks, ending, "exit 4"),
    };
    let may_be_first_use = !matches!(pair, Pair::Shutdowns) && !of_other.ends_with("old");
    let before = match registry {
        _ if may_be_first_use && draw("first use", 2) == 1 => "",
        Registry::Hooks => "add old",
        Registry::Slots => "",
        Registry::Files => "delete-on-exit x",
    };
    // The natural end would wait for any other thread.
    let kind = if of_main.is_empty() { "daemon" } else { "" };
    let mut text =
        format!("thread main\n{before}\nstart t\n{of_main}\nthread t {kind}\n{of_other}\n")
            .replace("$slot", SLOTS[draw("slot", SLOTS.len())]);
    for (block, name) in [("thread", "old"), ("thread", "new"), ("routine", "r")] {
        if text.split_whitespace().any(|word| word == name) {
            text += &format!("{block} {name}\nmark\n");
        }
    }
    Scenario::parse(&text).expect("every pair is a valid scenario").normalised()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use curfew_spec::{Dialect, Spec};

    use super::*;
    use crate::subject::limits;

    #[test]
    fn a_round_has_each_pair_once_whatever_the_seed() {
        let round = |seed| Vec::from_iter((0..count()).map(|n| scenario(seed, n).to_string()));
        let sorted = |seed| BTreeSet::from_iter(round(seed));
        assert_ne!(round(1), round(2));
        assert_eq!(sorted(1), sorted(2));
        assert_eq!(sorted(1).len() as u64, count());
    }

    #[test]
    fn every_call_that_races_shutdown_can_come_on_either_side_of_it() {
        for scenario in (0..20 * count()).map(|number| scenario(1, number)) {
            let outcomes = Spec::new(&scenario, Dialect::Jdk17).unwrap().outcomes(&limits());
            let text = scenario.to_string();
            let races_shutdown =
                ["exit 3", "exit 0", "signal", "daemon"].map(|it| text.contains(it));
            assert!(outcomes.is_complete(), "{text}");
            assert!(outcomes.set.len() > 1 || !races_shutdown.contains(&true), "{text}");
        }
    }
}
