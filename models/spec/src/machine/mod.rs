//! The small-step function: the reference for every dialect.
//!
//! This file has a thread's life, `ops` the operations and `shutdown` the sequence. Each arm of
//! [`Turn::step`] is one atomic step.

mod ops;
mod shutdown;
mod state;

pub use state::State;
pub(crate) use state::{Hook, Occupant, Pc, Registry, Shared, Thread};

use std::sync::Arc;

use crate::{
    Actor, Awaited, CutShort, Dialect, End, Ending, Event, Handled, Line, Op, Reply, Scenario,
    Signal, Starter, Switch, ThreadId, What, Who, limits,
};

/// A scenario with the switches of a dialect.
#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub scenario: Arc<Scenario>,
    switches: u32,
}

#[cfg(test)]
thread_local! {
    /// By this, tests measure work without a clock.
    pub(crate) static STEPS_TRIED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// A step was taken, or nothing changed because the thread waits.
type Stepped = Result<(), Awaited>;

impl Machine {
    pub fn new(scenario: Scenario, dialect: Dialect) -> Machine {
        let on = Switch::ALL.iter().filter(|&&switch| dialect.has(switch));
        Machine {
            scenario: Arc::new(scenario),
            switches: on.map(|&switch| 1 << switch as u32).sum(),
        }
    }

    pub fn has(&self, switch: Switch) -> bool {
        self.switches >> switch as u32 & 1 == 1
    }

    /// The same with one switch the other way.
    pub fn flipped(&self, switch: Switch) -> Machine {
        Machine { scenario: self.scenario.clone(), switches: self.switches ^ 1 << switch as u32 }
    }

    pub fn start(&self) -> State {
        let named = |id| Thread::new(Who::Thread(id), Pc::Unstarted);
        let mut threads: Vec<_> = self.scenario.threads().map(named).collect();
        (threads[0].pc, threads[0].actor) = (Pc::Next, Some(Actor::Thread(ThreadId::MAIN)));
        threads.push(Thread::new(Who::NaturalEnd, Pc::WatchThreads));
        if let Some(status) = self.scenario.options().deadline {
            let deadline = Thread::new(Who::Deadline, Pc::WatchDeadline);
            threads.push(Thread { status: status as u8, ..deadline });
        }
        let mut shared = Shared::default();
        if self.has(Switch::ReservedSlots) {
            (shared.slots[1], shared.hook_registry) = (Some(Occupant::Hooks), Registry::Open);
            (shared.slots[2], shared.file_registry) = (Some(Occupant::Files), Registry::Open);
        }
        State { shared, threads }
    }

    /// Takes one step of a thread, and returns in how many ways it could have gone. `way` picks
    /// among those, from 0. A thread that cannot move changes nothing.
    pub fn step(
        &self,
        state: &mut State,
        thread: usize,
        way: usize,
        events: &mut Vec<Event>,
    ) -> Result<usize, Awaited> {
        #[cfg(test)]
        STEPS_TRIED.set(STEPS_TRIED.get() + 1);
        let mut turn = Turn { machine: self, state, index: thread, way, ways: 1, events };
        turn.step()?;
        Ok(turn.ways)
    }
}

/// One step of one thread.
struct Turn<'a> {
    machine: &'a Machine,
    state: &'a mut State,
    index: usize,
    way: usize,
    ways: usize,
    events: &'a mut Vec<Event>,
}

impl<'a> Turn<'a> {
    fn step(&mut self) -> Stepped {
        let me = *self.me();
        match me.pc {
            Pc::Unstarted | Pc::Dead => return Err(Awaited::Nothing),
            Pc::Next | Pc::Checked => match me.op(self.scenario()) {
                Some((op, ..)) if me.pc == Pc::Next => self.begin(op)?,
                Some((op, ..)) => self.perform(op)?,
                None => self.leave_block(),
            },
            Pc::Join(target) => {
                let ended = self.wait_for(target, Awaited::Thread(target))?;
                self.reply(if ended { Reply::Ok } else { Reply::Interrupted });
            }
            Pc::Write(reply) => {
                self.tell(What::Wrote(self.line(reply)));
                self.me().lines += 1;
                self.goto(Pc::Next);
            }
            Pc::FindHandler(level) => self.find_handler(level),
            Pc::Die => {
                self.tell(What::Died(self.id()));
                *self.me() = Thread { pc: Pc::Dead, interrupted: false, ..me };
            }

            Pc::WatchThreads => self.watch_threads()?,
            // Rule `deadline-halts`.
            Pc::WatchDeadline if self.shared().begun => self.goto(Pc::End(Ending::Abrupt)),
            Pc::WatchDeadline => return Err(Awaited::Shutdown),
            Pc::Enter => self.enter(),
            // Rule `exit-never-returns`.
            Pc::Stalled => return Err(Awaited::Sequence),
            Pc::TakeMonitor => self.take_monitor()?,
            Pc::Slot(slot) => self.reach_slot(slot),
            Pc::TakeHooks => self.take_hooks(),
            Pc::StartHook => self.start_hook(),
            Pc::HostHook(hook) if self.thread(hook).is_alive() => return Err(Awaited::Hook(hook)),
            Pc::HostHook(_) => self.go_on_with_hooks(),
            Pc::JoinHook(hook) if self.thread(hook).is_alive() => self.goto(Pc::AwaitHook(hook)),
            Pc::JoinHook(hook) => self.finish_with_hook(hook),
            Pc::AwaitHook(hook) => self.await_hook(hook)?,
            Pc::TakeFiles => self.take_files(),
            Pc::DeleteFile => self.delete_file(),
            Pc::AfterSlots => self.finish_slots(),
            Pc::TakeFinalizer => self.take_finalizer(),
            Pc::AwaitFinalizers(thread) => self.await_finalizers(thread)?,
            Pc::ReleaseMonitor => {
                self.shared().runner = None;
                self.goto(Pc::End(Ending::Orderly));
            }
            Pc::End(ending) => self.end(End::Exit(me.status), ending),
            Pc::Kill(signal) => self.end(End::Killed(signal), Ending::Abrupt),
        }
        Ok(())
    }

