//! One failure, and the order in which its parts print.

use serde::{Deserialize, Serialize};

use crate::hang::Hang;
use crate::interleaving::Interleaving;
use crate::outcome::{Comparison, Outcome, Unexplained};
use crate::source::Source;
use crate::strength::{Evidence, Strength};
use crate::text::{BOLD, PLAIN, Page, escape};

/// What went wrong, and how to see it again. The fields are in the order in which they print.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// One sentence, with no full stop, that says what happened.
    pub verdict: String,
    /// Whether it is about a user's program, and not the spec. Then who waits for whom comes before
    /// the long parts, and the rule after them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answers_first: bool,
    /// The few facts that matter most. Each may have several lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub summary: Vec<String>,
    /// The rule at stake.
    pub rule: Option<Rule>,
    /// The scenario, with the line at fault.
    pub source: Option<Source>,
    /// Other files that have a line at fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_sources: Vec<Source>,
    /// The outcome seen, beside the nearest allowed one.
    pub comparison: Option<Comparison>,
    /// The first line of a trace that the spec cannot explain.
    pub unexplained: Option<Unexplained>,
    /// The steps that lead there.
    pub interleaving: Option<Interleaving>,
    /// Who waits for whom, if the process never ends.
    pub hang: Option<Hang>,
    /// Anything else worth knowing. A note may have several lines.
    #[serde(default)]
    pub notes: Vec<String>,
    /// How much the verdict is worth.
    pub evidence: Option<Evidence>,
    /// A shell command, or a token, that reproduces the failure.
    pub replay: Option<String>,
    /// What to print in place of a command that is too long to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub short_replay: Option<String>,
}

/// A rule of the spec.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rule {
    /// Such as `closed-registry`.
    pub id: String,
    /// Who promises it, such as `Java SE`.
    pub authority: String,
    /// What it says. May be empty.
    pub text: String,
}

impl Rule {
    /// A rule, by its id, its authority and what it says.
    pub fn new(
        id: impl Into<String>,
        authority: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self { id: id.into(), authority: authority.into(), text: text.into() }
    }
}

impl Report {
    /// A report with only its verdict.
    pub fn new(verdict: impl Into<String>) -> Self {
        Self { verdict: verdict.into(), ..Self::default() }
    }

    /// Names the rule at stake.
    #[must_use]
    pub fn with_rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// Shows the scenario.
    #[must_use]
    pub fn with_source(self, source: Source) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Shows the outcome seen, and the nearest allowed one if there is any.
    #[must_use]
    pub fn with_outcome(self, seen: Outcome, nearest: Option<Outcome>) -> Self {
        Self { comparison: Some(Comparison { seen, nearest }), ..self }
    }

    /// Shows where a trace leaves the spec.
    #[must_use]
    pub fn with_unexplained(self, unexplained: Unexplained) -> Self {
        Self { unexplained: Some(unexplained), ..self }
    }

    /// Shows the steps that lead to the failure.
    #[must_use]
    pub fn with_interleaving(self, interleaving: Interleaving) -> Self {
        Self { interleaving: Some(interleaving), ..self }
    }

    /// Shows who waits for whom.
    #[must_use]
    pub fn with_hang(self, hang: Hang) -> Self {
        Self { hang: Some(hang), ..self }
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// States the strength of the search, and what it was, such as `loom, 412 executions`.
    #[must_use]
    pub fn with_strength(self, strength: Strength, method: impl Into<String>) -> Self {
        Self { evidence: Some(Evidence::new(strength, method)), ..self }
    }

    /// Gives the command, already quoted for a shell, that reproduces the failure.
    #[must_use]
    pub fn with_replay(self, command: impl Into<String>) -> Self {
        Self { replay: Some(command.into()), ..self }
    }

    /// The first sentence: the verdict, with the rule and its authority.
    pub fn headline(&self) -> String {
        match self.rule.as_ref().filter(|_| !self.answers_first) {
            Some(rule) => format!("{} (rule {}, {})", self.verdict, rule.id, rule.authority),
            None => self.verdict.clone(),
        }
    }

    /// The headline with the facts that matter most, on one line.
    pub fn gist(&self) -> String {
        let waits = self.hang.iter().filter(|_| self.answers_first).flat_map(|hang| &hang.waits);
        let facts = self.summary.iter().map(|fact| Vec::from_iter(fact.lines()).join(" "));
        let all = [self.headline()].into_iter().chain(facts).chain(waits.map(ToString::to_string));
        let sentences = Vec::from_iter(all.map(|text| text.trim_end_matches('.').to_owned()));
        sentences.join(". ")
    }

    /// The notes, and then the rule if the headline has left that out.
    pub(crate) fn notes_and_rule(&self) -> Vec<String> {
        let rule = self.rule.iter().filter(|_| self.answers_first);
        let cite = |Rule { id, authority, text }: &Rule| format!("Rule {id} ({authority}): {text}");
        self.notes.iter().cloned().chain(rule.map(cite)).collect()
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.source.iter().chain(&self.other_sources)
    }

    /// The text form with ANSI colours. [`Display`](std::fmt::Display) gives it without.
    pub fn coloured(&self) -> String {
        render(self, true)
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&render(self, false))
    }
}

fn render(report: &Report, coloured: bool) -> String {
    let mut page = Page::new(coloured);
    page.paragraph("", &report.headline(), BOLD);
    for (index, line) in report.summary.iter().flat_map(|fact| fact.lines().enumerate()) {
        page.paragraph(if index == 0 { "  " } else { "    " }, line, PLAIN);
    }
    if report.answers_first {
        report.hang.iter().for_each(|part| part.write_waits(&mut page));
    } else if let Some(rule) = report.rule.as_ref().filter(|rule| !rule.text.is_empty()) {
        page.paragraph("  rule: ", &rule.text, PLAIN);
    }
    for source in report.sources() {
        if report.answers_first {
            page.line("");
        }
        source.write(&mut page);
    }
    report.comparison.iter().for_each(|part| part.write(&mut page));
    report.unexplained.iter().for_each(|part| part.write(&mut page));
    report.interleaving.iter().for_each(|part| part.write(&mut page));
    report.hang.iter().filter(|_| !report.answers_first).for_each(|part| part.write(&mut page));
    let notes = report.notes_and_rule();
    if !notes.is_empty() || report.evidence.is_some() || report.replay.is_some() {
        page.line("");
    }
    for note in &notes {
        for (index, line) in note.lines().enumerate() {
            page.paragraph(if index == 0 { "Note: " } else { "      " }, line, PLAIN);
        }
    }
    if let Some(evidence) = &report.evidence {
        page.paragraph("Evidence: ", &evidence.to_string(), PLAIN);
    }
    if let Some(replay) = report.short_replay.as_ref().or(report.replay.as_ref()) {
        page.line(&format!("Replay: {}", page.paint(&escape(replay), BOLD)));
    }
    page.into_text()
}
