//! How one execution came out.

use curfew::Signal;
use curfew::platform::End;

/// What an execution [recorded](crate::record), and how it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub(crate) lines: Vec<String>,
    /// `None` for a hang.
    pub(crate) end: Option<End>,
}

impl Ending {
    /// The recorded lines, in order.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// Whether `line` was recorded.
    pub fn has(&self, line: &str) -> bool {
        self.lines.iter().any(|recorded| recorded == line)
    }

    /// The status that the parent would see, if the process exited.
    pub fn status(&self) -> Option<u8> {
        if let Some(End::Status(status)) = self.end { Some(status as u8) } else { None }
    }

    /// The signal that the process died by, if any.
    pub fn killed_by(&self) -> Option<Signal> {
        if let Some(End::Killed(signal)) = self.end { Some(signal) } else { None }
    }

    /// Whether the process never ended.
    pub fn hung(&self) -> bool {
        self.end.is_none()
    }

    pub(crate) fn end_text(&self) -> String {
        let exit = self.status().map(|status| format!("exit {status}"));
        let killed = self.killed_by().map(|signal| format!("killed {signal}"));
        exit.or(killed).unwrap_or_else(|| "hang".into())
    }
}
