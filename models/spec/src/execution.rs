//! One execution of the spec, and who waits for whom if it hangs.

use crate::budget::Pace;
use crate::heap::OnHeap;
use crate::machine::{Machine, Pc, State};
use crate::{
    Actor, CutShort, End, Event, FlagId, Limits, MonitorId, Scenario, Show, ThreadId, Trace, What,
    Who,
};

/// One interleaving of the spec's steps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// What happened, in order.
    pub events: Vec<Event>,
    /// If it ends in a hang, what each live thread waits for.
    pub waits: Vec<Wait>,
}

/// A blocked thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wait {
    /// The thread.
    pub who: Who,
    /// What it waits for.
    pub on: Awaited,
    /// The thread that has to move first, if there is just one.
    pub holder: Option<Who>,
    /// The block and the step at which it waits.
    pub at: Option<(Actor, u16)>,
}

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Awaited {
    /// It is not alive.
    Nothing,
    /// The end of a thread that it joins.
    Thread(ThreadId),
    /// The end of a hook.
    Hook(ThreadId),
    /// The end of the thread that runs the finalizers.
    Finalizers(Who),
    /// The end of every non-daemon thread.
    NonDaemons,
    /// A flag.
    Flag(FlagId),
    /// A monitor.
    Monitor(MonitorId),
    /// The beginning of shutdown.
    Shutdown,
    /// The sequence, which another thread runs.
    Sequence,
}

impl Show for Awaited {
    fn show(&self, s: &Scenario) -> String {
        match *self {
            Awaited::Nothing => "nothing".into(),
            Awaited::Thread(thread) => format!("the end of {}", s.thread(thread).name),
            Awaited::Hook(hook) => format!("the end of hook {}", s.thread(hook).name),
            Awaited::Finalizers(_) => "the end of the finalizers".into(),
            Awaited::NonDaemons => "the end of every non-daemon thread".into(),
            Awaited::Flag(flag) => format!("flag {}", s.flag(flag)),
            Awaited::Monitor(monitor) => format!("monitor {}", s.monitor(monitor)),
            Awaited::Shutdown => "shutdown to begin".into(),
            Awaited::Sequence => "the shutdown sequence".into(),
        }
    }
}

/// An execution under way.
pub(crate) struct Run<'a> {
    machine: &'a Machine,
    pub state: State,
    pub events: Vec<Event>,
}

impl<'a> Run<'a> {
    pub fn new(machine: &'a Machine, state: State) -> Self {
        Run { machine, state, events: Vec::new() }
    }

    pub fn step(&mut self, thread: usize, way: usize) -> Result<usize, Awaited> {
        self.machine.step(&mut self.state, thread, way, &mut self.events)
    }

    pub fn is_over(&self) -> bool {
        self.state.end().is_some() || self.state.beyond().is_some()
    }

    /// Counts the events three times, for the moment at which their buffer doubles.
    pub fn bytes(&self) -> usize {
        self.state.heap_bytes() + 3 * size_of_val(&self.events[..])
    }

    /// Runs each thread for as long as it can go and `may_move`, until none can.
    pub fn run_on(
        &mut self,
        limits: &Limits,
        may_move: impl Fn(Pc) -> bool,
    ) -> Result<(), CutShort> {
        let mut pace = Pace::with_grace();
        let (mut thread, mut idle) = (0, 0);
        while !self.is_over() && idle < self.state.threads.len() {
            if may_move(self.state.threads[thread].pc) && self.step(thread, 0).is_ok() {
                idle = 0;
                if pace.is_due_after(1) {
                    limits.check(self.bytes())?;
                }
            } else {
                idle += 1;
                thread = (thread + 1) % self.state.threads.len();
            }
        }
        Ok(())
    }

    /// Only for a run that is over or hangs.
    pub fn trace(&self) -> Trace {
        let line =
            |event: &Event| if let What::Wrote(line) = event.what { Some(line) } else { None };
        Trace {
            lines: self.events.iter().filter_map(line).collect(),
            left: self.state.left(&self.machine.scenario),
            end: self.state.end().unwrap_or(End::Hang),
        }
    }

    pub fn into_execution(self) -> Execution {
        let hangs = !self.is_over() && hangs(self.machine, &self.state);
        let threads = (0..self.state.threads.len()).filter(|_| hangs);
        let waits = threads.filter_map(|thread| wait(self.machine, &self.state, thread));
        // The watchers that always wait say nothing about a hang, once shutdown has begun.
        let tells = |wait: &Wait| match wait.on {
            Awaited::Nothing => false,
            Awaited::NonDaemons => !self.state.shared.begun,
            _ => wait.who != Who::Deadline,
        };
        Execution { waits: waits.filter(tells).collect(), events: self.events }
    }
}

/// Whether no thread can take a step.
pub(crate) fn hangs(machine: &Machine, state: &State) -> bool {
    let (mut state, mut events) = (state.clone(), Vec::new());
    (0..state.threads.len()).all(|thread| machine.step(&mut state, thread, 0, &mut events).is_err())
}

/// Why a thread cannot take a step, if it cannot.
pub(crate) fn wait(machine: &Machine, state: &State, thread: usize) -> Option<Wait> {
    let on = machine.step(&mut state.clone(), thread, 0, &mut Vec::new()).err()?;
    let who = |index: u16| state.threads[usize::from(index)].who;
    let holder = match on {
        Awaited::Thread(id) | Awaited::Hook(id) => Some(Who::Thread(id)),
        Awaited::Finalizers(thread) => Some(thread),
        Awaited::Monitor(monitor) => {
            state.shared.locks.iter().find(|(held, _)| *held == monitor).map(|&(_, by)| who(by))
        }
        Awaited::Sequence => state.shared.runner.map(who),
        _ => None,
    };
    let me = &state.threads[thread];
    let at = me.op(&machine.scenario).map(|(_, actor, step)| (actor, step));
    Some(Wait { who: me.who, on, holder, at })
}
