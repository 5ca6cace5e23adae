//! Every dialect, as its differences from a neighbour.
//!
//! A new switch goes into `switch.rs`. Scenarios that name an open range, such as `jdk21..`, take a
//! new dialect in by themselves.

use std::fmt;

use crate::error::ParseError;
use crate::op::{Layer, Op};
use crate::switch::Switch::{self, *};

/// All that is said of one dialect.
struct Record {
    name: &'static str,
    aliases: &'static [&'static str],
    family: Family,
    /// The dialect whose switches it has, but for the differences. The oldest has none.
    neighbour: Option<Dialect>,
    turns_on: &'static [Switch],
    turns_off: &'static [Switch],
}

/// Whose runtime a dialect describes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Curfew,
    Jdk,
    Android,
}

macro_rules! dialects {
    ($($(#[$attribute:meta])* $dialect:ident => $record:expr,)*) => {
        /// A variant of the semantics. It displays as its name.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Dialect {
            $($(#[$attribute])* $dialect,)*
        }

        impl Dialect {
            /// Every dialect, the JDKs from oldest to newest.
            pub const ALL: &[Dialect] = &[$(Dialect::$dialect,)*];

            fn record(self) -> Record {
                match self { $(Dialect::$dialect => $record,)* }
            }
        }
    };
}

// The JDKs stand from oldest to newest, which is the order that a range of versions goes by.
dialects! {
    /// What curfew's core does.
    #[default]
    Curfew => Record {
        name: "curfew",
        aliases: &[],
        family: Family::Curfew,
        neighbour: Some(Dialect::Jdk25),
        turns_on: &[
            SecurityManager,
            Finalizers,
            EntryBegins,
            EntryCloses,
            ReservedSlots,
            FirstCauseWins,
        ],
        turns_off: &[],
    },
    /// OpenJDK 8u112.
    Jdk8u112 => Record {
        name: "jdk8u112",
        aliases: &[],
        family: Family::Jdk,
        neighbour: None,
        turns_on: &[StartedHookAborts, ShortCut, SecurityManager, Finalizers, EntryBegins],
        turns_off: &[],
    },
    /// OpenJDK 8u192.
    Jdk8u192 => Record {
        name: "jdk8u192",
        aliases: &[],
        family: Family::Jdk,
        neighbour: Some(Dialect::Jdk8u112),
        turns_on: &[JoinRetried],
        turns_off: &[],
    },
    /// OpenJDK 11, and 8u472. Also called `jdk8` and `jdk8u472`.
    Jdk11 => Record {
        name: "jdk11",
        aliases: &["jdk8", "jdk8u472"],
        family: Family::Jdk,
        neighbour: Some(Dialect::Jdk8u192),
        turns_on: &[],
        turns_off: &[Finalizers, EntryBegins],
    },
    /// OpenJDK 17.
    Jdk17 => Record {
        name: "jdk17",
        aliases: &[],
        family: Family::Jdk,
        neighbour: Some(Dialect::Jdk11),
        turns_on: &[EarlyInterruptKept],
        turns_off: &[],
    },
    /// OpenJDK 21.
    Jdk21 => Record {
        name: "jdk21",
        aliases: &[],
        family: Family::Jdk,
        neighbour: Some(Dialect::Jdk17),
        turns_on: &[],
        turns_off: &[StartedHookAborts, ShortCut],
    },
    /// OpenJDK 25.
    Jdk25 => Record {
        name: "jdk25",
        aliases: &[],
        family: Family::Jdk,
        neighbour: Some(Dialect::Jdk21),
        turns_on: &[],
        turns_off: &[SecurityManager],
    },
    /// Android, read from its source and not measured, without the faults of its registry.
    Android => Record {
        name: "android",
        aliases: &[],
        family: Family::Android,
        neighbour: Some(Dialect::Jdk21),
        turns_on: &[
            UncaughtKills,
            BareNaturalEnd,
            SignalsKill,
            StartedHookThrows,
            FinishedHookRefused,
        ],
        turns_off: &[JoinRetried, EarlyInterruptKept],
    },
}

impl Dialect {
    /// The name that scenarios and `--dialect` use.
    pub fn name(self) -> &'static str {
        self.record().name
    }

    /// Other names for it.
    pub fn aliases(self) -> &'static [&'static str] {
        self.record().aliases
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
        self.record().family == Family::Jdk
    }

    /// Whether a switch is on.
    pub fn has(self, switch: Switch) -> bool {
        let record = self.record();
        if record.turns_on.contains(&switch) {
            true
        } else if record.turns_off.contains(&switch) {
            false
        } else {
            record.neighbour.is_some_and(|neighbour| neighbour.has(switch))
        }
    }

    /// Whether the dialect gives a meaning to an operation.
    pub fn models_op(self, op: Op) -> bool {
        self.models_layer(op.layer())
    }

    pub(crate) fn models_layer(self, layer: Layer) -> bool {
        let layers: &[Layer] = match self.record().family {
            Family::Curfew => &[Layer::Common, Layer::Sequence, Layer::Addition],
            Family::Jdk => &[Layer::Common, Layer::Sequence],
            Family::Android => &[Layer::Common],
        };
        layers.contains(&layer)
    }

    /// Whether a scenario with no `dialects` line is meant for it.
    pub(crate) fn is_default_target(self) -> bool {
        match self.record().family {
            Family::Curfew | Family::Jdk => true,
            // Its natural end runs no hook, which nearly every scenario expects.
            Family::Android => false,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stated_difference_is_one() {
        for &dialect in Dialect::ALL {
            let Record { neighbour, turns_on, turns_off, .. } = dialect.record();
            let neighbour_has = |&switch: &Switch| neighbour.is_some_and(|other| other.has(switch));
            assert!(!turns_on.iter().any(neighbour_has), "{dialect} turns on what is on");
            assert!(turns_off.iter().all(neighbour_has), "{dialect} turns off what is off");
            assert!(turns_on.len() + turns_off.len() > 0, "{dialect} is only another name");
        }
    }

    #[test]
    fn the_neighbour_of_a_jdk_is_the_one_before_it() {
        let mut before = None;
        for &jdk in Dialect::ALL.iter().filter(|dialect| dialect.is_jdk()) {
            assert_eq!(jdk.record().neighbour, before, "{jdk}");
            before = Some(jdk);
        }
    }
}
