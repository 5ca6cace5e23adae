//! Finds the user's own line in a stack, and what it calls there.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use addr2line::Loader;
use curfew_explore::trace::Location;
use curfew_report::Source;
use rustc_hash::FxHashMap;

use crate::build::Built;

/// A line of the user's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    /// From the workspace on, if it lies in that.
    pub path: PathBuf,
    pub number: usize,
}

/// A stack, with the frames of libraries folded away.
#[derive(Clone, Debug, Default)]
pub(crate) struct Folded {
    /// The innermost line of the user's.
    pub line: Option<Line>,
    /// What that line calls, such as `Mutex::lock`.
    pub callee: Option<String>,
    /// The outermost crate that is not part of Rust.
    pub library: Option<String>,
}

struct Frame {
    function: String,
    line: Option<Line>,
}

pub(crate) struct Symbols {
    /// Without it, a report has no lines.
    loader: Option<Loader>,
    built: Built,
    frames: RefCell<FxHashMap<u64, Rc<[Frame]>>>,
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

    /// `stack` has return addresses, from the innermost on.
    pub fn fold(&self, stack: &[u64]) -> Folded {
        let mut folded = Folded::default();
        for &address in stack {
            let mut cache = self.frames.borrow_mut();
            for frame in cache.entry(address).or_insert_with(|| self.frames_at(address)).iter() {
                if frame.line.is_some() {
                    folded.line.clone_from(&frame.line);
                    return folded;
                }
                let krate = frame.function.trim_start_matches(['<', '&']).split_once("::");
                let Some((krate, _)) = krate else { continue };
                if !["std", "core", "alloc"].contains(&krate) {
                    folded.library = Some(krate.into());
                }
                folded.callee = Some(short_name(&frame.function));
            }
        }
        folded
    }

    pub fn passes_through(&self, stack: &[u64], function: &str) -> bool {
        let has_it =
            |address| self.frames_at(address).iter().any(|f| f.function.contains(function));
        stack.iter().copied().any(has_it)
    }

    /// One address has several if calls are inlined. The shim's own have none.
    fn frames_at(&self, return_address: u64) -> Rc<[Frame]> {
        let mut frames = Vec::new();
        let found =
            self.loader.as_ref().and_then(|loader| loader.find_frames(return_address - 1).ok());
        let Some(mut found) = found else { return frames.into() };
        while let Ok(Some(frame)) = found.next() {
            let function = frame.function.as_ref().and_then(|function| function.demangle().ok());
            let line = frame.location.and_then(|at| self.own_line(at.file?, at.line?));
            frames.push(Frame { function: function.unwrap_or_default().into(), line });
        }
        frames.into()
    }

    fn own_line(&self, file: &str, number: u32) -> Option<Line> {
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
