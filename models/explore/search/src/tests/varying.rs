//! Programs that do not repeat their steps.

use fastrand::Rng;

use super::WINDOW;
use crate::fake::Op::{self, *};
use crate::fake::{Fake, STOP};
use crate::plan::Listing;
use crate::{Budget, Doubt, Failure, Rules, Tally, Violation};

/// It hangs if the signal comes while `B` is set.
const HANDLER: &[Op] = WINDOW[1];
/// It loops for a number of rounds that no token decides.
const DITHER: [Op; 3] = [Work, Maybe(8, 3), GoTo(0)];

fn with_chance(threads: &[&[Op]], seed: u64) -> Fake {
    let mut fake = Fake::new(threads);
    fake.chance = Rng::with_seed(seed);
    fake
}

#[test]
fn a_window_after_a_varying_loop_is_found_and_its_token_fails_every_time() {
    for seed in 0..20 {
        let worker = [&DITHER[..], &[Set('B'), Clear('B'), Await('N')]].concat();
        let mut fake = with_chance(&[&worker, HANDLER], seed);
        let (found, coverage) = fake.search(100, seed);
        let found = found.unwrap();
        assert_eq!(found.violation(), Some(Violation::Deadlock), "{seed}");
        assert_eq!((found.record.repeats.failed, found.record.repeats.runs), (20, 20), "{seed}");
        assert_eq!(coverage.difference.unwrap().thread, "t0");
        let token = found.record.token.to_string();
        assert!(token.starts_with("x2-") && token.contains("-v"), "{token}");
        let before = fake.logs.len();
        assert!((0..10).all(|_| fake.replay(&token).violation() == found.violation()));
        assert_eq!(fake.logs.len(), before + 10);
    }
}

#[test]
fn a_sound_program_reaches_the_floor_and_its_first_difference_is_named() {
    for seed in 0..20 {
        let worker = [&DITHER[..], &[Work, Await('N')]].concat();
        let mut fake = with_chance(&[&[Work, Work, Await(STOP), Exit(0)], &worker], seed);
        let (found, coverage) = fake.search(60, seed);
        assert!(found.is_none() && coverage.varies && coverage.has_reached_floor(), "{coverage:?}");
        let mut difference = coverage.difference.unwrap();
        difference.lines.sort();
        assert_eq!(
            difference.to_string(),
            "thread `t1`, after line 1, came to line 2 in one run and to line 3 in another"
        );
    }
}

#[test]
fn a_program_that_repeats_itself_keeps_an_exact_token() {
    let (found, coverage) = Fake::new(&WINDOW).search(100, 1);
    let record = found.unwrap().record;
    assert_eq!((record.token.to_string(), record.repeats.runs), ("x1-0-0.2s".into(), 0));
    assert_eq!((coverage.strays, coverage.difference), (0, None));
}

#[test]
fn a_failure_that_comes_only_sometimes_is_counted_and_its_replay_tries_until_it_does() {
    let handler = [Await(STOP), If('B', 3), Exit(0), Maybe(2, 2), Await('N')];
    for seed in 0..10 {
        let worker = [&DITHER[..], &[Set('B'), Clear('B'), Await('N')]].concat();
        let mut fake = with_chance(&[&worker, &handler], seed);
        let found = fake.search(500, seed).0.unwrap();
        let repeats = found.record.repeats;
        assert!(repeats.runs == 20 && (3..18).contains(&repeats.failed), "{seed}: {repeats:?}");
        let token = found.record.token.to_string();
        assert!((0..10).all(|_| fake.replay(&token).violation() == Some(Violation::Deadlock)));
    }
}

#[test]
fn a_thread_is_held_back_through_a_shutdown_that_varies_too() {
    // It panics only if the worker is held from before its window until the handler is through.
    let worker = [&DITHER[..], &[If(STOP, 5), If('C', 6), Await('N'), Panic]].concat();
    let handler = [Await(STOP), Work, Maybe(9, 4), GoTo(1), Set('C'), Exit(0)];
    for seed in 0..10 {
        let found = with_chance(&[&worker, &handler], seed).search(500, seed).0.unwrap();
        assert_eq!((found.violation(), found.record.repeats.failed), (Some(Violation::Panic), 20));
    }
}