    fn launch(&mut self, id: ThreadId, starter: Starter) {
        let starved = self.me().starved;
        let thread = self.thread(id);
        *thread = Thread { pc: Pc::Next, actor: Some(Actor::Thread(id)), starved, ..*thread };
        self.tell(What::Started(id, starter));
    }

    /// Creates a hidden thread, named by how many of its kind there are.
    fn launch_hidden(&mut self, who: impl Fn(u8) -> Who, pc: Pc) -> &mut Thread {
        let (starved, threads) = (self.me().starved, &mut self.state.threads);
        let is_free = |&number: &u8| threads.iter().all(|thread| thread.who != who(number));
        let number = (0..limits::MAX_HIDDEN_THREADS).find(is_free).unwrap_or_else(|| {
            self.state.shared.beyond = Some(CutShort::HiddenThreads);
            limits::MAX_HIDDEN_THREADS
        });
        let index = threads.len();
        threads.push(Thread { starved, ..Thread::new(who(number), pc) });
        &mut threads[index]
    }

    /// The second step of a `join` (rule `join-waits`). Says whether it ended by the target's
    /// death, and not by an interrupt.
    fn wait_for(&mut self, target: ThreadId, awaited: Awaited) -> Result<bool, Awaited> {
        let ended = match (self.thread(target).is_alive(), self.me().interrupted) {
            (true, false) => return Err(awaited),
            (false, true) => self.choose(2) == 0,
            (alive, _) => !alive,
        };
        self.me().interrupted &= ended;
        Ok(ended)
    }

    fn call(&mut self, routine: Actor) {
        self.tell(What::Entered(routine));
        let me = self.me();
        (me.pc, me.actor, me.lines) = (Pc::Next, Some(routine), 0);
    }

    /// Undoes this block's locking, which leaves what an outer block holds.
    fn leave_block(&mut self) {
        let me = *self.me();
        let actor = me.actor.expect("a thread that leaves a block is in one");
        for op in self.scenario().block(actor).ops[..me.lines.into()].iter().rev() {
            match *op {
                Op::Lock(monitor) => self.unlock(monitor),
                Op::Unlock(monitor) => self.lock(monitor),
                _ => {}
            }
        }
        (self.me().actor, self.me().lines) = (None, 0);
        match (actor, me.who) {
            (Actor::Routine(_), Who::Finalizer(_)) => self.goto(Pc::TakeFinalizer),
            (Actor::Routine(_), _) => self.goto_next_slot(),
            _ => self.goto(Pc::Die),
        }
    }

    /// Rules `uncaught-ends-one-thread` and `slot-order`: only a thread's own block has handlers.
    fn throw(&mut self) {
        let actor = self.me().actor;
        self.leave_block();
        if let Some(Actor::Thread(id)) = actor {
            self.shared().main_threw |= id == ThreadId::MAIN;
            self.goto(Pc::FindHandler(Handled::Thread(id)));
        }
    }

    /// Rule `handler-order`.
    fn find_handler(&mut self, level: Handled) {
        if let Some(&(_, routine)) = self.shared().handlers.iter().find(|(of, _)| *of == level) {
            let id = self.id();
            return self.call(Actor::Handler(routine, id));
        }
        let group = match level {
            Handled::Thread(id) => self.scenario().group_of(id),
            Handled::Group(group) => self.scenario().group(group).parent,
            Handled::Default if self.has(Switch::UncaughtKills) => {
                return self.goto(Pc::Kill(Signal::Kill));
            }
            Handled::Default => return self.goto(Pc::Die),
        };
        self.goto(Pc::FindHandler(group.map_or(Handled::Default, Handled::Group)));
    }

    fn end(&mut self, end: End, ending: Ending) {
        self.tell(What::Ended(end, ending));
        self.shared().ended = Some(Box::new(end));
    }

    /// The operation has taken effect. Writing its line is a step of its own.
    fn reply(&mut self, reply: Reply) {
        self.tell(What::Effect(self.line(reply)));
        self.goto(Pc::Write(reply));
    }

    fn line(&self, reply: Reply) -> Line {
        let me = &self.state.threads[self.index];
        Line { actor: me.actor.expect("lines come from blocks"), step: me.lines + 1, reply }
    }

    fn choose(&mut self, ways: usize) -> usize {
        self.ways = ways;
        self.way
    }

    fn goto(&mut self, pc: Pc) {
        self.me().pc = pc;
    }

    fn tell(&mut self, what: What) {
        self.events.push(Event { who: self.state.threads[self.index].who, what });
    }

    fn has(&self, switch: Switch) -> bool {
        self.machine.has(switch)
    }

    fn scenario(&self) -> &'a Scenario {
        &self.machine.scenario
    }

    fn shared(&mut self) -> &mut Shared {
        &mut self.state.shared
    }

    fn thread(&mut self, id: ThreadId) -> &mut Thread {
        &mut self.state.threads[id.index()]
    }

    fn me(&mut self) -> &mut Thread {
        &mut self.state.threads[self.index]
    }

    /// Only for a thread of the scenario.
    fn id(&self) -> ThreadId {
        ThreadId(self.index as u8)
    }
}
