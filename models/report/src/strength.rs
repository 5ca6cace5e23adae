//! How much a verdict is worth.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How much of the possible behaviour a search covered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "strength", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Strength {
    /// Every interleaving, with no bound.
    Exhaustive,
    /// Every interleaving within a bound.
    Bounded {
        /// Such as `at most 2 preemptions`.
        bound: String,
    },
    /// Some interleavings.
    Sampled {
        /// How many were tried.
        runs: u64,
    },
    /// A limit cut short a search that was meant to be complete.
    Inconclusive {
        /// Which limit.
        reason: String,
    },
}

impl Strength {
    /// A search that was complete within `bound`.
    pub fn bounded(bound: impl Into<String>) -> Self {
        Self::Bounded { bound: bound.into() }
    }

    /// A search of `runs` interleavings.
    pub fn sampled(runs: u64) -> Self {
        Self::Sampled { runs }
    }

    /// A search that was cut short.
    pub fn inconclusive(reason: impl Into<String>) -> Self {
        Self::Inconclusive { reason: reason.into() }
    }

    /// Whether what the search did not find cannot happen.
    pub fn is_exhaustive(&self) -> bool {
        matches!(self, Self::Exhaustive)
    }

    /// Whether a limit cut the search short.
    pub fn is_inconclusive(&self) -> bool {
        matches!(self, Self::Inconclusive { .. })
    }

    /// One word: `exhaustive`, `bounded`, `sampled` or `inconclusive`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Exhaustive => "exhaustive",
            Self::Bounded { .. } => "bounded",
            Self::Sampled { .. } => "sampled",
            Self::Inconclusive { .. } => "inconclusive",
        }
    }
}

impl fmt::Display for Strength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Exhaustive => Ok(()),
            Self::Bounded { bound: detail } | Self::Inconclusive { reason: detail } => {
                write!(f, ", {detail}")
            }
            Self::Sampled { runs: 1 } => f.write_str(", 1 run"),
            Self::Sampled { runs } => write!(f, ", {runs} runs"),
        }
    }
}

/// A strength, with the search that it describes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// How much the search covered.
    #[serde(flatten)]
    pub strength: Strength,
    /// What was searched and how, such as `loom, 412 executions`. May be empty.
    pub method: String,
}

impl Evidence {
    /// The evidence of one search.
    pub fn new(strength: Strength, method: impl Into<String>) -> Self {
        Self { strength, method: method.into() }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method.as_str() {
            "" => self.strength.fmt(f),
            method => write!(f, "{} ({method})", self.strength),
        }
    }
}
