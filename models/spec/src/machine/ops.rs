//! What each operation does.

use super::state::{FILES_SLOT, HOOKS_SLOT, Hook, Occupant, Pc, Registry};
use super::transition::{Stepped, Transition, Woken};
use crate::budget::CutShort;
use crate::event::{Cause, Ending, Starter, What};
use crate::execution::Awaited;
use crate::ids::{Actor, FileId, FlagId, MonitorId, RoutineId, ThreadId};
use crate::limits;
use crate::line::Line;
use crate::op::{Denial, Handled, Op, Reply};
use crate::switch::Switch;

impl Transition<'_> {
    /// An operation's first step: its security check if it has one, and otherwise its effect.
    pub fn begin(&mut self, op: Op) -> Stepped {
        if !self.machine.supports(op) {
            self.reply(Reply::Unsupported);
            return Ok(());
        }
        let Some(denial) = op.refused_by() else { return self.perform(op) };
        if self.shared().denies(denial) {
            self.reply(Reply::Denied);
        } else if op.never_returns() {
            // It only sets its thread on the way, and so needs no step apart from the check.
            self.perform(op)?;
        } else {
            self.goto(Pc::Checked);
        }
        Ok(())
    }

    pub fn perform(&mut self, op: Op) -> Stepped {
        match op {
            Op::Add(hook, stage) => self.add(hook, stage.unwrap_or(0)),
            Op::Remove(hook) => self.remove(hook),
            Op::LimitStage(stage) => self.limit_stage(stage),
            Op::Slot { slot, routine, late } => self.slot(slot, routine, late),
            Op::DeleteOnExit(file) => self.delete_on_exit(file),
            Op::Exists(file) => self.answer(!self.state.shared.absent.has(file.index())),
            Op::Create(file) => self.create(file),

            Op::Start(thread) | Op::Spawn(thread) => self.start(thread),
            Op::Alive(thread) => self.answer(self.state.threads[thread.index()].is_alive()),
            Op::Join(thread) => self.join(thread, Pc::Join(thread)),
            Op::JoinTimed(thread) => self.join(thread, Pc::JoinTimed(thread)),
            Op::Interrupt(thread) => self.interrupt(thread),
            Op::Handler(level, routine) => self.set_handler(level, routine),
            Op::Starve => self.starve(),

            Op::Exit(status) => self.exit(Cause::Exit(status), status),
            Op::ProcessExit(status) => self.exit(Cause::ProcessExit, status),
            Op::Halt(status) => self.halt(status),
            Op::Throw => self.leave(Some(op)),
            Op::Signal(signal) => {
                self.send(signal);
                self.reply(Reply::Ok);
            }
            Op::RequestExit(status) => {
                let reply = self.request_exit(status);
                self.reply(reply);
            }
            // Rule `shutdown-visible`.
            Op::ShuttingDown => self.answer(self.state.shared.begun),
            Op::AwaitShutdown => self.ok_once(self.state.shared.begun, Awaited::Shutdown)?,

            Op::Finalizer(routine) => self.make_finalizer(routine),
            Op::FinalizersOnExit(on) => self.switch_finalizers(on),
            Op::Deny(denial) => self.deny(denial),

            Op::Set(flag) => self.set(flag),
            Op::Get(flag) => self.answer(self.is_set(flag)),
            Op::Await(flag) => self.ok_once(self.is_set(flag), Awaited::Flag(flag))?,
            Op::Lock(monitor) => self.lock(monitor)?,
            Op::AwaitTimed(_) | Op::LockTimed(_) => self.timed(|turn| turn.perform(op.untimed())),
            Op::Unlock(monitor) => self.unlock(monitor),
            Op::StopIf(result) if self.me().tested == Some(result) => self.leave(Some(op)),
            Op::StopIf(_) | Op::Mark | Op::Sleep => self.reply(Reply::Ok),
        }
        Ok(())
    }

    fn answer(&mut self, is_so: bool) {
        self.reply(is_so.into());
    }

    /// Gives `ok` if the wait is over, and otherwise blocks.
    fn ok_once(&mut self, is_over: bool, awaited: Awaited) -> Stepped {
        if !is_over {
            return Err(awaited);
        }
        self.reply(Reply::Ok);
        Ok(())
    }

    /// Rule `timed-wait`. To wait longer is to take this step later.
    fn timed(&mut self, wait: impl FnOnce(&mut Self) -> Stepped) {
        if wait(self).is_err() {
            self.reply(Reply::Timeout);
        }
    }

    /// Rule `add-checks`.
    fn add(&mut self, hook: ThreadId, stage: u8) {
        let has_finished = self.thread(hook).pc == Pc::Dead;
        let counts_as_running = has_finished && self.has(Switch::FinishedHookRefused);
        if self.shared().hook_registry == Registry::Unused {
            self.claim_slot_for_hooks();
        } else if let Some(refusal) = self.shared().hook_registry.refusal() {
            self.reply(refusal);
        } else if self.thread(hook).is_alive() || counts_as_running {
            self.reply(Reply::Running);
        } else if self.thread(hook).hook != Hook::Nothing {
            self.reply(Reply::Duplicate);
        } else {
            self.thread(hook).hook = Hook::Registered { stage };
            self.reply(Reply::Ok);
        }
    }

    /// Rule `removed-hook-never-runs`.
    fn remove(&mut self, hook: ThreadId) {
        if self.shared().hook_registry == Registry::Unused {
            self.claim_slot_for_hooks();
        } else if let Some(refusal) = self.shared().hook_registry.refusal() {
            self.reply(refusal);
        } else {
            let was_registered = self.thread(hook).hook != Hook::Nothing;
            self.thread(hook).hook = Hook::Nothing;
            self.answer(was_registered);
        }
    }

    /// Rule `stage-limit`.
    fn limit_stage(&mut self, stage: u8) {
        if let Some(refusal) = self.shared().hook_registry.refusal() {
            self.reply(refusal);
        } else {
            self.shared().limited_stages.insert(stage.into());
            self.reply(Reply::Ok);
        }
    }

    fn create(&mut self, file: FileId) {
        self.shared().absent.remove(file.index());
        self.reply(Reply::Ok);
    }

    /// Rule `files-deleted`: asking twice keeps the first place.
    fn delete_on_exit(&mut self, file: FileId) {
        if self.shared().file_registry == Registry::Unused {
            self.claim_slot_for_files();
        } else if let Some(refusal) = self.shared().file_registry.refusal() {
            self.reply(refusal);
        } else {
            if !self.shared().files.contains(&file) {
                self.shared().files.push(file);
            }
            self.reply(Reply::Ok);
        }
    }

    /// A registry's first use claims its slot, for good. The operation goes on in its next step.
    fn claim_slot_for_hooks(&mut self) {
        let claimed = self.shared().claim(HOOKS_SLOT, Occupant::Hooks, false);
        self.shared().hook_registry = if claimed == Reply::Ok {
            Registry::Open
        } else if claimed == Reply::InProgress {
            Registry::Closed
        } else {
            Registry::Broken
        };
        self.goto(Pc::Checked);
    }

    /// As for the hooks, but the claim is `late`.
    fn claim_slot_for_files(&mut self) {
        let claimed = self.shared().claim(FILES_SLOT, Occupant::Files, true);
        self.shared().file_registry =
            if claimed == Reply::Ok { Registry::Open } else { Registry::Broken };
        self.goto(Pc::Checked);
    }

    fn slot(&mut self, slot: u8, routine: RoutineId, late: bool) {
        let claimed = self.shared().claim(slot, Occupant::Routine(routine), late);
        self.reply(claimed);
    }

    /// Rules `start-once` and `no-thread-loses-nothing`.
    fn start(&mut self, thread: ThreadId) {
        if self.thread(thread).pc != Pc::Unstarted {
            self.reply(Reply::AlreadyStarted);
        } else if self.me().starved {
            self.reply(Reply::NoThread);
        } else {
            self.launch(thread, Starter::Hand);
            self.reply(Reply::Ok);
        }
    }

    /// Rule `join-waits`.
    fn join(&mut self, thread: ThreadId, wait: Pc) {
        if self.thread(thread).is_alive() {
            self.goto(wait);
        } else {
            self.reply(Reply::Ok);
        }
    }

    pub fn finish_join(&mut self, thread: ThreadId) -> Stepped {
        match self.wait_for(thread, Awaited::Thread(thread))? {
            Woken::ByDeath => self.reply(Reply::Ok),
            Woken::ByInterrupt => self.reply(Reply::Interrupted),
        }
        Ok(())
    }

    pub fn finish_timed_join(&mut self, thread: ThreadId) {
        self.timed(|turn| turn.finish_join(thread));
    }

    fn interrupt(&mut self, thread: ThreadId) {
        let keeps_early = self.has(Switch::EarlyInterruptKept);
        let target = self.thread(thread);
        if target.is_alive() || (target.pc == Pc::Unstarted && keeps_early) {
            target.interrupted = true;
        }
        self.reply(Reply::Ok);
    }

    fn set_handler(&mut self, level: Handled, routine: RoutineId) {
        self.shared().set_handler(level, routine);
        self.reply(Reply::Ok);
    }

    fn starve(&mut self) {
        self.me().starved = true;
        self.reply(Reply::Ok);
    }

    /// For an operation that writes no line, since it never returns.
    pub fn tell_called(&mut self) {
        let Line { actor, step, .. } = self.line(Reply::Ok);
        self.tell(What::Called(actor, step));
    }

    /// Rule `exit-never-returns`.
    fn exit(&mut self, cause: Cause, status: i32) {
        self.tell_called();
        self.me().cause = cause;
        self.me().set_status(status);
        self.goto(Pc::Enter);
    }

    /// Rule `halt-is-immediate`.
    fn halt(&mut self, status: i32) {
        self.tell_called();
        self.me().set_status(status);
        self.goto(Pc::End(Ending::Abrupt));
    }

    fn make_finalizer(&mut self, routine: RoutineId) {
        let by_routine = matches!(self.me().actor, Some(Actor::Routine(_)));
        let shared = self.shared();
        shared.finalizers.push(routine);
        if by_routine {
            shared.renewals += 1;
        }
        if shared.renewals > limits::MAX_RENEWALS {
            shared.beyond = Some(CutShort::Renewals);
        }
        self.reply(Reply::Ok);
    }

    fn switch_finalizers(&mut self, on: bool) {
        self.shared().finalize_on_exit = on;
        self.reply(Reply::Ok);
    }

    /// Rule `policy`.
    fn deny(&mut self, denial: Denial) {
        match denial {
            Denial::Exit => self.shared().exit_denied = true,
            Denial::Hooks => self.shared().hooks_denied = true,
        }
        self.reply(Reply::Ok);
    }

    fn is_set(&self, flag: FlagId) -> bool {
        self.state.shared.flags.has(flag.index())
    }

    fn set(&mut self, flag: FlagId) {
        self.shared().flags.insert(flag.index());
        self.reply(Reply::Ok);
    }

    fn lock(&mut self, monitor: MonitorId) -> Stepped {
        let me = self.my_index();
        if self.shared().owner(monitor).is_some_and(|owner| owner != me) {
            return Err(Awaited::Monitor(monitor));
        }
        self.shared().lock(monitor, me);
        self.reply(Reply::Ok);
        Ok(())
    }

    fn unlock(&mut self, monitor: MonitorId) {
        let me = self.my_index();
        self.shared().unlock(monitor, me);
        self.reply(Reply::Ok);
    }
}
