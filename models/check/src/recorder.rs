//! Tells a simulated execution in the spec's vocabulary, and checks the invariants as it goes.

use std::borrow::Cow;
use std::hash::Hash;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use curfew::Runtime;
use curfew::platform::{self as core, Identity, Platform};
use curfew_sim::Sim;
use curfew_sim::engine::{self, Fingerprinter, Finish, Probe, fingerprint};
use curfew_spec::{
    Actor, Breach, Cause, End, Ending, Event, Invariants, Line, Op, Phase, Reply, Scenario, Signal,
    Starter, ThreadId, What, Who,
};

use crate::interpreter::{Host, Progress, Thrown};

/// What is wrong with an execution on its face.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It broke an invariant.
    Breach(Breach),
    /// The core panicked, with this message.
    Panic(String),
}

pub(crate) struct Recorder {
    scenario: Arc<Scenario>,
    pub events: Vec<Event>,
    pub fault: Option<Fault>,
    invariants: Invariants,
    /// The hidden threads that have been numbered.
    hidden: Vec<(u64, Who)>,
    /// The operation that each thread is trying, if it may not return.
    trying: Vec<(Who, Actor, u16)>,
    /// Hooks are started on its behalf.
    runner: Who,
    /// It records and checks nothing.
    is_off: bool,
}

/// The core's names for a scenario's threads. No hidden thread's name is a number.
static THREAD_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    (0..=u8::MAX).map(|n| if n == 0 { "main".into() } else { n.to_string() }).collect()
});

impl Host for Sim {
    fn thread_name(_scenario: &Scenario, thread: ThreadId) -> Cow<'static, str> {
        THREAD_NAMES[thread.index()].as_str().into()
    }

    fn perform<R: Hash>(operation: impl FnOnce() -> R) -> R {
        Self::summarised(operation)
    }

    fn write_line(_scenario: &Scenario, line: Line) {
        engine::write_line(&line);
        engine::with_probe(|recorder: &mut Recorder, thread| {
            let who = recorder.who(thread);
            recorder.trying.retain(|(trier, ..)| *trier != who);
            recorder.record(who, What::Effect(line));
            recorder.record(who, What::Wrote(line));
        });
    }

    fn send(runtime: &Runtime<Self>, signal: Signal) {
        let (runtime, real) = (runtime.clone(), curfew::Signal::from_number(signal.number()));
        match signal {
            Signal::Quit => {}
            Signal::Kill => engine::fork_signal_thread("kill", move || {
                let killer = Identity::hidden::<Self>("SIGKILL");
                Self::act_as(&killer, || Self::halt(core::End::Killed(real)));
            }),
            _ => engine::fork_signal_thread("signal", move || runtime.exit_by_signal(real)),
        }
    }

    fn exists(file: &str, was_there_at_start: bool) -> bool {
        let path = Path::new(file);
        if was_there_at_start { !engine::is_deleted(path) } else { engine::is_created(path) }
    }

    fn create(file: &str) -> Reply {
        engine::create_file(Path::new(file));
        Reply::Ok
    }

    fn process_exit(runtime: &Runtime<Self>, status: i32) -> ! {
        runtime.before_process_exit();
        Self::exit(core::End::Status(status))
    }

    fn starve() {
        engine::starve();
    }

    fn note(progress: Progress) {
        engine::with_probe(|recorder: &mut Recorder, thread| {
            let who = recorder.who(thread);
            match (progress, recorder.tried_by(who)) {
                (Progress::Entered(actor), _) => recorder.record(who, What::Entered(actor)),
                (Progress::Trying(actor, step), _) => recorder.trying.push((who, actor, step)),
                (Progress::Allowed, None | Some((.., Op::RequestExit(_)))) => {}
                (Progress::Allowed, Some((actor, step, _))) => {
                    recorder.trying.retain(|(trier, ..)| *trier != who);
                    recorder.record(who, What::Called(actor, step));
                }
            }
        });
    }
}

impl Recorder {
    pub fn new(scenario: &Arc<Scenario>) -> Self {
        Self {
            scenario: Arc::clone(scenario),
            events: Vec::with_capacity(64),
            fault: None,
            invariants: Invariants::new(scenario),
            hidden: Vec::new(),
            trying: Vec::new(),
            runner: Who::NaturalEnd,
            is_off: false,
        }
    }

    pub fn off(scenario: &Arc<Scenario>) -> Self {
        Self { is_off: true, ..Self::new(scenario) }
    }

    fn record(&mut self, who: Who, what: What) {
        if self.is_off {
            return;
        }
        let event = Event { who, what };
        self.events.push(event);
        if self.fault.is_none() {
            self.fault = self.invariants.observe(&self.scenario, event).err().map(Fault::Breach);
        }
    }

    fn tried_by(&self, who: Who) -> Option<(Actor, u16, Op)> {
        let &(_, actor, step) = self.trying.iter().find(|(trier, ..)| *trier == who)?;
        Some((actor, step, self.scenario.block(actor).ops[usize::from(step) - 1]))
    }

