//! What the threads of a traced execution did, as the shim told it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::CStr;

use curfew_explore::Panic;
use curfew_shim::{Moment, Operation, Trace, Waiting};
use nix::sys::signal::Signal;

/// What a thread does, and where.
#[derive(Clone)]
pub(crate) struct Act {
    pub thread: usize,
    pub operation: Operation,
    pub moment: Moment,
    pub object: u64,
    pub frames: Vec<u64>,
}

pub(crate) enum Event {
    Did(Act),
    /// The act is that of the thread which ran last.
    Signal(Signal, Option<Act>),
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
    /// A thread, what it waits for, and the other thread that this concerns.
    pub waits: Vec<(usize, Waiting, Option<usize>)>,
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
            _ => {}
        }
        let act = Act { thread, operation, moment, object, frames: frames.to_vec() };
        if moment == Moment::During {
            self.events.push(Event::Did(act.clone()));
        }
        self.latest.insert(thread, act);
        self.last_thread = thread;
    }

    pub fn signal(&mut self, signal: Signal) {
        self.events.push(Event::Signal(signal, self.last_act().cloned()));
    }

    /// The first signal, with the act of the thread that ran last before it.
    pub fn first_signal(&self) -> Option<(Signal, &Act)> {
        self.events.iter().find_map(|event| match event {
            Event::Signal(signal, act) => Some((*signal, act.as_ref()?)),
            Event::Did(_) => None,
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

    /// The first panic. Only a traced execution knows its thread.
    pub fn panic(&self) -> Panic {
        let thread = self.events.iter().find_map(|event| match event {
            Event::Did(act) if act.operation == Operation::Panic => Some(act.thread),
            _ => None,
        });
        Panic { thread: thread.map(|thread| self.name(thread)), exception: None }
    }
}

fn signal_name(number: u64) -> String {
    match Signal::try_from(number as i32) {
        Ok(signal) => signal.as_str().trim_start_matches("SIG").into(),
        Err(_) => format!("signal {number}"),
    }
}
