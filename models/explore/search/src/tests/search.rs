use std::collections::BTreeSet;

use super::WINDOW;
use crate::fake::Op::*;
use crate::fake::{Fake, STOP};
use crate::{Budget, Doubt, Failure, Tally, Violation, search};

#[test]
fn a_window_of_one_step_is_found_at_the_floor_with_every_seed() {
    for seed in 0..20 {
        let (found, coverage) = Fake::new(&WINDOW).search(1000, seed);
        assert_eq!(found.unwrap().violation(), Some(Violation::Late));
        assert!(coverage.executions <= 2 + coverage.floor.sites(), "{coverage:?}");
    }
}

#[test]
fn the_first_visit_of_every_site_comes_before_any_other() {
    let mut fake = Fake::new(&[&[If(STOP, 4), Work, Sleep(10), GoTo(0), Exit(0)]]);
    let rules = fake.rules.clone();
    let (_, short) = fake.search(5, 1);
    assert_eq!((short.floor.tried, short.floor.left()), (3, 1));

    fake.logs.clear();
    let tally = Tally::new(&rules, Budget::new(None, Some(6)), Default::default());
    search(&mut fake, &tally, 1, 0).unwrap();
    let steps_before_signal =
        |log: &Vec<String>| log.iter().position(|step| step.starts_with("SIG"));
    let firsts: BTreeSet<_> =
        fake.logs[fake.logs.len() - 4..].iter().flat_map(steps_before_signal).collect();
    assert_eq!(firsts, [0, 1, 2, 3].into());
    assert!(tally.coverage().has_reached_floor());
}

#[test]
fn a_race_with_no_signal_is_found() {
    let racer = [If('a', 4), Set('a'), Clear('a'), GoTo(5), Panic, Set('d')];
    let mut fake = Fake::new(&[&racer, &racer, &[Sleep(5000), Exit(0)]]);
    fake.rules.signals.clear();
    assert_eq!(fake.search(200, 1).0.unwrap().violation(), Some(Violation::Panic));
}

#[test]
fn a_sound_program_uses_its_whole_budget_and_ends_at_the_floor() {
    for runs in [30, 31, 100, 257] {
        let mut fake =
            Fake::new(&[&[Work, Await(STOP), Await('d'), Exit(0)], &[Work, Work, Set('d')]]);
        let (found, coverage) = fake.search(runs, runs);
        assert!(found.is_none() && coverage.has_reached_floor(), "{coverage:?}");
        assert_eq!((coverage.executions, coverage.strays), (runs, 0));
    }
}

#[test]
fn a_schedule_that_shows_new_sites_does_not_come_too_late_for_them() {
    // Only a schedule that runs the second thread first takes the long way, with twice the sites.
    let long_way = [vec![If('a', 3), Await(STOP), Exit(0)], vec![Work; 8], vec![GoTo(1)]].concat();
    let mut schedules_differed = false;
    for runs in 6..80 {
        let (_, coverage) = Fake::new(&[&long_way, &[Set('a'), Work]]).search(runs, 1);
        assert!(coverage.has_reached_floor(), "{runs}: {coverage:?}");
        schedules_differed |= coverage.floor.sites() > 10;
    }
    assert!(schedules_differed);
}

#[test]
fn a_program_that_fails_by_itself_or_does_not_repeat_itself_has_no_verdict() {
    let doubt = |mut fake: Fake| fake.search(100, 1).0.unwrap().failure;
    assert_eq!(doubt(Fake::new(&[&[Exit(7)]])), Some(Failure::NoVerdict(Doubt::FailsByItself)));

    let mut restless = Fake::new(&[]);
    let program = |steps| vec![vec![[vec![Work; steps], vec![Await(STOP), Exit(0)]].concat()]];
    restless.programs = (1..50).rev().map(program).collect();
    assert_eq!(doubt(restless), Some(Failure::NoVerdict(Doubt::NotRepeated)));
}
