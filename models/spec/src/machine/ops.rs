//! The operations.

use super::{Hook, Machine, Occupant, Pc, Registry, Shared, Stepped, Turn};
use crate::{
    Actor, Awaited, Cause, CutShort, Denial, Ending, FileId, Line, MonitorId, Op, Reply, RoutineId,
    Signal, Starter, Switch, ThreadId, What, Who, limits,
};

impl Machine {
    /// The denial that an operation's first step looks for (rule `policy`).
    pub fn security_check(&self, op: Op) -> Option<Denial> {
        match op {
            Op::Add(..) | Op::Remove(_) => Some(Denial::Hooks),
            Op::Exit(_) | Op::Halt(_) | Op::RequestExit(_) => Some(Denial::Exit),
            Op::FinalizersOnExit(_) if self.has(Switch::Finalizers) => Some(Denial::Exit),
            _ => None,
        }
    }
}

impl Shared {
    pub fn denies(&self, denial: Denial) -> bool {
        match denial {
            Denial::Exit => self.exit_denied,
            Denial::Hooks => self.hooks_denied,
        }
    }

    /// Rule `late-slot`.
    fn claim(&mut self, slot: u8, occupant: Occupant, late: bool) -> Reply {
        if self.slots[usize::from(slot)].is_some() {
            Reply::Taken
        } else if self.begun && !(late && !self.done && slot > self.slot) {
            Reply::InProgress
        } else {
            self.slots[usize::from(slot)] = Some(occupant);
            Reply::Ok
        }
    }
}

impl Registry {
    /// Rule `closed-registry`.
    pub fn refusal(self) -> Option<Reply> {
        match self {
            Registry::Unused | Registry::Open => None,
            Registry::Closed => Some(Reply::InProgress),
            Registry::Broken => Some(Reply::InitFailed),
        }
    }
}

