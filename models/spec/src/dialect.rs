//! The dialects, as one table of switches.

use std::fmt;

use crate::{Op, ParseError, Rule, Scenario, Span};

/// A variant of the semantics. It displays as its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// What curfew's core does.
    #[default]
    Curfew,
    /// OpenJDK 8u112.
    Jdk8u112,
    /// OpenJDK 8u192.
    Jdk8u192,
    /// OpenJDK 11, and 8u472. Also called `jdk8` and `jdk8u472`.
    Jdk11,
    /// OpenJDK 17.
    Jdk17,
    /// OpenJDK 21.
    Jdk21,
    /// OpenJDK 25.
    Jdk25,
    /// Android, read from its source and not measured, without the faults of its registry.
    Android,
}

macro_rules! switches {
    ($($switch:ident $id:literal [$($on:literal)*] $rule:ident $text:literal)*) => {
        /// One way in which dialects differ.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Switch {
            $(#[doc = $text] $switch,)*
        }

        impl Switch {
            /// Every switch.
            pub const ALL: &[Switch] = &[$(Switch::$switch,)*];

            /// A short name.
            pub fn id(self) -> &'static str {
                match self { $(Switch::$switch => $id,)* }
            }

            /// What holds where it is on.
            pub fn text(self) -> &'static str {
                match self { $(Switch::$switch => $text,)* }
            }

            /// The rule that an implementation breaks by having it the wrong way.
            pub fn rule(self) -> Rule {
                match self { $(Switch::$switch => Rule::$rule,)* }
            }

            fn row(self) -> [u8; Dialect::ALL.len()] {
                match self { $(Switch::$switch => [$($on),*],)* }
            }
        }
    };
}

// The columns are those of `Dialect::ALL`: curfew, 8u112, 8u192, 11, 17, 21, 25, android.
switches! {
    JoinRetried        "join-retried"         [1 0 1 1 1 1 1 1] JoinSurvivesInterrupt
    "The join of a hook is retried after an interrupt."
    EarlyInterruptKept "early-interrupt-kept" [1 0 0 0 1 1 1 1] JoinWaits
    "An interrupt before `start` is kept."
    StartedHookAborts  "started-hook-aborts"  [0 1 1 1 1 0 0 0] StartedHook
    "A hook that was started already aborts slot 1."
    ShortCut           "short-cut"            [0 1 1 1 1 0 0 0] LaterExitStalls
    "A non-zero exit after the slots halts at once."
    SecurityManager    "security-manager"     [1 1 1 1 1 1 0 1] Policy
    "There is a security manager; otherwise `deny` is `unsupported`."
    Finalizers         "finalizers"           [1 1 1 0 0 0 0 0] FinalizersOnExit
    "Finalizers can run on exit; otherwise `finalizers-on-exit` is `unsupported`."
    EntryBegins        "entry-begins"         [1 1 1 0 0 0 0 0] LateSlot
    "Shutdown has begun from the first entry step, not only from the first current slot."
    EntryCloses        "entry-closes"         [1 0 0 0 0 0 0 0] ClosedRegistry
    "The step that begins shutdown closes the hook registry."
    ReservedSlots      "reserved-slots"       [1 0 0 0 0 0 0 0] LateSlot
    "Slots 1 and 2 are reserved from the start, not claimed on first use."
    FirstCauseWins     "first-cause-wins"     [1 0 0 0 0 0 0 0] LaterExitStalls
    "The first entry runs the one sequence and decides the status; there is no sequence monitor."
    UncaughtKills      "uncaught-kills"       [0 0 0 0 0 0 0 1] UncaughtEndsOneThread
    "An uncaught exception that finds no handler kills the process."
    BareNaturalEnd     "bare-natural-end"     [0 0 0 0 0 0 0 1] NaturalEnd
    "The natural end runs no sequence."
    SignalsKill        "signals-kill"         [0 0 0 0 0 0 0 1] SignalExits
    "HUP, INT and TERM kill the process."
}

/// A rule that a dialect is known to break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deviation {
    /// The rule.
    pub rule: Rule,
    /// When and how it is broken.
    pub text: &'static str,
}

/// A scenario uses a form to which a dialect gives no meaning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{form}` is not modelled in the {dialect} dialect")]
#[non_exhaustive]
pub struct NotModelled {
    /// The dialect.
    pub dialect: Dialect,
    /// The form's keyword.
    pub form: &'static str,
    /// Where the scenario first uses it.
    pub span: Span,
}

