//! Scenarios and their parts as text.

use std::collections::HashSet;
use std::fmt;

use crate::{
    Actor, Block, Cause, Condition, Denial, Ending, Event, Expectation, Handled, Item, Line, Op,
    Outcome, Phase, Quantifier, Scenario, Starter, Trace, What, Who,
};

/// A value that needs its scenario's names to be printed. See [`Scenario::show`].
pub trait Show {
    /// The value as text.
    fn show(&self, scenario: &Scenario) -> String;
}

impl Scenario {
    /// Prints an operation, a line, a trace, an event or the like with this scenario's names.
    pub fn show(&self, value: &impl Show) -> String {
        value.show(self)
    }

    fn declaration(&self, actor: Actor) -> String {
        let Block { name, daemon, group, .. } = self.block(actor);
        let kind = if matches!(actor, Actor::Thread(_)) { "thread" } else { "routine" };
        let daemon = if *daemon { " daemon" } else { "" };
        let group = group.map(|group| format!(" in {}", self.group(group).name));
        format!("{kind} {name}{daemon}{}", group.unwrap_or_default())
    }

    /// The lines that an adapter needs.
    fn program(&self, indent: &str) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.options.deadline.map(|status| format!("option deadline {status}")));
        if self.options.second_signal_halts {
            lines.push("option second-signal-halts".into());
        }
        lines.extend(self.groups.iter().map(|group| match group.parent {
            Some(parent) => format!("group {} in {}", group.name, self.group(parent).name),
            None => format!("group {}", group.name),
        }));
        for actor in self.blocks() {
            lines.push(self.declaration(actor));
            lines.extend(self.block(actor).ops.iter().map(|op| indent.to_owned() + &op.show(self)));
        }
        lines
    }
}

/// ` a b c` after a keyword, or nothing if there are no items.
fn list(keyword: &str, items: &[impl ToString]) -> Option<String> {
    let words: Vec<_> = items.iter().map(ToString::to_string).collect();
    (!words.is_empty()).then(|| format!("{keyword} {}", words.join(" ")))
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comments = self.description.lines().map(|line| format!("# {line}").trim().to_owned());
        let head = comments.chain(list("rules", &self.rules));
        let head = head.chain(list("dialects", &self.dialects)).collect();
        let expectations = self.expectations.iter().map(|line| line.show(self)).collect();
        let parts: [Vec<String>; 3] = [head, self.program("  "), expectations];
        let parts = parts.iter().filter(|part| !part.is_empty()).map(|part| part.join("\n"));
        writeln!(f, "{}", parts.collect::<Vec<_>>().join("\n\n"))
    }
}

pub(crate) fn normalised(scenario: &Scenario) -> Scenario {
    let mut copy = scenario.clone();
    let blocks = copy.threads.iter_mut().chain(&mut copy.routines).map(|block| &mut block.name);
    make_portable(blocks.chain(copy.groups.iter_mut().map(|group| &mut group.name)).collect());
    for names in [&mut copy.flags, &mut copy.monitors, &mut copy.files] {
        make_portable(names.iter_mut().collect());
    }
    // The renamed text may be longer, so the limit on bytes is not applied again.
    crate::parse::scenario_of_any_size(&(copy.program("").join("\n") + "\n"))
        .expect("renaming keeps a scenario well formed")
}

/// Replaces each name of one namespace that is not portable by a fresh `_N`.
fn make_portable(names: Vec<&mut String>) {
    let is_portable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    };
    let taken: HashSet<String> = names.iter().map(|name| name.to_string()).collect();
    let fresh = (1..).map(|n| format!("_{n}")).filter(|name| !taken.contains(name));
    for (name, fresh) in names.into_iter().filter(|name| !is_portable(name)).zip(fresh) {
        *name = fresh;
    }
}

impl Show for Op {
    fn show(&self, s: &Scenario) -> String {
        let arguments = match *self {
            Op::Add(hook, Some(stage)) => format!("{} stage {stage}", s.thread(hook).name),
            Op::Handler(handled, routine) => {
                let whose = match handled {
                    Handled::Thread(thread) => &s.thread(thread).name,
                    Handled::Group(group) => &s.group(group).name,
                    Handled::Default => "default",
                };
                format!("{whose} {}", s.routine(routine).name)
            }
            Op::Exit(n) | Op::Halt(n) | Op::RequestExit(n) | Op::ProcessExit(n) => n.to_string(),
            Op::Signal(signal) => signal.name().into(),
            Op::Set(flag) | Op::Await(flag) | Op::Get(flag) => s.flag(flag).into(),
            Op::Lock(monitor) | Op::Unlock(monitor) => s.monitor(monitor).into(),
            Op::Slot { slot, routine, late } => {
                format!("{slot} {}{}", s.routine(routine).name, if late { " late" } else { "" })
            }
            Op::DeleteOnExit(file) | Op::Exists(file) => s.file(file).into(),
            Op::Finalizer(routine) => s.routine(routine).name.clone(),
            Op::FinalizersOnExit(on) => if on { "on" } else { "off" }.into(),
            Op::Deny(Denial::Exit) => "exit".into(),
            Op::Deny(Denial::Hooks) => "hooks".into(),
            op => match op.thread() {
                Some(thread) => s.thread(thread).name.clone(),
                None => return op.keyword().into(),
            },
        };
        format!("{} {arguments}", self.keyword())
    }
}

