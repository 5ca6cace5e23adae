//! A line on the terminal that shows a long search moving.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::engine::limits::Pulse;

const CLEAR_LINE: &str = "\r\x1b[K";

/// It writes past the test harness, which would hold the line back until the test has ended.
pub(super) struct Progress {
    is_on_terminal: bool,
    /// The second of the latest line.
    shown: u64,
}

impl Progress {
    pub fn new() -> Self {
        Self { is_on_terminal: io::stderr().is_terminal(), shown: 0 }
    }

    pub fn show(&mut self, test: &str, pulse: &Pulse, elapsed: Duration) {
        if !self.is_on_terminal || elapsed.as_secs() == self.shown {
            return;
        }
        self.shown = elapsed.as_secs();
        let runs = pulse.runs.load(Ordering::Relaxed);
        let states = match pulse.states.load(Ordering::Relaxed) {
            0 => String::new(),
            states => format!(", {states} states"),
        };
        let line = format!("{CLEAR_LINE}{test}: {runs} executions{states}, {} s\r", self.shown);
        _ = io::stderr().write_all(line.as_bytes());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown > 0 {
            _ = io::stderr().write_all(CLEAR_LINE.as_bytes());
        }
    }
}
