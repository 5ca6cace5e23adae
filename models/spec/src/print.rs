//! Scenarios and their parts as text.

use std::fmt;

use crate::event::{Ending, Event, Starter, What, Who};
use crate::execution::Awaited;
use crate::expect::{Condition, Expectation, Quantifier};
use crate::ids::Actor;
use crate::line::{Item, Line};
use crate::op::{Denial, Handled, Op, Operand};
use crate::outcome::Outcome;
use crate::scenario::{Block, Scenario};
use crate::trace::Trace;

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
        let Block { name, daemon, is_virtual, group, .. } = self.block(actor);
        let kind = if matches!(actor, Actor::Thread(_)) { "thread" } else { "routine" };
        let attribute = match (is_virtual, daemon) {
            (true, _) => " virtual",
            (false, true) => " daemon",
            (false, false) => "",
        };
        let group = group.map(|group| format!(" in {}", self.group(group).name));
        format!("{kind} {name}{attribute}{}", group.unwrap_or_default())
    }

    /// The lines that an adapter needs.
    pub(crate) fn program(&self, indent: &str) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.options.deadline.map(|status| format!("option deadline {status}")));
        if self.options.second_signal_halts {
            lines.push("option second-signal-halts".into());
        }
        if let Some(status) = self.options.hook_failure_status {
            lines.push(format!("option hook-failure-status {status}"));
        }
        if self.options.kept_main {
            lines.push("option kept-main".into());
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

impl Show for Op {
    fn show(&self, s: &Scenario) -> String {
        let mut words = vec![self.keyword().to_owned()];
        words.extend(self.operands().into_iter().filter_map(|operand| show_operand(operand, s)));
        words.extend(self.last_word().map(String::from));
        words.join(" ")
    }
}

/// `None` for an optional one that is left out.
fn show_operand(operand: Operand, s: &Scenario) -> Option<String> {
    Some(match operand {
        Operand::Thread(id) | Operand::Whose(Handled::Thread(id)) => s.thread(id).name.clone(),
        Operand::Whose(Handled::Group(id)) => s.group(id).name.clone(),
        Operand::Whose(Handled::Default) => "default".into(),
        Operand::Routine(id) => s.routine(id).name.clone(),
        Operand::Flag(id) => s.flag(id).into(),
        Operand::Monitor(id) => s.monitor(id).into(),
        Operand::File(id) => s.file(id).into(),
        Operand::Status(status) => status.to_string(),
        Operand::SignalName(signal) => signal.name().into(),
        Operand::SlotNumber(number) | Operand::StageNumber(number) => number.to_string(),
        Operand::Answer(reply) => reply.word().into(),
        Operand::Setting(true) => "on".into(),
        Operand::Setting(false) => "off".into(),
        Operand::Denied(Denial::Exit) => "exit".into(),
        Operand::Denied(Denial::Hooks) => "hooks".into(),
        Operand::Stage(Some(stage)) => format!("stage {stage}"),
        Operand::Late(true) => "late".into(),
        Operand::Stage(None) | Operand::Late(false) => return None,
    })
}

impl Show for Actor {
    fn show(&self, s: &Scenario) -> String {
        match *self {
            Actor::Handler(r, t) => format!("{}@{}", s.routine(r).name, s.thread(t).name),
            Actor::Thread(_) | Actor::Routine(_) => s.block(*self).name.clone(),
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

impl Outcome {
    /// The text of every line but the end, `left` lines included, sorted as text.
    pub fn text_lines(&self, scenario: &Scenario) -> Vec<String> {
        let lines = self.lines().iter().copied().map(Item::Line);
        let items = lines.chain(self.left().iter().copied().map(Item::Left));
        let mut text: Vec<_> = items.map(|item| scenario.show(&item)).collect();
        text.sort_unstable();
        text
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
            What::LeftBehind(hook) => format!("gives up on hook {}", s.thread(hook).name),
            What::Stalled => "stalls".into(),
            What::Ended(end, Ending::Orderly) => format!("ends the process: {end}"),
            What::Ended(end, Ending::Abrupt) => format!("halts the process: {end}"),
        }
    }
}

impl Show for Awaited {
    fn show(&self, s: &Scenario) -> String {
        match *self {
            Awaited::Nothing => "nothing".into(),
            Awaited::Thread(thread) => format!("the end of {}", s.thread(thread).name),
            Awaited::Hook(hook) => format!("the end of hook {}", s.thread(hook).name),
            Awaited::Finalizers(_) => "the end of the finalizers".into(),
            Awaited::NonDaemons => "the end of every non-daemon thread".into(),
            Awaited::Flag(flag) => format!("flag {}", s.flag(flag)),
            Awaited::Monitor(monitor) => format!("monitor {}", s.monitor(monitor)),
            Awaited::Shutdown => "shutdown to begin".into(),
            Awaited::Sequence => "the shutdown sequence".into(),
        }
    }
}

impl Show for Event {
    fn show(&self, s: &Scenario) -> String {
        format!("{}: {}", self.who.show(s), self.what.show(s))
    }
}
