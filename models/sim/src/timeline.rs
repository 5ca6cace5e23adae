//! Watches an execution of a user's program, and keeps what a report needs.

use std::panic::Location;
use std::path::Path;
use std::sync::Arc;

use curfew::Phase;
use curfew::platform::{End, Event, Identity};
use parking_lot::Mutex;

use crate::ending::Ending;
use crate::engine::guard::foreign;
use crate::engine::{
    self, Fingerprinter, Finish, PanicSite, Probe, Shown, Site, Taken, fingerprint, output, session,
};
use crate::seen::Seen;

/// What each execution has to satisfy.
#[derive(Clone, Default)]
pub(crate) struct Demands {
    pub claims: Vec<Claim>,
    pub allow_hangs: bool,
    pub allow_panics: bool,
}

#[derive(Clone)]
pub(crate) struct Claim {
    pub text: String,
    pub holds: Arc<dyn Fn(&Ending) -> bool + Send + Sync>,
}

pub(crate) enum Failure {
    Panic { thread: usize, message: String, site: Option<PanicSite> },
    Hang,
    Claim(String),
}

pub(crate) struct Timeline {
    demands: Arc<Demands>,
    seen: Arc<Mutex<Seen>>,
    pub ending: Ending,
    pub failure: Option<Failure>,
    /// Up to the failure, if there is one.
    pub entries: Vec<Entry>,
    /// Each thread's id and name, in the order in which they were first heard of.
    pub threads: Vec<(u64, String)>,
    phase: Phase,
    /// The thread that runs the sequence, and the hooks that it has started and that are alive.
    pub runner: Option<u64>,
    pub running_hooks: Vec<u64>,
    /// The only thread that has used each primitive, and each `Lock`, until a second does.
    primitive_users: Vec<User>,
    lock_users: Vec<(String, User)>,
}

/// A report is made of few executions, so an entry is put into words only then.
pub(crate) struct Entry {
    /// An index in `threads`.
    pub thread: usize,
    pub phase: Phase,
    pub action: Action,
}

pub(crate) enum Action {
    Said(String),
    Step(Taken),
    /// An index in the ending's lines.
    Records(usize, Site),
    /// These three hold an index in `threads`.
    Starts(usize),
    AddsHook(usize),
    RemovesHook(usize),
    Panics,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum User {
    Nobody,
    One(usize),
    Several,
}

/// Adds `line` to the execution's [`Ending`], in a step of its own, like a line written to a log.
///
/// # Panics
///
/// If no model is running. On a thread that is not the model's, it makes the verdict inconclusive.
#[track_caller]
pub fn record(line: impl Into<String>) {
    let (line, site) = (line.into(), Location::caller());
    if !session::is_attached() {
        assert!(foreign::report_use("`record`"), "`record` works only on the threads of a model");
        return;
    }
    output::write_line_now(&line, || {
        engine::with_probe(|timeline: &mut Timeline, thread| {
            timeline.note(thread, Action::Records(timeline.ending.lines.len(), site));
            timeline.ending.lines.push(line.clone());
        });
    });
}

impl User {
    /// Says whether `thread` is the second to come.
    fn add(&mut self, thread: usize) -> bool {
        let before = *self;
        *self = match before {
            Self::Nobody => Self::One(thread),
            Self::One(first) if first == thread => before,
            Self::One(_) | Self::Several => Self::Several,
        };
        *self == Self::Several && before != Self::Several
    }
}

impl Timeline {
    pub fn new(demands: Arc<Demands>, seen: Arc<Mutex<Seen>>) -> Self {
        Self {
            demands,
            seen,
            ending: Ending { lines: Vec::new(), end: None },
            failure: None,
            entries: Vec::new(),
            threads: Vec::new(),
            phase: Phase::Running,
            runner: None,
            running_hooks: Vec::new(),
            primitive_users: Vec::new(),
            lock_users: Vec::new(),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// It keeps no identity, which would keep the code of a removed hook alive.
    fn index_of(&mut self, thread: Option<&Identity>) -> usize {
        let (id, name) = thread.map_or((0, "hook worker"), |thread| (thread.id(), thread.name()));
        self.threads.iter().position(|(known, _)| *known == id).unwrap_or_else(|| {
            let threads = &mut self.seen.lock().threads;
            if thread.is_some() && !threads.contains(name) {
                threads.insert(name.to_owned());
            }
            self.threads.push((id, name.to_owned()));
            self.threads.len() - 1
        })
    }

    fn note(&mut self, thread: Option<&Identity>, action: Action) {
        let thread = self.index_of(thread);
        if !self.has_failed() {
            self.entries.push(Entry { thread, phase: self.phase, action });
        }
    }

    fn say(&mut self, thread: Option<&Identity>, words: impl Into<String>) {
        self.note(thread, Action::Said(words.into()));
    }

    fn note_about(
        &mut self,
        thread: Option<&Identity>,
        action: fn(usize) -> Action,
        other: &Identity,
    ) {
        self.index_of(thread);
        let other = self.index_of(Some(other));
        self.note(thread, action(other));
    }

    fn locked(&mut self, thread: Option<&Identity>, name: &str) {
        self.say(thread, format!("locks {name}"));
        let known =
            self.lock_users.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
                self.lock_users.push((name.to_owned(), User::Nobody));
                self.lock_users.len() - 1
            });
        let thread = self.index_of(thread);
        if self.lock_users[known].1.add(thread) {
            self.seen.lock().locks.insert(name.to_owned());
        }
    }

