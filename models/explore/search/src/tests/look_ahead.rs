use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::fake::Op::{self, *};
use crate::fake::{Fake, STOP};
use crate::plan::{FarLimit, Listing};
use crate::{
    Doubt, Executor, Failure, Lease, Plan, Point, Rules, Runner, Scheduler, Signal, Token,
    Violation, drive,
};

const HOUR: u64 = 60 * 60 * 1000;
/// It hangs if the signal comes while `B` is set.
const HANDLER: &[Op] = &[Await(STOP), If('B', 3), Exit(0), Await('N')];

/// Does `rare` after each so many sleeps.
fn after_rounds(rounds: u32, rare: &[Op]) -> Fake {
    Fake::new(&[&[&[Sleep(10), Repeat(rounds, 0)], rare, &[GoTo(0)]].concat(), HANDLER])
}

fn far(effort: u64, until: Instant) -> Plan<'static> {
    Plan {
        listing: Listing::Sparse { seed: 1 },
        far_limit: Some(FarLimit { effort, time: FarLimit::TIME, until }),
        ..Plan::following(Token::default())
    }
}

fn tomorrow() -> Instant {
    Instant::now() + FarLimit::TIME
}

#[test]
fn a_window_of_one_step_after_thousands_of_rounds_is_found_and_replayed() {
    for seed in 0..10 {
        let mut fake = after_rounds(2500, &[Set('B'), Clear('B')]);
        let found = fake.search(1000, seed).0.unwrap();
        let token = found.record.token.to_string();
        assert!(token.starts_with("x1-0-w13-0.5001s"), "{token}");
        assert_eq!(fake.replay(&token).violation(), Some(Violation::Late));
    }
}

#[test]
fn a_new_site_gets_the_ending_in_which_its_thread_goes_on_and_the_one_in_which_it_does_not() {
    let worker = [Sleep(10), Repeat(500, 0), Work, Work, Work, Await('N')];
    for seed in 0..10 {
        let mut fake = Fake::new(&[&worker, &[Await(STOP), Work, Exit(0)]]);
        // That is too few for samples to make up for a missing ending.
        fake.search(200, seed);
        for step in ["0.2", "0.3"] {
            let endings = fake.logs.iter().filter_map(|log| {
                let signal = log.iter().position(|step| step.starts_with("SIG"))?;
                (log[..signal].last()? == step).then(|| log.iter().any(|step| step == "0.4"))
            });
            assert_eq!(HashSet::<_>::from_iter(endings).len(), 2, "{seed}, {step}");
        }
    }
}

#[test]
fn a_token_that_does_not_announce_its_late_signal_is_refused() {
    let failure = after_rounds(2500, &[Set('B'), Clear('B')]).replay("x1-0-0.5001s").failure;
    assert_eq!(failure, Some(Failure::NoVerdict(Doubt::TokenDoesNotFit)));
}

#[test]
fn the_point_after_a_new_step_gets_the_signal_though_its_site_is_old() {
    // `B` is set only between the one new step and the old one that clears it.
    let worker = [Sleep(10), Repeat(400, 3), Set('B'), Clear('B'), GoTo(0)];
    for seed in 0..10 {
        let (found, coverage) = Fake::new(&[&worker, HANDLER]).search(80, seed);
        assert_eq!(found.and_then(|it| it.violation()), Some(Violation::Late), "{coverage:?}");
    }
}

#[test]
fn the_way_notes_few_of_its_points() {
    let record = after_rounds(1, &[]).execute(far(50_000, tomorrow())).unwrap().record;
    assert!((30..300).contains(&record.points.len()), "{}", record.points.len());
}

#[test]
fn a_late_visit_of_an_old_site_is_sampled() {
    // The window is there from the start. It does harm from round 100 to 200, when nothing is new.
    let worker = [Set('B'), Clear('B'), Sleep(10), Repeat(20, 0), Add, GoTo(0)];
    let is_late = ['5', '6', '7', '8', '9'].map(|digit| If(digit, 10));
    let handler = [&[Await(STOP), If('B', 3), Exit(0), Note][..], &is_late, &[Exit(0), Await('N')]];
    for seed in 0..5 {
        let (found, coverage) = Fake::new(&[&worker, &handler.concat()]).search(3000, seed);
        assert_eq!(found.and_then(|it| it.violation()), Some(Violation::Late), "{coverage:?}");
    }
}