impl Turn<'_> {
    /// An operation's first step: its security check, if it has one.
    pub(super) fn begin(&mut self, op: Op) -> Stepped {
        match (self.machine.security_check(op), op) {
            (Some(denial), _) if self.shared().denies(denial) => self.reply(Reply::Denied),
            (None, _) | (_, Op::Exit(_) | Op::Halt(_)) => self.perform(op)?,
            (Some(_), _) => self.goto(Pc::Checked),
        }
        Ok(())
    }

    pub(super) fn perform(&mut self, op: Op) -> Stepped {
        if self.claim_on_first_use(op) {
            self.goto(Pc::Checked);
            return Ok(());
        }
        let reply = match op {
            Op::Add(hook, stage) => self.add(hook, stage.unwrap_or(0)),
            Op::Remove(hook) => self.remove(hook),
            Op::Slot { slot, routine, late } => {
                self.shared().claim(slot, Occupant::Routine(routine), late)
            }
            Op::DeleteOnExit(file) => self.delete_on_exit(file),
            Op::Exists(file) => (!self.shared().deleted.has(file.index())).into(),

            Op::Start(thread) | Op::Spawn(thread) => self.start(thread),
            Op::Alive(thread) => self.thread(thread).is_alive().into(),
            Op::Join(thread) if self.thread(thread).is_alive() => {
                self.goto(Pc::Join(thread));
                return Ok(());
            }
            Op::Interrupt(thread) => self.interrupt(thread),
            Op::Handler(level, routine) => {
                let handlers = &mut self.shared().handlers;
                handlers.retain(|(of, _)| *of != level);
                handlers.push((level, routine));
                handlers.sort_unstable();
                Reply::Ok
            }

            Op::Exit(_) | Op::ProcessExit(_) | Op::Halt(_) | Op::Throw => {
                self.depart(op);
                return Ok(());
            }
            Op::Signal(signal) => self.send(signal),
            Op::RequestExit(status) => self.request_exit(status),
            // Rule `shutdown-visible`.
            Op::ShuttingDown => self.shared().begun.into(),
            Op::AwaitShutdown if !self.shared().begun => return Err(Awaited::Shutdown),

            Op::Finalizer(routine) => self.make_finalizer(routine),
            Op::FinalizersOnExit(_) if !self.has(Switch::Finalizers) => Reply::Unsupported,
            Op::FinalizersOnExit(on) => ok(&mut self.shared().finalize_on_exit, on),
            Op::Deny(_) if !self.has(Switch::SecurityManager) => Reply::Unsupported,
            Op::Deny(Denial::Exit) => ok(&mut self.shared().exit_denied, true),
            Op::Deny(Denial::Hooks) => ok(&mut self.shared().hooks_denied, true),
            Op::Starve => ok(&mut self.me().starved, true),

            Op::Set(flag) => {
                self.shared().flags.insert(flag.index());
                Reply::Ok
            }
            Op::Get(flag) => self.shared().flags.has(flag.index()).into(),
            Op::Await(flag) if !self.shared().flags.has(flag.index()) => {
                return Err(Awaited::Flag(flag));
            }
            Op::Lock(monitor) => {
                let me = self.index as u16;
                if self.shared().locks.iter().any(|&(held, owner)| held == monitor && owner != me) {
                    return Err(Awaited::Monitor(monitor));
                }
                self.lock(monitor);
                Reply::Ok
            }
            Op::Unlock(monitor) => {
                self.unlock(monitor);
                Reply::Ok
            }
            Op::Join(_) | Op::Await(_) | Op::AwaitShutdown | Op::Mark | Op::Sleep => Reply::Ok,
        };
        self.reply(reply);
        Ok(())
    }

    /// A registry's first use claims its slot, in a step of its own and for good.
    fn claim_on_first_use(&mut self, op: Op) -> bool {
        let shared = self.shared();
        match op {
            Op::Add(..) | Op::Remove(_) if shared.hook_registry == Registry::Unused => {
                shared.hook_registry = match shared.claim(1, Occupant::Hooks, false) {
                    Reply::Ok => Registry::Open,
                    Reply::InProgress => Registry::Closed,
                    _ => Registry::Broken,
                };
            }
            Op::DeleteOnExit(_) if shared.file_registry == Registry::Unused => {
                shared.file_registry = match shared.claim(2, Occupant::Files, true) {
                    Reply::Ok => Registry::Open,
                    _ => Registry::Broken,
                };
            }
            _ => return false,
        }
        true
    }

    /// Rule `add-checks`.
    fn add(&mut self, hook: ThreadId, stage: u8) -> Reply {
        if let Some(refusal) = self.shared().hook_registry.refusal() {
            refusal
        } else if self.thread(hook).is_alive() {
            Reply::Running
        } else if self.thread(hook).hook != Hook::Nothing {
            Reply::Duplicate
        } else {
            ok(&mut self.thread(hook).hook, Hook::Registered { stage })
        }
    }

    /// Rule `removed-hook-never-runs`.
    fn remove(&mut self, hook: ThreadId) -> Reply {
        self.shared().hook_registry.refusal().unwrap_or_else(|| {
            (std::mem::replace(&mut self.thread(hook).hook, Hook::Nothing) != Hook::Nothing).into()
        })
    }

    /// Rule `files-deleted`: asking twice keeps the first place.
    fn delete_on_exit(&mut self, file: FileId) -> Reply {
        let shared = self.shared();
        shared.file_registry.refusal().unwrap_or_else(|| {
            if !shared.files.contains(&file) {
                shared.files.push(file);
            }
            Reply::Ok
        })
    }

    /// Rules `start-once` and `no-thread-loses-nothing`.
    fn start(&mut self, thread: ThreadId) -> Reply {
        if self.thread(thread).pc != Pc::Unstarted {
            Reply::AlreadyStarted
        } else if self.me().starved {
            Reply::NoThread
        } else {
            self.launch(thread, Starter::Hand);
            Reply::Ok
        }
    }

    fn interrupt(&mut self, thread: ThreadId) -> Reply {
        let keeps_early = self.has(Switch::EarlyInterruptKept);
        let target = self.thread(thread);
        target.interrupted |= target.is_alive() || target.pc == Pc::Unstarted && keeps_early;
        Reply::Ok
    }

    /// The operations that never return (rules `exit-never-returns` and `halt-is-immediate`).
    fn depart(&mut self, op: Op) {
        let Line { actor, step, .. } = self.line(Reply::Ok);
        self.tell(What::Called(actor, step));
        let me = self.me();
        // Rule `exit-status`: the casts keep the low 8 bits.
        match op {
            Op::Exit(n) => (me.pc, me.cause, me.status) = (Pc::Enter, Cause::Exit(n), n as u8),
            Op::ProcessExit(n) => {
                (me.pc, me.cause, me.status) = (Pc::Enter, Cause::ProcessExit, n as u8);
            }
            Op::Halt(n) => (me.pc, me.status) = (Pc::End(Ending::Abrupt), n as u8),
            _ => self.throw(),
        }
    }

    /// Rule `signal-exits`.
    fn send(&mut self, signal: Signal) -> Reply {
        if signal != Signal::Quit {
            let kills = signal == Signal::Kill || self.has(Switch::SignalsKill);
            let pc = if kills { Pc::Kill(signal) } else { Pc::Enter };
            let thread = self.launch_hidden(|number| Who::Signal(signal, number), pc);
            (thread.cause, thread.status) = (Cause::Signal(signal), 128 + signal.number() as u8);
        }
        Reply::Ok
    }

    fn make_finalizer(&mut self, routine: RoutineId) -> Reply {
        let by_routine = matches!(self.me().actor, Some(Actor::Routine(_)));
        let shared = self.shared();
        shared.finalizers.push(routine);
        shared.renewals += u8::from(by_routine);
        if shared.renewals > limits::MAX_RENEWALS {
            shared.beyond = Some(CutShort::Renewals);
        }
        Reply::Ok
    }

    pub(super) fn lock(&mut self, monitor: MonitorId) {
        let hold = (monitor, self.index as u16);
        let locks = &mut self.shared().locks;
        locks.insert(locks.partition_point(|other| *other < hold), hold);
    }

    pub(super) fn unlock(&mut self, monitor: MonitorId) {
        let hold = (monitor, self.index as u16);
        let locks = &mut self.shared().locks;
        locks.remove(locks.binary_search(&hold).expect("the parser checks that locks nest"));
    }
}

/// An operation that only stores a value.
fn ok<T>(place: &mut T, value: T) -> Reply {
    *place = value;
    Reply::Ok
}
