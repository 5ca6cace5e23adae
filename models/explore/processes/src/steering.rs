//! Makes the moves of a plan: it holds a thread at a point, sends the signal, and lets the thread go.

use std::collections::VecDeque;
use std::time::Duration;

use curfew_explore::Flow;
use curfew_explore::trace::Action as Told;
use curfew_process::sandbox::{Instance, Role};
use curfew_search::sweep::{Action, Move, Notes, Plan, Purpose, Visit};
use curfew_search::{End, Signal};
use curfew_stacks::Runtime;
use nix::libc;
use rustc_hash::FxHashSet;

use crate::deeds::{Class, Deed};
use crate::lines::Lines;
use crate::objects::Kind;
use crate::points::{Names, Points, Side};
use crate::recipients::{is_interpreter, recipients};
use crate::stage::{PROGRAM, Stage};
use crate::tree::Tracee;

/// Before a signal that waits for quiet, only timers this short may run out.
const SHORT_TIMERS: Duration = Duration::from_millis(20);
/// The rest may be spinning for the thread that is held, so it gets only this much processor time.
const WORK_BEFORE_SIGNAL: Duration = Duration::from_millis(500);
const WORK_WHILE_HELD: Duration = Duration::from_secs(1);
/// A fatal signal can cut a write to a file short, between two of its pages.
const LARGE_WRITE: u64 = 64 << 10;
/// No thread's stack is deeper. A goroutine's lies elsewhere.
const MAX_DEPTH: u64 = 1 << 20;

/// Where a thread stands.
#[derive(Clone, Debug)]
struct Place {
    tracee: Tracee,
    side: Side,
    deed: Deed,
}

#[derive(Debug)]
struct Hold {
    place: Place,
    /// Whether a signal comes when it is over, and the thread is then held again.
    is_before_signal: bool,
    /// Whether the thread runs for now, to take the signal. It is held again when the handler returns.
    is_in_handler: bool,
    /// When it is over at the latest, on the shared clock and in processor time.
    until: Duration,
    until_work: Duration,
}

pub(crate) struct Steering<'a> {
    pub notes: Notes,
    pub lines: Lines<'a>,
    /// The program's own time when the last signal came, and that of holds since.
    pub grace_from: Duration,
    /// Whether an interpreter got a signal inside a wait that was meant to come before that.
    pub has_spared_interpreter: bool,
    /// Its processor time at the last signal.
    pub work_at_signal: Duration,
    sandbox: &'a Instance,
    purpose: Purpose,
    stalls: bool,
    moves: VecDeque<Move>,
    points: Points,
    holds: Vec<Hold>,
    /// The program's own time when the holds began.
    held_since: Duration,
    /// The threads that have begun a call since all was last quiet.
    newly_waiting: FxHashSet<Tracee>,
    /// The thread whose write has been shortened.
    cut: Option<Tracee>,
    /// The program's own time when it got ready.
    ready_at: Duration,
}

impl<'a> Steering<'a> {
    pub fn new(sandbox: &'a Instance, plan: &Plan, lines: Lines<'a>) -> Self {
        let mut notes = Notes::default();
        notes.course.surroundings = plan.course.surroundings;
        Self {
            notes,
            lines,
            grace_from: Duration::ZERO,
            has_spared_interpreter: false,
            work_at_signal: Duration::ZERO,
            sandbox,
            purpose: plan.purpose,
            stalls: plan.stalls,
            moves: plan.course.moves.iter().copied().collect(),
            points: Points::default(),
            holds: Vec::new(),
            held_since: Duration::ZERO,
            newly_waiting: FxHashSet::default(),
            cut: None,
            ready_at: Duration::ZERO,
        }
    }

    /// From now on there are points.
    pub fn begin(&mut self, stage: &mut Stage) {
        (self.notes.is_ready, self.ready_at) = (true, stage.tree.own_time(Role::Program));
        self.newly_waiting.extend(stage.deeds.keys());
        stage.tree.watch(Role::Program);
        if self.purpose == Purpose::Trace {
            [Role::Client, Role::Service].into_iter().for_each(|role| stage.tree.watch(role));
        }
    }

    pub fn time(&self, stage: &Stage) -> Duration {
        stage.tree.own_time(Role::Program) - self.ready_at
    }

    pub fn is_holding(&self) -> bool {
        !self.holds.is_empty() || self.cut.is_some()
    }

    pub fn next_move(&self) -> Option<Move> {
        self.moves.front().copied()
    }

