//! Whose step an act is, in the user's eyes: a task's, a thread's, or only the executor's.

use std::collections::{BTreeMap, BTreeSet};

use curfew_shim::Operation;
use syscalls::Sysno;

use crate::log::{Act, Log};
use crate::symbols::{Folded, Line, Symbols};
use crate::tasks::{Task, TaskId};

/// So many tasks of one origin are shown, even if they do nothing that sets them apart.
pub(crate) const MAX_ALIKE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lane {
    Thread(usize),
    Task(TaskId),
}

/// Where a task comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    /// The nearest line of the user's: in the stack of its spawn, or else in that of its parent's.
    pub line: Option<Line>,
    /// The library that has spawned it, unless the user's code or Tokio has.
    pub library: Option<String>,
    pub is_blocking: bool,
}

pub(crate) struct Lanes<'a> {
    log: &'a Log,
    symbols: &'a Symbols,
    /// The tasks that have lanes. Tokio's workers are tasks too, and have none.
    pub tasks: BTreeMap<TaskId, Origin>,
    names: BTreeMap<TaskId, String>,
    /// The threads that Tokio has started.
    pool: BTreeSet<usize>,
    /// Whether tasks have run that the shim did not recognise. Then every lane is a thread.
    pub has_unknown_tasks: bool,
}

impl<'a> Lanes<'a> {
    pub fn new(log: &'a Log, symbols: &'a Symbols) -> Self {
        let is_unknown = |act: &Act| {
            act.task.is_none() && symbols.passes_through(&act.frames, "task::harness::poll_future")
        };
        let has_unknown_tasks = log.acts().any(is_unknown);
        let mut tasks = BTreeMap::new();
        for (&id, task) in log.tasks.all.iter().filter(|_| !has_unknown_tasks) {
            let origin = origin(task, task.parent.and_then(|id| tasks.get(&id)), symbols);
            tasks.extend(origin.map(|origin| (id, origin)));
        }
        let is_in_pool = |act: &&Act| {
            symbols.passes_through(&act.frames, "tokio::runtime::blocking::pool::Inner")
        };
        let pool = log.acts().filter(is_in_pool).map(|act| act.thread).collect();
        Self { log, symbols, names: names(&tasks), pool, tasks, has_unknown_tasks }
    }

    pub fn of(&self, act: &Act) -> Lane {
        act.task
            .filter(|id| self.tasks.contains_key(id))
            .map_or(Lane::Thread(act.thread), Lane::Task)
    }

    pub fn has(&self, lane: Lane) -> bool {
        !matches!(lane, Lane::Task(id) if !self.tasks.contains_key(&id))
    }

    /// Whether it is one of the first of its origin.
    pub fn is_early(&self, id: TaskId) -> bool {
        let mut elders = self.tasks.range(..id).rev().filter(|(_, it)| **it == self.tasks[&id]);
        elders.nth(MAX_ALIKE - 1).is_none()
    }

    /// No other lane has it.
    pub fn name(&self, lane: Lane) -> String {
        match lane {
            Lane::Thread(thread) => self.log.name(thread),
            Lane::Task(id) => self.names[&id].clone(),
        }
    }

