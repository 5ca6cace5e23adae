//! What the tree does at each kind of stop.

use std::process::ExitStatus;

use curfew_explore::Flow;
use curfew_process::proc;
use curfew_report::suite::Error;
use nix::libc;

use super::members::{Stance, Substitute};
use super::timeouts::Timeout;
use super::tracee::{INTERRUPTED, RESTART_UNLESS_HANDLED, RESTARTS, Status};
use super::vdso::Vdso;
use super::{Call, Event, Process, Thread, Tracee, Tree, adjust};
use crate::refusal::Refused;

pub(crate) const MAX_PROCESSES: usize = 500;
pub(crate) const MAX_THREADS: usize = 5000;
/// The length of the instruction `syscall`.
const INSTRUCTION: u64 = 2;

impl Tree<'_> {
    pub(super) fn take(&mut self, tracee: Tracee, status: Status) -> Flow<Option<Event>> {
        if let Status::Ended(status) = status {
            return self.bury(tracee, status);
        }
        if let Status::Executed { former } = status
            && let Some(old) = self.threads.remove(&former)
        {
            let mut thread = Thread::new(tracee, tracee.0);
            (thread.call, thread.worked) = (old.call, old.worked);
            self.threads.insert(tracee, thread);
        }
        if matches!(status, Status::Signalled(libc::SIGSEGV))
            && self.traps_ticks
            && self.answer_for_ticks(tracee)
        {
            self.resume(tracee, 0);
            return Ok(None);
        }
        // A child may stop before its parent tells of it.
        let begun = self.adopt(tracee)?;
        let Some(thread) = self.threads.get_mut(&tracee) else { return Ok(None) };
        (thread.stance, self.current) = (Stance::Stopped, Some(tracee));
        match status {
            Status::Entering(call) => return Ok(self.enter(tracee, call)),
            Status::Leaving(result) => return Ok(self.leave(tracee, result)),
            Status::Executed { .. } => return self.execute(tracee).map(Some),
            Status::Cloned { child, waits } => {
                if waits {
                    self.resume(tracee, 0);
                    self.current = None;
                    self.threads
                        .entry(tracee)
                        .and_modify(|thread| thread.stance = Stance::Suspended);
                }
                return self.adopt(child);
            }
            Status::Stopped => {
                (thread.stance, self.current) = (Stance::Suspended, None);
                tracee.listen();
            }
            Status::Trapped => {
                let registers = tracee.registers();
                thread.stack =
                    thread.stack.or(registers.map(|it| it.rsp).filter(|_| thread.is_new));
                thread.is_new = false;
                restart_unless_handled(tracee, registers);
            }
            Status::Signalled(signal) => {
                if thread.stands_in_for.take_if(|sent| *sent == signal).is_some() {
                    tracee.disguise_signal();
                }
                thread
                    .restarting
                    .take_if(|_| tracee.standing().is_some_and(|it| it.catches(signal)));
                restart_unless_handled(tracee, tracee.registers());
                self.current = None;
                self.resume(tracee, signal);
            }
            Status::VforkDone | Status::Ended(_) => {}
        }
        Ok(begun)
    }

    fn adopt(&mut self, tracee: Tracee) -> Flow<Option<Event>> {
        if self.threads.contains_key(&tracee) {
            return Ok(None);
        }
        // It may have ended already.
        let Some(standing) = tracee.standing().filter(|it| it.is_traced) else { return Ok(None) };
        let is_process = !self.processes.contains_key(&standing.process);
        if is_process {
            // A parent that is killed as it forks never tells of its child.
            let parent = self.processes.get(&standing.parent).or(self.last_to_end.as_ref());
            let Some(child) = parent.map(Process::child) else { return Ok(None) };
            self.processes.insert(standing.process, child);
        }
        let thread = self.threads.entry(tracee).or_insert(Thread::new(tracee, standing.process));
        thread.is_new = !is_process;
        if self.processes.len() > MAX_PROCESSES || self.threads.len() > MAX_THREADS {
            return Err(Refused::ForkLoop(self.process_of(tracee).name.clone()).into());
        }
        Ok(is_process.then_some(Event::Begun(standing.process)))
    }

    fn execute(&mut self, tracee: Tracee) -> Flow<Event> {
        let (id, lead) = (tracee.0, self.time.clock.lead);
        self.gates.remove(&id);
        self.threads.entry(tracee).and_modify(|it| it.stack = tracee.registers().map(|it| it.rsp));
        let process = self.processes.get_mut(&id).expect("each thread has its process");
        (process.name, process.is_forked, process.has_begun) = (proc::name(id), false, true);
        process.timers.execute();
        process.vdso = match Vdso::patch(id, lead) {
            Err(error) if tracee.registers().is_some() => {
                return Err(Refused::NoClock(process.name.clone(), error).into());
            }
            vdso => vdso.unwrap_or_default(),
        };
        Ok(Event::Begun(id))
    }

    fn bury(&mut self, tracee: Tracee, status: ExitStatus) -> Flow<Option<Event>> {
        self.threads.remove(&tracee);
        self.may_be_quiet = true;
        if let Some((gate, name)) = self.gates.remove(&tracee.0)
            && let Some(why) = gate.failure()
        {
            return Err(Error::new(format!("cannot run {name}: {why}")).into());
        }
        let Some(process) = self.processes.remove(&tracee.0) else { return Ok(None) };
        self.threads.retain(|_, thread| thread.process != tracee.0);
        self.last_to_end = Some(process.child());
        Ok(Some(Event::Ended(tracee.0, Box::new(process), status)))
    }

    fn enter(&mut self, tracee: Tracee, call: Call) -> Option<Event> {
        // A watched thread stops once more if the filter has its call too.
        let thread = self.threads.get_mut(&tracee).filter(|thread| thread.call.is_none())?;
        let process = self.processes.get_mut(&thread.process)?;
        let is_same = |(old, _): &(Call, _)| {
            call.number == libc::SYS_restart_syscall
                || (old.number, old.sp) == (call.number, call.sp)
        };
        let clock = self.time.clock;
        let (call, timeout) = thread.restarting.take().filter(is_same).unwrap_or_else(|| {
            let of_socket = || self.adjustments.socket_timeout(tracee, &call, clock);
            (call, Timeout::of(tracee, &call, clock).or_else(of_socket))
        });
        (thread.call, thread.timeout) = (Some(call), timeout);
        let result =
            process.timers.enter(tracee, &call, clock).or_else(|| adjust::result_of(&call));
        if let Some(result) = result {
            substitute(tracee, thread, Substitute::Result(result));
        }
        self.time
            .expect(timeout.map(|it| it.deadline).into_iter().chain(process.timers.deadline()));
        self.time.note_call(process.party.role);
        Some(Event::Entering(tracee, call))
    }

    fn leave(&mut self, tracee: Tracee, mut result: i64) -> Option<Event> {
        let (thread, clock) = (self.threads.get_mut(&tracee)?, self.time.clock);
        let (call, timeout) = (thread.call.take()?, thread.timeout.take());
        let was_interrupted = std::mem::take(&mut thread.is_interrupted);
        match thread.substitute.take() {
            Some(Substitute::Rewind) => {
                tracee.set(libc::RIP, (call.ip - INSTRUCTION).cast_signed());
                tracee.set(libc::RAX, call.number);
                tracee.set(libc::ORIG_RAX, -1);
                return None;
            }
            Some(Substitute::Result(own)) => {
                tracee.set(libc::RAX, own);
                return Some(Event::Leaving(tracee, call, own));
            }
            None => {}
        }
        // After a handler, the result is that of whatever the signal has interrupted.
        let is_cut_short = call.number != libc::SYS_rt_sigreturn
            && (result == INTERRUPTED || RESTARTS.contains(&result));
        timeout.inspect(|timeout| timeout.tell_rest(tracee, &call, is_cut_short, clock));
        match timeout.filter(|timeout| timeout.deadline <= clock.now()) {
            Some(timeout) if is_cut_short => {
                timeout.expire(tracee, &call);
                result = timeout.result;
            }
            Some(timeout) if result == timeout.result && !was_interrupted => {
                self.count_short_wait(tracee, timeout)
            }
            _ if is_cut_short => {
                thread.restarting = Some((call, timeout));
                if result == INTERRUPTED && was_interrupted {
                    tracee.set(libc::RAX, RESTART_UNLESS_HANDLED);
                }
            }
            _ if result >= 0 => self.adjust(tracee, &call, result),
            _ => {}
        }
        Some(Event::Leaving(tracee, call, result))
    }
}

/// The guard would take the usual number for no call, -1, for a call of another architecture.
pub(super) fn substitute(tracee: Tracee, thread: &mut Thread, substitute: Substitute) {
    tracee.set(libc::ORIG_RAX, libc::SYS_getpid);
    (thread.substitute, thread.timeout) = (Some(substitute), None);
}

/// A traced thread is also woken by signals that it ignores, and a few calls would then fail.
fn restart_unless_handled(tracee: Tracee, registers: Option<libc::user_regs_struct>) {
    let has_failed = |it: libc::user_regs_struct| {
        it.orig_rax.cast_signed() >= 0 && it.rax.cast_signed() == INTERRUPTED
    };
    if registers.is_some_and(has_failed) {
        tracee.set(libc::RAX, RESTART_UNLESS_HANDLED);
    }
}