impl Dialect {
    /// Every dialect, the JDKs from oldest to newest.
    pub const ALL: &[Dialect] = &[
        Self::Curfew,
        Self::Jdk8u112,
        Self::Jdk8u192,
        Self::Jdk11,
        Self::Jdk17,
        Self::Jdk21,
        Self::Jdk25,
        Self::Android,
    ];

    /// The name that scenarios and `--dialect` use.
    pub fn name(self) -> &'static str {
        ["curfew", "jdk8u112", "jdk8u192", "jdk11", "jdk17", "jdk21", "jdk25", "android"]
            [self as usize]
    }

    /// Other names for it.
    pub fn aliases(self) -> &'static [&'static str] {
        if self == Dialect::Jdk11 { &["jdk8", "jdk8u472"] } else { &[] }
    }

    /// The dialect with this name or alias, in either letter case.
    pub fn from_name(name: &str) -> Option<Dialect> {
        let matches = |known: &str| known.eq_ignore_ascii_case(name);
        Dialect::ALL.iter().copied().find(|dialect| dialect.names().any(matches))
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name()).chain(self.aliases().iter().copied())
    }

    /// Whether it describes an OpenJDK release.
    pub fn is_jdk(self) -> bool {
        !matches!(self, Dialect::Curfew | Dialect::Android)
    }

    /// Whether a switch is on.
    pub fn has(self, switch: Switch) -> bool {
        switch.row()[self as usize] == 1
    }

    /// The rules that the dialect breaks, as the runtime that it describes does.
    pub fn deviations(self) -> Vec<Deviation> {
        let table = [
            (
                !self.has(Switch::EntryCloses),
                Rule::ClosedRegistry,
                "The registry closes only when slot 1 runs, so hooks can be added and removed \
                 between the beginning of shutdown and then, above all from slot 0.",
            ),
            (
                self.has(Switch::StartedHookAborts),
                Rule::AcceptedHookRuns,
                "A hook that was started by hand aborts slot 1, and the hooks after it never start.",
            ),
            (
                self.has(Switch::StartedHookAborts),
                Rule::HooksJoined,
                "A hook that was started by hand aborts slot 1, and no hook is joined.",
            ),
            (
                !self.has(Switch::JoinRetried),
                Rule::JoinSurvivesInterrupt,
                "An interrupt abandons the wait for one hook (JDK-8154017).",
            ),
            (
                self.is_jdk(),
                Rule::SlotOrder,
                "An exit in a slot routine starts the slots again from slot 0.",
            ),
        ];
        let stated = table.into_iter().filter(|&(applies, ..)| applies);
        stated.map(|(_, rule, text)| Deviation { rule, text }).collect()
    }

    /// Checks that the dialect gives a meaning to everything in a scenario.
    ///
    /// # Errors
    /// The first form that it does not model.
    pub fn models(self, scenario: &Scenario) -> Result<(), NotModelled> {
        let option = scenario.option_span.iter().filter(|_| self != Dialect::Curfew);
        let blocks = scenario.threads.iter().chain(&scenario.routines);
        let ops = blocks.flat_map(|block| block.ops.iter().zip(&block.op_spans));
        let ops = ops.filter(|(op, _)| !self.models_op(**op)).map(|(op, span)| match op {
            Op::Add(..) => ("stage", span),
            _ => (op.keyword(), span),
        });
        match ops.chain(option.map(|span| ("option", span))).min_by_key(|(_, span)| span.start) {
            Some((form, span)) => Err(NotModelled { dialect: self, form, span: span.clone() }),
            None => Ok(()),
        }
    }

    /// Whether the dialect gives a meaning to an operation.
    pub fn models_op(self, op: Op) -> bool {
        match op {
            Op::Slot { .. }
            | Op::Deny(_)
            | Op::DeleteOnExit(_)
            | Op::Finalizer(_)
            | Op::FinalizersOnExit(_) => self != Dialect::Android,
            _ => self == Dialect::Curfew || !op.is_addition(),
        }
    }
}

impl std::str::FromStr for Dialect {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Dialect, ParseError> {
        let names = Dialect::ALL.iter().flat_map(|dialect| dialect.names());
        Dialect::from_name(name).ok_or_else(|| ParseError::unknown("a dialect", name, names))
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
