//! What was seen, set against what is allowed.

use serde::{Deserialize, Serialize};

use crate::text::{BAD, DIM, GOOD, PLAIN, Page, WIDTH, escape, width};

/// How many lines of a trace to show before the one at fault.
const CONTEXT_LINES: usize = 12;

/// A trace with the order of its lines forgotten.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// All lines but the last, such as `h 1 ok` and `left f`.
    pub lines: Vec<String>,
    /// How the process ended, such as `exit 3` or `hang`.
    pub end: String,
}

impl Outcome {
    /// An outcome, from its lines and its end, which lacks the word `end`.
    pub fn new(lines: impl IntoIterator<Item = impl Into<String>>, end: impl Into<String>) -> Self {
        Self { lines: lines.into_iter().map(Into::into).collect(), end: end.into() }
    }

    /// The one of `candidates` that differs from this outcome in the fewest rows.
    pub fn nearest<'a>(&self, candidates: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        let distance = |other| self.align(other).iter().filter(|[a, b]| a != b).count();
        candidates.into_iter().min_by_key(|other| (distance(other), *other))
    }

    /// Pairs equal lines, then lines that differ only in their last word. A missing line is empty.
    fn align(&self, other: &Self) -> Vec<[String; 2]> {
        fn subject(line: &str) -> &str {
            line.rsplit_once(' ').map_or(line, |(subject, _)| subject)
        }
        let mut rest: Vec<&String> = other.lines.iter().collect();
        let mut take = |matches: &dyn Fn(&str) -> bool| {
            rest.iter().position(|line| matches(line)).map(|at| rest.remove(at).clone())
        };
        let equal: Vec<_> = self.lines.iter().map(|line| take(&|other| other == line)).collect();
        let mut rows = Vec::new();
        for (line, equal) in self.lines.iter().zip(equal) {
            let partner = equal.or_else(|| take(&|other| subject(other) == subject(line)));
            rows.push([line.clone(), partner.unwrap_or_default()]);
        }
        rows.extend(rest.into_iter().map(|line| [String::new(), line.clone()]));
        rows.sort_by(|[a, b], [c, d]| a.max(b).cmp(c.max(d)));
        rows.push([format!("end {}", self.end), format!("end {}", other.end)]);
        rows
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.lines.iter().try_for_each(|line| write!(f, "{line}, "))?;
        write!(f, "end {}", self.end)
    }
}

/// The outcome seen, beside the nearest allowed one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What happened.
    pub seen: Outcome,
    /// The allowed outcome that is most like it.
    pub nearest: Option<Outcome>,
}

impl Comparison {
    /// The lines seen and the nearest allowed, side by side. A missing line is empty.
    pub fn rows(&self) -> Vec<[String; 2]> {
        self.seen.align(self.nearest.as_ref().unwrap_or(&self.seen))
    }

    pub(crate) fn write(&self, page: &mut Page) {
        if self.nearest.is_none() {
            page.heading("Outcome");
            return page.paragraph("  ", &self.seen.to_string(), PLAIN);
        }
        let rows = self.rows();
        let widest = rows.iter().flatten().map(|line| width(&escape(line))).max().unwrap_or(0);
        let column = widest.clamp("Nearest allowed".len(), WIDTH / 2 - 4);
        page.heading(&format!("{:column$}     Nearest allowed", "Outcome seen"));
        for [seen, allowed] in &rows {
            let (mark, left, right) =
                if seen == allowed { ("", PLAIN, PLAIN) } else { ("≠", BAD, GOOD) };
            let [seen, allowed] = [seen, allowed].map(|s| if s.is_empty() { "-" } else { s });
            page.row(&[
                ("", 1, PLAIN),
                (seen, column, left),
                (mark, 1, BAD),
                (allowed, column, right),
            ]);
        }
    }
}

/// The first line of a trace that no execution of the spec can print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unexplained {
    /// The lines before it, which the spec explains.
    pub before: Vec<String>,
    /// The line itself.
    pub line: String,
    /// The lines that the spec allows in its place.
    pub allowed: Vec<String>,
}

impl Unexplained {
    /// The explained lines, the line at fault, and the lines allowed in its place.
    pub fn new(
        before: impl IntoIterator<Item = impl Into<String>>,
        line: impl Into<String>,
        allowed: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            before: before.into_iter().map(Into::into).collect(),
            line: line.into(),
            allowed: allowed.into_iter().map(Into::into).collect(),
        }
    }

    pub(crate) fn write(&self, page: &mut Page) {
        let number = self.before.len() + 1;
        page.heading(&format!("The spec cannot explain line {number} of the trace"));
        let skipped = self.before.len().saturating_sub(CONTEXT_LINES);
        for (index, line) in self.before.iter().enumerate().skip(skipped) {
            page.paragraph(&format!("  {:>3}  ", index + 1), line, DIM);
        }
        page.paragraph(&format!("> {number:>3}  "), &self.line, BAD);
        let allowed = if self.allowed.is_empty() { "nothing" } else { &self.allowed.join(", ") };
        page.paragraph("  allowed there: ", allowed, GOOD);
    }
}