    fn thread(&self, thread: &Identity) -> Option<ThreadId> {
        let index = if thread.name() == "main" { 0 } else { thread.name().parse().ok()? };
        self.scenario.threads().nth(index)
    }

    fn who(&mut self, thread: Option<&Identity>) -> Who {
        let Some(thread) = thread else { return self.runner };
        if let Some(id) = self.thread(thread) {
            return Who::Thread(id);
        }
        if let Some((_, who)) = self.hidden.iter().find(|(id, _)| *id == thread.id()) {
            return *who;
        }
        let numbered = |number| match (thread.name(), signal_named(thread.name())) {
            (_, Some(signal)) => Who::Signal(signal, number),
            ("finalizer", _) => Who::Finalizer(number),
            ("exit request", _) => Who::ExitRequest,
            ("deadline", _) => Who::Deadline,
            _ => Who::NaturalEnd,
        };
        let is_free = |who: &Who| self.hidden.iter().all(|(_, taken)| taken != who);
        let who = (0..=u8::MAX).map(numbered).find(is_free).unwrap_or(numbered(0));
        self.hidden.push((thread.id(), who));
        who
    }

    fn cause(&self, who: Who, cause: curfew::Cause) -> Option<Cause> {
        Some(match cause {
            curfew::Cause::NaturalEnd { .. } => Cause::NaturalEnd,
            curfew::Cause::Exit(status) if self.tried_by(who).is_some() => Cause::Request(status),
            curfew::Cause::Exit(status) => Cause::Exit(status),
            curfew::Cause::Signal(signal) => Cause::Signal(signal_named(&signal.to_string())?),
            curfew::Cause::ProcessExit => Cause::ProcessExit,
            _ => return None,
        })
    }

    fn translate(&mut self, who: Who, event: core::Event<'_>) -> Option<What> {
        Some(match event {
            core::Event::Started(thread) => What::Started(self.thread(thread)?, Starter::Hand),
            core::Event::HookStarted(hook) => What::Started(self.thread(hook)?, Starter::Shutdown),
            core::Event::Died(thread) => What::Died(self.thread(thread)?),
            core::Event::HookLeftBehind(hook) => What::LeftBehind(self.thread(hook)?),
            core::Event::NoThreadLeft => What::SawNoNonDaemon,
            core::Event::Began(cause) => What::Began(self.cause(who, cause)?),
            core::Event::Phase(curfew::Phase::Running) => What::Phase(Phase::Running),
            core::Event::Phase(curfew::Phase::Hooks) => What::Phase(Phase::Hooks),
            core::Event::Phase(curfew::Phase::Finalizers) => What::Phase(Phase::Finalizers),
            core::Event::Slot(slot) => {
                self.runner = who;
                What::Slot(slot)
            }
            core::Event::Panicked(payload) if !payload.is::<Thrown>() => {
                let site =
                    engine::take_panic_site().map(|at| format!(" at {}:{}", at.file, at.line));
                let message = engine::panic_message(payload).to_owned() + &site.unwrap_or_default();
                self.fault.get_or_insert(Fault::Panic(message));
                return None;
            }
            _ => return None,
        })
    }
}

fn signal_named(name: &str) -> Option<Signal> {
    let name = name.strip_prefix("SIG")?;
    Signal::ALL.iter().copied().find(|signal| signal.name() == name)
}

pub(crate) fn end_of(finish: &Finish) -> End {
    match finish {
        Finish::Ended { end: core::End::Status(status), .. } => End::exit(*status),
        Finish::Ended { end: core::End::Killed(signal), .. } => {
            End::killed(&signal.to_string()).unwrap_or(End::Crashed("unknown"))
        }
        Finish::Ended { .. } => End::Crashed("unknown"),
        Finish::Hang(_) | Finish::Livelock(_) => End::Hang,
    }
}

impl Probe for Recorder {
    fn observe(&mut self, thread: Option<&Identity>, event: core::Event<'_>) {
        if self.is_off {
            return;
        }
        let who = self.who(thread);
        if let Some(what) = self.translate(who, event) {
            self.record(who, what);
        }
    }

    fn deleted(&mut self, thread: Option<&Identity>, path: &Path) {
        let is_it = |file: &_| Path::new(self.scenario.file(*file)) == path;
        let file = self.scenario.files().find(is_it).expect("the core deletes what it was given");
        let who = self.who(thread);
        self.record(who, What::Deleted(file));
    }

    fn finished(&mut self, finish: &Finish) {
        if let Finish::Ended { by, orderly, .. } = finish {
            let who = self.who(Some(by));
            let ending = if *orderly { Ending::Orderly } else { Ending::Abrupt };
            self.record(who, What::Ended(end_of(finish), ending));
        }
    }

    fn fingerprint(&self, hasher: &mut Fingerprinter) {
        self.invariants.hash(hasher);
    }

    fn failure(&self) -> Option<u64> {
        self.fault.as_ref().map(|fault| match fault {
            Fault::Breach(breach) => fingerprint(&breach.rule) as u64,
            Fault::Panic(message) => fingerprint(message) as u64,
        })
    }
}