impl Show for Actor {
    fn show(&self, s: &Scenario) -> String {
        match *self {
            Actor::Handler(r, t) => format!("{}@{}", s.routine(r).name, s.thread(t).name),
            actor => s.block(actor).name.clone(),
        }
    }
}

impl Show for Line {
    fn show(&self, s: &Scenario) -> String {
        format!("{} {} {}", self.actor.show(s), self.step, self.reply)
    }
}

impl Show for Item {
    fn show(&self, s: &Scenario) -> String {
        match self {
            Item::Line(line) => line.show(s),
            Item::Left(file) => format!("left {}", s.file(*file)),
            Item::End(end) => format!("end {end}"),
        }
    }
}

/// The trace file, each line with its newline.
impl Show for Trace {
    fn show(&self, s: &Scenario) -> String {
        self.items(s).iter().map(|item| item.show(s) + "\n").collect()
    }
}

/// All on one line, with commas between.
impl Show for Outcome {
    fn show(&self, s: &Scenario) -> String {
        let trace =
            Trace { lines: self.lines().to_vec(), left: self.left().to_vec(), end: self.end() };
        trace.items(s).iter().map(|item| item.show(s)).collect::<Vec<_>>().join(", ")
    }
}

impl Show for Condition {
    fn show(&self, s: &Scenario) -> String {
        let binding = |condition: &Condition| match condition {
            Condition::Or(_) => 0,
            Condition::And(_) => 1,
            Condition::Not(_) | Condition::Has(_) => 2,
        };
        let part = |part: &Condition| match binding(part) {
            loose @ (0 | 1) if loose <= binding(self) => format!("({})", part.show(s)),
            _ => part.show(s),
        };
        match self {
            Condition::Has(item) => item.show(s),
            Condition::Not(inner) => format!("not {}", part(inner)),
            Condition::And(all) => all.iter().map(part).collect::<Vec<_>>().join(" and "),
            Condition::Or(any) => any.iter().map(part).collect::<Vec<_>>().join(" or "),
        }
    }
}

impl Show for Expectation {
    fn show(&self, s: &Scenario) -> String {
        let quantifier = match self.quantifier {
            Quantifier::Always => "always",
            Quantifier::Sometimes => "sometimes",
            Quantifier::Never => "never",
        };
        let dialects = list(" in", &self.dialects).unwrap_or_default();
        format!("{quantifier} {}{dialects}", self.condition.show(s))
    }
}

/// A hidden thread's name is in parentheses, which no block's name starts with.
impl Show for Who {
    fn show(&self, s: &Scenario) -> String {
        match *self {
            Who::Thread(thread) => s.thread(thread).name.clone(),
            Who::Signal(signal, 0) => format!("(SIG{})", signal.name()),
            Who::Signal(signal, n) => format!("(SIG{} {})", signal.name(), u16::from(n) + 1),
            Who::NaturalEnd => "(natural end)".into(),
            Who::Finalizer(0) => "(finalizer)".into(),
            Who::Finalizer(n) => format!("(finalizer {})", u16::from(n) + 1),
            Who::ExitRequest => "(exit request)".into(),
            Who::Deadline => "(deadline)".into(),
        }
    }
}

/// A phrase whose subject is the event's thread.
impl Show for What {
    fn show(&self, s: &Scenario) -> String {
        let op = |actor: Actor, step: u16| {
            let op = s.block(actor).ops.get(usize::from(step).wrapping_sub(1));
            op.map_or_else(|| format!("step {step}"), |op| op.show(s))
        };
        match *self {
            What::Effect(line) => format!("{} -> {}", op(line.actor, line.step), line.reply),
            What::Called(actor, step) => op(actor, step),
            What::Wrote(line) => format!("writes \"{}\"", line.show(s)),
            What::Began(cause) => format!("begins shutdown ({cause})"),
            What::Phase(phase) => format!("enters phase {phase}"),
            What::Slot(slot) => format!("reaches slot {slot}"),
            What::Started(t, Starter::Hand) => format!("starts {}", s.thread(t).name),
            What::Started(t, Starter::Shutdown) => format!("starts hook {}", s.thread(t).name),
            What::Died(_) => "dies".into(),
            What::SawNoNonDaemon => "sees no non-daemon thread".into(),
            What::Entered(actor) => format!("runs {}", actor.show(s)),
            What::Deleted(file) => format!("deletes {}", s.file(file)),
            What::Stalled => "stalls".into(),
            What::Ended(end, Ending::Orderly) => format!("ends the process: {end}"),
            What::Ended(end, Ending::Abrupt) => format!("halts the process: {end}"),
        }
    }
}

impl Show for Event {
    fn show(&self, s: &Scenario) -> String {
        format!("{}: {}", self.who.show(s), self.what.show(s))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Exit(status) => write!(f, "exit {status}"),
            Cause::Signal(signal) => write!(f, "SIG{}", signal.name()),
            Cause::NaturalEnd => f.write_str("natural end"),
            Cause::Request(status) => write!(f, "request-exit {status}"),
            Cause::ProcessExit => f.write_str("process-exit"),
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
