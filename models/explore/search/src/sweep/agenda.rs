//! Which execution comes next: first the floor, then the other points, and then random ones for ever.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::course::{Action, Course, Input, Move, Surroundings, Visit};
use super::plan::{Horizon, Notes, Plan, Purpose, Sighting};
use crate::ids::Site;
use crate::tally::Tally;

/// A site counts as missed after so many executions that did not come to it.
const TRIES: u32 = 4;
/// So many visits of each site are tried in turn, and more if it has an effect. Further ones are sampled.
const SWEPT_VISITS: u64 = 12;
const SWEPT_EFFECTS: u64 = 64;
/// Random executions beyond the near horizon may take one part in so many of the time.
const SHARE_OF_LATE_ONES: u32 = 4;

#[derive(Clone, Debug)]
pub(super) struct Task {
    pub plan: Plan,
    /// Set if the floor needs it.
    sighting: Option<Sighting>,
    tries: u32,
}

/// What a survey has seen.
struct Map {
    course: Course,
    before: Vec<Sighting>,
    after: Vec<Sighting>,
    is_far: bool,
}

pub(super) struct Agenda<'a> {
    tally: &'a Tally<'a>,
    random: Rng,
    /// The one kind of input that the user allows.
    only_input: Option<Input>,
    far: Horizon,
    floor: VecDeque<Task>,
    /// The survey that looks far ahead. It is dear, so it waits while the budget allows.
    look_ahead: Option<Task>,
    rest: VecDeque<Task>,
    /// How many tasks of the floor are being run.
    pub in_hand: usize,
    surveys: Vec<(Surroundings, Horizon)>,
    maps: Vec<Map>,
    known: FxHashSet<Site>,
    known_after: FxHashSet<Site>,
    /// The points of the first map, with whether each has been tried.
    points: FxHashMap<Visit, bool>,
    time_on_late_ones: Duration,
    is_kept_near: bool,
}

impl<'a> Agenda<'a> {
    pub fn new(tally: &'a Tally, seed: u64, only_input: Option<Input>) -> Self {
        let steps =
            tally.budget.steps_to_look_ahead().clamp(Horizon::NEAR.steps + 1, Horizon::FAR.steps);
        let mut agenda = Self {
            tally,
            random: Rng::with_seed(seed ^ (u64::from(tally.budget.shard.index) << 48)),
            only_input,
            far: Horizon { steps, ..Horizon::FAR },
            floor: VecDeque::new(),
            look_ahead: None,
            rest: VecDeque::new(),
            in_hand: 0,
            surveys: Vec::new(),
            maps: Vec::new(),
            known: FxHashSet::default(),
            known_after: FxHashSet::default(),
            points: FxHashMap::default(),
            time_on_late_ones: Duration::ZERO,
            is_kept_near: false,
        };
        let input = only_input.unwrap_or(Input::Empty);
        agenda.survey(Surroundings { input, ..Surroundings::default() }, Horizon::NEAR);
        agenda
    }

    /// There is none while the floor may still grow, or if no survey has worked.
    pub fn next(&mut self) -> Option<Task> {
        let executions = self.tally.coverage().executions;
        let has_room = !self.rest.is_empty() && !self.tally.budget.is_half_used(executions);
        if let Some(task) =
            self.floor.pop_front().or_else(|| self.look_ahead.take_if(|_| !has_room))
        {
            self.in_hand += 1;
            return Some(task);
        }
        if (self.in_hand > 0 && !has_room && !self.is_kept_near) || self.maps.is_empty() {
            return None;
        }
        self.rest.pop_front().or_else(|| Some(self.draw()))
    }

    /// No other job is waited for from now on, and no time goes into looking ahead.
    pub fn keep_near(&mut self) {
        (self.look_ahead, self.is_kept_near) = (None, true);
    }

