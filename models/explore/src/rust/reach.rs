//! The parts of a program that the executions did not reach, or that ran out of our sight.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use curfew_linked::Notice;
use curfew_report::suite::Section;

/// Whether any execution did each of these.
#[derive(Debug, Default)]
pub(super) struct Reach {
    has_listened: AtomicBool,
    has_accepted: AtomicBool,
    has_forked: AtomicBool,
}

impl Reach {
    pub fn note(&self, notices: &[Notice], has_forked: bool) {
        self.has_listened.fetch_or(notices.contains(&Notice::Listen), Relaxed);
        self.has_accepted.fetch_or(notices.contains(&Notice::Accept), Relaxed);
        self.has_forked.fetch_or(has_forked, Relaxed);
    }

    pub fn section(&self) -> Option<Section> {
        let mut rows = Vec::new();
        if self.has_listened.load(Relaxed) && !self.has_accepted.load(Relaxed) {
            rows.push(("requests", "it listens, but only a client inside the program can connect"));
        }
        if self.has_forked.load(Relaxed) {
            rows.push((
                "child processes",
                "they run as fast as they can, and get no signal from curfew",
            ));
        }
        (!rows.is_empty()).then(|| Section::new("Not covered", rows))
    }
}
