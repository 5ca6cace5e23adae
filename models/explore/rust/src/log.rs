//! What the threads of a traced execution did, as the shim told it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::CStr;

use curfew_shim::{Moment, Operation, TaskChange, Trace, Waits};
use nix::sys::signal::Signal;

use crate::tasks::{Milestone, TaskId, Tasks};

/// What a thread does, and where.
#[derive(Clone)]
pub(crate) struct Act {
    pub thread: usize,
    /// The innermost task that the thread is in.
    pub task: Option<TaskId>,
    pub operation: Operation,
    pub moment: Moment,
    pub object: u64,
    pub frames: Vec<u64>,
}

impl Act {
    pub fn is_atomic(&self) -> bool {
        matches!(self.operation, Operation::Read | Operation::Write)
    }
}

pub(crate) enum Event {
    Did(Act),
    /// The act is that of the thread which ran last.
    Signal(Signal, Option<Act>),
    Task(TaskId, Milestone),
    /// A step of a client or a service.
    OfPeer(curfew_explore::trace::Event),
}

#[derive(Default)]
struct Names {
    /// A new thread has the name of its creator.
    inherited: String,
    latest: String,
    handles: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Log {
    pub events: Vec<Event>,
    /// Where each thread stands.
    pub latest: BTreeMap<usize, Act>,
    pub waits: Vec<Waits>,
    pub tasks: Tasks,
    /// For each signal handler, the stack of the thread that it has interrupted.
    pub beneath: BTreeMap<usize, Vec<u64>>,
    /// Whether steps that a loop repeats are left out.
    pub has_gaps: bool,
    /// How many processors the program has, if it has asked.
    pub processors: Option<u32>,
    /// Whether its end has cut a write short.
    pub has_cut_write: bool,
    last_thread: usize,
    names: BTreeMap<usize, Names>,
    unique_names: OnceCell<BTreeMap<usize, String>>,
}

impl Log {
    pub fn trace(&mut self, trace: &Trace) {
        let Trace { thread, name, operation, moment, object, frames } = *trace;
        let names = self.names.entry(thread).or_default();
        names.latest =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        match operation {
            Operation::Begin => names.inherited.clone_from(&names.latest),
            Operation::Handle => {
                names.handles = Some(object);
                self.beneath.insert(thread, frames.to_vec());
            }
            Operation::Spawn => return self.tasks.spawn(object, thread, frames),
            _ => {}
        }
        let task = self.tasks.on(thread);
        let act = Act { thread, task, operation, moment, object, frames: frames.to_vec() };
        if moment == Moment::During {
            self.events.push(Event::Did(act.clone()));
        }
        self.latest.insert(thread, act);
        self.last_thread = thread;
    }

    pub fn change_task(&mut self, change: TaskChange) {
        self.events.extend(self.tasks.change(change).map(|it| Event::Task(change.id, it)));
    }

    pub fn acts(&self) -> impl DoubleEndedIterator<Item = &Act> {
        self.events.iter().filter_map(|event| match event {
            Event::Did(act) => Some(act),
            _ => None,
        })
    }

    pub fn signal(&mut self, signal: Signal) {
        self.events.push(Event::Signal(signal, self.last_act().cloned()));
    }

    /// The first signal, with the act of the thread that ran last before it.
    pub fn first_signal(&self) -> Option<(Signal, &Act)> {
        self.events.iter().find_map(|event| match event {
            Event::Signal(signal, act) => Some((*signal, act.as_ref()?)),
            _ => None,
        })
    }

    pub fn last_act(&self) -> Option<&Act> {
        self.latest.get(&self.last_thread)
    }

    /// A thread's name, which no other has. Ask only once the log is complete.
    pub fn name(&self, thread: usize) -> String {
        let unique = self.unique_names.get_or_init(|| self.number_namesakes());
        unique.get(&thread).cloned().unwrap_or_else(|| self.given_name(thread))
    }

    fn number_namesakes(&self) -> BTreeMap<usize, String> {
        let mut namesakes = BTreeMap::<_, Vec<_>>::new();
        for &thread in self.names.keys() {
            namesakes.entry(self.given_name(thread)).or_default().push(thread);
        }
        namesakes.retain(|_, threads| threads.len() > 1);
        let numbered = namesakes.iter().flat_map(|(name, threads)| {
            threads
                .iter()
                .zip(1..)
                .map(move |(&thread, number)| (thread, format!("{name} {number}")))
        });
        numbered.collect()
    }

    fn given_name(&self, thread: usize) -> String {
        match self.names.get(&thread) {
            _ if thread == 0 => "main".into(),
            Some(Names { handles: Some(signal), .. }) => {
                format!("{} handler", signal_name(*signal))
            }
            Some(names) if names.latest != names.inherited => names.latest.clone(),
            _ => format!("thread {thread}"),
        }
    }
}

fn signal_name(number: u64) -> String {
    match Signal::try_from(number as i32) {
        Ok(signal) => signal.as_str().trim_start_matches("SIG").into(),
        Err(_) => format!("signal {number}"),
    }
}