#[test]
fn a_call_that_blocks_is_another_site_than_when_it_does_not() {
    let sites = |first| {
        let waiter = [Set('r'), Work, Await('r'), first, Repeat(2, 1), Exit(0)];
        let points = Fake::new(&[&waiter]).list(Listing::All).points;
        // Both rounds stand before the wait after these steps.
        let before_wait = points.iter().filter(|point| [2, 6].contains(&point.at.steps));
        HashSet::<_>::from_iter(before_wait.map(|point| point.site)).len()
    };
    assert_eq!([sites(Work), sites(Clear('r'))], [1, 2]);
}

#[test]
fn a_daily_timer_runs_out_and_the_search_says_how_far_it_looked() {
    let with_timer = |hours| {
        let timer = [Sleep(hours * HOUR), Set('B'), Clear('B')];
        Fake::new(&[&[Sleep(HOUR / 10), GoTo(0)], &timer, HANDLER]).search(300, 1)
    };
    assert!(with_timer(24).0.is_some());
    let (found, coverage) = with_timer(26);
    assert!(found.is_none() && coverage.has_looked_all_the_way);
    assert_eq!(coverage.looked_ahead.as_secs() / 3600, 25);
}

/// One thread that never waits, and takes a whole lease at no cost.
struct Busy;

impl Runner<()> for Busy {
    fn look(&mut self) -> Result<Point, ()> {
        Ok(Point { ready: vec![0], ..Point::default() })
    }

    fn run(&mut self, _: usize, lease: Lease) -> Result<Point, ()> {
        Ok(Point { steps: lease.steps, ..self.look()? })
    }

    fn signal(&mut self, _: Signal, _: Duration) -> Result<Point, ()> {
        Err(())
    }
}

#[test]
fn the_way_ends_after_ten_million_steps_or_when_its_effort_or_time_is_spent() {
    let rules = Rules::default();
    let millions = |plan| {
        let mut scheduler = Scheduler::new(&rules, Duration::from_nanos(50), plan);
        drive(&mut [&mut Busy], &mut scheduler).unwrap_err();
        let (record, _) = scheduler.finish();
        (record.steps / 1_000_000, record.was_cut_off)
    };
    assert_eq!(millions(far(u64::MAX, tomorrow())), (10, false));
    assert_eq!(millions(far(50_000, tomorrow())), (3, true));
    assert_eq!(millions(far(u64::MAX, Instant::now())), (0, true));
}

#[test]
fn a_few_runs_do_not_go_far() {
    for runs in [20, 100, 400] {
        let mut fake = after_rounds(1, &[]);
        let (_, coverage) = fake.search(runs, 1);
        let steps = fake.logs.iter().map(Vec::len).sum::<usize>() as u64;
        assert!(steps < 200 * runs && !coverage.has_looked_all_the_way, "{runs}: {steps}");
    }
}

#[test]
fn a_limit_far_ahead_ends_the_look_and_not_the_search() {
    let (found, coverage) = after_rounds(1500, &[Escape]).search(500, 1);
    assert!(found.is_none() && coverage.has_reached_floor());
    assert_eq!((coverage.executions, coverage.obstacle_ahead), (500, Some(Doubt::Uncontrolled)));
    assert!((5..18).contains(&coverage.looked_ahead.as_secs()) && !coverage.has_looked_all_the_way);
}

#[test]
fn late_sites_that_the_runs_do_not_reach_do_not_spoil_the_floor() {
    let (found, coverage) = after_rounds(500, &[Work; 300]).search(200, 1);
    assert!(found.is_none() && coverage.has_reached_floor() && coverage.floor.beyond() > 100);
}

#[test]
fn a_program_that_differs_only_far_ahead_still_passes() {
    let mut fake = after_rounds(1, &[]);
    let program = |work| {
        let worker = [vec![Sleep(10), Repeat(200, 0)], vec![Work; work], vec![GoTo(0)]].concat();
        vec![vec![worker, HANDLER.into()]]
    };
    fake.programs = (0..1100).map(|run| program(run % 7)).collect();
    let (found, coverage) = fake.search(1000, 1);
    assert!(found.is_none() && coverage.has_reached_floor());
    // One execution learns the points, and each other draws a schedule or aims at a point.
    let misses = coverage.executions - 1 - coverage.schedules - coverage.points_tried;
    assert!(misses > 3, "{coverage:?}");
}
