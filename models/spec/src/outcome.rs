//! What a run printed, in no order.

use std::cmp::Ordering;

use crate::heap::OnHeap;
use crate::ids::FileId;
use crate::line::{End, Item, Line};

/// A trace with the order of its lines forgotten.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    end: End,
    lines: Vec<Line>,
    left: Vec<FileId>,
}

/// By end, then lines, then files. A listing spends most of its time here, on outcomes that start
/// alike, and equality passes over such lines more quickly than the derived order does.
impl Ord for Outcome {
    fn cmp(&self, other: &Outcome) -> Ordering {
        self.end.cmp(&other.end).then_with(|| {
            let alike = self.lines.iter().zip(&other.lines).take_while(|(a, b)| a == b).count();
            self.lines[alike..].cmp(&other.lines[alike..]).then_with(|| self.left.cmp(&other.left))
        })
    }
}

impl PartialOrd for Outcome {
    fn partial_cmp(&self, other: &Outcome) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl OnHeap for Outcome {
    fn heap_bytes(&self) -> usize {
        self.lines.heap_bytes() + self.left.heap_bytes()
    }
}

impl Outcome {
    /// The outcome with these lines and files, given in any order.
    pub fn new(mut lines: Vec<Line>, mut left: Vec<FileId>, end: End) -> Outcome {
        lines.sort_unstable();
        left.sort_unstable();
        Outcome { end, lines, left }
    }

    /// The lines, sorted. One that was printed twice is here twice.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The files that still exist, by index.
    pub fn left(&self) -> &[FileId] {
        &self.left
    }

    /// How the process ended.
    pub fn end(&self) -> End {
        self.end
    }

    /// Whether the outcome has this line.
    pub fn has(&self, item: Item) -> bool {
        match item {
            Item::Line(line) => self.lines.binary_search(&line).is_ok(),
            Item::Left(file) => self.left.contains(&file),
            Item::End(end) => self.end == end,
        }
    }
}
