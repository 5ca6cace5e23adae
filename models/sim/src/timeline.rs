//! Watches an execution of a user's program, and keeps what a report needs.

use std::path::Path;
use std::sync::Arc;

use curfew::Phase;
use curfew::platform::{End, Event, Identity};
use curfew_report::Step;

use crate::Ending;
use crate::engine::{self, Fingerprinter, Finish, PanicSite, Probe, fingerprint};

/// What an execution has to satisfy.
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
    Panic { thread: String, message: String, site: Option<PanicSite> },
    Hang,
    Claim(String),
}

pub(crate) struct Timeline {
    demands: Arc<Demands>,
    pub ending: Ending,
    pub failure: Option<Failure>,
    /// Up to the failure, if there is one.
    pub steps: Vec<Step>,
    phase: Phase,
    hooks: Vec<Identity>,
}

/// Adds `line` to the execution's [`Ending`], in a step of its own, like a line written to a log.
pub fn record(line: impl Into<String>) {
    let line = line.into();
    engine::write_line_now(|| {
        let mut place = 0;
        engine::with_probe(|timeline: &mut Timeline, thread| {
            place = timeline.ending.lines.len();
            timeline.ending.lines.push(line.clone());
            timeline.note(thread, format!("records {line:?}"));
        });
        (place, line)
    });
}

impl Timeline {
    pub fn new(demands: Arc<Demands>) -> Self {
        Self {
            demands,
            ending: Ending { lines: Vec::new(), end: None },
            failure: None,
            steps: Vec::new(),
            phase: Phase::Running,
            hooks: Vec::new(),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    fn note(&mut self, thread: Option<&Identity>, action: impl Into<String>) {
        if !self.has_failed() {
            let step = Step::new(thread.map_or("hook worker", Identity::name), action)
                .in_phase(format!("{:?}", self.phase).to_lowercase())
                .with_registry(self.hooks.iter().map(Identity::name));
            self.steps.push(step);
        }
    }

    fn panicked(&mut self, thread: Option<&Identity>, message: &str) {
        self.note(thread, "panics");
        if !self.demands.allow_panics && !self.has_failed() {
            let culprit = self.steps.pop().expect("it was just noted").culprit();
            let (thread, site) = (culprit.thread.clone(), engine::take_panic_site());
            self.failure = Some(Failure::Panic { thread, message: message.into(), site });
            self.steps.push(culprit);
        }
    }
}

impl Probe for Timeline {
    fn observe(&mut self, thread: Option<&Identity>, event: Event<'_>) {
        match event {
            Event::HookAdded(hook) => {
                self.hooks.push(hook.clone());
                self.note(thread, format!("adds hook {}", hook.name()));
            }
            Event::HookRemoved(hook) => {
                self.hooks.retain(|other| other != hook);
                self.note(thread, format!("removes hook {}", hook.name()));
            }
            Event::Started(started) => self.note(thread, format!("starts {}", started.name())),
            Event::HookStarted(hook) => self.note(Some(hook), "starts as a hook"),
            Event::Died(_) => self.note(thread, "ends"),
            Event::Began(cause) => {
                self.phase = Phase::Hooks;
                self.note(thread, format!("begins shutdown: {cause}"));
            }
            Event::Phase(phase) => self.phase = phase,
            Event::Locked(lock) => self.note(thread, format!("locks {lock}")),
            Event::Unlocked(lock) => self.note(thread, format!("unlocks {lock}")),
            Event::Panicked(payload) => self.panicked(thread, engine::panic_message(payload)),
            _ => {}
        }
    }

    fn deleted(&mut self, thread: Option<&Identity>, path: &Path) {
        self.note(thread, format!("deletes {}", path.display()));
    }

    fn finished(&mut self, finish: &Finish) {
        if let Finish::Ended { by, end, orderly } = finish {
            self.ending.end = Some(*end);
            let verb = match (end, orderly) {
                (End::Status(_), false) => "halts",
                _ => "ends the process",
            };
            self.note(Some(by), format!("{verb}: {}", self.ending.end_text()));
        }
        let hang = (self.ending.hung() && !self.demands.allow_hangs).then_some(Failure::Hang);
        let broken_claim = || {
            let broken = self.demands.claims.iter().find(|claim| !(claim.holds)(&self.ending))?;
            Some(Failure::Claim(broken.text.clone()))
        };
        self.failure = self.failure.take().or(hang).or_else(broken_claim);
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