    fn is_counting(&self) -> bool {
        let is_pending = self.cut.is_some() || self.holds.iter().any(|hold| hold.is_before_signal);
        self.notes.is_ready
            && !is_pending
            && (self.purpose == Purpose::Survey || !self.moves.is_empty())
    }

    pub fn enter(&mut self, stage: &mut Stage, tracee: Tracee) -> Flow<()> {
        if !self.is_counting() {
            return Ok(());
        }
        self.newly_waiting.insert(tracee);
        let deed = &stage.deeds[&tracee];
        let sides = [
            Some(Side::Before).filter(|_| deed.has_points()),
            is_large_write(deed).then_some(Side::Amid),
        ];
        for side in sides.into_iter().flatten() {
            let names = Names::new(stage.tree.process_of(tracee), &stage.deeds[&tracee], side);
            self.points.advance();
            if self.is_aimed_at(stage, names) {
                let deed = stage.deeds[&tracee].clone();
                return self.make_move(stage, Place { tracee, side, deed });
            }
        }
        Ok(())
    }

    pub fn leave(
        &mut self,
        stage: &mut Stage,
        tracee: Tracee,
        deed: Deed,
        result: i64,
    ) -> Flow<()> {
        if self.cut.take_if(|cut| *cut == tracee).is_some() {
            return self.hold_and_signal(stage, Place { tracee, side: Side::Amid, deed });
        }
        if !self.is_counting() || !deed.has_points() || !deed.has_succeeded(result) {
            return Ok(());
        }
        let names = |side| Names::new(stage.tree.process_of(tracee), &deed, side);
        self.points.pass(names(Side::Before));
        if is_large_write(&deed) {
            self.points.pass(names(Side::Amid));
        }
        let after = names(Side::After);
        self.points.advance();
        if self.is_aimed_at(stage, after) {
            return self.make_move(stage, Place { tracee, side: Side::After, deed });
        }
        self.points.pass(after);
        Ok(())
    }

    /// All is quiet. Says whether a move was made.
    pub fn rest(&mut self, stage: &mut Stage) -> Flow<bool> {
        let mut waiting: Vec<_> = self.newly_waiting.drain().collect();
        waiting.sort();
        self.points.advance();
        for tracee in waiting {
            let (Some(deed), Some(thread)) =
                (stage.deeds.get(&tracee), stage.tree.threads.get(&tracee))
            else {
                continue;
            };
            if !self.is_counting()
                || thread.call.is_none()
                || self.holds.iter().any(|it| it.place.tracee == tracee)
            {
                continue;
            }
            // A JVM's frames change their size as it compiles, and its threads have names.
            let (process, name) = (stage.tree.process_of(tracee), thread.name());
            let depth = thread.stack.and_then(|top| top.checked_sub(deed.call.sp));
            let depth = depth.filter(|&depth| depth < MAX_DEPTH && process.name != "java");
            let names = Names::of_wait(process, deed, name, thread.has_time_limit(), depth);
            if self.is_aimed_at(stage, names) {
                let deed = deed.clone();
                return self
                    .make_move(stage, Place { tracee, side: Side::Waiting, deed })
                    .map(|()| true);
            }
            self.points.pass(names);
        }
        Ok(false)
    }

    fn is_aimed_at(&mut self, stage: &Stage, names: Names) -> bool {
        let visits = self.points.reach(names, self.time(stage));
        self.moves.front().is_some_and(|next| visits.contains(&next.at))
    }

    fn make_move(&mut self, stage: &mut Stage, place: Place) -> Flow<()> {
        let made = self.moves.pop_front().expect("it was aimed at");
        if self.notes.moves_made == 0 {
            let tree = &mut stage.tree;
            self.notes.was_quiet = matches!(place.side, Side::Waiting | Side::Amid)
                || (tree.is_quiet()
                    && tree
                        .next_timer(&[Role::Program, Role::Client])
                        .is_none_or(|it| it > SHORT_TIMERS));
        }
        self.notes.moves_made += 1;
        self.note(made);
        let signal = stage.settings.rules.signals.get(self.notes.signals_sent).copied();
        match (made.action, signal, place.side) {
            _ if self.purpose == Purpose::Locate => return self.locate(stage, place.tracee),
            (Action::Pause, ..) | (_, None, _) => self.hold(stage, place, false),
            (_, Some(signal), Side::Amid) if self.is_fatal(stage, place.tracee, signal) => {
                place
                    .tracee
                    .set(libc::RDX, ((place.deed.call.arguments[2] / 2) & !0xfff).cast_signed());
                self.cut = Some(place.tracee);
            }
            (_, _, Side::Amid) => {
                self.hold_and_signal(stage, Place { side: Side::Before, ..place })?
            }
            (Action::SignalWhenQuiet, _, Side::Before | Side::After) => {
                self.hold(stage, place, true)
            }
            _ => self.hold_and_signal(stage, place)?,
        }
        Ok(())
    }

