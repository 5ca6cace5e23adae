use std::collections::BTreeSet;

use super::WINDOW;
use crate::fake::Op::*;
use crate::fake::{Fake, STOP};
use crate::plan::Listing;
use crate::{Budget, Coverage, Doubt, Failure, Rules, Shard, Tally, Violation, search};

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
fn the_users_few_sites_get_many_samples_among_a_librarys_many() {
    let library = [vec![Add; 300], vec![Await('N')]].concat();
    let mut fake =
        Fake::new(&[&library, &[Work, Work, Sleep(2000), GoTo(0)], &[Await(STOP), Exit(0)]]);
    assert!(fake.search(1500, 1).0.is_none());
    let is_in_own_code = |log: &&Vec<String>| {
        log.windows(2).any(|it| it[0].starts_with("1.") && it[1].starts_with("SIG"))
    };
    let own = fake.logs[1000..].iter().filter(is_in_own_code).count();
    assert!((100..400).contains(&own), "{own} of about 500");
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
fn a_program_that_fails_by_itself_has_no_verdict() {
    let doubt = |mut fake: Fake| fake.search(100, 1).0.unwrap().failure;
    assert_eq!(doubt(Fake::new(&[&[Exit(7)]])), Some(Failure::NoVerdict(Doubt::FailsByItself)));
}

#[test]
fn a_late_schedule_with_more_sites_than_runs_are_left_does_not_spoil_the_floor() {
    let long_way =
        [vec![If('a', 3), Await(STOP), Exit(0)], vec![Work; 200], vec![GoTo(1)]].concat();
    let mut fell_short = false;
    for runs in (20..200).step_by(9) {
        let (found, coverage) = Fake::new(&[&long_way, &[Set('a'), Work]]).search(runs, runs);
        assert!(found.is_none() && coverage.has_reached_floor(), "{runs}: {coverage:?}");
        fell_short |= coverage.floor.beyond() > 0;
    }
    assert!(fell_short);
}

#[test]
fn a_budget_that_can_grow_owes_the_signal_to_the_sites_of_every_schedule() {
    let points = |steps| {
        let mut fake = Fake::new(&[&[vec![Work; steps], vec![Exit(0)]].concat()]);
        fake.list(Listing::All).points
    };
    let (rules, schedules) = (Rules::default(), [points(2), points(6)]);
    let counts = [None, Some(100)].map(|runs| {
        let tally = Tally::new(&rules, Budget::new(None, runs), Default::default());
        schedules.iter().for_each(|points| tally.count_schedule(points));
        let floor = tally.coverage().floor.clone();
        (floor.left(), floor.beyond())
    });
    assert_eq!(counts, [(7, 0), (3, 4)]);
}

#[test]
fn thousands_of_points_leave_room_for_many_schedules() {
    let busy = [vec![Work; 400], vec![If(STOP, 402), GoTo(0), Exit(0)]].concat();
    let (_, coverage) = Fake::new(&[&busy, &[Work; 9]]).search(1000, 1);
    assert!(coverage.points > 1000 * coverage.schedules, "{coverage:?}");
    assert!(coverage.has_reached_floor() && coverage.schedules >= 20, "{coverage:?}");
}

#[test]
fn a_race_of_three_preemptions_is_found() {
    // It panics if it has seen the number at 0, 3 and 5.
    let judge = [If('0', 6), Exit(0), If('3', 8), Exit(0), If('5', 10), Exit(0), Panic, Exit(0)];
    let reader = [&[Await(STOP), Note, Repeat(8, 1), Await('d')][..], &judge].concat();
    let writer = [vec![Await(STOP)], vec![Work; 20], vec![Add, Repeat(8, 21), Set('d')]].concat();
    for seed in 0..10 {
        let (found, _) = Fake::new(&[&reader, &writer]).search(3000, seed);
        assert_eq!(found.and_then(|found| found.violation()), Some(Violation::Panic), "{seed}");
    }
}

fn search_shard(fake: &mut Fake, index: u32, runs: u64) -> Coverage {
    let mut budget = Budget::new(None, Some(runs));
    budget.shard = Shard { index, count: 3 };
    fake.search_within(budget, 1).1
}

#[test]
fn shards_divide_the_floor() {
    let fake = || Fake::new(&[&[vec![Work; 60], vec![Await(STOP), Exit(0)]].concat()]);
    let mut signalled = BTreeSet::new();
    for index in 1..=3 {
        let owned = search_shard(&mut fake(), index, 2).floor.sites();
        assert!((1..40).contains(&owned), "{owned}");
        let mut fake = fake();
        assert!(search_shard(&mut fake, index, 2 + owned).has_reached_floor());
        for log in fake.logs.iter().rev().take(owned as usize) {
            assert!(signalled.insert(log.iter().position(|step| step.starts_with("SIG"))));
        }
    }
    assert_eq!(signalled.len(), 61);
}

#[test]
fn shards_draw_schedules_of_their_own() {
    let schedules = |index| {
        let mut fake = Fake::new(&[&[Sleep(5000), Exit(0)], &[Work; 9], &[Work; 9], &[Work; 9]]);
        search_shard(&mut fake, index, 600);
        let before_signal = |log: Vec<String>| {
            Vec::from_iter(log.into_iter().take_while(|step| !step.starts_with("SIG")))
        };
        let whole = fake.logs.into_iter().map(before_signal).filter(|steps| steps.len() == 28);
        BTreeSet::from_iter(whole)
    };
    let (first, second) = (schedules(1), schedules(2));
    assert!(first.intersection(&second).count() * 3 < first.len());
}
