use super::{WINDOW, log};
use crate::fake::Op::*;
use crate::fake::{Fake, STOP};
use crate::{Budget, Doubt, Failure, Tally, Violation, explain};

fn explained(mut fake: Fake, token: &str) -> (String, Option<Failure>) {
    let (found, rules) = (fake.replay(token), fake.rules.clone());
    assert!(found.violation().is_some() && found.record.fits, "{}", log(&found));
    let tally = Tally::new(&rules, Budget::new(None, Some(1)), Default::default());
    let execution = explain(&mut fake, found, &tally).unwrap();
    (execution.record.token.to_string(), execution.failure)
}

#[test]
fn the_signal_moves_to_the_first_round_of_a_loop_and_the_seed_goes() {
    let late = Some(Failure::Violation(Violation::Late));
    assert_eq!(explained(Fake::new(&WINDOW), "x1-9-0.14s"), ("x1-0-0.2s".into(), late));
}

#[test]
fn only_the_switch_that_matters_stays() {
    let mut fake = Fake::new(&[
        &[Work, Set('a'), Clear('a'), Sleep(9), Exit(0)],
        &[If('a', 2), GoTo(3), Panic],
        &[Work, Work],
    ]);
    fake.rules.signals.clear();
    assert_eq!(explained(fake, "x1-0-0.1t2-2.1t0-0.2t1-1.1t2").0, "x1-0-0.2t1");
}

#[test]
fn a_failure_that_does_not_come_again_is_no_verdict() {
    let mut fake = Fake::new(&[&[Await('n')]]);
    fake.programs.push(vec![vec![vec![Await(STOP), Exit(0)]]]);
    let doubt = Doubt::NotConfirmed(Violation::Deadlock);
    assert_eq!(explained(fake, "x1-0").1, Some(Failure::NoVerdict(doubt)));
}
