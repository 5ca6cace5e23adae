//! Coverage of the spec: which step was taken in which phase with which result, and which pairs
//! of steps raced.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::LazyLock;

use curfew_spec::{
    Actor, Cause, Dialect, End, Ending, Event, Op, Phase, Reply, Scenario, Starter, Switch,
    ThreadId, What, Who,
};

/// Something that a campaign can reach. Campaign files hold its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Point {
    /// A step and its result, in a phase.
    Step(&'static str, &'static str, Phase),
    /// Two steps of one scenario came in both orders. The names are sorted.
    Race(&'static str, &'static str),
}

impl Point {
    fn race(one: &'static str, other: &'static str) -> Self {
        Self::Race(one.min(other), one.max(other))
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(step, result, phase) => write!(f, "{step} {result} in {phase}"),
            Self::Race(one, other) => write!(f, "{one} races {other}"),
        }
    }
}

/// Steps of the runtime, named so as not to clash with an operation.
const BEGIN: &str = "(begin)";
const HOOK_START: &str = "(hook start)";
const GIVING_UP: &str = "(giving up)";
const DEATH: &str = "(death)";
const ROUTINE: &str = "(routine)";
const DELETION: &str = "(deletion)";
const END: &str = "(end)";

/// Races are looked for among this many distinct steps of a scenario.
const MAX_RACERS: usize = u128::BITS as usize;

/// What makes two events of different runs the same step.
#[derive(Clone, Copy, PartialEq)]
enum Racer {
    Operation(Actor, u16),
    Begin,
    Other(What),
}

/// What the runs of one scenario have reached.
#[derive(Default)]
pub struct Reached {
    steps: HashSet<Point>,
    /// Each step, with its name and the set of those seen before it in some run.
    racers: Vec<(Racer, &'static str, u128)>,
}

impl Reached {
    /// Takes in one whole run.
    pub fn observe(&mut self, scenario: &Scenario, events: &[Event]) {
        let (mut phase, mut earlier, mut ended) = (Phase::Running, 0, false);
        for &event in events {
            if let Some((step, result)) = describe(scenario, event) {
                self.steps.insert(Point::Step(step, result, phase));
                if let Some(index) = self.racer(step, event.what).filter(|i| earlier & 1 << i == 0)
                {
                    self.racers[index].2 |= earlier;
                    earlier |= 1u128 << index;
                }
            }
            match event.what {
                What::Began(_) => phase = Phase::Hooks,
                What::Phase(next) => phase = next,
                What::Ended(..) => ended = true,
                _ => {}
            }
        }
        if !ended {
            self.steps.insert(Point::Step(END, "hang", phase));
        }
    }

    fn racer(&mut self, name: &'static str, what: What) -> Option<usize> {
        let racer = match what {
            _ if !can_race(name) => return None,
            What::Effect(line) => Racer::Operation(line.actor, line.step),
            What::Called(actor, step) => Racer::Operation(actor, step),
            What::Began(_) => Racer::Begin,
            other => Racer::Other(other),
        };
        let known = self.racers.iter().position(|known| known.0 == racer);
        known.or_else(|| {
            let index = self.racers.len();
            (index < MAX_RACERS).then(|| {
                self.racers.push((racer, name, 0));
                index
            })
        })
    }

    pub fn points(&self) -> BTreeSet<Point> {
        let mut points: BTreeSet<_> = self.steps.iter().copied().collect();
        for (i, &(_, one, before_one)) in self.racers.iter().enumerate() {
            for (j, &(_, other, before_other)) in self.racers[..i].iter().enumerate() {
                if before_one & 1 << j != 0 && before_other & 1 << i != 0 {
                    points.insert(Point::race(one, other));
                }
            }
        }
        points
    }
}

fn describe(scenario: &Scenario, event: Event) -> Option<(&'static str, &'static str)> {
    let failure = scenario.options().hook_failure_status.map(End::exit);
    Some(match event.what {
        What::Effect(line) => (scenario.op(line)?.name(), line.reply.word()),
        What::Called(actor, step) => {
            (scenario.block(actor).ops[usize::from(step) - 1].name(), "called")
        }
        What::Began(Cause::Exit(_)) => (BEGIN, "by exit"),
        What::Began(Cause::Signal(_)) => (BEGIN, "by a signal"),
        What::Began(Cause::NaturalEnd) => (BEGIN, "by the natural end"),
        What::Began(Cause::Request(_)) => (BEGIN, "by request-exit"),
        What::Began(Cause::ProcessExit) if ends_kept_main(scenario, event.who) => {
            (BEGIN, "by a kept main")
        }
        What::Began(Cause::ProcessExit) => (BEGIN, "by process-exit"),
        What::Started(_, Starter::Shutdown) => (HOOK_START, "ok"),
        What::LeftBehind(_) => (GIVING_UP, "ok"),
        What::Died(thread) if scenario.thread(thread).is_virtual => (DEATH, "of a virtual thread"),
        What::Died(thread) if scenario.is_daemon(thread) => (DEATH, "of a daemon"),
        What::Died(_) => (DEATH, "of a non-daemon"),
        What::Entered(Actor::Handler(..)) => (ROUTINE, "as a handler"),
        What::Entered(_) if matches!(event.who, Who::Finalizer(_)) => (ROUTINE, "as a finalizer"),
        What::Entered(_) => (ROUTINE, "as a slot"),
        What::Deleted(_) => (DELETION, "ok"),
        What::Ended(End::Killed(_), _) => (END, "killed"),
        What::Ended(end, Ending::Orderly) if Some(end) == failure => (END, "failed"),
        What::Ended(_, Ending::Orderly) => (END, "orderly"),
        What::Ended(_, Ending::Abrupt) => (END, "halted"),
        _ => return None,
    })
}

/// Whether a `process-exit` by this thread can only be the end of `main`.
fn ends_kept_main(scenario: &Scenario, who: Who) -> bool {
    let calls_it = |op: &Op| matches!(op, Op::ProcessExit(_));
    who == Who::Thread(ThreadId::MAIN) && !scenario.thread(ThreadId::MAIN).ops.iter().any(calls_it)
}

/// Whether the step reads or writes anything that another thread's step can depend on.
fn can_race(step: &str) -> bool {
    static NEVER_RACE: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let operations = Op::ALL.iter().filter(|op| !op.can_race()).map(|op| op.name());
        operations.chain([ROUTINE, END]).collect()
    });
    !NEVER_RACE.contains(&step)
}

