//! Records the steps of a traced execution.

use std::collections::HashMap;

use curfew_explore::trace::{Action, Event, Moment, Trace};
use curfew_jdwp::{Member, Op, Place};
use curfew_search::{End, Signal};
use curfew_spec::Rule;

use crate::hang;
use crate::jdk::JdkEvent;
use crate::places::{call_into_jdk, is_users, short};
use crate::refusal::Result;
use crate::threads::{State, Threads};
use crate::tracker::Tracker;

const TOP_FRAMES: usize = 5;
/// The report shows about so many of the last lines of the output.
const LINES_SHOWN: usize = 12;

#[derive(Default)]
pub(crate) struct Tracer {
    trace: Trace,
    /// How many of the tracker's uncaught exceptions it has recorded.
    exceptions: usize,
    /// For each thread that is in a library, the place of its first step there.
    ways_in: HashMap<usize, Place>,
}

impl Tracer {
    /// Records what the current thread is about to do.
    pub fn before_step(&mut self, tracker: &mut Tracker) -> Result {
        let thread = &tracker.threads[tracker.current];
        let (status, top) = (thread.status.unwrap_or_default(), thread.stack.first().copied());
        let in_jdk = top.and_then(|at| tracker.jdk.get(at));
        let op = top
            .and_then(|at| tracker.breakpoints.get(at))
            .map(|breakpoint| breakpoint.op.as_deref());
        let action = match (thread.state, in_jdk, op) {
            _ if !tracker.has_started_up() => return Ok(()),
            (State::Computing, ..) => return Ok(()),
            (State::Sleeping, ..) => Action::Wakes,
            _ if !thread.is_ready() => Action::TimesOut,
            (State::Entering { .. }, ..) => Action::GetsMonitor,
            (_, Some(JdkEvent::Launched), _) => Action::Starts,
            (_, Some(JdkEvent::Exits), _) => Action::Exits(status),
            (_, Some(JdkEvent::EndsNaturally), _) => Action::BeginsNaturalEnd,
            (_, Some(JdkEvent::StartsHook), _) => Action::StartsHook,
            (_, Some(JdkEvent::DeletesFiles), _) => Action::DeletesFile,
            (_, Some(JdkEvent::Halts), _) => Action::Halts(status),
            (_, Some(JdkEvent::Finishes), _) => Action::EndsJvm,
            (_, _, Some(Some(Op::Call(call)))) => Action::Calls(name(call)),
            (_, _, Some(Some(Op::Read(field)))) => Action::Reads(name(field)),
            (_, _, Some(Some(Op::Write(field)))) => Action::Writes(name(field)),
            (_, _, Some(Some(_))) => Action::EntersBlock,
            (_, _, Some(None)) => Action::EntersMethod,
            _ if top.is_none() => Action::Starts,
            _ => Action::GoesOn,
        };
        self.record(tracker, action)
    }

    /// Records why the current thread cannot go on, if it cannot.
    pub fn after_step(&mut self, tracker: &mut Tracker) -> Result {
        self.record_exceptions(tracker);
        let thread = &tracker.threads[tracker.current];
        let action = match thread.state {
            _ if !tracker.has_started_up() => return Ok(()),
            State::Ready => return Ok(()),
            State::Parked if thread.has_permit => return Ok(()),
            State::Ended => Action::Ends,
            State::Entering { .. } => Action::FindsMonitorTaken,
            State::Computing => Action::Computes,
            State::Sleeping => Action::Sleeps,
            State::Waiting(monitor) if let Some(other) = tracker.threads.behind(monitor) => {
                Action::Joins(tracker.threads[other].name.clone())
            }
            _ => Action::WaitsIn(call_into_jdk(&tracker.stack_of(tracker.current)?)),
        };
        self.record(tracker, action)
    }

    /// Records the steps of clients and services.
    pub fn add(&mut self, events: Vec<Event>) {
        self.trace.events.extend(events);
    }

    pub fn signal(&mut self, tracker: &mut Tracker, signal: Signal) -> Result {
        self.record(tracker, Action::Signal(signal, Moment::Here))
    }

