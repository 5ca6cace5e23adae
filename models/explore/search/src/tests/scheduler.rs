use std::time::Duration;

use nix::sys::signal::Signal::{SIGINT, SIGTERM};

use super::log;
use crate::fake::Op::*;
use crate::fake::{Fake, PRINTED, STOP};
use crate::{Doubt, End, Failure, Readiness, Violation};

#[test]
fn by_default_a_thread_runs_until_it_blocks_and_an_idle_program_gets_the_signal() {
    let execution =
        Fake::new(&[&[Work, Await('a'), Await(STOP), Exit(0)], &[Work, Set('a')]]).replay("x1-0");
    assert_eq!(log(&execution), "0.0 1.0 1.1 0.1 SIGTERM>0 0.2 0.3");
    assert_eq!((execution.failure, execution.record.token.to_string()), (None, "x1-0-0.2s".into()));
}

#[test]
fn a_token_decides_the_switches_however_often_the_runner_returns() {
    for is_eager in [false, true] {
        let mut fake = Fake::new(&[&[Work, Work, Work, Exit(0)], &[Work, Work, Work]]);
        fake.is_eager = is_eager;
        let execution = fake.replay("x1-0-0.1t1-1.2t0-0.2s");
        assert_eq!(log(&execution), "0.0 1.0 1.1 0.1 SIGTERM>0 1.2 0.2 0.3");
        assert_eq!(execution.record.token.to_string(), "x1-0-0.1t1-1.2t0-0.2s");
    }
}

#[test]
fn a_token_that_cannot_be_followed_is_refused() {
    for token in ["x1-0-0.1t7", "x1-0-0.9s", "x1-0-0.1s3"] {
        let failure = Fake::new(&[&[Work, Work, Exit(0)]]).replay(token).failure;
        assert_eq!(failure, Some(Failure::NoVerdict(Doubt::TokenDoesNotFit)), "{token}");
    }
}

#[test]
fn a_thread_that_spins_starves_no_other() {
    assert_eq!(Fake::new(&[&[GoTo(0)], &[Exit(0)]]).replay("x1-0").end, End::Exit(0));
}

#[test]
fn the_grace_period_runs_on_the_programs_clock_from_the_last_signal() {
    let after = |millis| {
        let mut fake = Fake::new(&[&[Await(STOP), Sleep(20_000), Sleep(millis), Exit(0)]]);
        fake.rules.signals = vec![SIGTERM, SIGINT];
        fake.replay("x1-0-0.0s-0.3s").violation()
    };
    assert_eq!([after(29_000), after(31_000)], [None, Some(Violation::Late)]);
    assert_eq!(Fake::new(&[&[Await('n')]]).replay("x1-0").violation(), Some(Violation::Deadlock));
}

#[test]
fn a_timer_overtakes_a_thread_only_within_the_stall_and_at_no_cost_to_the_grace_period() {
    let overtaken = |millis| {
        let mut fake = Fake::new(&[&[Sleep(millis), Exit(0)], &[Work, Work]]);
        fake.rules.grace = Duration::from_millis(100);
        let execution = fake.replay("x1-0-0.0s-1.1t0");
        (execution.record.fits, execution.violation())
    };
    assert_eq!([overtaken(900), overtaken(1100)], [(true, None), (false, Some(Violation::Late))]);
}

#[test]
fn the_signal_waits_until_the_program_is_ready() {
    let mut fake = Fake::new(&[&[Sleep(5), Set(PRINTED), Await(STOP), Exit(0)]]);
    let mut fits = |readiness, token| {
        fake.rules.readiness = readiness;
        fake.replay(token).record.fits
    };
    let printed = || Readiness::Printed("ready".into());
    assert_eq!([fits(printed(), "x1-0-0.1s"), fits(printed(), "x1-0-0.2s")], [false, true]);
    assert_eq!(
        [fits(Readiness::Idle, "x1-0-0.0s"), fits(Readiness::Idle, "x1-0-0.1s")],
        [false, true]
    );

    let mut silent = Fake::new(&[&[Await(STOP)]]);
    silent.rules.readiness = printed();
    assert_eq!(silent.replay("x1-0").failure, Some(Failure::NoVerdict(Doubt::NeverReady)));
}

#[test]
fn only_a_few_statuses_are_fine_after_the_signal() {
    let violation = |last, status, allowed: &[i32]| {
        let mut fake = Fake::new(&[&[Await(STOP), last, Exit(status)]]);
        (fake.rules.allowed_statuses, fake.rules.allows_panics) =
            (allowed.into(), !allowed.is_empty());
        fake.replay("x1-0").violation()
    };
    let failing = Some(Violation::Status);
    assert_eq!(
        [0, 143, 130, 1].map(|status| violation(Work, status, &[])),
        [None, None, failing, failing]
    );
    assert_eq!([7, 101].map(|status| violation(Work, status, &[7])), [None, failing]);
    assert_eq!(
        [violation(Panic, 101, &[]), violation(Panic, 101, &[7])],
        [Some(Violation::Panic), None]
    );
}

#[test]
fn two_runners_share_an_execution() {
    let mut fake = Fake::new(&[&[Set('?'), Await('!'), Await(STOP), Exit(0)]]);
    fake.programs[0].push(vec![vec![Await('?'), Set('!')]]);
    assert_eq!(log(&fake.replay("x1-0")), "0.0 1:0.0 1:0.1 0.1 SIGTERM>0 0.2 0.3");
    assert_eq!(log(&fake.replay("x1-0-1:0.1s1")), "0.0 1:0.0 SIGTERM>1 1:0.1 0.1 0.2 0.3");
}