    /// Takes in the execution of a task. A survey that `is_usable` has shown a program at work.
    pub fn finish(&mut self, task: Task, notes: &Notes, is_usable: bool, took: Duration) {
        self.in_hand -= usize::from(task.is_of_the_floor());
        if task.plan.purpose == Purpose::Survey {
            return self.take_survey(&task.plan, notes, is_usable);
        }
        if task.sighting.is_none() && task.plan.horizon != Horizon::NEAR {
            self.time_on_late_ones += took;
        }
        let Some(&first) = task.plan.course.moves.first() else { return };
        let is_hit = notes.moves_made > 0;
        if is_hit
            && first.action == Action::Signal
            && !notes.was_quiet
            && task.plan.course.moves.len() == 1
        {
            let mut again = task;
            again.plan.course.moves[0].action = Action::SignalWhenQuiet;
            let queue = if again.sighting.is_some() { &mut self.floor } else { &mut self.rest };
            return queue.push_front(again);
        }
        if is_hit {
            self.count_point(task.sighting.map_or(first.at, |sighting| sighting.first_visit()));
        }
        let Some(sighting) = task.sighting else { return };
        let mut coverage = self.tally.coverage();
        if is_hit || first.action == Action::SignalWhenQuiet {
            coverage.floor.tried += 1;
        } else if task.tries + 1 < TRIES {
            let mut again = Task { tries: task.tries + 1, ..task };
            let is_exact = again.tries.is_multiple_of(2);
            again.plan.course.moves[0].at =
                if is_exact { sighting.first_visit() } else { sighting.coarse };
            self.floor.push_back(again);
        } else {
            coverage.floor.missed += 1;
        }
    }

    fn count_point(&mut self, point: Visit) {
        if self.points.get_mut(&point).is_some_and(|is_tried| !std::mem::replace(is_tried, true)) {
            let mut coverage = self.tally.coverage();
            coverage.points_tried += 1;
            coverage.whole_schedules = u64::from(coverage.points_tried == coverage.points);
        }
    }

    fn survey(&mut self, surroundings: Surroundings, horizon: Horizon) {
        if self.surveys.contains(&(surroundings, horizon)) {
            return;
        }
        self.tally.coverage().floor.surveys += 1;
        self.surveys.push((surroundings, horizon));
        let course = Course { surroundings, moves: Vec::new() };
        let patience = self.tally.budget.time_to_look_ahead();
        let plan = Plan { patience, ..Plan::new(course, horizon, Purpose::Survey) };
        let task = Task { plan, sighting: None, tries: 0 };
        if horizon == Horizon::NEAR {
            self.floor.push_back(task)
        } else {
            self.look_ahead = Some(task)
        }
    }

    fn take_survey(&mut self, plan: &Plan, notes: &Notes, is_usable: bool) {
        let (surroundings, is_first) = (plan.course.surroundings, self.maps.is_empty());
        if is_usable {
            let (before, after) =
                (self.of_this_shard(&notes.before), self.of_this_shard(&notes.after));
            self.add(Map {
                course: notes.course.clone(),
                before,
                after,
                is_far: plan.horizon != Horizon::NEAR,
            });
        }
        if is_usable && is_first && notes.has_met_horizon && !self.is_kept_near {
            self.survey(surroundings, self.far);
        }
        // With no signal to end it, a program may wait for its input for ever.
        let can_vary = self.only_input.is_none() && !self.tally.rules.signals.is_empty();
        if notes.asks_for_input && can_vary {
            for input in [Input::Open, Input::Terminal] {
                self.survey(Surroundings { input, ..Surroundings::default() }, Horizon::NEAR);
            }
        }
        if is_usable && is_first && notes.asks_for_processors {
            for processors in [8, 1] {
                self.survey(Surroundings { processors, ..surroundings }, Horizon::NEAR);
            }
        }
        let mut coverage = self.tally.coverage();
        coverage.floor.surveys -= 1;
        let is_all_the_way = !notes.has_met_horizon || notes.signal_time * 2 > Horizon::FAR.time;
        coverage.has_looked_all_the_way |=
            is_all_the_way && (is_first || plan.horizon != Horizon::NEAR);
        coverage.schedules += u64::from(is_usable);
        coverage.looked_ahead = coverage.looked_ahead.max(notes.signal_time);
    }

    fn of_this_shard(&self, sightings: &[Sighting]) -> Vec<Sighting> {
        let shard = self.tally.budget.shard;
        sightings.iter().copied().filter(|it| shard.owns(it.coarse.site.0)).collect()
    }

