//! Tells a traced execution in the user's own lines.

use curfew_report::{Source, SourceLine, Step, Wait};
use curfew_shim::{Moment, Operation, Waiting};
use rustc_hash::FxHashMap;

use super::calls;
use super::log::{Act, Event, Log, signal_name};
use super::symbols::{Folded, Line, Symbols};
use crate::program::{End, Story};

/// Most programs that handle a signal have this window, and their authors cannot see into it.
const LOST_IN_REGISTRY: &str = "\
The signal arrives inside signal-hook-registry, on which Tokio and signal-hook build. That sets its \
handler before it stores what to do, and loses a signal in between. To look for other bugs, give \
`--after-idle`, or give `--after` a line that is printed once the signal is registered.";

pub(super) fn tell(log: &Log, symbols: &Symbols, end: &End) -> Story {
    let teller = Teller { log, symbols };
    let mut story = Story { steps: teller.steps(), ..Story::default() };
    story.waits =
        log.waits.iter().map(|&(thread, why, other)| teller.wait(thread, why, other)).collect();
    story.source = match end {
        End::Uncontrolled(_) => teller.source(log.last_act(), |_| "its last step is here".into()),
        _ => teller.arrival(),
    };
    if matches!(end, End::Stopped) && teller.arrives_while_registering() {
        story.notes.push(LOST_IN_REGISTRY.into());
    }
    if log.has_gaps {
        story.notes.push("Steps that a loop repeats many times are left out.".into());
    }
    story
}

struct Teller<'a> {
    log: &'a Log,
    symbols: &'a Symbols<'a>,
}

/// How an atomic object was used.
struct Uses {
    first_thread: usize,
    is_shared: bool,
    is_written: bool,
}

impl Teller<'_> {
    fn steps(&self) -> Vec<Step> {
        let objects = self.objects();
        let is_private = |act: &Act| {
            is_atomic(act) && !(objects[&act.object].is_shared && objects[&act.object].is_written)
        };
        let mut steps = Vec::new();
        // One line is one step, unless another thread or a signal comes in between.
        let mut previous = None;
        for event in &self.log.events {
            match event {
                Event::Signal(signal, _) => {
                    let arrives = format!("{} arrives", signal_name(*signal as u64));
                    steps.push(Step::new("signal", arrives).culprit());
                    previous = None;
                }
                Event::Did(act) if act.operation == Operation::Begin || is_private(act) => {}
                Event::Did(act) => {
                    let folded = self.fold(act);
                    let place =
                        Some((act.thread, folded.line.clone(), act.operation == Operation::Panic));
                    if place != previous {
                        steps.push(self.step(act, &folded));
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
        let beneath = self.log.events.iter().find_map(|event| match event {
            Event::Did(start)
                if start.thread == act.thread && start.operation == Operation::Handle =>
            {
                Some(&start.frames)
            }
            _ => None,
        });
        let shared = |beneath: &Vec<u64>| {
            act.frames.iter().rev().zip(beneath.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        self.symbols.fold(&act.frames[..act.frames.len() - beneath.map_or(0, shared)])
    }

    fn step(&self, act: &Act, folded: &Folded) -> Step {
        let (thread, doing) = (self.log.name(act.thread), doing(act, folded));
        let Some(Line { path, number }) = &folded.line else { return Step::new(thread, doing) };
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let text = self.symbols.text_of(path).unwrap_or_default();
        let text = text.lines().nth(number - 1).unwrap_or_default();
        Step::new(thread, format!("{doing} ({file}:{number})")).at(SourceLine::new(
            path.to_string_lossy(),
            *number,
            text,
        ))
    }

    fn arrives_while_registering(&self) -> bool {
        let register = "signal_hook_registry::register";
        self.log
            .first_signal()
            .is_some_and(|(_, act)| self.symbols.passes_through(&act.frames, register))
    }

    fn arrival(&self) -> Option<Source> {
        let (signal, act) = self.log.first_signal()?;
        let signal = signal_name(signal as u64);
        let when = if act.moment == Moment::Before { "just before" } else { "in or just after" };
        let thread = self.log.name(act.thread);
        self.source(Some(act), |doing| format!("{signal} arrives with {thread} {when} `{doing}`"))
    }

    fn source(&self, act: Option<&Act>, label: impl Fn(String) -> String) -> Option<Source> {
        let folded = self.fold(act?);
        let Line { path, number } = folded.line.as_ref()?;
        let text = self.symbols.text_of(path)?;
        let start: usize = text.split_inclusive('\n').take(number - 1).map(str::len).sum();
        let line = text.lines().nth(number - 1)?;
        let span = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
        Some(Source::new(path.to_string_lossy(), text).underline(span, label(doing(act?, &folded))))
    }

    fn wait(&self, thread: usize, waiting: Waiting, other: Option<usize>) -> Wait {
        let act = self.log.latest.get(&thread);
        let folded = act.map(|act| self.fold(act)).unwrap_or_default();
        let call = act.filter(|_| folded.line.is_some()).map(|act| doing(act, &folded));
        let other = other.map(|other| self.log.name(other));
        let is_lock = |call: &str| call.contains("Mutex::") || call.contains("RwLock::");
        let (waits_for, holder) = match (waiting, call, other) {
            (Waiting::Thread, _, Some(joined)) => (format!("{joined} to end"), Some(joined)),
            (Waiting::Handler, _, Some(handler)) => (format!("{handler} to return"), Some(handler)),
            (Waiting::Nothing, ..) => ("nothing, and runs on".into(), None),
            (Waiting::Time, ..) => ("a sleep to end".into(), None),
            (Waiting::Signal, ..) => ("a signal".into(), None),
            (Waiting::Child, ..) => ("a child process".into(), None),
            (_, Some(call), holder) if is_lock(&call) => (format!("the lock of `{call}`"), holder),
            (_, Some(call), _) => (format!("`{call}` to return"), None),
            (_, None, _) => (format!("work, inside {}", library(&folded)), None),
        };
        let mut wait = Wait::new(self.log.name(thread), waits_for);
        wait.holder = holder;
        wait.location = folded.line.map(|line| format!("{}:{}", line.path.display(), line.number));
        wait
    }
}

fn is_atomic(act: &Act) -> bool {
    matches!(act.operation, Operation::Read | Operation::Write)
}

fn library(folded: &Folded) -> &str {
    folded.library.as_deref().unwrap_or("std")
}

fn doing(act: &Act, folded: &Folded) -> String {
    match (act.operation, &folded.line, &folded.callee) {
        (Operation::Handle, ..) => "begins".into(),
        (Operation::Panic, ..) => "panics".into(),
        (_, None, _) => format!("inside {}", library(folded)),
        (_, _, Some(callee)) => callee.clone(),
        (Operation::Call, ..) => calls::name(act.object),
        _ => "an atomic operation".into(),
    }
}