    fn note(&mut self, made: Move) {
        self.finish();
        self.notes.course.moves.push(made);
        self.newly_waiting.clear();
    }

    /// Keeps the sites since the last move.
    pub fn finish(&mut self) {
        let sightings = self.points.restart();
        match self.notes.course.moves.len() {
            0 => self.notes.before = sightings,
            1 => self.notes.after = sightings,
            _ => {}
        }
    }

    fn locate(&mut self, stage: &mut Stage, tracee: Tracee) -> Flow<()> {
        if stage.tree.is_current(tracee) {
            stage.tree.hold(tracee);
        }
        let call = tracee.registers().map(|registers| (registers.rip, registers.rsp));
        let at = match self.lines.look(stage, tracee, call) {
            None => self.lines.ask(stage, tracee)?,
            at => at,
        };
        stage.story.iter_mut().for_each(|story| story.trace.last_step.clone_from(&at));
        Err(curfew_explore::Interruption::Ended(End::Stopped))
    }

    fn hold(&mut self, stage: &mut Stage, place: Place, is_before_signal: bool) {
        if place.side == Side::Waiting {
            return;
        }
        if self.holds.is_empty() {
            self.held_since = stage.tree.own_time(Role::Program);
        }
        stage.tree.hold(place.tracee);
        tell(stage, place.tracee, "is held up");
        // The last tenth is left for the work that follows, which a timer of exactly that length allows.
        let stall = (stage.settings.rules.stall * 9 / 10).saturating_sub(self.notes.stalled);
        let stall = if self.stalls { stall } else { Duration::ZERO };
        let (time, work) = if is_before_signal {
            (stall.min(SHORT_TIMERS), WORK_BEFORE_SIGNAL)
        } else {
            (stall, WORK_WHILE_HELD)
        };
        let (until, until_work) = (stage.tree.now() + time, stage.tree.work(Role::Program) + work);
        self.holds.push(Hold { place, is_before_signal, is_in_handler: false, until, until_work });
    }

    fn hold_and_signal(&mut self, stage: &mut Stage, place: Place) -> Flow<()> {
        self.hold(stage, place.clone(), false);
        self.signal(stage, Some(place))
    }

    /// Sends the next signal with no thread held for it. `at` stands for the first in the token.
    pub fn signal_now(&mut self, stage: &mut Stage, at: Option<Visit>) -> Flow<()> {
        if let Some(at) = at {
            let made = Move { at, action: Action::Signal };
            // A plan that has missed its first move has lost the meaning of the others.
            match self.moves.pop_front() {
                Some(planned) if planned.at == at => self.notes.moves_made += 1,
                _ => self.moves.clear(),
            }
            self.notes.was_quiet = true;
            self.note(made);
        } else {
            self.moves.clear();
        }
        let main = Tracee(stage.roots[&PROGRAM].0);
        if self.purpose == Purpose::Locate {
            return self.locate(stage, main);
        }
        let deed = stage
            .deeds
            .get(&main)
            .filter(|_| stage.tree.threads.get(&main).is_some_and(|it| it.call.is_some()));
        let place = deed.cloned().map(|deed| Place { tracee: main, side: Side::Waiting, deed });
        self.signal(stage, place)
    }

    fn signal(&mut self, stage: &mut Stage, place: Option<Place>) -> Flow<()> {
        let signal = stage.settings.rules.signals[self.notes.signals_sent];
        if stage.status(PROGRAM).is_some() {
            return Ok(());
        }
        stage.tree.count_work();
        if self.notes.signals_sent == 0 {
            self.notes.signal_time = self.time(stage);
            self.sandbox.note_signal()?;
        }
        self.notes.signals_sent += 1;
        self.grace_from = stage.tree.own_time(Role::Program);
        (self.held_since, self.work_at_signal) = (self.grace_from, stage.tree.work(Role::Program));
        self.tell_signal(stage, signal, place);
        for process in recipients(stage, signal) {
            let is_for_main = stage.tree.signal(process, signal);
            let held = self
                .holds
                .iter_mut()
                .find(|hold| is_for_main && hold.place.tracee.0 == process && !hold.is_in_handler);
            let Some(Hold { place, is_in_handler, .. }) = held else { continue };
            let is_spared =
                place.side == Side::Before && !place.deed.has_effect() && is_interpreter(process);
            if !is_spared {
                stage.tree.rewind(place.tracee);
            }
            stage.tree.release(place.tracee);
            *is_in_handler = true;
            self.has_spared_interpreter |= is_spared;
        }
        self.stop_watching_if_done(stage);
        Ok(())
    }

