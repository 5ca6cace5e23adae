//! Turns the shim's log into a trace, in the user's own lines.

use curfew_explore::Panic;
use curfew_explore::trace::{Action, Trace};
use curfew_search::End;

use crate::awaits::Awaits;
use crate::lanes::Lanes;
use crate::log::Log;
use crate::steps::Steps;
use crate::symbols::Symbols;
use crate::waits::Waiters;

/// Most programs that handle a signal have this window, and their authors cannot see into it.
const LOST_IN_REGISTRY: &str = "\
The signal arrives inside signal-hook-registry, on which Tokio and signal-hook build. That sets its \
handler before it stores what to do, and loses a signal in between. To look for other bugs, give \
`--after-idle`, or give `--after` a line that is printed once the signal is registered.";
const CUT_WRITE: &str = "\
The process ends in the middle of one large write to a file. Linux then keeps only the pages that it \
has copied so far.";
const UNKNOWN_TASKS: &str = "\
curfew does not recognise the tasks of this Tokio, and shows its threads. It knows them from 1.29 on.";

pub(crate) fn of(log: &Log, symbols: &Symbols, awaits: &Awaits, end: End) -> Trace {
    let lanes = &Lanes::new(log, symbols);
    let (waits, notes) = Waiters { log, lanes, symbols, awaits }.all();
    let events = Steps { log, lanes, symbols }.all();
    let mut trace = Trace { events, waits, notes, ..Trace::default() };
    let last_act = log.last_act().filter(|_| end == End::Uncontrolled);
    trace.last_step = last_act.and_then(|act| Some(symbols.locate(&lanes.fold(act).line?)));
    if lanes.has_unknown_tasks {
        trace.notes.push(UNKNOWN_TASKS.into());
    }
    let registers = |frames| symbols.passes_through(frames, "signal_hook_registry::register");
    if end == End::Stopped && log.first_signal().is_some_and(|(_, act)| registers(&act.frames)) {
        trace.notes.push(LOST_IN_REGISTRY.into());
    }
    if log.has_cut_write {
        trace.notes.push(CUT_WRITE.into());
    }
    trace.notes.extend(log.processors.map(|count| {
        format!("The program asks how many processors it has, and in this run it has {count}.")
    }));
    if log.has_gaps {
        trace.notes.push("Steps that a loop repeats many times are left out.".into());
    }
    trace
}

/// The first panic. Only a traced execution knows its lane.
pub(crate) fn panic(trace: &Trace) -> Panic {
    let first = trace.events.iter().find(|event| event.action == Action::Panics);
    Panic { thread: first.map(|event| event.thread.clone()), exception: None }
}