/// Every point that a dialect is taken to have.
pub fn all_points(dialect: Dialect) -> BTreeSet<Point> {
    let mut steps = vec![(HOOK_START, "ok"), (GIVING_UP, "ok"), (DELETION, "ok")];
    for &op in Op::ALL.iter().filter(|&&op| dialect.models_op(op)) {
        let is_supported = op.needs().is_none_or(|switch| dialect.has(switch));
        let replies =
            op.replies().iter().filter(|&&reply| (reply != Reply::Unsupported) == is_supported);
        steps.extend(replies.map(|reply| (op.name(), reply.word())));
        if op.never_returns() || matches!(op, Op::StopIf(_)) {
            steps.push((op.name(), "called"));
        }
    }
    let causes =
        ["by exit", "by a signal", "by the natural end", "by request-exit", "by process-exit"];
    steps.extend(causes.map(|cause| (BEGIN, cause)));
    steps.push((BEGIN, "by a kept main"));
    let deaths = ["of a daemon", "of a non-daemon", "of a virtual thread"];
    steps.extend(deaths.map(|whose| (DEATH, whose)));
    steps.extend(["as a handler", "as a finalizer", "as a slot"].map(|role| (ROUTINE, role)));
    steps.extend(["killed", "orderly", "failed", "halted", "hang"].map(|how| (END, how)));
    steps.retain(|&(step, result)| occurs_in_dialect(dialect, step, result));

    let mut points = BTreeSet::new();
    for &(step, result) in &steps {
        let phases = [Phase::Running, Phase::Hooks, Phase::Finalizers].into_iter();
        let phases = phases.filter(|&phase| occurs_in_phase(dialect, step, result, phase));
        points.extend(phases.map(|phase| Point::Step(step, result, phase)));
        let rivals = steps.iter().filter(|rival| can_race(step) && can_race(rival.0));
        points.extend(rivals.map(|rival| Point::race(step, rival.0)));
    }
    points.retain(|point| !matches!(point, Point::Race(one, other) if have_one_order(one, other)));
    points
}

fn occurs_in_dialect(dialect: Dialect, step: &str, result: &str) -> bool {
    let (curfew, android) = (dialect == Dialect::Curfew, dialect == Dialect::Android);
    let (finalizers, policy) =
        (dialect.has(Switch::Finalizers), dialect.has(Switch::SecurityManager));
    match (step, result) {
        (_, "denied") => policy && !android,
        (_, "init-failed") => dialect.is_jdk(),
        ("exit", "already-started" | "ok") => dialect.has(Switch::StartedHookThrows),
        (_, "no-thread" | "by request-exit" | "by process-exit") => curfew,
        (GIVING_UP, _) | (_, "by a kept main" | "failed") => curfew,
        (_, "of a virtual thread") => dialect.has_virtual_threads(),
        (_, "as a finalizer") => finalizers,
        (DELETION, _) | (_, "as a slot" | "by a signal" | "by the natural end") => !android,
        _ => true,
    }
}

fn occurs_in_phase(dialect: Dialect, step: &str, result: &str, phase: Phase) -> bool {
    if phase == Phase::Finalizers && !dialect.has(Switch::Finalizers) {
        return false;
    }
    let (running, hooks) = (phase == Phase::Running, phase == Phase::Hooks);
    match (step, result) {
        (_, "denied" | "init-failed" | "taken") => true,
        // The request has begun shutdown by the time that it returns.
        ("request-exit", "ok") => !running,
        ("exit", "already-started" | "ok") => hooks,
        (_, "in-progress") | ("await-shutdown", _) | ("shutting-down", "true") => !running,
        ("add" | "remove" | "limit-stage", _) => {
            running || hooks && !dialect.has(Switch::EntryCloses)
        }
        ("slot" | "delete-on-exit", _) => running || hooks,
        (BEGIN, _) | ("shutting-down", _) | ("request-exit", "no-thread") => running,
        (HOOK_START | GIVING_UP | DELETION, _) | (_, "as a slot") => hooks,
        (_, "as a finalizer") => phase == Phase::Finalizers,
        (END, "orderly" | "failed") => !running,
        _ => true,
    }
}

/// Shutdown begins once, then hooks start or are given up on, then files are deleted, one at a time.
fn have_one_order(one: &str, other: &str) -> bool {
    let in_sequence = |step| [BEGIN, HOOK_START, GIVING_UP, DELETION].contains(&step);
    match (one, other) {
        (BEGIN, "await-shutdown") => true,
        (HOOK_START, HOOK_START) | (DELETION, DELETION) => false,
        _ => in_sequence(one) && in_sequence(other),
    }
}
