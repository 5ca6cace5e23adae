//! One given path.

use std::vec;

use crate::chooser::{Chooser, Diverged};

/// Makes the given choices in one run, and then always the first. Any bytes are a path: each counts
/// modulo the ways that there are, and a choice with one way uses none.
#[derive(Debug)]
pub struct Replay {
    choices: vec::IntoIter<u8>,
    has_begun: bool,
}

impl Replay {
    /// Follows `choices`.
    pub fn new(choices: Vec<u8>) -> Self {
        Self { choices: choices.into_iter(), has_begun: false }
    }
}

impl Chooser for Replay {
    fn begin(&mut self) -> bool {
        let is_first = !self.has_begun;
        self.has_begun = true;
        is_first
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Diverged> {
        if ways == 1 {
            return Ok(0);
        }
        Ok(usize::from(self.choices.next().unwrap_or(0)) % ways)
    }
}
