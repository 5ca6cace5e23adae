//! Finds the user's own line in a stack, and what it calls there.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use addr2line::Loader;
use curfew_explore::trace::Location;
use curfew_report::Source;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSymbol};
use rustc_hash::FxHashMap;

use crate::build::Built;

const RUST: [&str; 4] = ["std", "core", "alloc", "__rustc"];
/// Tokio, and the crates that its executor calls.
const TOKIO: [&str; 6] =
    ["tokio", "mio", "parking_lot", "parking_lot_core", "lock_api", "smallvec"];

/// A line of the user's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Line {
    /// From the workspace on, if it lies in that.
    pub path: PathBuf,
    pub number: usize,
}

/// A stack, with the frames of libraries folded away. That of a task ends where Tokio has called it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Folded {
    /// The innermost line of the user's.
    pub line: Option<Line>,
    /// What that line calls, such as `Mutex::lock`.
    pub callee: Option<String>,
    /// The outermost crate that is not part of Rust.
    pub library: Option<String>,
    /// The outermost crate that is not part of Tokio either.
    pub guest: Option<String>,
    /// Whether it is that of a task, with no line of the user's.
    pub is_task: bool,
}

impl Folded {
    fn of(frames: impl Iterator<Item = Rc<Frame>>) -> Self {
        let (mut folded, mut calls, mut own_crate) = (Self::default(), Vec::new(), None);
        for frame in frames {
            if frame.line.is_some() {
                folded.line.clone_from(&frame.line);
                own_crate = crate_of(&frame.function).map(String::from);
                break;
            }
            folded.is_task = frame.runs_task;
            calls.push(frame);
            if folded.is_task {
                break;
            }
        }
        let calls =
            calls.iter().rev().filter_map(|it| Some((&it.function, crate_of(&it.function)?)));
        // `select!` and `join!` put wrappers and a closure of the user's between the line and what it polls.
        let (calls, glue): (Vec<_>, Vec<_>) = calls.partition(|&(function, krate)| {
            Some(krate) != own_crate.as_deref()
                && !["::PollFn<", "::MaybeDone<"].iter().any(|it| function.contains(it))
        });
        let mut libraries = calls.iter().map(|&(_, krate)| krate).filter(|it| !RUST.contains(it));
        Self {
            callee: calls.first().or(glue.last()).map(|(function, _)| short_name(function)),
            library: libraries.clone().next().map(Into::into),
            guest: libraries.find(|krate| !TOKIO.contains(krate)).map(Into::into),
            ..folded
        }
    }

    pub fn library_name(&self) -> String {
        let guest = self.guest.as_deref().filter(|_| self.is_task);
        guest.or(self.library.as_deref()).unwrap_or("std").into()
    }

    pub fn is_only_tokio(&self) -> bool {
        self.library.as_deref() == Some("tokio") && self.guest.is_none()
    }

    pub fn is_in_block_on(&self) -> bool {
        self.line.is_some() && self.callee.as_ref().is_some_and(|it| it.ends_with("::block_on"))
    }

    /// Whether no line of the user's has asked for more than to run futures.
    pub fn is_in_executor(&self) -> bool {
        let runs_local_tasks =
            matches!(self.callee.as_deref(), Some("LocalSet::run_until" | "LocalSet::poll"));
        self.line.is_none() || self.is_in_block_on() || runs_local_tasks
    }
}

struct Frame {
    function: String,
    line: Option<Line>,
    /// Whether it is the function of Tokio's that polls or drops a task.
    runs_task: bool,
}

/// In `<Type as Trait>::method`, it is that of the type, unless that is a parameter.
fn crate_of(function: &str) -> Option<&str> {
    let (start, _) = function.split_once("::")?;
    start.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next()
}

pub(crate) struct Symbols {
    /// Without it, a report has no lines.
    loader: Option<Loader>,
    built: Built,
    frames: RefCell<FxHashMap<u64, Vec<Rc<Frame>>>>,
    files: RefCell<FxHashMap<PathBuf, Option<Arc<Source>>>>,
}

impl Symbols {
    pub fn load(built: &Built) -> Self {
        let loader = Loader::new(&built.launch.executable).ok();
        Self { loader, built: built.clone(), frames: RefCell::default(), files: RefCell::default() }
    }

    pub fn locate(&self, Line { path, number }: &Line) -> Location {
        let read = || {
            let text = fs::read_to_string(self.built.workspace.join(path)).ok()?;
            Some(Arc::new(Source::new(path.to_string_lossy(), text)))
        };
        let file = self.files.borrow_mut().entry(path.clone()).or_insert_with(read).clone();
        Location { name: format!("{}:{number}", path.display()), source: file.zip(Some(*number)) }
    }

    pub fn executable(&self) -> &Path {
        &self.built.launch.executable
    }

    /// Where the executable's file has the counter from which Tokio draws the ids of its tasks.
    pub fn task_counter(&self) -> Option<u64> {
        let bytes = fs::read(self.executable()).ok()?;
        let elf = ElfFile64::<LittleEndian>::parse(&*bytes).ok()?;
        // Both ways of mangling have these parts.
        let is_it = |name: &str| name.contains("5tokio7runtime4task") && name.contains("7NEXT_ID");
        Some(elf.symbols().find(|symbol| symbol.name().is_ok_and(is_it))?.address())
    }

