//! The vocabulary of generated scenarios: features, and the weighted forms that each brings.

use std::sync::LazyLock;

use proptest::prelude::*;

use super::program::{Phrase, example, phrase};
use crate::dialect::Dialect;
use crate::op::Feature::{self, *};
use crate::op::{Layer, Op, Operand};

/// Each feature, with the chance in 256 that a scenario uses it.
const ODDS: [(Feature, u8); 31] = [
    (Hooks, 230),
    (Threads, 190),
    (Daemons, 100),
    (Spawn, 45),
    (Joins, 100),
    (Interrupts, 70),
    (Exit, 160),
    (Halt, 35),
    (Signals, 90),
    (Exceptions, 65),
    (Flags, 85),
    (Monitors, 40),
    (Sleep, 40),
    (Slots, 55),
    (Files, 55),
    (Finalizers, 50),
    (Policy, 30),
    (Stages, 35),
    (RequestExit, 35),
    (ProcessExit, 25),
    (ShutdownVisible, 35),
    (Starvation, 25),
    (Deadline, 15),
    (SecondSignal, 25),
    (TimedWaits, 60),
    (Stops, 60),
    (NewFiles, 25),
    (VirtualThreads, 25),
    (StageLimits, 25),
    (FailureStatus, 20),
    (KeptMain, 20),
];

/// A set of features.
#[derive(Clone, Copy, Debug)]
pub(super) struct Features(u64);

/// One throw for each feature.
type Throws = [u8; ODDS.len()];

impl Features {
    /// A feature goes with its first operation: `exists` is of no use without `delete-on-exit`.
    pub fn modelled_by(dialect: Dialect) -> Self {
        let is_modelled = |feature: Feature| match Op::ALL.iter().find(|op| op.feature() == feature)
        {
            Some(&first) => dialect.models_op(first),
            None if feature == Daemons => true,
            None if feature == VirtualThreads => dialect.has_virtual_threads(),
            // The stages and the options.
            None => dialect.models_layer(Layer::Addition),
        };
        let unmodelled = ODDS.into_iter().map(|(feature, _)| feature).filter(|&f| !is_modelled(f));
        unmodelled.fold(Self(u64::MAX), Self::without)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 & (1 << feature as u32) != 0
    }

    pub fn without(self, feature: Feature) -> Self {
        Self(self.0 & !(1 << feature as u32))
    }

    /// The subset that `dice` pick. Lower throws pick fewer, which is the way proptest shrinks.
    fn subset(mut self, dice: Throws) -> Self {
        for ((feature, odds), die) in ODDS.into_iter().zip(dice) {
            let is_picked = u16::from(die) + u16::from(odds) >= 256;
            if !is_picked {
                self = self.without(feature);
            }
        }
        self
    }

    pub fn subsets(self) -> impl Strategy<Value = Self> {
        any::<Throws>().prop_map(move |dice| self.subset(dice))
    }

    /// The form that `die` picks, by weight, among those of the features in this set.
    pub fn pick<T>(self, forms: &[(Feature, u16, T)], die: u16) -> Option<&T> {
        let usable = forms.iter().filter(|form| self.has(form.0));
        let total_weight = usable.clone().map(|form| form.1).sum();
        let mut left = die.checked_rem(total_weight)?;
        for (_, weight, form) in usable {
            if left < *weight {
                return Some(form);
            }
            left -= weight;
        }
        None
    }

    /// Whether this set has the feature that an operation or an option belongs to.
    pub fn allows(self, phrase: &Phrase) -> bool {
        let has_own = self.has(feature_of(phrase));
        match phrase[0].as_str() {
            "option" => has_own,
            // A plain `add` is one in stage 0.
            "add" => has_own || self.has(Stages),
            _ => has_own && self.has(example(phrase).wider_feature()),
        }
    }
}

fn feature_of(phrase: &Phrase) -> Feature {
    match (phrase[0].as_str(), phrase.get(1).map(String::as_str)) {
        ("add", _) if phrase.len() > 2 => Stages,
        ("option", Some("deadline")) => Deadline,
        ("option", Some("hook-failure-status")) => FailureStatus,
        ("option", Some("kept-main")) => KeptMain,
        ("option", _) => SecondSignal,
        _ => example(phrase).feature(),
    }
}

/// A weighted form, under the feature of its first operation.
type Form = (Feature, u16, String);

fn form(weight: u16, text: &str) -> Form {
    (feature_of(&first_of(text)), weight, text.to_owned())
}

fn first_of(form: &str) -> Phrase {
    phrase(form.split(';').next().unwrap_or(form))
}

