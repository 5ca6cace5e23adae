//! Runs a scenario through the core's public API, on any platform.

use std::borrow::Cow;
use std::hash::Hash;
use std::panic;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use curfew::platform::{Identity, Locked, Monitor, Platform};
use curfew::{Action, Group, Options, Panic, Runtime, Thread};
use curfew_spec::{
    Actor, Denial, FlagId, Handled, Line, MonitorId, Op, Reply, RoutineId, Scenario, Signal,
    ThreadId,
};

use crate::replies::Replies;

/// What a scenario needs from its surroundings, beyond the core.
pub(crate) trait Host: Platform {
    fn thread_name(scenario: &Scenario, thread: ThreadId) -> Cow<'static, str>;

    /// Performs an operation.
    fn perform<R: Hash>(operation: impl FnOnce() -> R) -> R;

    fn write_line(scenario: &Scenario, line: Line);

    fn send(runtime: &Runtime<Self>, signal: Signal);

    fn exists(file: &str, was_there_at_start: bool) -> bool;

    fn create(file: &str) -> Reply;

    fn process_exit(runtime: &Runtime<Self>, status: i32) -> !;

    fn starve();

    fn note(_progress: Progress) {}

    /// Comes before the operation at `step`, and with no step after the block.
    fn gate(_scenario: &Scenario, _actor: Actor, _step: Option<u16>) {}
}

/// What only the interpreter knows.
#[derive(Clone, Copy)]
pub(crate) enum Progress {
    Entered(Actor),
    /// An operation that may not return is about to be tried.
    Trying(Actor, u16),
    /// Nothing denies what the calling thread is trying.
    Allowed,
}

/// The payload of `throw`.
pub(crate) struct Thrown;

/// How long `sleep` takes, and a deadline waits, in a real process.
const NAP: Duration = Duration::from_millis(100);

/// The limit of a timed wait and of a stage, in a real process. A `sleep` outlasts it.
const LIMIT: Duration = Duration::from_millis(50);

/// How a Rust program ends when its `main` panics.
const PANIC_STATUS: i32 = 101;

/// What has been denied so far.
#[derive(Default, Hash)]
struct Denied {
    exit: bool,
    hooks: bool,
}

type Denials<H> = Arc<<H as Platform>::Monitor<Denied>>;

/// A monitor's owner, and how often the owner holds it.
type Holder = Option<(u64, u32)>;

/// The objects of one run. Closures hold it weakly, since the runtime in it holds them.
struct Run<H: Host> {
    scenario: Arc<Scenario>,
    runtime: Runtime<H>,
    denials: Option<Denials<H>>,
    groups: Vec<Group>,
    threads: Vec<OnceLock<Thread<H>>>,
    flags: Vec<H::Monitor<bool>>,
    monitors: Vec<H::Monitor<Holder>>,
}

/// Runs `scenario` on the runtime that `build` makes from the options that the scenario needs.
pub(crate) fn run<H: Host>(
    scenario: &Arc<Scenario>,
    build: impl FnOnce(Options) -> Runtime<H>,
) -> ! {
    let mut options = Options::new();
    if scenario.options().second_signal_halts {
        options = options.second_signal_halts();
    }
    if let Some(status) = scenario.options().hook_failure_status {
        options = options.hook_failure_status(status);
    }
    // With no policy the check is no step, which keeps the search small.
    let denies = scenario.ops().any(|op| matches!(op, Op::Deny(_)));
    let denials: Option<Denials<H>> = denies.then(|| Arc::new(Monitor::new(Denied::default())));
    if let Some(denials) = denials.clone() {
        options = options.policy(move |action| {
            let allowed = denials
                .lock(|denied| if action == Action::Exit { !denied.exit } else { !denied.hooks });
            if allowed {
                H::note(Progress::Allowed);
            }
            allowed
        });
    }
    let run = Arc::new(Run::new(scenario, build(options), denials));
    let main = Actor::Thread(ThreadId::MAIN);
    if scenario.options().kept_main {
        H::act_as(&Identity::hidden::<H>("main"), || {
            run.prepare();
            let status = run.operations(main).map_or(PANIC_STATUS, |()| 0);
            // This is what Rust does once `main` has ended.
            H::process_exit(&run.runtime, status)
        })
    }
    run.runtime.run(|_| {
        run.prepare();
        run.block(main);
    })
}