    fn panicked(&mut self, thread: Option<&Identity>, message: &str) {
        self.note(thread, Action::Panics);
        if !self.demands.allow_panics && !self.has_failed() {
            let (thread, site) = (self.index_of(thread), engine::take_panic_site());
            self.failure = Some(Failure::Panic { thread, message: message.into(), site });
        }
    }
}

impl Probe for Timeline {
    fn observe(&mut self, thread: Option<&Identity>, event: Event<'_>) {
        match event {
            Event::HookAdded(hook) => self.note_about(thread, Action::AddsHook, hook),
            Event::HookRemoved(hook) => self.note_about(thread, Action::RemovesHook, hook),
            Event::Started(started) => self.note_about(thread, Action::Starts, started),
            Event::HookStarted(hook) => {
                self.running_hooks.push(hook.id());
                self.say(Some(hook), "starts as a hook");
            }
            Event::HookFailed(error) => self.say(thread, format!("fails: {error}")),
            Event::HookLeftBehind(hook) => {
                self.running_hooks.retain(|running| *running != hook.id());
                self.say(thread, format!("goes on without hook {}", hook.name()));
            }
            Event::Died(dead) => {
                self.running_hooks.retain(|hook| *hook != dead.id());
                self.say(thread, "ends");
            }
            Event::Began(cause) => {
                self.phase = Phase::Hooks;
                self.say(thread, format!("begins shutdown: {cause}"));
            }
            Event::Slot(_) => self.runner = thread.map(Identity::id),
            Event::Phase(phase) => self.phase = phase,
            Event::Locked(lock) => self.locked(thread, lock),
            Event::Unlocked(lock) => self.say(thread, format!("unlocks {lock}")),
            Event::Panicked(payload) => self.panicked(thread, engine::panic_message(payload)),
            _ => {}
        }
    }

    fn stepped(&mut self, thread: Option<&Identity>, taken: Taken) {
        if self.primitive_users.len() <= taken.object {
            self.primitive_users.resize(taken.object + 1, User::Nobody);
        }
        let user = self.index_of(thread);
        if self.primitive_users[taken.object].add(user) && !taken.label.what.is_empty() {
            self.seen.lock().primitives.insert(taken.label);
        }
        if !matches!(taken.shown, Shown::Hidden) {
            self.note(thread, Action::Step(taken));
        }
    }

    fn deleted(&mut self, thread: Option<&Identity>, path: &Path) {
        self.say(thread, format!("deletes {}", path.display()));
    }

    fn finished(&mut self, finish: &Finish) {
        let mut is_rescued = false;
        if let Finish::Ended { by, end, orderly, rescued } = finish {
            self.ending.end = Some(*end);
            is_rescued = rescued.is_some();
            let verb = match (end, orderly) {
                (End::Status(_), false) => "halts",
                _ => "ends the process",
            };
            self.say(Some(by), format!("{verb}: {}", self.ending.end_text()));
        }
        if self.has_failed() {
            return;
        }
        let Demands { claims, allow_hangs, .. } = &*self.demands;
        if self.ending.hung() && !allow_hangs {
            self.failure = Some(Failure::Hang);
        } else if let Some(broken) = claims.iter().find(|claim| !(claim.holds)(&self.ending)) {
            self.failure = Some(Failure::Claim(broken.text.clone()));
        } else if is_rescued && !allow_hangs {
            self.failure = Some(Failure::Hang);
        }
    }

    /// The lines, which are all that a claim can see, are in the engine's own fingerprint.
    fn fingerprint(&self, _hasher: &mut Fingerprinter) {}

    fn failure(&self) -> Option<u64> {
        self.failure.as_ref().map(|failure| match failure {
            Failure::Panic { message, .. } => fingerprint(&(0, message)) as u64,
            Failure::Claim(text) => fingerprint(&(1, text)) as u64,
            Failure::Hang => 2,
        })
    }
}
