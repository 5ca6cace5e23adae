//! The search against a program that is a list of sites.

use std::time::Duration;

use curfew_report::suite::{Progress, Result};

use super::*;
use crate::{
    Budget, Coverage, Doubt, End, Execution, Failure, Rules, Shard, Site, Tally, Violation,
};

const LOST: Failure = Failure::Violation(Violation::Check);
const LATE_SITE: Site = Site(99);

/// Sites 1 to 6 have three visits each, and `LATE_SITE` lies beyond the near horizon.
struct Fake<F> {
    /// It also gets the number of the execution.
    fails: F,
    /// It never comes again after a survey.
    rare: Option<Site>,
    /// What is wrong with every other execution.
    otherwise: Option<Failure>,
    aimed_at: Vec<Move>,
}

impl<F: Fn(Move, usize) -> bool> Executor for Fake<F> {
    type Details = ();

    fn execute(&mut self, plan: &Plan) -> Result<Run<()>> {
        let sites = (1..=6).map(Site).chain((plan.horizon != Horizon::NEAR).then_some(LATE_SITE));
        let sighting = |site: Site| {
            let (coarse, time) = (Visit { site, number: 0 }, Duration::from_secs(site.0));
            Sighting { site, coarse, visits: 3, moment: site.0, time, has_effect: true }
        };
        let is_there = |it: &Move| {
            Some(it.at.site) != self.rare && sites.clone().any(|site| site == it.at.site)
        };
        let made = plan.course.moves.first().copied().filter(is_there);
        self.aimed_at.extend(made);
        let at_horizon = Move { at: Visit::at_horizon(plan.horizon), action: Action::Signal };
        let notes = Notes {
            course: Course { moves: vec![made.unwrap_or(at_horizon)], ..plan.course.clone() },
            moves_made: made.iter().count(),
            before: sites.map(sighting).collect(),
            has_met_horizon: true,
            signals_sent: 1,
            ..Notes::default()
        };
        let is_lost = made.is_some_and(|made| (self.fails)(made, self.aimed_at.len()));
        let failure = is_lost.then_some(LOST).or(self.otherwise);
        let (record, took) = (notes.record(), Duration::ZERO);
        Ok(Run {
            execution: Execution { end: End::Exit(0), record, failure, took, details: () },
            notes,
        })
    }
}

fn search<F: Fn(Move, usize) -> bool>(
    fake: &mut Fake<F>,
    runs: u64,
    shard: Shard,
) -> (Option<Found<()>>, Coverage) {
    let (rules, mut budget) = (Rules::default(), Budget::new(None, Some(runs)));
    budget.shard = shard;
    let tally = Tally::new(&rules, budget, Progress::default());
    let sweep = Sweep::new(&tally, 1, None);
    let found = sweep.search(fake).unwrap().map(|run| sweep.explain(fake, run).unwrap());
    (found, tally.coverage().clone())
}

fn fake<F: Fn(Move, usize) -> bool>(fails: F) -> Fake<F> {
    Fake { fails, rare: None, otherwise: None, aimed_at: Vec::new() }
}

#[test]
fn every_visit_gets_the_signal_with_both_timings() {
    for (site, number) in [(1, 0), (4, 1), (6, 2), (LATE_SITE.0, 0)] {
        for action in [Action::Signal, Action::SignalWhenQuiet] {
            let bug = Move { at: Visit { site: Site(site), number }, action };
            let found = search(&mut fake(|made, _| made == bug), 80, Shard::WHOLE).0.unwrap();
            assert_eq!(
                (found.run.notes.course.moves, found.repeats),
                (vec![bug], Repeats { failed: 20, runs: 20 })
            );
        }
    }
}

#[test]
fn the_floor_needs_every_site_and_the_look_ahead() {
    let floor = |runs| search(&mut fake(|_, _| false), runs, Shard::WHOLE).1;
    assert_eq!(
        [12, 13, 14, 16].map(|runs| floor(runs).has_reached_floor()),
        [false, false, false, true]
    );
}

#[test]
fn a_site_that_does_not_come_again_is_counted_apart() {
    let mut fake = Fake { rare: Some(Site(2)), ..fake(|_, _| false) };
    let floor = search(&mut fake, 80, Shard::WHOLE).1.floor;
    assert_eq!((floor.tried, floor.missed, floor.left()), (6, 1, 0));
}

#[test]
fn a_failing_status_is_reported_only_if_no_site_shows_anything_worse() {
    let status = Failure::Violation(Violation::Status);
    let find = |site, runs| {
        let mut fake = Fake { otherwise: Some(status), ..fake(|it, _| it.at.site == Site(site)) };
        let (found, coverage) = search(&mut fake, runs, Shard::WHOLE);
        (found.unwrap().run.execution.failure.unwrap(), coverage.executions)
    };
    (1..=6).for_each(|site| assert_eq!(find(site, 80).0, LOST));
    assert_eq!(find(7, 80), (status, 13));
    assert_eq!(find(7, 5), (status, 5));
}

