//! A parsed scenario, in which every name is a small index.

use crate::dialect::Dialect;
use crate::error::Span;
use crate::expect::Expectation;
use crate::ids::{Actor, FileId, FlagId, GroupId, MonitorId, RoutineId, ThreadId};
use crate::line::Line;
use crate::op::{Feature, Layer, Op};
use crate::rule::Rule;
use crate::set::Set;

/// A thread or a routine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// The name as written.
    pub name: String,
    /// Whether it is a thread declared `daemon` or `virtual`.
    pub daemon: bool,
    /// Whether it is a thread declared `virtual`.
    pub is_virtual: bool,
    /// The group that a thread is declared `in`.
    pub group: Option<GroupId>,
    /// The thread whose block has the `spawn` of this one.
    pub spawner: Option<ThreadId>,
    /// The operations. Step N is `ops[N - 1]`.
    pub ops: Vec<Op>,
    /// Where the declaration stands.
    pub span: Span,
    /// Where each operation stands.
    pub op_spans: Vec<Span>,
}

/// A thread group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group {
    /// The name as written.
    pub name: String,
    /// The enclosing group, which has a lower index.
    pub parent: Option<GroupId>,
    /// Where the declaration stands.
    pub span: Span,
}

/// The `option` declarations of a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// `option deadline N`: the status with which a deadline may halt the process.
    pub deadline: Option<i32>,
    /// `option second-signal-halts`.
    pub second_signal_halts: bool,
    /// `option hook-failure-status N`: the status with which the sequence ends after a hook threw.
    pub hook_failure_status: Option<i32>,
    /// `option kept-main`: the end of `main` ends the process, as in a Rust program.
    pub kept_main: bool,
}

impl Options {
    /// Rule `failed-hook-status`.
    pub(crate) fn failure_status(self) -> i32 {
        self.hook_failure_status.unwrap_or(1)
    }
}

/// A tiny concurrent program about shutdown, with what is expected of it.
///
/// Only [`Scenario::parse`] makes one, so it is always well formed. Its `Display` form parses
/// back to the same scenario, with the same ids. Methods that take an id panic if the id is out
/// of this scenario's range.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) source: String,
    pub(crate) description: String,
    pub(crate) threads: Vec<Block>,
    pub(crate) routines: Vec<Block>,
    pub(crate) groups: Vec<Group>,
    pub(crate) flags: Vec<String>,
    pub(crate) monitors: Vec<String>,
    pub(crate) files: Vec<String>,
    pub(crate) options: Options,
    pub(crate) option_span: Option<Span>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) dialects: Vec<Dialect>,
    pub(crate) expectations: Vec<Expectation>,
}

macro_rules! every {
    ($($names:ident: $id:ident),*) => {$(
        #[doc = concat!("Every [`", stringify!($id), "`] of the scenario, by index.")]
        pub fn $names(&self) -> impl DoubleEndedIterator<Item = $id> + ExactSizeIterator + Clone + use<> {
            (0..self.$names.len() as u8).map($id)
        }
    )*};
}

impl Scenario {
    every!(threads: ThreadId, routines: RoutineId, groups: GroupId);
    every!(flags: FlagId, monitors: MonitorId, files: FileId);

    /// The text that was parsed, which every span points into.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The comment lines that open the file, without their `#`.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// A thread's block.
    pub fn thread(&self, id: ThreadId) -> &Block {
        &self.threads[id.index()]
    }

    /// A routine's block.
    pub fn routine(&self, id: RoutineId) -> &Block {
        &self.routines[id.index()]
    }

