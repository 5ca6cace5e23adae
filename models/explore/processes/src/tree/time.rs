//! Keeps the tree's deadlines, skips the time in which it is quiet, and counts the time that it takes.
//!
//! The shared clock also runs while a busy machine holds the tree up, so no verdict rests on it. They
//! rest on *own time*: the waits, and the processor time of whichever thread has worked most.

use std::time::{Duration, Instant};

use curfew_explore::Flow;
use curfew_process::sandbox::Role;
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::members::Stance;
use super::timeouts::Timeout;
use super::{Tracee, Tree};
use crate::refusal::Refused;

const COUNT_WORK_EVERY: Duration = Duration::from_millis(20);
/// A wait this short can be over before the tracer has seen that all is quiet.
const SHORT_WAIT: Duration = Duration::from_millis(10);
/// The times of files are brought up to date once they are this far behind, or before one is used.
const MAX_LAG_OF_FILES: Duration = Duration::from_secs(1);
const REAL_STEP: Duration = Duration::from_millis(1);

pub(super) struct Time {
    pub clock: Clock,
    /// No deadline comes before this one.
    next_due: Option<Duration>,
    waited: Duration,
    worked: FxHashMap<Role, Duration>,
    counted_at: Instant,
    /// What `waited` was at the program's last call.
    last_call: Duration,
    /// The lead that the sandbox knows of.
    lead_of_files: Duration,
    /// Whether something outside the tree may answer it, on the real clock.
    has_called_out: bool,
}

impl Time {
    pub fn new() -> Self {
        Self {
            clock: Clock::default(),
            next_due: None,
            waited: Duration::ZERO,
            worked: FxHashMap::default(),
            counted_at: Instant::now(),
            last_call: Duration::ZERO,
            lead_of_files: Duration::ZERO,
            has_called_out: false,
        }
    }

    pub fn expect(&mut self, deadlines: impl IntoIterator<Item = Duration>) {
        self.next_due = deadlines.into_iter().chain(self.next_due).min();
    }

    pub fn note_call(&mut self, role: Role) {
        if role == Role::Program {
            self.last_call = self.waited;
        }
    }
}

/// A peer's timer may be late by a part of the time for which the program has been idle. A database that
/// ticks would otherwise make a long wait as slow as it is long.
pub(crate) fn with_slack(timer: Duration, idle: Duration) -> Duration {
    timer.max(idle / 32)
}

