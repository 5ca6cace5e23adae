//! The steps of one execution, a column for each thread.

use serde::{Deserialize, Serialize};

use crate::source::SourceLine;
use crate::text::{BAD, BOLD, Cell, DIM, PHASE, PLAIN, Page, WIDTH, escape, width};

/// Columns narrower than this are unreadable, and become lanes.
const NARROWEST_COLUMN: usize = 16;
/// Lanes that leave less than this for the words are left out.
const NARROWEST_ACTION: usize = 30;
const WIDEST_PHASE: usize = 14;
/// What ` │ ` takes between two columns.
const RULE: usize = 3;

/// One step of one thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The thread that takes it.
    pub thread: String,
    /// What it does, such as `add h → ok`.
    pub action: String,
    /// The phase of shutdown after the step. Empty if unknown.
    pub phase: String,
    /// The hooks that are registered after the step.
    pub registry: Vec<String>,
    /// Whether this is the step at fault.
    pub culprit: bool,
    /// Whether the thread blocks here for good, in which case this counts as no step and no switch.
    #[serde(default)]
    pub blocked: bool,
    /// The line of the user's program that takes the step. The text form leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

impl Step {
    /// Stands for the thread of a step that is known only as the whole process's, such as its end.
    pub const PROCESS: &str = "(process)";

    /// `thread` does `action`.
    pub fn new(thread: impl Into<String>, action: impl Into<String>) -> Self {
        Self { thread: thread.into(), action: action.into(), ..Self::default() }
    }

    /// Gives the phase after the step.
    #[must_use]
    pub fn in_phase(self, phase: impl Into<String>) -> Self {
        Self { phase: phase.into(), ..self }
    }

    /// Gives the hooks that are registered after the step.
    #[must_use]
    pub fn with_registry(self, hooks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { registry: hooks.into_iter().map(Into::into).collect(), ..self }
    }

    /// Gives the line of the user's program that takes the step.
    #[must_use]
    pub fn at(self, line: SourceLine) -> Self {
        Self { source: Some(line), ..self }
    }

    /// Marks the step as one that the thread can never take.
    #[must_use]
    pub fn blocked(self) -> Self {
        Self { blocked: true, ..self }
    }

    /// Marks the step as the one at fault.
    #[must_use]
    pub fn culprit(self) -> Self {
        Self { culprit: true, ..self }
    }
}

/// The steps of one execution, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interleaving {
    /// The steps.
    pub steps: Vec<Step>,
    /// Whether the steps were reconstructed from a black-box trace, and so may not be the real ones.
    pub inferred: bool,
}

