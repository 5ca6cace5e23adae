//! The links into a page. They are made of names, so they mean the same in the next run's page.

use std::collections::HashSet;

use crate::Outcome;
use crate::suite::Suite;
use crate::suite::class::without_flags;

pub struct Anchors {
    /// `NAME/TARGET`, for each entry.
    entries: Vec<String>,
}

impl Anchors {
    pub fn of(suite: &Suite) -> Self {
        let mut taken = HashSet::new();
        let mut entries = Vec::new();
        for entry in &suite.entries {
            let plain = format!("{}/{}", slug(&entry.title()), slug(&without_flags(&entry.target)));
            let numbered = (2..).map(|number| format!("{plain}~{number}"));
            let mut candidates = std::iter::once(plain.clone()).chain(numbered);
            entries.extend(candidates.find(|anchor| taken.insert(anchor.clone())));
        }
        Self { entries }
    }

    pub fn entry(&self, index: &usize) -> &str {
        &self.entries[*index]
    }

    /// `NAME/TARGET/main-1-ok,end-exit-3`.
    pub fn outcome(&self, index: &usize, outcome: &Outcome) -> String {
        let lines: String = outcome.lines.iter().map(|line| slug(line) + ",").collect();
        format!("{}/{lines}end-{}", self.entry(index), slug(&outcome.end))
    }

    /// The table that sets an entry's outcomes beside those of other targets.
    pub fn differences(&self, index: &usize) -> String {
        format!("differences/{}", self.entry(index))
    }
}

/// Words joined by hyphens, with nothing that would end a link in a chat or an e-mail.
fn slug(text: &str) -> String {
    let words = text.split(|c: char| !(c.is_alphanumeric() || "-_.@".contains(c)));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