    pub fn fold(&self, act: &Act) -> Folded {
        // Below a handler's own frames lie those of the thread that it has interrupted.
        let beneath = self.log.beneath.get(&act.thread);
        let shared = |beneath: &Vec<u64>| {
            act.frames.iter().rev().zip(beneath.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let folded = self.symbols.fold(&act.frames[..act.frames.len() - beneath.map_or(0, shared)]);
        // Tokio's files and standard streams make their calls in blocking tasks, for the line that asks.
        let is_call = act.operation == Operation::Call && act.object != Sysno::futex as u64;
        match act.task.and_then(|id| self.tasks.get(&id)) {
            Some(Origin { line: line @ Some(_), is_blocking: true, .. })
                if is_call && folded.line.is_none() && folded.is_only_tokio() =>
            {
                Folded { line: line.clone(), callee: None, ..folded }
            }
            _ => folded,
        }
    }

    /// Whether Tokio does this on its own account: it looks for work, parks, or keeps its books.
    pub fn is_executors(&self, act: &Act, folded: &Folded) -> bool {
        let is_work = matches!(act.operation, Operation::Panic | Operation::Handle);
        let is_tokios =
            folded.is_only_tokio() || folded.guest.is_none() && self.pool.contains(&act.thread);
        !is_work && !self.has_unknown_tasks && is_tokios && folded.is_in_executor()
    }
}

/// A worker has none. Nor has an id that Tokio draws for the sake of its tracing.
fn origin(task: &Task, parent: Option<&Origin>, symbols: &Symbols) -> Option<Origin> {
    let folded = symbols.fold(&task.frames);
    let calls = symbols.calls(&task.frames);
    let has = |part| calls.iter().any(|function| function.contains(part));
    let reason = calls.iter().find(|it| it.contains("spawn") || it.contains("::block_on"));
    let is_blocking = has("spawn_blocking");
    if reason.is_some_and(|it| !it.contains("spawn")) || is_blocking && has("multi_thread::worker")
    {
        return None;
    }
    let line = folded.line.or_else(|| parent?.line.clone());
    Some(Origin { line, library: folded.guest, is_blocking })
}

/// Such as `task main.rs:12`, or `axum task main.rs:30 #2` if that line has several.
fn names(tasks: &BTreeMap<TaskId, Origin>) -> BTreeMap<TaskId, String> {
    let mut paths: Vec<_> = tasks.values().filter_map(|it| Some(&it.line.as_ref()?.path)).collect();
    paths.sort();
    paths.dedup();
    let place = |Line { path, number }: &Line| {
        let namesakes = paths.iter().filter(|other| other.file_name() == path.file_name()).count();
        let file = path.file_name().filter(|_| namesakes == 1).unwrap_or(path.as_os_str());
        format!(" {}:{number}", file.display())
    };
    let mut siblings = BTreeMap::<_, Vec<_>>::new();
    tasks.iter().for_each(|(&id, origin)| siblings.entry(origin).or_default().push(id));
    let mut names = BTreeMap::new();
    for (Origin { line, library, is_blocking }, ids) in siblings {
        let library = library.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
        let kind = if *is_blocking { "blocking task" } else { "task" };
        let name = format!("{library}{kind}{}", line.as_ref().map(place).unwrap_or_default());
        match ids[..] {
            [id] => names.extend([(id, name)]),
            _ => names.extend(ids.into_iter().zip(1..).map(|(id, n)| (id, format!("{name} #{n}")))),
        }
    }
    names
}

#[cfg(test)]
#[test]
fn no_two_tasks_have_one_name() {
    let origin = |path: Option<&str>, library: Option<&str>, is_blocking| Origin {
        line: path.map(|path| Line { path: path.into(), number: 7 }),
        library: library.map(Into::into),
        is_blocking,
    };
    let (origins, expected): (Vec<_>, Vec<_>) = [
        (origin(Some("src/main.rs"), None, false), "task main.rs:7 #1"),
        (origin(Some("src/main.rs"), None, true), "blocking task main.rs:7"),
        (origin(Some("src/main.rs"), None, false), "task main.rs:7 #2"),
        (origin(Some("src/main.rs"), Some("axum"), false), "axum task main.rs:7"),
        (origin(Some("a/mod.rs"), None, false), "task a/mod.rs:7"),
        (origin(Some("b/mod.rs"), None, false), "task b/mod.rs:7"),
        (origin(None, Some("hyper"), false), "hyper task"),
    ]
    .into_iter()
    .unzip();
    assert_eq!(names(&(1..).zip(origins).collect()).into_values().collect::<Vec<_>>(), expected);
}