impl Interleaving {
    /// Steps that a model was seen to take.
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { steps: steps.into_iter().collect(), inferred: false }
    }

    /// Steps that would explain a trace.
    pub fn inferred(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { inferred: true, ..Self::new(steps) }
    }

    /// The threads, in the order of their first steps.
    pub fn threads(&self) -> Vec<&str> {
        let mut threads = Vec::new();
        for step in &self.steps {
            if !threads.contains(&step.thread.as_str()) {
                threads.push(step.thread.as_str());
            }
        }
        threads
    }

    /// How often a step belongs to another thread than the one before.
    pub fn switches(&self) -> usize {
        self.taken().zip(self.taken().skip(1)).filter(|(a, b)| a.thread != b.thread).count()
    }

    fn taken(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !step.blocked)
    }

    /// A heading that gives the size, and says if the steps are inferred.
    pub fn title(&self) -> String {
        let count = |n, one, many| format!("{n} {}", if n == 1 { one } else { many });
        let steps = count(self.taken().count(), "step", "steps");
        let switches = count(self.switches(), "switch", "switches");
        let origin = if self.inferred { " inferred from the trace, not observed" } else { "" };
        format!("Interleaving{origin} ({steps}, {switches})")
    }

    pub(crate) fn write(&self, page: &mut Page) {
        page.heading(&self.title());
        let phase = self.steps.iter().map(|step| width(&escape(&step.phase))).max().unwrap_or(0);
        let phase = if phase == 0 { 0 } else { phase.clamp("phase".len(), WIDEST_PHASE) };
        let margin = Margin { number: self.steps.len().to_string().len() + 2, phase };
        let threads = self.threads();
        match self.column_widths(&threads, margin.room()) {
            Some(widths) => self.write_columns(page, &margin, &threads, &widths),
            None => self.write_lanes(page, &margin, &threads),
        }
    }

    /// Each column as wide as its longest step, the widest narrowed until all fit.
    fn column_widths(&self, threads: &[&str], room: usize) -> Option<Vec<usize>> {
        let natural = |thread: &&str| {
            let actions = self.steps.iter().filter(|s| s.thread == *thread).map(|s| &*s.action);
            actions.chain([*thread]).map(|text| width(&escape(text))).fold(2, usize::max)
        };
        let natural: Vec<usize> = threads.iter().map(natural).collect();
        let words = self.steps.iter().flat_map(|step| step.action.split(' '));
        // A name that is broken in two cannot be read or searched for.
        let narrowest = words.map(|word| width(&escape(word))).fold(NARROWEST_COLUMN, usize::max);
        (narrowest..=WIDTH)
            .rev()
            .map(|cap| natural.iter().map(|&width| width.min(cap)).collect::<Vec<_>>())
            .find(|widths| widths.iter().map(|width| width + RULE).sum::<usize>() <= room)
    }

    fn write_columns(&self, page: &mut Page, margin: &Margin, threads: &[&str], widths: &[usize]) {
        let mut header = margin.cells("", "phase", BOLD);
        for (thread, &width) in threads.iter().zip(widths) {
            header.extend([("│", 1, DIM), (*thread, width, BOLD)]);
        }
        page.row(&header);
        for (step, number, phase) in self.numbered() {
            let style = if step.culprit { BAD } else { PLAIN };
            let mut row = margin.cells(&number, phase, PHASE);
            for (thread, &width) in threads.iter().zip(widths) {
                let action = if step.thread == *thread { &*step.action } else { "" };
                row.extend([("│", 1, DIM), (action, width, style)]);
            }
            page.row(&row);
        }
    }

    /// For many threads: a thin lane for each, with the words on the right.
    fn write_lanes(&self, page: &mut Page, margin: &Margin, threads: &[&str]) {
        let fits = 2 * threads.len() + NARROWEST_ACTION < margin.room();
        let lanes = if fits { threads } else { &[] };
        for (index, thread) in lanes.iter().enumerate() {
            let mut row =
                margin.cells("", if index + 1 == lanes.len() { "phase" } else { "" }, BOLD);
            row.extend(std::iter::repeat_n(("│", 1, DIM), index));
            row.push((thread, margin.room() - 2 * index - 1, BOLD));
            page.row(&row);
        }
        for (step, number, phase) in self.numbered() {
            let style = if step.culprit { BAD } else { PLAIN };
            let words = format!("{}: {}", step.thread, step.action);
            let mut row = margin.cells(&number, phase, PHASE);
            let lane =
                |t: &&str| if *t == step.thread { ("●", 1, style) } else { ("│", 1, DIM) };
            row.extend(lanes.iter().map(lane));
            row.push((&words, margin.room() - 2 * lanes.len() - 1, style));
            page.row(&row);
        }
    }

    /// Each step with its number, and its phase if that is new.
    fn numbered(&self) -> impl Iterator<Item = (&Step, String, &str)> {
        let digits = self.steps.len().to_string().len();
        self.steps.iter().enumerate().map(move |(index, step)| {
            let mark = if step.culprit { '>' } else { ' ' };
            let new = index == 0 || self.steps[index - 1].phase != step.phase;
            let number = if step.blocked { "x".into() } else { (index + 1).to_string() };
            (step, format!("{mark} {number:>digits$}"), if new { &*step.phase } else { "" })
        })
    }
}

/// The widths of the columns for the step's number and the phase, which is 0 if left out.
struct Margin {
    number: usize,
    phase: usize,
}

impl Margin {
    fn room(&self) -> usize {
        WIDTH - self.number - if self.phase == 0 { 0 } else { self.phase + 1 }
    }

    fn cells<'a>(&self, number: &'a str, phase: &'a str, style: anstyle::Style) -> Vec<Cell<'a>> {
        let mut cells =
            vec![(number, self.number, if number.starts_with('>') { BAD } else { DIM })];
        cells.extend((self.phase > 0).then_some((phase, self.phase, style)));
        cells
    }
}