    /// A group.
    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.index()]
    }

    /// A flag's name.
    pub fn flag(&self, id: FlagId) -> &str {
        &self.flags[id.index()]
    }

    /// A monitor's name.
    pub fn monitor(&self, id: MonitorId) -> &str {
        &self.monitors[id.index()]
    }

    /// A file's name, which is never a path.
    pub fn file(&self, id: FileId) -> &str {
        &self.files[id.index()]
    }

    /// The files that are there at the start: those that no `create` names.
    pub fn files_at_start(&self) -> Vec<FileId> {
        let created = self.created_files();
        self.files().filter(|file| !created.has(file.index())).collect()
    }

    pub(crate) fn created_files(&self) -> Set {
        let created = |op| if let Op::Create(file) = op { Some(file.index()) } else { None };
        self.ops().filter_map(created).collect()
    }

    /// The block whose operations an actor runs.
    pub fn block(&self, actor: Actor) -> &Block {
        match actor {
            Actor::Thread(thread) => self.thread(thread),
            Actor::Routine(routine) | Actor::Handler(routine, _) => self.routine(routine),
        }
    }

    /// Every thread and routine, in the order of the text.
    pub fn blocks(&self) -> Vec<Actor> {
        let threads = self.threads().map(Actor::Thread);
        let mut blocks: Vec<_> = threads.chain(self.routines().map(Actor::Routine)).collect();
        blocks.sort_by_key(|&actor| self.block(actor).span.start);
        blocks
    }

    /// The operations of all blocks.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.threads.iter().chain(&self.routines).flat_map(|block| block.ops.iter().copied())
    }

    /// The operation that a line reports on, if its block has that many.
    pub fn op(&self, line: Line) -> Option<Op> {
        self.block(line.actor).ops.get(usize::from(line.step).checked_sub(1)?).copied()
    }

    /// Whether a thread runs as a daemon, by declaration or by inheritance.
    pub fn is_daemon(&self, thread: ThreadId) -> bool {
        self.ancestor(thread).daemon
    }

    /// The group that a thread runs in, by declaration or by inheritance.
    pub fn group_of(&self, thread: ThreadId) -> Option<GroupId> {
        self.ancestor(thread).group
    }

    /// The block that a thread has its attributes from (rule `start-once`).
    fn ancestor(&self, thread: ThreadId) -> &Block {
        let mut block = self.thread(thread);
        // Bounded, as threads that never run may spawn one another.
        for _ in self.threads() {
            let Some(spawner) = block.spawner else { break };
            block = self.thread(spawner);
        }
        block
    }

    /// Whether an operation or a declaration of the scenario belongs to a feature.
    pub fn uses(&self, feature: Feature) -> bool {
        let beyond_keywords = [
            (Feature::Daemons, self.threads.iter().any(|thread| thread.daemon)),
            (Feature::Exceptions, !self.groups.is_empty()),
            (Feature::Stages, self.ops().any(Op::is_staged)),
            (Feature::Deadline, self.options.deadline.is_some()),
            (Feature::SecondSignal, self.options.second_signal_halts),
            (Feature::VirtualThreads, self.threads.iter().any(|thread| thread.is_virtual)),
            (Feature::FailureStatus, self.options.hook_failure_status.is_some()),
            (Feature::KeptMain, self.options.kept_main),
        ];
        beyond_keywords.contains(&(feature, true))
            || self.ops().any(|op| op.feature() == feature || op.wider_feature() == feature)
    }

    /// The `option` declarations.
    pub fn options(&self) -> Options {
        self.options
    }

    /// The rules that the scenario says it demonstrates.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether the scenario is meant for a dialect, and the dialect models it.
    pub fn is_for(&self, dialect: Dialect) -> bool {
        let by_default = self.dialects.is_empty() && dialect.is_default_target();
        (by_default || self.dialects.contains(&dialect)) && dialect.models(self).is_ok()
    }

    /// The dialects that the scenario [is for](Self::is_for).
    pub fn dialects(&self) -> Vec<Dialect> {
        Dialect::ALL.iter().copied().filter(|&dialect| self.is_for(dialect)).collect()
    }

    /// The `always`, `sometimes` and `never` lines.
    pub fn expectations(&self) -> &[Expectation] {
        &self.expectations
    }
}

/// A scenario uses a form to which a dialect gives no meaning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{form}` is not modelled in the {dialect} dialect")]
#[non_exhaustive]
pub struct NotModelled {
    /// The dialect.
    pub dialect: Dialect,
    /// The form's keyword.
    pub form: &'static str,
    /// Where the scenario first uses it.
    pub span: Span,
}

impl Dialect {
    /// Whether it models `thread T virtual`. In the `curfew` dialect that is a plain daemon.
    pub fn has_virtual_threads(self) -> bool {
        self == Dialect::Curfew || (self.is_jdk() && self >= Dialect::Jdk21)
    }

    /// Checks that the dialect gives a meaning to everything in a scenario.
    ///
    /// # Errors
    /// The first form that it does not model.
    pub fn models(self, scenario: &Scenario) -> Result<(), NotModelled> {
        let mut unmodelled = Vec::new();
        for block in scenario.threads.iter().chain(&scenario.routines) {
            if block.is_virtual && !self.has_virtual_threads() {
                unmodelled.push(("virtual", &block.span));
            }
            for (&op, span) in block.ops.iter().zip(&block.op_spans) {
                if !self.models_op(op) {
                    unmodelled.push((if op.is_staged() { "stage" } else { op.keyword() }, span));
                }
            }
        }
        if let Some(span) = &scenario.option_span
            && !self.models_layer(Layer::Addition)
        {
            unmodelled.push(("option", span));
        }
        match unmodelled.into_iter().min_by_key(|(_, span)| span.start) {
            Some((form, span)) => Err(NotModelled { dialect: self, form, span: span.clone() }),
            None => Ok(()),
        }
    }
}
