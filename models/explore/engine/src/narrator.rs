//! Words a [`Trace`] for the report, whichever runner has recorded it.

mod selection;

use std::collections::BTreeSet;

use curfew_report::{Hang, Interleaving, Source, SourceLine, Step};

use self::selection::Row;
use crate::trace::{Action, Event, Location, Moment, Obstacle, Trace, Wait};
use crate::words::{count, signal_name, some_of};

const MAX_WAITS_MARKED: usize = 8;
/// A label is not wrapped, and the summary has the same words.
const LONGEST_LABEL: usize = 64;

pub(crate) fn interleaving(trace: &Trace) -> Option<Interleaving> {
    let steps = selection::rows(trace).into_iter().map(|row| match row {
        Row::Step(event) => step(event),
        Row::Gap { steps, next } => {
            Step::new(&next.thread, format!("({} of all threads left out)", count(steps, "step")))
        }
    });
    Some(Interleaving::new(steps)).filter(|it| !it.steps.is_empty())
}

/// A note on the threads that have no lane.
pub(crate) fn bystanders(trace: &Trace) -> Option<String> {
    let names = selection::bystanders(trace);
    (!names.is_empty())
        .then(|| format!("Threads that ran none of your code are left out: {}.", some_of(&names)))
}

/// Where the first signal arrived, and the words for that moment.
fn arrival(trace: &Trace) -> Option<(Option<Location>, String)> {
    trace.events.iter().find_map(|event| {
        let Action::Signal(signal, moment) = &event.action else { return None };
        let quoted = |action: &Action| match action {
            Action::SystemCall(..) => words(action),
            _ => format!("`{}`", words(action)),
        };
        let when = match moment {
            Moment::Here => "here".into(),
            Moment::Before(action) => format!("just before {}", quoted(action)),
            Moment::After(action) => format!("in or just after {}", quoted(action)),
            Moment::In(action) => format!("in {}", quoted(action)),
            Moment::Past(action) => format!("just after {}", quoted(action)),
            Moment::BetweenTasks => "in the executor, between tasks".into(),
        };
        Some((
            event.at.clone(),
            format!("{} arrives while {} is {when}", signal_name(*signal), event.thread),
        ))
    })
}

/// The same as a sentence.
pub(crate) fn signal_moment(trace: &Trace) -> Option<String> {
    let (at, words) = arrival(trace)?;
    let sentence = match (words.strip_suffix(" here"), &at) {
        (Some(words), Some(at)) => format!("{words} at {}.", at.name),
        (Some(words), None) => format!("{words} at work."),
        (None, Some(at)) => format!("{words}, at {}.", at.name),
        (None, None) => format!("{words}."),
    };
    Some(match last_own_step(trace).filter(|_| at.is_none()) {
        Some((thread, at)) => format!("{sentence} Your code last ran in {thread}, at {}.", at.name),
        None => sentence,
    })
}

/// The last line of the user's before the first signal, in the thread that it interrupts if that has one.
fn last_own_step(trace: &Trace) -> Option<(&str, &Location)> {
    let signal = trace.events.iter().position(|it| matches!(it.action, Action::Signal(..)))?;
    let mut own =
        trace.events[..signal].iter().rev().filter_map(|it| Some((&*it.thread, it.at.as_ref()?)));
    own.clone().find(|(thread, _)| *thread == trace.events[signal].thread).or_else(|| own.next())
}

/// The names of the files in which some step is the user's.
pub(crate) fn own_files(trace: &Trace) -> Vec<&str> {
    let lines = trace.events.iter().filter_map(|event| event.at.as_ref()?.name.rsplit('/').next());
    Vec::from_iter(BTreeSet::from_iter(lines.filter_map(|line| Some(line.rsplit_once(':')?.0))))
}

/// The files with the line at which the first signal arrived or control was lost, and with the lines
/// at which threads are left waiting.
pub(crate) fn sources(trace: &Trace) -> Vec<Source> {
    let first = match (&trace.last_step, arrival(trace)) {
        (Some(at), _) => Some((at.clone(), "its last step is here".into())),
        (None, Some((Some(at), label))) if label.len() <= LONGEST_LABEL => Some((at, label)),
        (None, Some((Some(at), _))) => Some((at, "the signal arrives here".into())),
        (None, _) => last_own_step(trace)
            .map(|(thread, at)| (at.clone(), format!("{thread} is here before the signal"))),
    };
    let waits = telling_waits(trace).take(MAX_WAITS_MARKED).filter_map(|wait| {
        let verb = match wait.obstacle {
            Obstacle::Nothing | Obstacle::Computation => "runs on",
            _ => "waits",
        };
        Some((wait.at.clone()?, format!("{} {verb} here", wait.thread)))
    });
    let mut sources: Vec<Source> = Vec::new();
    for (at, label) in first.into_iter().chain(waits) {
        let Some((file, line)) = at.source else { continue };
        let index = sources.iter().position(|it| it.path == file.path).unwrap_or(sources.len());
        sources.extend((index == sources.len()).then(|| Source::clone(&file)));
        sources[index].mark(line, label);
    }
    // A file that has changed since the build may lack the line.
    sources.retain(|source| !source.marks.is_empty());
    sources
}