    /// `stack` has return addresses, from the innermost on.
    pub fn fold(&self, stack: &[u64]) -> Folded {
        Folded::of(self.frames(stack))
    }

    /// The same for the code that runs the innermost task.
    pub fn fold_beneath_task(&self, stack: &[u64]) -> Folded {
        Folded::of(self.frames(stack).skip_while(|frame| !frame.runs_task).skip(1))
    }

    /// The functions that [`fold`](Self::fold) folds away.
    pub fn calls(&self, stack: &[u64]) -> Vec<String> {
        let folded = self.frames(stack).take_while(|it| it.line.is_none() && !it.runs_task);
        folded.map(|frame| frame.function.clone()).collect()
    }

    pub fn passes_through(&self, stack: &[u64], function: &str) -> bool {
        self.frames(stack).any(|frame| frame.function.contains(function))
    }

    fn frames(&self, stack: &[u64]) -> impl Iterator<Item = Rc<Frame>> {
        stack.iter().flat_map(|&address| {
            let mut cache = self.frames.borrow_mut();
            cache.entry(address).or_insert_with(|| self.frames_at(address)).clone()
        })
    }

    /// One address has several if calls are inlined. The shim's own have none.
    fn frames_at(&self, return_address: u64) -> Vec<Rc<Frame>> {
        let mut frames = Vec::new();
        let found = self
            .loader
            .as_ref()
            .and_then(|loader| loader.find_frames(return_address.wrapping_sub(1)).ok());
        let Some(mut found) = found else { return frames };
        while let Ok(Some(frame)) = found.next() {
            let function = frame.function.as_ref().and_then(|function| function.demangle().ok());
            let line = frame.location.and_then(|at| self.own_line(at.file?.as_ref(), at.line?));
            let function = function.unwrap_or_default().into_owned();
            let runs_task = function.contains("tokio::runtime::task::harness::")
                && matches!(&*short_name(&function), "Harness::poll" | "Harness::shutdown");
            frames.push(Rc::new(Frame { function, line, runs_task }));
        }
        frames
    }

    pub fn own_line(&self, file: &Path, number: u32) -> Option<Line> {
        let file = fs::canonicalize(file).ok()?;
        let folders = self.built.sources.iter().filter(|(folder, _)| file.starts_with(folder));
        let (_, is_own) = folders.max_by_key(|(folder, _)| folder.components().count())?;
        let path = file.strip_prefix(&self.built.workspace).unwrap_or(&file);
        (*is_own && number > 0).then(|| Line { path: path.into(), number: number as usize })
    }
}

/// A function as its callers write it.
fn short_name(function: &str) -> String {
    if let Some((_, dropped)) = function.split_once("drop_in_place") {
        let dropped = without_generics(dropped.trim_start_matches([':', '<']));
        let name = dropped.rsplit("::").next().filter(|name| name.starts_with(char::is_uppercase));
        return name.map_or("drop".into(), |name| format!("drop {name}"));
    }
    // In `<Type as Trait>::method` and `<Type>::method`, the type says most.
    let path = match function.strip_prefix('<').and_then(|rest| rest.rsplit_once(">::")) {
        Some((subject, method)) if !method.starts_with('<') => {
            let subject = without_generics(subject);
            format!("{}::{method}", subject.split(" as ").next().unwrap_or_default())
        }
        _ => function.trim_start_matches('<').into(),
    };
    let path = without_generics(&path);
    let mut parts: Vec<_> = path.split("::").collect();
    parts.retain(|part| !part.is_empty() && !part.starts_with('{'));
    match parts[..] {
        [.., "_print"] => "print!".into(),
        [.., "_eprint"] => "eprint!".into(),
        [.., owner, name] if owner.starts_with(char::is_uppercase) => format!("{owner}::{name}"),
        ["std" | "core", owner, .., name] | [owner, .., name] => format!("{owner}::{name}"),
        _ => path,
    }
}

fn without_generics(text: &str) -> String {
    let mut depth = 0;
    let mut plain = String::new();
    for letter in text.replace("->", "").chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ if depth == 0 => plain.push(letter),
            _ => {}
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::short_name;

    #[test]
    fn functions_are_named_as_their_callers_write_them() {
        for (function, short) in [
            ("std::sync::poison::mutex::Mutex<T>::lock", "Mutex::lock"),
            ("<std::sync::poison::mutex::Mutex<alloc::vec::Vec<u32>>>::lock", "Mutex::lock"),
            ("<tokio::sync::Notified as core::future::Future>::poll", "Notified::poll"),
            ("tokio::signal::unix::Signal::recv::{{closure}}", "Signal::recv"),
            (
                "core::ptr::drop_in_place<std::sync::MutexGuard<alloc::vec::Vec<u8>>>",
                "drop MutexGuard",
            ),
            ("core::ptr::drop_in_place::<(u8, u8)>", "drop"),
            ("std::thread::functions::sleep", "thread::sleep"),
            ("tokio::task::spawn::spawn", "tokio::spawn"),
            ("std::io::stdio::_print", "print!"),
            ("std::process::exit", "process::exit"),
        ] {
            assert_eq!(short_name(function), short);
        }
    }
}
