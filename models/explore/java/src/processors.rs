//! How many processors the program sees in each execution.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Seeds 1, 2 and 3 give these, and so on.
const COUNTS: [u16; 3] = [1, 2, 8];

#[derive(Debug)]
pub(crate) struct Processors {
    /// Whether the command sets the number itself.
    is_fixed: bool,
    /// Whether the JVM is kept on one processor, and so cannot count those of the machine.
    is_pinned: bool,
    seen: Mutex<BTreeSet<i64>>,
}

impl Processors {
    pub fn new(is_fixed: bool, is_pinned: bool) -> Self {
        Self { is_fixed, is_pinned, seen: Mutex::default() }
    }

    /// The number for this seed, unless that is left to the JVM.
    pub fn choose(&self, seed: u32) -> Option<u16> {
        let position = seed.checked_sub(1).or(self.is_pinned.then_some(1));
        position.filter(|_| !self.is_fixed).map(|n| COUNTS[n as usize % COUNTS.len()])
    }

    /// Notes the number that an execution has had.
    pub fn note(&self, count: i64) {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).insert(count);
    }

    /// The row for the report's list of what was not covered, if some number never came up.
    pub fn row(&self) -> Option<(&'static str, String)> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let missed = COUNTS.iter().filter(|&&count| !seen.contains(&count.into()));
        let missed = missed.map(u16::to_string).collect::<Vec<_>>().join(" or ");
        (!self.is_fixed && !missed.is_empty())
            .then(|| ("processors", format!("no run had {missed}")))
    }
}

#[cfg(test)]
#[test]
fn the_row_names_the_numbers_that_no_execution_had() {
    let processors = Processors::new(false, false);
    let mut rows = [4, 2, 1, 8].into_iter().map(|count| {
        processors.note(count);
        processors.row().map(|(_, why)| why)
    });
    for missed in ["1 or 2 or 8", "1 or 8", "8"] {
        assert_eq!(rows.next().unwrap(), Some(format!("no run had {missed}")));
    }
    assert_eq!(
        [rows.next().unwrap(), Processors::new(true, false).row().map(|(_, why)| why)],
        [None, None]
    );
}
