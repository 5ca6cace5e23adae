//! Finds the `.await` at which each future of a stopped program stands.
//!
//! An `async` body is an enum with a variant for each `.await`, which has the line and holds what is
//! awaited. So the futures in memory tell it exactly, also in an optimised build. The stack of a task's
//! last step would not: `pending().await` takes no step, and neither does a future that is left alone.

use std::collections::BTreeMap;
use std::fs;

use addr2line::gimli::{self, DwarfSections, EndianSlice, LittleEndian};
use curfew_shim::Waits;
use nix::unistd::Pid;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

use crate::dwarf::{Entry, Index};
use crate::log::Log;
use crate::symbols::{Line, Symbols};
use crate::tasks::TaskId;
use crate::values::{Call, Memory, Value};

/// Futures nest less deeply, unless they recurse.
const MAX_DEPTH: usize = 400;

/// An `.await` of the user's, or else a task's future as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Await {
    pub line: Option<Line>,
    pub awaited: Awaited,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Awaited {
    /// A call of this `async fn`.
    Function(String),
    /// A value of this type, or this macro.
    Future(String),
    Task(TaskId),
}

/// A `select!` or a `join!` comes first, and then the innermost `.await` of each of its branches.
#[derive(Default)]
pub(crate) struct Awaits {
    pub of_tasks: BTreeMap<TaskId, Vec<Await>>,
    /// For the innermost `block_on` of each thread. They hold only while that does not poll.
    pub of_threads: BTreeMap<usize, Vec<Await>>,
}

impl Awaits {
    /// It leaves out what the debug information does not tell.
    pub fn find(process: Pid, log: &Log, symbols: &Symbols) -> Option<Self> {
        let blocks = |frames: &[u64]| symbols.passes_through(frames, "::block_on");
        if log.tasks.all.is_empty() && !log.latest.values().any(|act| blocks(&act.frames)) {
            return None;
        }
        let bytes = fs::read(symbols.executable()).ok()?;
        let elf = ElfFile64::<object::LittleEndian>::parse(&*bytes).ok()?;
        let sections = DwarfSections::load(|id| {
            elf.section_by_name(id.name()).map_or(Ok([][..].into()), |it| it.uncompressed_data())
        });
        let sections = sections.ok()?;
        let index = &Index::new(sections.borrow(|it| EndianSlice::new(it, LittleEndian))).ok()?;
        let finder = Finder { index, memory: &Memory::open(process, elf.entry())?, log, symbols };
        let tasks = log.tasks.all.iter().filter(|(_, task)| task.is_waiting());
        let of_task = |(&id, _)| Some((id, finder.of_task(id)?));
        let of_thread = |waits: &Waits| Some((waits.thread, finder.of_thread(waits)?));
        Some(Self {
            of_tasks: tasks.filter_map(of_task).collect(),
            of_threads: log.waits.iter().filter_map(of_thread).collect(),
        })
    }
}

struct Finder<'a> {
    index: &'a Index<'a>,
    memory: &'a Memory,
    log: &'a Log,
    symbols: &'a Symbols,
}

