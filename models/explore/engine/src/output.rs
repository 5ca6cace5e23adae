//! What an execution prints.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};

use curfew_report::suite::Error;
use curfew_search::Readiness;

use crate::program::{Flow, Refusal};

const MAX_BYTES: usize = 16 << 20;

/// Standard output and standard error, in the order of writing.
#[derive(Clone, Debug, Default)]
pub struct Output {
    bytes: Vec<u8>,
    /// The text that the signal waits for, until it has come.
    awaited: Option<String>,
    /// Whether the signal waits for a rest instead, and that has not come.
    awaits_rest: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("it prints more than {} MiB", MAX_BYTES >> 20)]
struct Flood;

impl Refusal for Flood {
    fn advice(&self) -> Option<String> {
        Some("Have it print less, or send its output to a file.".into())
    }
}

impl Output {
    /// Nothing yet.
    pub fn new(readiness: &Readiness) -> Self {
        let awaited =
            if let Readiness::Printed(text) = readiness { Some(text.clone()) } else { None };
        let awaits_rest = matches!(readiness, Readiness::Idle | Readiness::Listening);
        Self { bytes: Vec::new(), awaited, awaits_rest }
    }

    /// The program has come to the rest that the signal waits for, if it waits for one.
    pub fn note_rest(&mut self) {
        self.awaits_rest = false;
    }

    /// Whether the signal waits for nothing, or that has come.
    pub fn is_ready(&self) -> bool {
        self.has_awaited_text() && !self.awaits_rest
    }

    /// Takes all that `source` has now, and says whether that was anything.
    pub fn read_from(&mut self, source: impl Read) -> Flow<bool> {
        let before = self.bytes.len();
        match source.take((MAX_BYTES + 1 - before) as u64).read_to_end(&mut self.bytes) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                return Err(Error::new(error).into());
            }
            _ if self.bytes.len() > MAX_BYTES => return Err(Flood.into()),
            _ => {}
        }
        // The text may have begun in an earlier write.
        let has_come = |text: &mut String| {
            String::from_utf8_lossy(&self.bytes[before.saturating_sub(text.len())..])
                .contains(&*text)
        };
        self.awaited.take_if(has_come);
        Ok(self.bytes.len() > before)
    }

    /// Whether so much has come that a search had better not wait for more.
    pub fn is_half_full(&self) -> bool {
        self.bytes.len() > MAX_BYTES / 2
    }

    /// Whether the signal waits for no text, or has seen it.
    pub fn has_awaited_text(&self) -> bool {
        self.awaited.is_none()
    }

    /// All of it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// All of it, as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_may_come_in_parts() {
        let mut output = Output::new(&Readiness::Printed("prêt".into()));
        let (start, end) = "x prêt\n".as_bytes().split_at(5);
        assert!(output.read_from(start).unwrap() && !output.has_awaited_text());
        assert!(output.read_from(end).unwrap() && output.has_awaited_text());
    }
}