    fn record(&mut self, tracker: &mut Tracker, action: Action) -> Result {
        let thread = &tracker.threads[tracker.current];
        let mut stack = match thread.state {
            State::Entering { .. } => {
                tracker.places.of_entering(&mut tracker.jvm.vm, &thread.stack)?
            }
            _ => tracker.stack_of(tracker.current)?,
        };
        stack.retain(is_users);
        let own = stack.iter().position(|place| hang::is_own(tracker, place));
        let at = own.map(|own| tracker.places.locate(&stack[own]));
        // At a breakpoint only the top frame is known. Asking for more would change identity hashes.
        let in_library = stack.first().filter(|_| own != Some(0));
        let action = match (action, in_library) {
            (Action::Signal(signal, _), Some(place)) => {
                let call = format!("{} ({})", method(place), tracker.places.locate(place).name);
                Action::Signal(signal, Moment::In(Box::new(Action::In(call))))
            }
            (
                Action::Calls(_)
                | Action::Reads(_)
                | Action::Writes(_)
                | Action::GoesOn
                | Action::EntersBlock
                | Action::EntersMethod,
                Some(place),
            ) => Action::InLibrary(self.way_into_library(tracker.current, place)),
            (action, None) => {
                self.ways_in.remove(&tracker.current);
                action
            }
            (action, _) => action,
        };
        self.trace.events.push(Event {
            thread: tracker.threads[tracker.current].name.clone(),
            action,
            at,
        });
        Ok(())
    }

    /// All of a thread's steps in one library are named after the first, so that they show as one.
    fn way_into_library(&mut self, thread: usize, place: &Place) -> String {
        let first = self.ways_in.entry(thread).or_insert_with(|| place.clone());
        if !library(first).eq(library(place)) {
            first.clone_from(place);
        }
        method(first)
    }

    fn record_exceptions(&mut self, tracker: &Tracker) {
        for exception in &tracker.uncaught[self.exceptions..] {
            let (thread, class) =
                (tracker.threads[exception.thread].name.clone(), short(&exception.class));
            self.trace.events.push(Event {
                thread,
                action: Action::DoesNotCatch(class.into()),
                at: None,
            });
        }
        self.exceptions = tracker.uncaught.len();
    }

    pub fn finish(mut self, tracker: &mut Tracker, end: End) -> Trace {
        self.record_exceptions(tracker);
        let mut rule = None;
        if end == End::Stopped {
            rule = hang::explain(tracker, &mut self.trace).unwrap_or_else(|_| {
                self.trace.notes.push("The JVM did not say what its threads wait for.".into());
                None
            });
        }
        if let Some(first) = tracker.uncaught.first() {
            let is_too_late =
                first.to_string() == "java.lang.IllegalStateException: Shutdown in progress";
            rule = is_too_late.then_some(Rule::ClosedRegistry);
            self.trace.notes.extend(top_of_stack_trace(&tracker.jvm.context.output.text()));
        }
        self.trace.notes.push(match tracker.clock.processors {
            1 => "The program saw 1 processor.".into(),
            count => format!("The program saw {count} processors."),
        });
        self.trace.notes.extend(note_on_carriers(&tracker.threads));
        let cite = |rule: Rule| {
            curfew_report::Rule::new(rule.id(), rule.authority().to_string(), rule.text())
        };
        Trace { rule: rule.map(cite), ..self.trace }
    }
}

fn note_on_carriers(threads: &Threads) -> Option<String> {
    let pool = threads.carriers.as_ref()?;
    let mut note = match pool.count {
        1 => "Its virtual threads had 1 carrier.".into(),
        count => format!("Its virtual threads had {count} carriers."),
    };
    if !pool.exhausted_by.is_empty() {
        let names: Vec<_> = pool.exhausted_by.iter().map(|&it| &*threads[it].name).collect();
        note += &format!(" None was left while these kept theirs: {}.", names.join(", "));
    }
    Some(note)
}

/// The first parts of its package, such as `com.zaxxer` or `org.apache.catalina`.
fn library(place: &Place) -> impl Iterator<Item = &str> {
    let package = place.class.rsplit_once('.').map_or("", |(package, _)| package);
    let has_many =
        ["org.apache.", "org.eclipse.", "com.google."].iter().any(|it| package.starts_with(it));
    package.split('.').take(if has_many { 3 } else { 2 })
}

fn method(place: &Place) -> String {
    format!("{}.{}", short(&place.class), place.method)
}

fn name(member: &Member) -> String {
    match member.name.as_str() {
        "<init>" => format!("new {}", short(&member.class)),
        name => format!("{}.{name}", short(&member.class)),
    }
}

/// That of the first uncaught exception, if the end of the output is too far from it.
fn top_of_stack_trace(output: &str) -> Option<String> {
    let lines: Vec<_> = output[output.find("Exception in thread \"")?..].lines().collect();
    let frames = lines.iter().filter_map(|line| line.strip_prefix("\tat "));
    let frames: Vec<_> = frames.take(TOP_FRAMES).collect();
    (lines.len() > LINES_SHOWN)
        .then(|| format!("It was thrown here:\n  at {}", frames.join("\n  at ")))
}
