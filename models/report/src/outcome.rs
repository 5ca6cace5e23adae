//! What was seen, set against what is allowed.

use std::borrow::Borrow;
use std::collections::{HashMap, VecDeque};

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
        self.nearest_of(candidates)
    }

    /// As [`nearest`](Self::nearest), for candidates that may be made one at a time. It keeps only
    /// the best so far, and each costs time in proportion to its own length.
    pub fn nearest_of<C: Borrow<Self>>(
        &self,
        candidates: impl IntoIterator<Item = C>,
    ) -> Option<C> {
        let ours = Tally::of(self);
        let ranked = candidates.into_iter().map(|candidate| {
            let distance = ours.distance(&Tally::of(candidate.borrow()));
            (distance, candidate)
        });
        let best =
            ranked.min_by(|(a, one), (b, other)| (a, one.borrow()).cmp(&(b, other.borrow())));
        best.map(|(_, candidate)| candidate)
    }

    /// Pairs equal lines, then lines that differ only in their last word. A missing line is empty.
    fn align(&self, other: &Self) -> Vec<[String; 2]> {
        let mut partners = vec![None; self.lines.len()];
        let mut unpaired: Vec<_> = other.lines.iter().map(|line| Some(line.as_str())).collect();
        pair_up(&self.lines, &mut partners, &mut unpaired, |line| line);
        pair_up(&self.lines, &mut partners, &mut unpaired, subject);

        let mut rows = Vec::with_capacity(self.lines.len() + 1);
        for (line, partner) in self.lines.iter().zip(partners) {
            rows.push([line.clone(), partner.unwrap_or_default().to_owned()]);
        }
        rows.extend(unpaired.into_iter().flatten().map(|line| [String::new(), line.to_owned()]));
        rows.sort_by(|[a, b], [c, d]| a.max(b).cmp(c.max(d)));
        rows.push([format!("end {}", self.end), format!("end {}", other.end)]);
        rows
    }
}

/// A line without its last word, which is its result.
fn subject(line: &str) -> &str {
    line.rsplit_once(' ').map_or(line, |(subject, _)| subject)
}

/// Gives each line that lacks a partner the first of the `unpaired` that has the same key.
fn pair_up<'a>(
    lines: &[String],
    partners: &mut [Option<&'a str>],
    unpaired: &mut [Option<&'a str>],
    mut key: impl FnMut(&str) -> &str,
) {
    let mut places: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (place, line) in unpaired.iter().enumerate() {
        if let Some(line) = *line {
            places.entry(key(line)).or_default().push_back(place);
        }
    }
    for (line, partner) in lines.iter().zip(partners) {
        if partner.is_none()
            && let Some(place) = places.get_mut(key(line)).and_then(VecDeque::pop_front)
        {
            *partner = unpaired[place].take();
        }
    }
}

/// How often an outcome has each line and each subject.
struct Tally<'a> {
    outcome: &'a Outcome,
    lines: HashMap<&'a str, usize>,
    subjects: HashMap<&'a str, usize>,
}

impl<'a> Tally<'a> {
    fn of(outcome: &'a Outcome) -> Self {
        let mut tally = Tally { outcome, lines: HashMap::new(), subjects: HashMap::new() };
        for line in &outcome.lines {
            *tally.lines.entry(line).or_default() += 1;
            *tally.subjects.entry(subject(line)).or_default() += 1;
        }
        tally
    }

    /// How many rows of [`Outcome::align`] would differ. It goes through `other` alone.
    fn distance(&self, other: &Tally<'_>) -> usize {
        let shared = |ours: &HashMap<&str, usize>, theirs: &HashMap<&str, usize>| -> usize {
            theirs.iter().map(|(key, &times)| times.min(*ours.get(key).unwrap_or(&0))).sum()
        };
        let pairs = shared(&self.subjects, &other.subjects);
        let rows = self.outcome.lines.len() + other.outcome.lines.len() - pairs;
        let equal_rows = shared(&self.lines, &other.lines);
        rows - equal_rows + usize::from(self.outcome.end != other.outcome.end)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Every outcome of up to three lines, out of four.
    fn small_outcomes() -> Vec<Outcome> {
        let choices = [None, Some("a 1 ok"), Some("a 1 denied"), Some("a 2 ok"), Some("left f")];
        let lines = |n: usize| [n % 5, n / 5 % 5, n / 25].into_iter().filter_map(|i| choices[i]);
        (0..125).map(|n| Outcome::new(lines(n), ["hang", "exit 0"][n % 2])).collect()
    }

    #[test]
    fn the_distance_is_the_number_of_rows_that_differ() {
        let outcomes = small_outcomes();
        for one in &outcomes {
            for other in &outcomes {
                let differing = one.align(other).iter().filter(|[a, b]| a != b).count();
                assert_eq!(
                    Tally::of(one).distance(&Tally::of(other)),
                    differing,
                    "{one} | {other}"
                );
            }
        }
    }

    #[test]
    fn pairing_looks_at_each_line_once() {
        let lines = |actor| (0..5_000).map(|step| format!("{actor} {step} ok")).collect::<Vec<_>>();
        let (ours, theirs) = (lines("a"), lines("b"));
        let mut unpaired: Vec<_> = theirs.iter().map(|line| Some(line.as_str())).collect();
        let mut looks = 0;
        pair_up(&ours, &mut vec![None; ours.len()], &mut unpaired, |line| {
            looks += 1;
            line
        });
        assert_eq!(looks, ours.len() + theirs.len());
    }
}