    fn add(&mut self, mut map: Map) {
        let mut new: Vec<_> =
            map.before.iter().copied().filter(|it| self.known.insert(it.site)).collect();
        new.dedup_by_key(|sighting| sighting.moment);
        self.random.shuffle(&mut new);
        new.sort_by_key(|sighting| !sighting.has_effect);
        for &sighting in &new {
            self.tally.coverage().floor.see(sighting.site);
            let task = self.aim(&map, sighting, 0);
            self.floor.push_back(Task { sighting: Some(sighting), ..task });
        }
        if self.maps.is_empty() {
            self.sweep(&map, &new);
        }
        map.after.dedup_by_key(|sighting| sighting.moment);
        let action =
            if self.tally.rules.signals.len() > 1 { Action::Signal } else { Action::Pause };
        for sighting in map.after.iter().filter(|it| self.known_after.insert(it.site)) {
            let mut task = Task::new(map.course.clone(), Horizon::NEAR);
            task.plan.course.moves.push(Move { at: sighting.first_visit(), action });
            if action == Action::Signal {
                self.rest.push_front(task)
            } else {
                self.rest.push_back(task)
            }
        }
        self.maps.push(map);
    }

    /// Each site has one visit tried before any has another, since a loop repeats its windows.
    fn sweep(&mut self, map: &Map, sightings: &[Sighting]) {
        self.tally.coverage().points = sightings.iter().map(|sighting| sighting.visits).sum();
        for sighting in sightings {
            let visits = (0..sighting.visits).map(|number| Visit { site: sighting.site, number });
            self.points.extend(visits.map(|visit| (visit, false)));
        }
        // After the last, nothing more may come to wake a thread.
        for sighting in sightings.iter().filter(|sighting| sighting.visits > 1) {
            self.rest.push_back(self.aim(map, *sighting, sighting.visits - 1));
        }
        for number in 1..SWEPT_EFFECTS {
            let is_due =
                |it: &&Sighting| number + 1 < it.visits && (it.has_effect || number < SWEPT_VISITS);
            for &sighting in sightings.iter().filter(is_due) {
                self.rest.push_back(self.aim(map, sighting, number));
            }
        }
    }

    fn aim(&self, map: &Map, sighting: Sighting, number: u64) -> Task {
        let action =
            if self.tally.rules.signals.is_empty() { Action::Pause } else { Action::Signal };
        let moves = vec![Move { at: Visit { site: sighting.site, number }, action }];
        let horizon = match (map.is_far, number) {
            (false, _) => Horizon::NEAR,
            (true, 0) => {
                Horizon { time: sighting.time * 2 + Horizon::NEAR.time, steps: self.far.steps * 2 }
            }
            (true, _) => self.far,
        };
        Task::new(Course { surroundings: map.course.surroundings, moves }, horizon)
    }

    /// Any visit of any site, and perhaps a thread that is slow or a further signal during the shutdown.
    fn draw(&mut self) -> Task {
        let has_time = !self.is_kept_near
            && self.time_on_late_ones * SHARE_OF_LATE_ONES < self.tally.budget.started.elapsed();
        let maps: Vec<_> = self.maps.iter().filter(|map| has_time || !map.is_far).collect();
        let map = maps[self.random.usize(..maps.len())];
        let Some(&sighting) = self.random.choice(&map.before) else {
            return Task::new(map.course.clone(), Horizon::NEAR);
        };
        let number = self.random.u64(..sighting.visits);
        let mut task = self.aim(map, sighting, number);
        let (moves, signals) = (&mut task.plan.course.moves, self.tally.rules.signals.len());
        if signals > 0 && self.random.bool() {
            moves[0].action = Action::SignalWhenQuiet;
        }
        let pauses = std::iter::repeat_n(Action::Pause, self.random.usize(..2));
        for action in std::iter::repeat_n(Action::Signal, signals.saturating_sub(1)).chain(pauses) {
            // Work that was under way goes on during the shutdown, at the sites that it had before.
            let sightings = if self.random.bool() { &map.after } else { &map.before };
            moves.extend(
                self.random.choice(sightings).map(|it| Move { at: it.first_visit(), action }),
            );
        }
        task
    }
}

impl Task {
    fn new(course: Course, horizon: Horizon) -> Self {
        let plan = Plan::new(course, horizon, Purpose::Try);
        Self { plan, sighting: None, tries: 0 }
    }

    fn is_of_the_floor(&self) -> bool {
        self.sighting.is_some() || self.plan.purpose == Purpose::Survey
    }
}

impl Sighting {
    fn first_visit(self) -> Visit {
        Visit { site: self.site, number: 0 }
    }
}
