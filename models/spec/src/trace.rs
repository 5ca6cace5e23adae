//! What a run printed, in order.

use crate::ids::FileId;
use crate::line::{End, Item, Line};
use crate::outcome::Outcome;
use crate::scenario::Scenario;

/// What one run printed, in order. [`Scenario::show`] gives its text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trace {
    /// The lines that operations wrote.
    pub lines: Vec<Line>,
    /// The files that still exist, in any order.
    pub left: Vec<FileId>,
    /// How the process ended.
    pub end: End,
}

impl Trace {
    /// Every line as printed: the operations' lines, the files left by name, the end.
    pub fn items(&self, scenario: &Scenario) -> Vec<Item> {
        let mut left = self.left.clone();
        left.sort_by_key(|&file| scenario.file(file));
        let lines = self.lines.iter().copied().map(Item::Line);
        lines.chain(left.into_iter().map(Item::Left)).chain([Item::End(self.end)]).collect()
    }

    /// The trace with its order forgotten.
    pub fn outcome(&self) -> Outcome {
        Outcome::new(self.lines.clone(), self.left.clone(), self.end)
    }
}
