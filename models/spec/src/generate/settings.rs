//! Which scenarios to generate.

use super::forms::Features;
use crate::dialect::Dialect;
use crate::op::Feature;

/// How large a scenario may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// Up to 3 blocks, 7 operations and one signal.
    Tiny,
    /// Up to 4 blocks, 10 operations and two signals: still quick to search exhaustively.
    Small,
    /// Up to 6 blocks, 16 operations and two signals.
    Medium,
    /// Up to 10 blocks, 28 operations and three signals: for sampling only.
    Large,
}

/// The most of each thing that a [`Size`] allows. Groups do not count as blocks.
#[derive(Clone, Copy)]
pub(super) struct Ceilings {
    pub blocks: usize,
    pub operations: usize,
    pub signals: usize,
}

impl Size {
    pub(super) fn ceilings(self) -> Ceilings {
        let (blocks, operations, signals) = match self {
            Self::Tiny => (3, 7, 1),
            Self::Small => (4, 10, 2),
            Self::Medium => (6, 16, 2),
            Self::Large => (10, 28, 3),
        };
        Ceilings { blocks, operations, signals }
    }
}

/// Which scenarios to generate.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub(super) dialect: Dialect,
    pub(super) size: Size,
    pub(super) features: Features,
}

impl Settings {
    /// Scenarios of up to `size`, over everything that `dialect` models.
    pub fn new(dialect: Dialect, size: Size) -> Self {
        Self { dialect, size, features: Features::modelled_by(dialect) }
    }

    /// Leaves a feature out of every scenario.
    #[must_use]
    pub fn without(self, feature: Feature) -> Self {
        Self { features: self.features.without(feature), ..self }
    }
}
