//! Words a [`Trace`] for the report, whichever runner has recorded it.

use curfew_report::{Interleaving, Source, SourceLine, Step};

use crate::trace::{Action, Event, Location, Moment, Obstacle, Trace, Wait};
use crate::words::{count, signal_name};

/// A longer interleaving keeps the steps around each signal, and its last ones.
const STEPS_AROUND_SIGNAL: usize = 20;
const LAST_STEPS: usize = 30;

pub(crate) fn interleaving(trace: &Trace) -> Option<Interleaving> {
    let steps = cut(trace.events.iter().map(step).collect());
    (!steps.is_empty()).then(|| Interleaving::new(steps))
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
        };
        Some((
            event.at.clone(),
            format!("{} arrives with {} {when}", signal_name(*signal), event.thread),
        ))
    })
}

/// The same as a sentence.
pub(crate) fn signal_moment(trace: &Trace) -> Option<String> {
    let (at, words) = arrival(trace)?;
    Some(match (words.strip_suffix(" here"), at) {
        (Some(words), Some(at)) => format!("{words} at {}.", at.name),
        (Some(words), None) => format!("{words} at work."),
        (None, Some(at)) => format!("{words}, at {}.", at.name),
        (None, None) => format!("{words}."),
    })
}

/// The line at which the first signal arrived, or at which control was lost.
pub(crate) fn source(trace: &Trace) -> Option<Source> {
    let last_step = trace.last_step.clone().map(|at| (Some(at), "its last step is here".into()));
    let (at, label) = last_step.or_else(|| arrival(trace))?;
    let (file, number) = at?.source?;
    let start: usize = file.text.split_inclusive('\n').take(number - 1).map(str::len).sum();
    let line = file.text.lines().nth(number - 1)?;
    let span = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
    Some((*file).clone().underline(span, label))
}

pub(crate) fn wait(Wait { thread, obstacle, holder, at }: &Wait) -> curfew_report::Wait {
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
        Obstacle::Lock(call) => format!("the lock of `{call}`"),
        Obstacle::Monitor(object) => format!("the monitor of {object}"),
        Obstacle::Notification(object) => format!("a notification on {object}"),
        Obstacle::Return(call) => format!("`{call}` to return"),
        Obstacle::SystemCall(call, object) => format!("{} to return", system_call(call, object)),
        Obstacle::Work(library) => format!("work, inside {library}"),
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
        return Step::new("signal", unseen.map_or(words(action), with_line)).culprit();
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

fn cut(steps: Vec<Step>) -> Vec<Step> {
    let signals: Vec<_> = (0..steps.len()).filter(|&index| steps[index].culprit).collect();
    let tail = steps.len().saturating_sub(LAST_STEPS);
    let is_kept = |index: usize| {
        index >= tail || signals.iter().any(|signal| signal.abs_diff(index) <= STEPS_AROUND_SIGNAL)
    };
    let (mut kept, mut left_out) = (Vec::new(), 0);
    for (index, step) in steps.into_iter().enumerate() {
        if !is_kept(index) {
            left_out += 1;
            continue;
        }
        if left_out > 0 {
            let words = format!("({} of all threads left out)", count(left_out, "step"));
            kept.push(Step::new(step.thread.clone(), words));
        }
        left_out = 0;
        kept.push(step);
    }
    kept
}