    fn tell_signal(&mut self, stage: &mut Stage, signal: Signal, place: Option<Place>) {
        let tracee = place.as_ref().map_or(Tracee(stage.roots[&PROGRAM].0), |place| place.tracee);
        let Some(id) =
            stage.tree.threads.get(&tracee).map(|it| it.process).filter(|_| stage.story.is_some())
        else {
            return;
        };
        let at = place.as_ref().and_then(|it| {
            self.lines.look(stage, tracee, Some((it.deed.call.ip, it.deed.call.sp)))
        });
        let Some(story) = &mut stage.story else { return };
        story.trace.needs_locating |= self.notes.signals_sent == 1 && Runtime::of(id).is_some();
        let lane = story.lane(id, &stage.tree.processes[&id]);
        story.signal(signal, lane, place.as_ref().map(|place| (place.side, &place.deed)), at);
    }

    fn is_fatal(&self, stage: &Stage, tracee: Tracee, signal: Signal) -> bool {
        let is_hit = |process| {
            !stage.settings.is_first_process && recipients(stage, signal).contains(&process)
        };
        tracee.standing().is_some_and(|it| it.dies_of(signal as i32) && is_hit(it.process))
    }

    pub fn handled(&mut self, stage: &mut Stage, tracee: Tracee) {
        if let Some(hold) =
            self.holds.iter_mut().find(|hold| hold.place.tracee == tracee && hold.is_in_handler)
        {
            hold.is_in_handler = false;
            stage.tree.hold(tracee);
        }
    }

    /// Lets a timer run out while a thread is held, or ends the latest hold if its time is up.
    pub fn keep_holds(&mut self, stage: &mut Stage, is_quiet: bool) -> Flow<()> {
        let Some(hold) = self.holds.last() else { return Ok(()) };
        if stage.tree.threads.contains_key(&hold.place.tracee) {
            if !is_quiet && stage.tree.work(Role::Program) < hold.until_work {
                return Ok(());
            }
            let (limit, before) =
                (hold.until.saturating_sub(stage.tree.now()), stage.tree.waited());
            let next =
                is_quiet.then(|| stage.tree.next_timer(&[Role::Program, Role::Client])).flatten();
            if next.is_some_and(|next| next <= limit)
                && !hold.is_in_handler
                && stage.tree.skip(limit)?
            {
                self.notes.stalled += stage.tree.waited() - before;
                return Ok(());
            }
        }
        let Hold { place, is_before_signal, is_in_handler, .. } =
            self.holds.pop().expect("it has one");
        if is_before_signal {
            return self.hold_and_signal(stage, place);
        }
        if !is_in_handler {
            tell(stage, place.tracee, "goes on");
        }
        stage.tree.release(place.tracee);
        if self.holds.is_empty() {
            self.grace_from += stage.tree.own_time(Role::Program) - self.held_since;
        }
        self.stop_watching_if_done(stage);
        Ok(())
    }

    fn stop_watching_if_done(&self, stage: &mut Stage) {
        if self.purpose == Purpose::Try && self.moves.is_empty() && self.holds.is_empty() {
            stage.tree.stop_watching(Role::Program);
        }
    }
}

fn tell(stage: &mut Stage, tracee: Tracee, words: &str) {
    if let (Some(story), Some(thread)) = (&mut stage.story, stage.tree.threads.get(&tracee)) {
        let words =
            if thread.process == tracee.0 { words.into() } else { format!("a thread {words}") };
        story.add(thread.process, &stage.tree.processes[&thread.process], Told::Does(words));
    }
}

fn is_large_write(deed: &Deed) -> bool {
    matches!(deed.call.number, libc::SYS_write | libc::SYS_pwrite64)
        && (deed.class, deed.object.kind) == (Class::Send, Kind::File)
        && deed.call.arguments[2] > LARGE_WRITE
}
