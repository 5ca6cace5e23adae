//! Aiming, in a program with a hundred sites that do not matter.

use crate::fake::Op::{self, *};
use crate::fake::{Fake, STOP};
use crate::{Coverage, Violation};

const MINUTE: u64 = 60_000;

/// A timer does `job` every minute, and `hook` runs between the signal and the exit.
fn server(job: &[Op], hook: &[Op]) -> Fake {
    let library = [vec![Add; 100], vec![Sleep(1000), GoTo(100)]].concat();
    let timer = [&[Sleep(MINUTE), Work], job, &[GoTo(0)]].concat();
    let hook = [&[Await(STOP)], hook, &[Exit(0)]].concat();
    let mut fake = Fake::new(&[&library, &timer, &hook]);
    fake.reports_facts = true;
    fake
}

/// The most executions that any seed needs.
#[track_caller]
fn executions_to(violation: Violation, fake: impl Fn() -> Fake) -> u64 {
    let count = |seed| {
        let mut fake = fake();
        let (found, coverage) = fake.search(1000, seed);
        let found = found.unwrap_or_else(|| panic!("seed {seed} finds nothing"));
        let token = found.record.token.to_string();
        assert_eq!(fake.replay(&token).violation(), Some(violation));
        assert!(token.starts_with("x1-"), "{token}");
        coverage.executions
    };
    (0..3).map(count).max().unwrap_or_default()
}

fn passes(mut fake: Fake, runs: u64) -> Coverage {
    let (found, coverage) = fake.search(runs, 1);
    assert!(found.is_none(), "{:?}", found.map(|it| it.record.token));
    coverage
}

fn nested(outer: char, inner: char) -> [Op; 5] {
    [Take(outer), Take(inner), Work, Drop(inner), Drop(outer)]
}

#[test]
fn opposite_orders_are_the_first_target_and_out_of_reach_without_facts() {
    let fake = || server(&nested('a', 'b'), &nested('b', 'a'));
    assert_eq!(executions_to(Violation::Late, fake), 4);
    let mut blind = fake();
    blind.reports_facts = false;
    passes(blind, 60);
}

#[test]
fn a_hook_that_sleeps_or_takes_the_timers_lock_on_its_way_is_still_caught() {
    for way in [&[Sleep(200)][..], &[Take('a'), Drop('a')]] {
        let hook = [way, &nested('b', 'a')].concat();
        assert!(executions_to(Violation::Late, || server(&nested('a', 'b'), &hook)) <= 5);
    }
}

#[test]
fn a_cycle_through_a_wait_for_a_thread_is_closed() {
    // The hook waits for the timer's thread under a lock, which that may still need.
    let fake = || {
        let mut fake = server(&[], &[Take('a'), Set('q'), Await('d'), Drop('a')]);
        let rounds = [Sleep(500), If('q', 7), Repeat(120, 0), Work, Take('a'), Drop('a'), GoTo(0)];
        fake.programs[0][0][1] = [&rounds[..], &[Set('d')]].concat();
        fake
    };
    assert_eq!(executions_to(Violation::Late, fake), 4);
}

#[test]
fn a_cycle_between_two_hooks_is_closed() {
    let fake = || {
        let mut fake = server(&[], &[&[Work; 40][..], &nested('b', 'a'), &[Await('d')]].concat());
        let other = [&[Await(STOP)][..], &nested('a', 'b'), &[Set('d')]].concat();
        fake.programs[0][0].push(other);
        fake
    };
    // Each is a target, and only the one that comes first can be held to any effect.
    assert_eq!(executions_to(Violation::Late, fake), 5);
}

#[test]
fn a_field_that_the_hook_writes_comes_before_the_rest_of_the_timer() {
    // It checks the flag and then relies on it, each time under the lock with which the hook sets it.
    let racy =
        [Take('a'), If('c', 47), Drop('a'), Take('a'), If('c', 49), Drop('a'), GoTo(0), Panic];
    let job = [&[Work; 40][..], &racy].concat();
    let fake = || server(&job, &[Take('a'), Set('c'), Drop('a')]);
    assert!(executions_to(Violation::Panic, fake) <= 7);
}

#[test]
fn a_cycle_that_cannot_close_is_no_failure() {
    // The timer takes its locks only while the hook keeps away, by a flag that is no lock.
    let job =
        [&[Set('w'), Clear('i'), If('q', 10)][..], &nested('a', 'b'), &[Set('i'), Clear('w')]];
    let hook = [&[Set('q'), If('w', 4), GoTo(6), Sleep(1), GoTo(2)][..], &nested('b', 'a')];
    assert!(passes(server(&job.concat(), &hook.concat()), 150).has_reached_floor());
}

#[test]
fn a_lock_around_both_orders_rules_the_cycle_out() {
    let guarded = |inner: [Op; 5]| [&[Take('g')][..], &inner, &[Drop('g')]].concat();
    let aims_first_at_the_lock = |job: &[Op], hook: &[Op]| {
        let mut fake = server(job, hook);
        fake.programs[0][0][1].push(Add);
        fake.search(20, 1);
        // Nothing but a cycle makes a target of a library's timer.
        fake.logs.iter().filter(|log| log.iter().any(|step| step == "1.1")).count() > 1
    };
    assert!(aims_first_at_the_lock(&nested('a', 'b'), &nested('b', 'a')));
    assert!(!aims_first_at_the_lock(&guarded(nested('a', 'b')), &guarded(nested('b', 'a'))));
}

#[test]
fn a_budget_with_no_room_before_the_floor_aims_after_it() {
    let fake = || server(&nested('a', 'b'), &nested('b', 'a'));
    let sites = passes(fake(), 3).floor.sites();
    let (found, coverage) = fake().search(sites + 5, 1);
    assert!(found.is_some() && coverage.has_reached_floor(), "{coverage:?}");
}

#[test]
fn aiming_never_costs_a_budget_its_floor() {
    let fake = || server(&[Work; 40], &[]);
    let sites = passes(fake(), 3).floor.sites();
    for spare in [0, 1, 10, sites / 4 + 8] {
        assert!(passes(fake(), 2 + sites + spare).has_reached_floor(), "{spare}");
    }
}
