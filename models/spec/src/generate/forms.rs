//! The vocabulary of generated scenarios: features, and the weighted forms that each brings.

use Feature::*;
use proptest::prelude::*;

use crate::Dialect;

/// A family of operations that a scenario uses or leaves out as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// `add` and `remove`.
    Hooks,
    /// `start`, `alive` and `mark`.
    Threads,
    /// Daemon threads.
    Daemons,
    /// `spawn`.
    Spawn,
    /// `join`.
    Joins,
    /// `interrupt`.
    Interrupts,
    /// `exit`.
    Exit,
    /// `halt`.
    Halt,
    /// `signal`.
    Signals,
    /// `throw`, `handler` and groups.
    Exceptions,
    /// `set`, `get` and `await`.
    Flags,
    /// `lock` and `unlock`.
    Monitors,
    /// `sleep`.
    Sleep,
    /// `slot`.
    Slots,
    /// `delete-on-exit` and `exists`.
    Files,
    /// `finalizer` and `finalizers-on-exit`.
    Finalizers,
    /// `deny`.
    Policy,
    /// `add T stage N`.
    Stages,
    /// `request-exit`.
    RequestExit,
    /// `process-exit`.
    ProcessExit,
    /// `await-shutdown` and `shutting-down`.
    ShutdownVisible,
    /// `starve`.
    Starvation,
    /// `option deadline`.
    Deadline,
    /// `option second-signal-halts`.
    SecondSignal,
}

/// Each feature, with the chance in 256 that a scenario uses it.
const ODDS: [(Feature, u8); 24] = [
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
];

/// A set of features.
#[derive(Clone, Copy, Debug)]
pub(super) struct Features(u32);

/// One throw for each feature.
type Dice = [u8; ODDS.len()];

impl Features {
    pub fn modelled_by(dialect: Dialect) -> Self {
        let all = Self(u32::MAX);
        let additions =
            [Stages, RequestExit, ProcessExit, ShutdownVisible, Starvation, Deadline, SecondSignal];
        let jdk = additions.into_iter().fold(all, Self::without);
        match dialect {
            Dialect::Curfew => all,
            Dialect::Android => {
                [Slots, Policy, Files, Finalizers].into_iter().fold(jdk, Self::without)
            }
            _ => jdk,
        }
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 & (1 << feature as u32) != 0
    }

    pub fn without(self, feature: Feature) -> Self {
        Self(self.0 & !(1 << feature as u32))
    }

    /// The subset that `dice` pick. Lower throws pick fewer, which is the way proptest shrinks.
    fn subset(self, dice: Dice) -> Self {
        let lost =
            ODDS.into_iter().zip(dice).filter(|&((_, odds), die)| die.checked_add(odds).is_some());
        lost.fold(self, |set, ((feature, _), _)| set.without(feature))
    }

    pub fn subsets(self) -> impl Strategy<Value = Self> {
        any::<Dice>().prop_map(move |dice| self.subset(dice))
    }

    /// The form that `die` picks, by weight, among those of the features in this set.
    pub fn pick<T: Copy>(self, forms: &[(Feature, u16, T)], die: u16) -> Option<T> {
        let mut usable = forms.iter().filter(|form| self.has(form.0));
        let mut left = die.checked_rem(usable.clone().map(|form| form.1).sum())?;
        usable.find_map(|&(_, weight, form)| match left.checked_sub(weight) {
            Some(rest) => {
                left = rest;
                None
            }
            None => Some(form),
        })
    }

    /// Whether this set has the feature that an operation or an option belongs to.
    pub fn allows(self, words: &[String]) -> bool {
        let feature = match (words[0].as_str(), words.get(1).map(String::as_str)) {
            ("add", _) if words.len() > 2 => Stages,
            ("option", Some("deadline")) => Deadline,
            ("option", _) => SecondSignal,
            ("handler", _) => Exceptions,
            (verb, _) => {
                let forms = OPERATIONS.iter().chain(ENDINGS);
                let mut owners = forms.filter(|form| form.2.split([' ', ';']).next() == Some(verb));
                return owners.any(|form| self.has(form.0));
            }
        };
        self.has(feature)
    }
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
];

/// What may stand anywhere in a block.
pub(super) const OPERATIONS: &[(Feature, u16, &str)] = &[
    (Hooks, 5, "add $hook"),
    (Hooks, 2, "add $thread"),
    (Hooks, 5, "remove $hook"),
    (Threads, 3, "start $thread"),
    (Threads, 4, "alive $thread"),
    (Threads, 3, "mark"),
    (Joins, 6, "join $thread"),
    (Joins, 3, "join main"),
    (Interrupts, 5, "interrupt $thread"),
    (Interrupts, 4, "interrupt main"),
    (Signals, 3, "signal $signal"),
    (Exceptions, 2, "handler $target $routine"),
    (Flags, 4, "set $flag"),
    (Flags, 4, "get $flag"),
    (Flags, 2, "await $flag"),
    (Flags, 2, "set $flag;await $other-flag"),
    (Monitors, 4, "lock $monitor"),
    (Monitors, 4, "lock $monitor;unlock $monitor"),
    (Monitors, 2, "unlock $monitor"),
    (Sleep, 5, "sleep"),
    (Slots, 2, "slot $slot $routine"),
    (Slots, 4, "slot $slot $routine late"),
    (Files, 8, "delete-on-exit $file"),
    (Files, 5, "exists $file"),
    (Finalizers, 2, "finalizer $routine"),
    (Finalizers, 3, "finalizers-on-exit on"),
    (Finalizers, 1, "finalizers-on-exit off"),
    (Policy, 4, "deny exit"),
    (Policy, 4, "deny hooks"),
    (Stages, 2, "add $hook stage $stage"),
    (RequestExit, 7, "request-exit $status"),
    (ShutdownVisible, 5, "shutting-down"),
    (ShutdownVisible, 4, "await-shutdown"),
    (Starvation, 6, "starve"),
    (Spawn, 1, "spawn $thread"),
];

/// What mostly stands last in a block.
pub(super) const ENDINGS: &[(Feature, u16, &str)] = &[
    (Exit, 12, "exit $status"),
    (Halt, 5, "halt $status"),
    (Signals, 5, "signal $signal"),
    (Signals, 4, "signal $signal;await never"),
    (Exceptions, 12, "throw"),
    (Flags, 1, "await never"),
    (RequestExit, 4, "request-exit $status"),
    (ProcessExit, 8, "process-exit $status"),
];