/// What may stand anywhere in a block. An operation that no form starts with gets one from its
/// declaration.
pub(super) static OPERATIONS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    const WEIGHT: u16 = 4;
    let has_form = |op: &Op| {
        let mut tuned = TUNED_OPERATIONS.iter().chain(TUNED_ENDINGS);
        tuned.any(|(_, text)| example(&first_of(text)) == *op)
    };
    let tuned = TUNED_OPERATIONS.iter().map(|&(weight, text)| form(weight, text));
    let others = Op::ALL.iter().filter(|op| !has_form(op));
    tuned.chain(others.map(|&op| form(WEIGHT, &declared_form(op)))).collect()
});

/// What mostly stands last in a block.
pub(super) static ENDINGS: LazyLock<Vec<Form>> =
    LazyLock::new(|| TUNED_ENDINGS.iter().map(|&(weight, text)| form(weight, text)).collect());

pub(super) fn declared_form(op: Op) -> String {
    let placeholder = |operand| match operand {
        Operand::Thread(_) => Some("$thread"),
        Operand::Routine(_) => Some("$routine"),
        Operand::Flag(_) => Some("$flag"),
        Operand::Monitor(_) => Some("$monitor"),
        Operand::File(_) => Some("$file"),
        Operand::Whose(_) => Some("$target"),
        Operand::Status(_) => Some("$status"),
        Operand::SignalName(_) => Some("$signal"),
        Operand::SlotNumber(_) => Some("$slot"),
        Operand::StageNumber(_) => Some("$stage"),
        Operand::Answer(_) => Some("ok"),
        Operand::Setting(_) => Some("$setting"),
        Operand::Denied(_) => Some("$denial"),
        Operand::Stage(_) | Operand::Late(_) => None,
    };
    let mut words = vec![op.keyword()];
    words.extend(op.operands().into_iter().filter_map(placeholder));
    words.extend(op.last_word());
    words.join(" ")
}

/// A kind of block: its declaration, in which the name is a prefix, and the operation that makes it
/// run. `@` stands for the block's name; `grow` fills in the other placeholders.
pub(super) const ROLES: &[(Feature, u16, (&str, &str))] = &[
    (Hooks, 10, ("thread h", "add @")),
    (Hooks, 1, ("thread h daemon", "add @")),
    (Threads, 8, ("thread t", "start @")),
    (Daemons, 7, ("thread d daemon", "start @")),
    (Spawn, 5, ("thread c", "spawn @")),
    (Stages, 9, ("thread h", "add @ stage $stage")),
    (Slots, 7, ("routine s", "slot $slot @")),
    (Slots, 4, ("routine s", "slot $slot @ late")),
    (Exceptions, 7, ("routine u", "handler $target @")),
    (Finalizers, 10, ("routine f", "finalizer @")),
    (VirtualThreads, 7, ("thread v virtual", "start @")),
    (VirtualThreads, 7, ("thread v virtual", "add @")),
];

/// Weights and operands that make operations meet. A seed picks by position, so new rows go last.
const TUNED_OPERATIONS: &[(u16, &str)] = &[
    (5, "add $hook"),
    (2, "add $thread"),
    (5, "remove $hook"),
    (3, "start $thread"),
    (4, "alive $thread"),
    (3, "mark"),
    (6, "join $thread"),
    (3, "join main"),
    (5, "interrupt $thread"),
    (4, "interrupt main"),
    (3, "signal $signal"),
    (2, "handler $target $routine"),
    (4, "set $flag"),
    (4, "get $flag"),
    (2, "await $flag"),
    (2, "set $flag;await $other-flag"),
    (4, "lock $monitor"),
    (4, "lock $monitor;unlock $monitor"),
    (2, "unlock $monitor"),
    (5, "sleep"),
    (2, "slot $slot $routine"),
    (4, "slot $slot $routine late"),
    (8, "delete-on-exit $file"),
    (5, "exists $file"),
    (2, "finalizer $routine"),
    (3, "finalizers-on-exit on"),
    (1, "finalizers-on-exit off"),
    (4, "deny exit"),
    (4, "deny hooks"),
    (2, "add $hook stage $stage"),
    (7, "request-exit $status"),
    (5, "shutting-down"),
    (4, "await-shutdown"),
    (6, "starve"),
    (1, "spawn $thread"),
    (6, "join $thread timed"),
    (4, "await $flag timed"),
    (4, "lock $monitor timed"),
    (3, "lock $monitor timed;unlock $monitor"),
    // `grow` finds it an operation to follow, and one of that operation's results.
    (16, "stop-if ok"),
    (6, "create $file"),
    (5, "create $file;delete-on-exit $file"),
    (3, "create $file;exists $file"),
];

const TUNED_ENDINGS: &[(u16, &str)] = &[
    (12, "exit $status"),
    (5, "halt $status"),
    (5, "signal $signal"),
    (4, "signal $signal;await never"),
    (12, "throw"),
    (1, "await never"),
    (4, "request-exit $status"),
    (8, "process-exit $status"),
];
