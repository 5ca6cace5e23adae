//! One bug of a runtime is put down to one rule, in every scenario that shows it.
//!
//! A runtime with the bug runs a scenario as a sound one would run an edited copy, so the spec
//! itself can say what it prints.

use std::collections::{BTreeMap, BTreeSet};

use curfew_spec::{Authority, Dialect, Judgement, Limits, Rule, Scenario, Spec, Trace};

const WALKS: u64 = 8;

/// Each blame for a runtime with a bug, with the scenarios of the corpus that get it.
fn blames(
    dialect: Dialect,
    in_scenario: impl Fn(&str) -> String,
    in_trace: impl Fn(&str) -> String,
) -> BTreeMap<(Rule, Authority), BTreeSet<String>> {
    let mut blames = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, scenario) in crate::litmus() {
        let sound = scenario.normalised();
        let edited = in_scenario(sound.source());
        if !scenario.is_for(dialect) || edited == sound.source() || sound.threads().len() > 6 {
            continue;
        }
        let edited = Scenario::parse(&edited).unwrap();
        let [judge, runtime] = [&sound, &edited].map(|s| Spec::new(s, dialect).unwrap());
        let printed: BTreeSet<_> = (0..WALKS).map(|seed| runtime.walk(seed).unwrap().1).collect();
        for trace in printed {
            let trace = Trace::parse(&sound, &in_trace(&edited.show(&trace))).unwrap();
            if let Judgement::Refused(why) = judge.judge(&trace, &Limits::default()) {
                blames.entry((why.rule, why.authority)).or_default().insert(name.clone());
            }
        }
    }
    blames
}

#[track_caller]
fn assert_only(
    blames: &BTreeMap<(Rule, Authority), BTreeSet<String>>,
    blame: (Rule, Authority),
    at_least: usize,
) {
    assert!(blames.keys().eq([&blame]) && blames[&blame].len() >= at_least, "{blames:#?}");
}

#[test]
fn a_main_that_stays_alive_breaks_the_rule_about_a_threads_end() {
    let immortal = |text: &str| {
        // An interrupt would end a join, but not the `await` that stands in for it.
        if text.contains("interrupt") {
            text.into()
        } else {
            text.replace("join main", "await end")
        }
    };
    let found = blames(Dialect::Jdk8u112, immortal, str::to_owned);
    assert_only(&found, (Rule::ThreadEnds, Authority::JavaSe), 8);
}

#[test]
fn finalizers_that_never_run_break_their_own_rule_whatever_they_would_have_done() {
    let never_on = |text: &str| text.replace("finalizers-on-exit on", "finalizers-on-exit off");
    let found = blames(Dialect::Jdk8u112, never_on, str::to_owned);
    assert_only(&found, (Rule::FinalizersOnExit, Authority::HotSpot), 7);
}

#[test]
fn dying_of_int_or_term_breaks_java_se_where_that_loses_a_hook() {
    for (signal, authority) in
        [("INT", Authority::JavaSe), ("TERM", Authority::JavaSe), ("HUP", Authority::HotSpot)]
    {
        let dies = |text: &str| {
            let edited = text.replace(&format!("signal {signal}"), "signal KILL");
            if text.contains("signal KILL") { text.into() } else { edited }
        };
        let named = |trace: &str| trace.replace("SIGKILL", &format!("SIG{signal}"));
        let found = blames(Dialect::Jdk17, dies, named);
        assert!(found.keys().all(|&(rule, _)| rule == Rule::SignalExits), "{found:#?}");
        let plainest = format!("signal-{}", signal.to_lowercase());
        assert!(found[&(Rule::SignalExits, authority)].contains(&plainest), "{found:#?}");
    }
}