#[test]
fn a_failure_that_never_comes_again_is_no_verdict() {
    let mut fake = fake(|_, number| number == 1);
    let (rules, budget) = (Rules::default(), Budget::new(Some(Duration::from_secs(600)), None));
    let tally = Tally::new(&rules, budget, Progress::default());
    let sweep = Sweep::new(&tally, 1, None);
    let run = sweep.search(&mut fake).unwrap().unwrap();
    let failure = sweep.explain(&mut fake, run).unwrap().run.execution.failure;
    assert_eq!(failure, Some(Failure::NoVerdict(Doubt::NotConfirmed(Violation::Check))));
}

#[test]
fn a_point_that_always_fails_is_preferred_to_one_that_does_by_chance() {
    let sure = Visit { site: Site(5), number: 1 };
    let fails = |made: Move, number: usize| {
        made.at == sure || (made.at.number == 0 && number.is_multiple_of(3))
    };
    let found = search(&mut fake(fails), 80, Shard::WHOLE).0.unwrap();
    assert_eq!((found.run.notes.course.moves[0].at, found.repeats.failed), (sure, 20));
}

#[test]
fn of_two_timings_that_fail_the_one_with_no_race_is_reported_unless_it_fails_less_often() {
    let reported = |quiet_fails: fn(usize) -> bool| {
        let fails = |made: Move, number| {
            made.at.site == Site(1) && (made.action == Action::Signal || quiet_fails(number))
        };
        let found = search(&mut fake(fails), 80, Shard::WHOLE).0.unwrap();
        (found.run.notes.course.moves[0].action, found.repeats.failed)
    };
    assert_eq!(reported(|_| true), (Action::SignalWhenQuiet, 20));
    assert_eq!(reported(|number| number < 10), (Action::Signal, 20));
}

#[test]
fn a_point_with_no_race_is_preferred_to_a_race_that_is_always_won() {
    let at = |site, action| Move { at: Visit { site: Site(site), number: 0 }, action };
    for (racy, sure) in [(1, 6), (6, 1), (3, 4), (4, 3)] {
        let sure = at(sure, Action::SignalWhenQuiet);
        let fails = |made, _| made == at(racy, Action::Signal) || made == sure;
        let found = search(&mut fake(fails), 80, Shard::WHOLE).0.unwrap();
        assert_eq!(found.run.notes.course.moves, [sure]);
    }
}

#[test]
fn each_site_belongs_to_one_shard() {
    let sites = |index| {
        let mut fake = fake(|_, _| false);
        search(&mut fake, 60, Shard { index, count: 3 });
        let mut sites: Vec<_> = fake.aimed_at.iter().map(|made| made.at.site.0).collect();
        sites.sort();
        sites.dedup();
        sites
    };
    assert_eq!([1, 2, 3].map(sites), [vec![3, 6, 99], vec![1, 4], vec![2, 5]]);
}

#[test]
fn tokens_read_as_they_were_written_and_nothing_else_does() {
    for text in ["p1-e2", "p1-t8-5f3a90c1.2q-0.7s-a.0p"] {
        assert_eq!(
            format!(" {}\r\n", text.to_uppercase()).parse::<Course>().unwrap().to_string(),
            text
        );
    }
    for text in
        ["", "p1", "p1-e", "p1-e0", "p1-e65", "p1-é2", "p1-e2-", "p1-e2-1s", "p1-e2-1.1", "p2-e2"]
    {
        assert!(text.parse::<Course>().is_err(), "{text}");
    }
}

#[test]
fn another_job_may_finish_its_task_while_a_failure_is_explained() {
    let rules = Rules::default();
    let tally = Tally::new(&rules, Budget::new(None, Some(80)), Progress::default());
    let (mut agenda, mut fake) = (agenda::Agenda::new(&tally, 1, None), fake(|_, _| false));
    let mut finish = |agenda: &mut agenda::Agenda, task: agenda::Task| {
        let notes = fake.execute(&task.plan).unwrap().notes;
        agenda.finish(task, &notes, true, Duration::ZERO);
    };
    let survey = agenda.next().unwrap();
    finish(&mut agenda, survey);
    let slow = agenda.next().unwrap();
    agenda.keep_near();
    for _ in 0..100 {
        let task = agenda.next().unwrap();
        assert_eq!(task.plan.horizon, Horizon::NEAR);
        finish(&mut agenda, task);
    }
    finish(&mut agenda, slow);
    assert_eq!(agenda.in_hand, 0);
}