impl<H: Host> Run<H> {
    fn new(scenario: &Arc<Scenario>, runtime: Runtime<H>, denials: Option<Denials<H>>) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for group in scenario.groups().map(|id| scenario.group(id)) {
            let parent = group.parent.map(|parent| &groups[parent.index()]);
            groups.push(runtime.group(group.name.clone(), parent));
        }
        Self {
            scenario: Arc::clone(scenario),
            runtime,
            denials,
            groups,
            threads: scenario.threads().map(|_| OnceLock::new()).collect(),
            flags: scenario.flags().map(|_| Monitor::new(false)).collect(),
            monitors: scenario.monitors().map(|_| Monitor::new(None)).collect(),
        }
    }

    /// What `main` does before its first operation.
    fn prepare(self: &Arc<Self>) {
        let (scenario, runtime) = (&self.scenario, &self.runtime);
        if let Some(status) = scenario.options().deadline {
            runtime.set_deadline(2 * NAP, status).expect("nothing has starved yet");
        }
        for id in scenario.threads().filter(|id| scenario.thread(*id).spawner.is_none()) {
            // A kept `main` is no thread of the runtime's, and no operation names it.
            let thread =
                if id == ThreadId::MAIN { runtime.current() } else { Some(self.build(id)) };
            if let Some(thread) = thread {
                self.threads[id.index()].get_or_init(|| thread);
            }
        }
    }

    /// Constructs a thread here. A spawned one has no attributes, and so inherits them.
    fn build(self: &Arc<Self>, id: ThreadId) -> Thread<H> {
        let block = self.scenario.thread(id);
        let mut builder = self.runtime.thread(H::thread_name(&self.scenario, id));
        if block.daemon {
            builder = builder.daemon(true);
        }
        if let Some(group) = block.group {
            builder = builder.group(&self.groups[group.index()]);
        }
        builder.build(self.closure(Actor::Thread(id)))
    }

    fn closure(self: &Arc<Self>, actor: Actor) -> impl FnOnce() + Send + use<H> {
        let run = Arc::downgrade(self);
        // It is gone only when a model has unwound `main` out of a process that has ended.
        move || {
            if let Some(run) = run.upgrade() {
                run.block(actor);
            }
        }
    }

    fn handler(self: &Arc<Self>, routine: RoutineId) -> impl Fn(&Panic) + Send + Sync + use<H> {
        let run = Arc::downgrade(self);
        move |panic| {
            let Some(run) = run.upgrade() else { return };
            let is_it = |id: &ThreadId| H::thread_name(&run.scenario, *id) == panic.thread_name();
            let thread =
                run.scenario.threads().find(is_it).expect("only its threads have handlers");
            run.block(Actor::Handler(routine, thread));
        }
    }

    fn thread(&self, id: ThreadId) -> &Thread<H> {
        self.threads[id.index()].get().expect("no operation names a spawned thread")
    }

    fn block(self: &Arc<Self>, actor: Actor) {
        if let Err(thrown) = self.operations(actor) {
            // Not `panic!`, which would print.
            panic::resume_unwind(Box::new(thrown));
        }
    }

    /// Runs a block up to where it is left, and releases its monitors.
    fn operations(self: &Arc<Self>, actor: Actor) -> Result<(), Thrown> {
        if !matches!(actor, Actor::Thread(_)) {
            H::note(Progress::Entered(actor));
        }
        let mut held = Vec::new();
        let (mut ending, mut tested) = (Ok(()), None);
        for (step, &op) in (1..).zip(&self.scenario.block(actor).ops) {
            H::gate(&self.scenario, actor, Some(step));
            self.announce(actor, step, op);
            if op == Op::Throw {
                ending = Err(Thrown);
                break;
            }
            if tested.is_some_and(|result| op == Op::StopIf(result)) {
                H::note(Progress::Trying(actor, step));
                H::note(Progress::Allowed);
                break;
            }
            let reply = H::perform(|| self.operate(op, &mut held));
            if !matches!(op, Op::StopIf(_)) {
                tested = Some(reply);
            }
            H::write_line(&self.scenario, Line { actor, step, reply });
        }
        for monitor in held.into_iter().rev().flatten() {
            self.unlock(monitor);
        }
        H::gate(&self.scenario, actor, None);
        ending
    }

    fn announce(&self, actor: Actor, step: u16, op: Op) {
        // The recorder tells a request from an exit by what its thread is trying.
        if !op.never_returns() && !matches!(op, Op::RequestExit(_)) {
            return;
        }
        H::note(Progress::Trying(actor, step));
        let asks_policy = self.denials.is_some() && op.replies().contains(&Reply::Denied);
        if !asks_policy {
            H::note(Progress::Allowed);
        }
    }

    /// `held` has an entry for each open `lock`: its monitor, or none if it timed out.
    // `Op` is non-exhaustive, so the compiler cannot say that an arm is missing. This lint does.
    #[deny(clippy::wildcard_enum_match_arm)]
    #[expect(clippy::unit_arg, reason = "a call that returns nothing has the result `ok`")]
    fn operate(self: &Arc<Self>, op: Op, held: &mut Vec<Option<MonitorId>>) -> Reply {
        let runtime = &self.runtime;
        match op {
            Op::Add(hook, stage) => {
                self.thread(hook).register_in_stage(stage.unwrap_or(0).into()).reply()
            }
            Op::Remove(hook) => self.thread(hook).unregister().reply(),
            Op::LimitStage(stage) => runtime.set_stage_limit(stage.into(), LIMIT).reply(),
            Op::Slot { slot, routine, late } => {
                let routine = self.closure(Actor::Routine(routine));
                let set = if late { Runtime::set_slot_late } else { Runtime::set_slot };
                set(runtime, slot, routine).reply()
            }
            Op::DeleteOnExit(file) => runtime.delete_on_exit(self.scenario.file(file)).reply(),
            Op::Exists(file) => {
                let was_there_at_start = self.scenario.files_at_start().contains(&file);
                H::exists(self.scenario.file(file), was_there_at_start).reply()
            }
            Op::Create(file) => H::create(self.scenario.file(file)),

            Op::Start(thread) => self.thread(thread).start().reply(),
            Op::Spawn(thread) => self.build(thread).start().reply(),
            Op::Join(thread) => self.thread(thread).join().reply(),
            Op::JoinTimed(thread) => self.thread(thread).join_timeout(LIMIT).reply(),
            Op::Alive(thread) => self.thread(thread).is_alive().reply(),
            Op::Interrupt(thread) => self.thread(thread).interrupt().reply(),
            Op::Handler(handled, routine) => self.set_handler(handled, routine).reply(),
            Op::Starve => H::starve().reply(),

            Op::Exit(status) => runtime.try_exit(status).reply(),
            Op::Halt(status) => runtime.try_halt(status).reply(),
            Op::RequestExit(status) => runtime.request_exit(status).reply(),
            Op::ProcessExit(status) => H::process_exit(runtime, status),
            Op::Throw => unreachable!("`block` leaves by itself"),
            Op::Signal(signal) => H::send(runtime, signal).reply(),
            Op::ShuttingDown => runtime.is_shutting_down().reply(),
            Op::AwaitShutdown => {
                runtime.wait_for_shutdown();
                Reply::Ok
            }

            Op::Finalizer(routine) => {
                runtime.add_finalizer(self.closure(Actor::Routine(routine))).reply()
            }
            Op::FinalizersOnExit(on) => runtime.set_finalizers_on_exit(on).reply(),
            Op::Deny(denial) => self.deny(denial).reply(),

            Op::Set(flag) => self.set(flag).reply(),
            Op::Get(flag) => self.flags[flag.index()].lock(|flag| **flag).reply(),
            Op::Await(flag) => self.flags[flag.index()].wait(|flag| flag.then_some(())).reply(),
            Op::AwaitTimed(flag) => {
                Self::wait_timed(&self.flags[flag.index()], |flag| flag.then_some(()))
            }
            Op::Lock(monitor) => {
                held.push(Some(monitor));
                self.monitors[monitor.index()].wait(Self::taking()).reply()
            }
            Op::LockTimed(monitor) => {
                let reply = Self::wait_timed(&self.monitors[monitor.index()], Self::taking());
                held.push((reply == Reply::Ok).then_some(monitor));
                reply
            }
            Op::Unlock(_) => {
                if let Some(monitor) = held.pop().flatten() {
                    self.unlock(monitor);
                }
                Reply::Ok
            }
            Op::Mark | Op::StopIf(_) => Reply::Ok,
            Op::Sleep => H::sleep(NAP).reply(),
            // No dialect allows this, so an operation that is missing here cannot pass.
            _ => Reply::Error,
        }
    }

    fn set(&self, flag: FlagId) {
        self.flags[flag.index()].lock(|flag| {
            **flag = true;
            flag.notify_all();
        });
    }

    fn deny(&self, denial: Denial) {
        let denials = self.denials.as_ref().expect("a scenario that denies has a policy");
        denials.lock(|denied| match denial {
            Denial::Exit => denied.exit = true,
            Denial::Hooks => denied.hooks = true,
        });
    }

    fn set_handler(self: &Arc<Self>, handled: Handled, routine: RoutineId) {
        let handler = self.handler(routine);
        match handled {
            Handled::Thread(thread) => self.thread(thread).set_handler(handler),
            Handled::Group(id) => self.runtime.set_group_handler(&self.groups[id.index()], handler),
            Handled::Default => self.runtime.set_default_handler(handler),
        }
    }

    fn wait_timed<T: Hash + Send + 'static>(
        monitor: &H::Monitor<T>,
        section: impl FnMut(&mut Locked<'_, T>) -> Option<()>,
    ) -> Reply {
        H::wait_for(monitor, LIMIT, section).map_or(Reply::Timeout, |()| Reply::Ok)
    }

    /// The section by which the calling thread takes a monitor, if it can.
    fn taking() -> impl FnMut(&mut Locked<'_, Holder>) -> Option<()> {
        let me = H::current().id();
        move |monitor| {
            let (owner, count) = monitor.get_or_insert((me, 0));
            (*owner == me).then(|| *count += 1)
        }
    }

    fn unlock(&self, monitor: MonitorId) {
        self.monitors[monitor.index()].lock(|monitor| {
            **monitor = monitor.map(|(owner, count)| (owner, count - 1)).filter(|held| held.1 > 0);
            monitor.notify_all();
        });
    }
}