impl<'a> Finder<'a> {
    fn value(&self, ty: Entry<'a>, address: u64) -> Value<'a> {
        Value { ty, address, index: self.index, memory: self.memory }
    }

    fn of_task(&self, id: TaskId) -> Option<Vec<Await>> {
        let change = self.log.tasks.all[&id].change?;
        let cell = self.value(self.index.cell_of(change.poll)?, change.header);
        let mut stage = cell.field("core")?.field("stage")?;
        let future = loop {
            match stage.variant() {
                Some((_, running)) => break running.field("__0")?,
                None => stage = stage.clone().fields().next()?.1,
            }
        };
        let mut found = self.within(&future, 0);
        if found.is_empty() {
            found.push(Await { line: None, awaited: self.awaited(&future) });
        }
        Some(found)
    }

    /// A future is moved from one `block_on` to the next. The copies left behind have not begun.
    fn of_thread(&self, waits: &Waits) -> Option<Vec<Await>> {
        let blocks =
            |call: &Call| self.symbols.passes_through(&[call.return_address], "::block_on");
        let mut futures = Vec::new();
        for call in self.memory.callers(waits.frame).skip_while(|call| !blocks(call)) {
            let address = call.return_address.wrapping_sub(1);
            if let Some(function) = self.index.function_at(address) {
                let variables = futures_in(&function, address, false).into_iter();
                futures.extend(variables.map(|variable| (call, function.clone(), variable)));
            }
            // Any `block_on` further out is polling its future.
            if self.symbols.fold(&[call.return_address]).line.is_some() {
                break;
            }
        }
        let located = futures.iter().find_map(|(call, function, variable)| {
            let address = call.address_of(variable, function, self.memory)?;
            Some(self.within(&self.value(variable.ty()?, address), 0)).filter(|it| !it.is_empty())
        });
        let is_pinned = |it: &Entry| it.line().is_some_and(|(file, _)| file.ends_with("pin.rs"));
        let mut pinned = futures.iter().filter(|(.., variable)| is_pinned(variable));
        located
            .or_else(|| pinned.find_map(|(call, _, it)| self.search(*call, &it.ty()?, waits.frame)))
    }

    /// The optimiser forgets where it has put a pinned future. An `async` body lies somewhere in the
    /// frame of `call`. A box may be in a register, which some frame down to `innermost` has saved. So the
    /// answer is known if all places that could hold the future agree.
    fn search(&self, call: Call, ty: &Entry<'a>, innermost: u64) -> Option<Vec<Await>> {
        let is_boxed = ty.name().starts_with("Pin<alloc::boxed::Box<");
        let lowest = if is_boxed { innermost } else { ty.owner().map(|_| call.sp)? };
        let (size, alignment) = ty.layout()?;
        let places = lowest.next_multiple_of(alignment)..=call.bp.checked_sub(size)?;
        let values =
            places.step_by(alignment as usize).map(|at| pointee(self.value(ty.clone(), at)));
        let mut answers = values.filter(is_suspended).map(|it| self.within(&it, 0));
        answers.next().filter(|first| answers.all(|other| other == *first))
    }

    /// The user's innermost awaits, in whatever a value owns.
    fn within(&self, value: &Value<'a>, depth: usize) -> Vec<Await> {
        if depth > MAX_DEPTH {
            return Vec::new();
        } else if let Some(target) = value.target() {
            return self.within(&target, depth + 1);
        }
        if value.ty.owner().is_none() {
            let fields = value.variant().map_or_else(|| value.clone(), |(_, fields)| fields);
            return fields.fields().flat_map(|(_, field)| self.within(&field, depth + 1)).collect();
        }
        let Some((point, awaitee)) = suspension(value) else { return Vec::new() };
        let mut found = self.within(&awaitee, depth + 1);
        if found.is_empty() || awaitee.ty.name().starts_with("PollFn<") {
            found.splice(..0, self.own_await(&point, &awaitee));
        }
        found
    }

    fn own_await(&self, point: &Entry, awaitee: &Value<'a>) -> Option<Await> {
        let (file, number) = point.line()?;
        if let line @ Some(_) = self.symbols.own_line(&file, number) {
            return Some(Await { line, awaited: self.awaited(awaitee) });
        }
        // For an `.await` in a macro, only the variable has the line that uses the macro. A closure
        // makes its type unique, and Tokio names the file after the macro.
        let name = file.file_stem()?.to_str()?;
        let is_unique = awaitee.ty.name().starts_with("PollFn<");
        let (file, number) = is_unique.then(|| self.index.awaitee_of(&awaitee.ty))??.line()?;
        let line = Some(self.symbols.own_line(&file, number)?);
        Some(Await { line, awaited: Awaited::Future(format!("{name}!")) })
    }

    fn awaited(&self, future: &Value<'a>) -> Awaited {
        let future = pointee(future.clone());
        let name = plain_name(&future.ty);
        let Some(function) = future.ty.owner() else {
            let header = future.word().filter(|_| name == "JoinHandle");
            let task = header.and_then(|header| self.log.tasks.at(header));
            return task.map_or_else(|| Awaited::Future(name.into()), Awaited::Task);
        };
        let receiver = future.variant().and_then(|(_, fields)| fields.field("self"));
        Awaited::Function(match receiver {
            Some(receiver) => format!("{}::{function}", plain_name(&receiver.ty)),
            None => function.into(),
        })
    }
}

/// The future behind any `Pin`, `Box` and `&mut`.
fn pointee(future: Value) -> Value {
    let pointer = future.fields().next().filter(|_| plain_name(&future.ty) == "Pin");
    pointer.map(|(_, it)| it).or_else(|| future.target()).map_or(future, pointee)
}

/// Without its module, its generic arguments and a `&` before it.
fn plain_name<'a>(ty: &Entry<'a>) -> &'a str {
    let path = ty.name().split('<').next().unwrap_or_default();
    path.rsplit([':', ' ', '&']).next().unwrap_or_default()
}

/// The variables in which the functions called `block_on` have their future, from the innermost on.
fn futures_in<'a>(scope: &Entry<'a>, address: u64, mut is_in_block_on: bool) -> Vec<Entry<'a>> {
    if scope.tag() != gimli::DW_TAG_lexical_block {
        is_in_block_on = scope.name().starts_with("block_on");
    }
    let children = scope.children();
    let inner = children.iter().find(|child| child.has_code_at(address));
    let mut futures = inner.map_or(Vec::new(), |inner| futures_in(inner, address, is_in_block_on));
    let is_future = |it: &Entry| is_in_block_on && matches!(it.name(), "f" | "future");
    futures.extend(children.into_iter().filter(is_future));
    futures
}

/// The `.await` at which an `async` body stands, and what that awaits. One that has not begun, or has
/// ended, stands at none.
fn suspension<'a>(body: &Value<'a>) -> Option<(Entry<'a>, Value<'a>)> {
    let (point, fields) = body.variant()?;
    Some((point, fields.field("__awaitee")?))
}

fn is_suspended(body: &Value) -> bool {
    suspension(body).is_some_and(|(_, it)| it.ty.owner().is_none() || is_suspended(&it))
}