/// Each execution has one site that no other has.
fn ever_new(runs: usize) -> Fake {
    let program = |run: usize| {
        let own = 4 + 2 * run;
        let start = vec![Work, GoTo(own), Await(STOP), Exit(0)];
        vec![vec![[start, vec![GoTo(2); own]].concat()]]
    };
    let mut fake = Fake::new(&[]);
    fake.programs = (0..runs).map(program).collect();
    fake
}

#[test]
fn a_site_that_never_comes_again_is_missed_though_the_steps_are_as_many() {
    let (found, coverage) = ever_new(400).search(300, 1);
    let floor = &coverage.floor;
    assert!(found.is_none() && coverage.has_reached_floor(), "{coverage:?}");
    assert_eq!((floor.tried, floor.missed, floor.sites()), (3, 1, 4));
    assert!(floor.missed_beyond() > 10 && coverage.whole_schedules == 0, "{coverage:?}");
    assert_eq!(coverage.difference.unwrap().after.unwrap(), "line 1");
}

#[test]
fn ever_new_sites_do_not_raise_the_floor_of_a_budget_that_can_grow() {
    let (rules, mut fake) = (Rules::default(), ever_new(9));
    let tally = Tally::new(&rules, Budget::new(None, None), Default::default());
    tally.coverage().varies = true;
    (0..9).for_each(|_| tally.count_schedule(&fake.list(Listing::All).points));
    let floor = tally.coverage().floor.clone();
    assert_eq!((floor.left(), floor.beyond()), (4, 8));
}

#[test]
fn a_missed_site_is_tried_when_it_is_seen_again() {
    let mut was_missed = false;
    for seed in 0..40 {
        let threads: [&[Op]; 1] = [&[Maybe(4, 3), Await(STOP), Exit(0), Work, Work, GoTo(1)]];
        was_missed |= with_chance(&threads, seed).search(25, seed).1.floor.missed > 0;
        let floor = with_chance(&threads, seed).search(1000, seed).1.floor;
        assert_eq!((floor.tried, floor.missed, floor.missed_beyond()), (5, 0, 0), "{seed}");
    }
    assert!(was_missed);
}

#[test]
fn a_token_whose_signal_never_comes_where_it_says_is_refused() {
    for token in ["x2-0-w5-v7.0", "x2-0-1.4s"] {
        let failure =
            Fake::new(&[&[Sleep(10), If(STOP, 3), GoTo(0), Exit(0)]]).replay(token).failure;
        assert_eq!(failure, Some(Failure::NoVerdict(Doubt::TokenDoesNotFit)), "{token}");
    }
}

#[test]
fn a_violation_that_only_a_probe_has_is_no_pass() {
    let program = |first: &[Op]| vec![vec![[first, &[Await(STOP), Exit(0)]].concat()]];
    let mut fake = Fake::new(&[]);
    fake.programs = vec![program(&[Work]), program(&[Work, Work]), program(&[Panic]), program(&[])];
    let doubt = Doubt::NotConfirmed(Violation::Panic);
    assert_eq!(fake.search(50, 1).0.unwrap().failure, Some(Failure::NoVerdict(doubt)));
}

#[test]
fn with_no_signal_a_thread_is_held_at_the_anchor() {
    let writer = [&DITHER[..], &[Set('B'), Clear('B')]].concat();
    let reader = [If('B', 2), Exit(0), Panic, Exit(0)];
    for seed in 0..10 {
        let mut fake = with_chance(&[&writer, &reader], seed);
        fake.rules.signals.clear();
        let found = fake.search(200, seed).0.unwrap();
        assert_eq!((found.violation(), found.record.repeats.failed), (Some(Violation::Panic), 20));
    }
}
