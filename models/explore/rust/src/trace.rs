//! Turns the shim's log into a trace, in the user's own lines.

use curfew_explore::trace::{self, Action, Moment as Arrival, Obstacle, Trace, Wait};
use curfew_search::{End, Signal};
use curfew_shim::{Moment, Operation, Waiting};
use rustc_hash::FxHashMap;

use crate::calls;
use crate::log::{Act, Event, Log};
use crate::symbols::{Folded, Symbols};

/// Most programs that handle a signal have this window, and their authors cannot see into it.
const LOST_IN_REGISTRY: &str = "\
The signal arrives inside signal-hook-registry, on which Tokio and signal-hook build. That sets its \
handler before it stores what to do, and loses a signal in between. To look for other bugs, give \
`--after-idle`, or give `--after` a line that is printed once the signal is registered.";
const CUT_WRITE: &str = "\
The process ends in the middle of one large write to a file. Linux then keeps only the pages that it \
has copied so far.";

pub(crate) fn of(log: &Log, symbols: &Symbols, end: End) -> Trace {
    let resolver = Resolver { log, symbols };
    let waits = log.waits.iter().map(|&(thread, why, other)| resolver.wait(thread, why, other));
    let mut trace = Trace { events: resolver.events(), waits: waits.collect(), ..Trace::default() };
    let last_act = log.last_act().filter(|_| end == End::Uncontrolled);
    trace.last_step = last_act.and_then(|act| resolver.event(act, &resolver.fold(act)).at);
    if end == End::Stopped && resolver.arrives_while_registering() {
        trace.notes.push(LOST_IN_REGISTRY.into());
    }
    if log.has_cut_write {
        trace.notes.push(CUT_WRITE.into());
    }
    trace.notes.extend(log.processors.map(|count| {
        format!(
            "The program asks how many processors it has, and in this execution it has {count}."
        )
    }));
    if log.has_gaps {
        trace.notes.push("Steps that a loop repeats many times are left out.".into());
    }
    trace
}

struct Resolver<'a> {
    log: &'a Log,
    symbols: &'a Symbols,
}

/// How an atomic object was used.
struct Uses {
    first_thread: usize,
    is_shared: bool,
    is_written: bool,
}

impl Resolver<'_> {
    fn events(&self) -> Vec<trace::Event> {
        let objects = self.objects();
        let is_private = |act: &Act| {
            is_atomic(act) && !(objects[&act.object].is_shared && objects[&act.object].is_written)
        };
        let mut steps = Vec::new();
        // One line is one step, unless another thread or a signal comes in between.
        let mut previous = None;
        for event in &self.log.events {
            match event {
                Event::Signal(signal, act) => {
                    steps.push(self.arrival(*signal, act.as_ref()));
                    previous = None;
                }
                Event::Did(act) if act.operation == Operation::Begin || is_private(act) => {}
                Event::Did(act) => {
                    let folded = self.fold(act);
                    let place =
                        Some((act.thread, folded.line.clone(), act.operation == Operation::Panic));
                    if place != previous {
                        steps.push(self.event(act, &folded));
                    }
                    previous = place;
                }
            }
        }
        steps
    }

    fn objects(&self) -> FxHashMap<u64, Uses> {
        let mut objects = FxHashMap::default();
        for event in &self.log.events {
            if let Event::Did(act) = event
                && is_atomic(act)
            {
                let unused = Uses { first_thread: act.thread, is_shared: false, is_written: false };
                let uses = objects.entry(act.object).or_insert(unused);
                uses.is_shared |= uses.first_thread != act.thread;
                uses.is_written |= act.operation == Operation::Write;
            }
        }
        objects
    }

    /// Below a handler's own frames lie those of the thread that it has interrupted.
    fn fold(&self, act: &Act) -> Folded {
        let beneath = self.log.beneath.get(&act.thread);
        let shared = |beneath: &Vec<u64>| {
            act.frames.iter().rev().zip(beneath.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        self.symbols.fold(&act.frames[..act.frames.len() - beneath.map_or(0, shared)])
    }

    fn event(&self, act: &Act, folded: &Folded) -> trace::Event {
        let at = folded.line.as_ref().map(|line| self.symbols.locate(line));
        trace::Event { thread: self.log.name(act.thread), action: action(act, folded), at }
    }

    fn arrives_while_registering(&self) -> bool {
        let register = "signal_hook_registry::register";
        self.log
            .first_signal()
            .is_some_and(|(_, act)| self.symbols.passes_through(&act.frames, register))
    }

    fn arrival(&self, signal: Signal, act: Option<&Act>) -> trace::Event {
        let Some(act) = act else {
            return trace::Event {
                thread: self.log.name(0),
                action: Action::Signal(signal, Arrival::Here),
                at: None,
            };
        };
        let event = self.event(act, &self.fold(act));
        let arrival = if act.moment == Moment::Before { Arrival::Before } else { Arrival::After };
        trace::Event { action: Action::Signal(signal, arrival(Box::new(event.action))), ..event }
    }

    fn wait(&self, thread: usize, waiting: Waiting, other: Option<usize>) -> Wait {
        let act = self.log.latest.get(&thread);
        let folded = act.map(|act| self.fold(act)).unwrap_or_default();
        let is_lock = |call: &str| call.contains("Mutex::") || call.contains("RwLock::");
        let obstacle = match (waiting, act.map(|act| action(act, &folded))) {
            (Waiting::Thread, _) => Obstacle::ThreadEnd,
            (Waiting::Handler, _) => Obstacle::HandlerReturn,
            (Waiting::Nothing, _) => Obstacle::Nothing,
            (Waiting::Time, _) => Obstacle::Sleep,
            (Waiting::Signal, _) => Obstacle::Signal,
            (Waiting::Child, _) => Obstacle::Child,
            (_, Some(Action::In(call))) if is_lock(&call) => Obstacle::Lock(call),
            (_, Some(Action::In(call))) => Obstacle::Return(call),
            _ => Obstacle::Work(library(&folded)),
        };
        // The last thread to take a futex holds it only if that is a lock.
        let holder = other.filter(|_| !matches!(obstacle, Obstacle::Return(_) | Obstacle::Work(_)));
        let at = folded.line.map(|line| self.symbols.locate(&line));
        Wait {
            thread: self.log.name(thread),
            obstacle,
            holder: holder.map(|other| self.log.name(other)),
            at,
        }
    }
}

fn is_atomic(act: &Act) -> bool {
    matches!(act.operation, Operation::Read | Operation::Write)
}

fn library(folded: &Folded) -> String {
    folded.library.as_deref().unwrap_or("std").into()
}

fn action(act: &Act, folded: &Folded) -> Action {
    match (act.operation, &folded.line, &folded.callee) {
        (Operation::Handle, ..) => Action::BeginsHandler,
        (Operation::Panic, ..) => Action::Panics,
        (_, None, _) => Action::InLibrary(library(folded)),
        (_, _, Some(callee)) => Action::In(callee.clone()),
        (Operation::Call, ..) => Action::In(calls::name(act.object)),
        _ => Action::Atomic,
    }
}