impl Tree<'_> {
    /// The own time of a role. The program's includes the work of its services, which it waits for.
    pub fn own_time(&self, role: Role) -> Duration {
        self.time.waited + self.work(role)
    }

    /// The part of that which is processor time.
    pub fn work(&self, role: Role) -> Duration {
        self.time.worked.get(&role).copied().unwrap_or_default()
    }

    /// The rest, which all roles share.
    pub fn waited(&self) -> Duration {
        self.time.waited
    }

    pub fn has_called_out(&self) -> bool {
        self.time.has_called_out
    }

    /// The part that has been waited in real time.
    pub fn real_waits(&self) -> Duration {
        self.time.waited.saturating_sub(self.time.clock.lead)
    }

    /// The shared clock.
    pub fn now(&self) -> Duration {
        self.time.clock.now()
    }

    pub(super) fn keep_time(&mut self) {
        if self.time.counted_at.elapsed() >= COUNT_WORK_EVERY {
            self.count_work();
        }
        let now = self.now();
        if self.time.next_due.take_if(|due| *due <= now).is_none() {
            return;
        }
        for (tracee, thread) in &mut self.threads {
            match thread.timeout.filter(|_| !thread.is_interrupted) {
                Some(timeout) if timeout.deadline <= now && thread.stance == Stance::Free => {
                    thread.is_interrupted = true;
                    tracee.interrupt();
                    self.may_be_quiet = false;
                }
                timeout => self.time.expect(timeout.map(|timeout| timeout.deadline)),
            }
        }
        for (&id, process) in &mut self.processes {
            let own = || {
                self.threads
                    .iter()
                    .filter(|(_, thread)| thread.process == id)
                    .map(|(tracee, _)| *tracee)
            };
            let find = |own_id| {
                own().find(|it: &Tracee| it.standing().is_some_and(|it| it.own_id == own_id))
            };
            process.timers.fire(id, now, find);
            self.time.expect(process.timers.deadline());
        }
    }

    pub fn count_work(&mut self) {
        let mut most = FxHashMap::<Role, Duration>::default();
        for thread in self.threads.values_mut() {
            let (role, work) = (self.processes[&thread.process].party.role, thread.take_work());
            for role in [role].into_iter().chain((role == Role::Service).then_some(Role::Program)) {
                let most = most.entry(role).or_default();
                *most = work.max(*most);
            }
        }
        most.into_iter()
            .for_each(|(role, work)| *self.time.worked.entry(role).or_default() += work);
        self.time.counted_at = Instant::now();
    }

    /// A loop of such waits would otherwise never use its grace period up.
    pub(super) fn count_short_wait(&mut self, tracee: Tracee, timeout: Timeout) {
        let is_of_program = self.process_of(tracee).party.role == Role::Program;
        if is_of_program
            && timeout.length <= SHORT_WAIT
            && self.time.last_call == self.time.waited
            && self.is_quiet()
        {
            self.time.waited += timeout.length;
        }
    }

    /// How long it is until a timer of one of these roles runs out.
    pub fn next_timer(&mut self, roles: &[Role]) -> Option<Duration> {
        let now = self.now();
        let free = self.threads.values().filter(|thread| thread.stance == Stance::Free);
        let waits =
            free.filter(|thread| roles.contains(&self.processes[&thread.process].party.role));
        let mut next = waits
            .filter_map(|thread| thread.timeout)
            .map(|it| it.deadline.saturating_sub(now))
            .min();
        for (&id, process) in
            self.processes.iter_mut().filter(|(_, it)| roles.contains(&it.party.role))
        {
            let kept = process.timers.deadline().map(|deadline| deadline.saturating_sub(now));
            next = [next, kept, process.timers.rest_of_descriptors(id)].into_iter().flatten().min();
        }
        next
    }

    /// Goes on to the next timer of a quiet tree, unless that is more than `limit` away. Says whether it has.
    pub fn skip(&mut self, limit: Duration) -> Flow<bool> {
        self.time.has_called_out = self.time.has_called_out || self.sandbox.has_called_out()?;
        if self.time.has_called_out {
            // Sleeping would not be woken by the tree, so the steps are short.
            std::thread::sleep(REAL_STEP.min(limit));
            self.time.waited += REAL_STEP.min(limit);
            return Ok(!limit.is_zero());
        }
        let is_in_reach = |time: &Duration| *time <= limit;
        let own = self.next_timer(&[Role::Program]).filter(is_in_reach);
        let others =
            self.next_timer(&[Role::Client, Role::Service, Role::Check]).filter(is_in_reach);
        let idle = self.of(Role::Program).next().map(|_| self.time.waited - self.time.last_call);
        let others = others.map(|time| with_slack(time, idle.unwrap_or_default()).min(limit));
        let Some(time) = own.into_iter().chain(others).min() else { return Ok(false) };
        self.jump(time)?;
        Ok(true)
    }

    /// Puts the shared clock forward.
    pub fn jump(&mut self, time: Duration) -> Flow<()> {
        self.time.clock.lead += time;
        self.time.waited += time;
        self.may_be_quiet = true;
        let lead = self.time.clock.lead;
        for (&id, process) in &mut self.processes {
            // The main thread may have ended before the others.
            let mut threads = self.threads.iter().filter(|(_, thread)| thread.process == id).rev();
            let (Some(vdso), Some((tracee, _))) = (&mut process.vdso, threads.next()) else {
                continue;
            };
            if let Err(error) = vdso.set_lead(tracee.0, lead)
                && tracee.standing().is_some_and(|it| !it.has_ended && it.has_memory)
            {
                return Err(Refused::NoClock(process.name.clone(), error).into());
            }
            process.timers.jump(id, time);
        }
        let is_watched = self.watched.contains(&Role::Program);
        if !is_watched && lead - self.time.lead_of_files > MAX_LAG_OF_FILES {
            self.date_files()?;
        }
        Ok(())
    }

    /// Has files be dated by the shared clock as it is now.
    pub fn date_files(&mut self) -> Flow<()> {
        let lead = self.time.clock.lead;
        if std::mem::replace(&mut self.time.lead_of_files, lead) != lead && self.dates_files {
            self.sandbox.set_time(lead)?;
        }
        Ok(())
    }
}
