//! What a run of a scenario prints: lines, traces and outcomes.

use std::fmt;

use crate::heap::OnHeap;
use crate::{FileId, ParseError, RoutineId, Scenario, Signal, Span, ThreadId};

/// Whose operation a line reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Actor {
    /// A thread's own block.
    Thread(ThreadId),
    /// A routine that runs as a slot or a finalizer.
    Routine(RoutineId),
    /// `R@T`: a routine that runs as a thread's uncaught handler.
    Handler(RoutineId, ThreadId),
}

macro_rules! replies {
    ($($reply:ident $word:literal,)*) => {
        /// The result of an operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Reply {
            $(#[doc = concat!("`", $word, "`.")] $reply,)*
        }

        impl Reply {
            /// Every result.
            pub const ALL: &[Reply] = &[$(Reply::$reply,)*];

            /// The word that a trace has for it.
            pub fn word(self) -> &'static str {
                match self {
                    $(Reply::$reply => $word,)*
                }
            }
        }
    };
}

replies! {
    Ok "ok",
    True "true",
    False "false",
    InProgress "in-progress",
    Running "running",
    Duplicate "duplicate",
    Denied "denied",
    InitFailed "init-failed",
    AlreadyStarted "already-started",
    Interrupted "interrupted",
    Taken "taken",
    Unsupported "unsupported",
    NoThread "no-thread",
    Error "error",
}

impl From<bool> for Reply {
    fn from(answer: bool) -> Reply {
        if answer { Reply::True } else { Reply::False }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

/// `ACTOR STEP RESULT`: an operation has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    /// Whose operation.
    pub actor: Actor,
    /// Which of the block's operations, counted from 1.
    pub step: u16,
    /// Its result.
    pub reply: Reply,
}

impl Line {
    /// Reads one `ACTOR STEP RESULT` line.
    ///
    /// # Errors
    /// If it is malformed, or names an actor or a step that the scenario lacks.
    pub fn parse(scenario: &Scenario, text: &str) -> Result<Line, ParseError> {
        crate::parse::line(scenario, text)
    }
}

/// How the process ended. It displays without the word `end`, as in `exit 3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum End {
    /// With a status.
    Exit(u8),
    /// By a signal that a scenario can send.
    Killed(Signal),
    /// By another signal, named without `SIG`. No dialect allows it.
    Crashed(&'static str),
    /// It never did.
    Hang,
}

impl End {
    const OTHER_SIGNALS: &str = "ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM STKFLT CHLD CONT \
        STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO POLL PWR SYS EMT INFO";

    /// An exit whose status is cut to its low 8 bits.
    pub fn exit(status: i32) -> End {
        End::Exit(status as u8)
    }

    /// Death by the Unix signal of this name, in either letter case, with or without `SIG`.
    pub fn killed(name: &str) -> Option<End> {
        let name = name.to_ascii_uppercase();
        let name = name.strip_prefix("SIG").unwrap_or(&name);
        let known = Signal::ALL.iter().find(|signal| signal.name() == name);
        let other = || Self::OTHER_SIGNALS.split(' ').find(|&other| other == name);
        known.map(|&signal| End::Killed(signal)).or_else(|| other().map(End::Crashed))
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Exit(status) => write!(f, "exit {status}"),
            End::Killed(signal) => write!(f, "killed SIG{}", signal.name()),
            End::Crashed(name) => write!(f, "killed SIG{name}"),
            End::Hang => f.write_str("hang"),
        }
    }
}

/// Any line of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    /// `ACTOR STEP RESULT`.
    Line(Line),
    /// `left F`.
    Left(FileId),
    /// `end ...`.
    End(End),
}

/// What one run printed, in order. [`Scenario::show`] gives its text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trace {
    /// The lines that operations wrote.
    pub lines: Vec<Line>,
    /// The files that still exist, in any order.
    pub left: Vec<FileId>,
    /// How the process ended.
    pub end: End,
}

impl Trace {
    /// Reads a trace of a scenario.
    ///
    /// # Errors
    /// If it is malformed, or names an actor, a step or a file that the scenario lacks. A result
    /// that the operation cannot give is no error here: the judge refuses it.
    pub fn parse(scenario: &Scenario, text: &str) -> Result<Trace, ParseError> {
        Ok(Trace::parse_with_spans(scenario, text)?.0)
    }

    /// As [`parse`](Self::parse), and says where each of the [`items`](Self::items) stands.
    ///
    /// # Errors
    /// As [`parse`](Self::parse).
    pub fn parse_with_spans(
        scenario: &Scenario,
        text: &str,
    ) -> Result<(Trace, Vec<Span>), ParseError> {
        crate::parse::trace(scenario, text)
    }

    /// Every line as printed: the operations' lines, the files left by name, the end.
    pub fn items(&self, scenario: &Scenario) -> Vec<Item> {
        let mut left = self.left.clone();
        left.sort_by_key(|&file| scenario.file(file));
        let lines = self.lines.iter().copied().map(Item::Line);
        lines.chain(left.into_iter().map(Item::Left)).chain([Item::End(self.end)]).collect()
    }

    /// The trace with its order forgotten.
    pub fn outcome(&self) -> Outcome {
        Outcome::new(self.lines.clone(), self.left.clone(), self.end)
    }
}

/// A trace with the order of its lines forgotten.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Outcome {
    end: End,
    lines: Vec<Line>,
    left: Vec<FileId>,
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

    /// The text of every line but the end, `left` lines included, sorted as text.
    pub fn text_lines(&self, scenario: &Scenario) -> Vec<String> {
        let lines = self.lines.iter().copied().map(Item::Line);
        let items = lines.chain(self.left.iter().copied().map(Item::Left));
        let mut text: Vec<_> = items.map(|item| scenario.show(&item)).collect();
        text.sort_unstable();
        text
    }
}