pub(crate) fn waits(trace: &Trace) -> impl Iterator<Item = curfew_report::Wait> {
    telling_waits(trace).map(wait)
}

/// Whether some threads are left waiting for one another.
pub(crate) fn has_cycle(trace: &Trace) -> bool {
    Hang::deadlock(trace.waits.iter().map(wait)).has_cycle()
}

/// A cycle explains a hang, whatever the threads do that wait for nobody.
fn telling_waits(trace: &Trace) -> impl Iterator<Item = &Wait> {
    let has_cycle = has_cycle(trace);
    trace.waits.iter().filter(move |wait| !has_cycle || wait.holder.is_some())
}

fn wait(Wait { thread, obstacle, holder, at }: &Wait) -> curfew_report::Wait {
    let other = holder.as_deref().unwrap_or("a thread");
    let waits_for = match obstacle {
        Obstacle::Nothing => "nothing, and runs on".into(),
        Obstacle::Computation => "nothing: it computes".into(),
        Obstacle::Sleep => "a sleep to end".into(),
        Obstacle::Signal => "a signal".into(),
        Obstacle::Child => "a child process".into(),
        Obstacle::ThreadEnd => format!("{other} to end"),
        Obstacle::HookEnd => format!("the hook {other} to end"),
        Obstacle::HandlerReturn => format!("{other} to return"),
        Obstacle::OtherShutdown => "its turn to run the shutdown".into(),
        Obstacle::Carrier => "a carrier".into(),
        Obstacle::Lock(call) => format!("the lock of `{call}`"),
        Obstacle::Monitor(object) => format!("the monitor of {object}"),
        Obstacle::Notification(object) => format!("a notification on {object}"),
        Obstacle::Return(call) => format!("`{call}` to return"),
        Obstacle::SystemCall(what, call, object) => {
            format!("{what}, in {}", system_call(call, object))
        }
        Obstacle::Work(library) => format!("work, inside {library}"),
        Obstacle::Future(future) => format!("`{future}` to be ready"),
        Obstacle::FirstPoll => "its first poll".into(),
        Obstacle::Poll => "a thread to run on".into(),
        Obstacle::WakeUp(None) => "a wake-up, at an `.await` that was not found".into(),
        Obstacle::WakeUp(Some(step)) => format!("a wake-up, some time after its step at {step}"),
    };
    let mut wait = curfew_report::Wait::new(thread, waits_for);
    (wait.holder, wait.location) = (holder.clone(), at.as_ref().map(|at| at.name.clone()));
    wait
}

fn step(Event { thread, action, at }: &Event) -> Step {
    let with_line = |at: &Location| {
        format!("{} ({})", words(action), at.name.rsplit('/').next().unwrap_or_default())
    };
    if let Action::Signal(..) = action {
        // A line whose file is at hand is underlined above the steps.
        let unseen = at.as_ref().filter(|at| at.source.is_none());
        return Step::new(thread, unseen.map_or(words(action), with_line)).culprit();
    }
    let mut step = Step::new(thread, at.as_ref().map_or(words(action), with_line));
    step.source = at.as_ref().and_then(|at| at.source.as_ref()).map(|(file, number)| {
        SourceLine::new(&file.path, *number, file.text.lines().nth(number - 1).unwrap_or_default())
    });
    step
}

fn words(action: &Action) -> String {
    match action {
        Action::Signal(signal, _) => format!("{} arrives", signal_name(*signal)),
        Action::Starts => "starts".into(),
        Action::BeginsHandler => "begins".into(),
        Action::GoesOn => "goes on".into(),
        Action::Ends => "ends".into(),
        Action::IsCancelled => "is cancelled".into(),
        Action::In(function) => function.clone(),
        Action::InLibrary(library) => format!("inside {library}"),
        Action::Atomic => "an atomic operation".into(),
        Action::Calls(method) => format!("calls {method}"),
        Action::SystemCall(call, object) => system_call(call, object),
        Action::Does(words) => words.clone(),
        Action::Reads(field) => format!("reads {field}"),
        Action::Writes(field) => format!("writes {field}"),
        Action::Computes => "computes".into(),
        Action::Sleeps => "sleeps".into(),
        Action::Wakes => "wakes".into(),
        Action::TimesOut => "times out".into(),
        Action::WaitsIn(method) => format!("waits in {method}"),
        Action::Joins(thread) => format!("waits for {thread} to end"),
        Action::EntersBlock => "enters a synchronized block".into(),
        Action::EntersMethod => "runs a synchronized method".into(),
        Action::FindsMonitorTaken => "finds the monitor taken".into(),
        Action::GetsMonitor => "gets the monitor".into(),
        Action::Panics => "panics".into(),
        Action::DoesNotCatch(class) => format!("does not catch {class}"),
        Action::Exits(status) => format!("exits with {status}"),
        Action::BeginsNaturalEnd => "begins shutdown: only daemons are left".into(),
        Action::StartsHook => "starts a hook".into(),
        Action::DeletesFile => "deletes a file".into(),
        Action::Halts(status) => format!("halts the JVM with {status}"),
        Action::EndsJvm => "ends the JVM".into(),
    }
}

fn system_call(name: &str, object: &Option<String>) -> String {
    object.as_ref().map_or_else(|| format!("`{name}`"), |object| format!("`{name}` on {object}"))
}
