//! Walks a thread's stack, and chooses the frame to show.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nix::unistd::Pid;

use crate::elf::Elf;
use crate::go::Go;
use crate::own::{Here, is_standard};
use crate::process::Process;
use crate::unwind::Rule;
use crate::{Frame, Registers, Runtime, node};

const MAX_FRAMES: usize = 512;

/// Remembers the files that it has parsed, from one execution to the next.
#[derive(Default)]
pub struct Symbols {
    /// By path, size and time, since each execution's overlay has new device numbers.
    files: HashMap<(PathBuf, u64, SystemTime), Option<Elf>>,
}

impl Symbols {
    /// The innermost frame of the user's own code. The caller traces the thread, which is stopped or
    /// blocked in a system call. Files below `here` are preferred.
    pub fn own_frame(&mut self, thread: Pid, registers: Registers, here: &Path) -> Option<Frame> {
        let (process, here) = (Process::of(thread)?, Here::new(here));
        let go = self.go(&process);
        let stack = self.walk(&process, go.as_ref(), registers);
        let runtime = Runtime::running_in(&process);
        let is_native = runtime.is_none() && go.is_none();
        let scripts = (runtime == Some(Runtime::Node)).then(|| node::map(&process)).flatten();
        let (mut own, mut named) = (Vec::new(), Vec::new());
        for address in stack {
            if let Some(go) = go.as_ref().filter(|go| go.contains(address)) {
                own.extend(go.own_frames(address).into_iter().filter_map(|frame| here.own(frame)));
            } else if let Some(frame) = scripts.as_ref().and_then(|map| node::frame(map, address)) {
                own.extend(here.own(frame));
            } else if let Some((elf, linked)) = self.elf_at(&process, address) {
                let object = &process.code_at(address)?.path;
                let is_main = *object == process.executable;
                for frame in elf.frames(linked) {
                    if frame.file.is_some() {
                        // A runtime and the system's libraries may have lines too.
                        let may_be_own = is_native && (is_main || !here.is_library(object));
                        own.extend(here.own(frame).filter(|frame| may_be_own || here.has(frame)));
                    } else if is_main {
                        named.push(frame);
                    }
                }
            }
        }
        // Code that the compiler has made up or merged has a file but no line.
        own.sort_by_key(|frame| frame.line.is_none());
        here.prefer(own).or_else(|| own_function(named, &process).filter(|_| is_native))
    }

    /// An address within each call, from the innermost on.
    fn walk(&mut self, process: &Process, go: Option<&Go>, mut registers: Registers) -> Vec<u64> {
        let mut stack = Vec::new();
        while stack.len() < MAX_FRAMES {
            let address = registers.ip.wrapping_sub(1);
            let rule = match go.filter(|go| go.contains(address)) {
                Some(go) => go.rule(address),
                None => self.elf_at(process, address).and_then(|(elf, at)| elf.tables.rule(at)),
            };
            // Stubs in assembly, such as glibc's `clone`, have neither an entry nor a frame.
            let leaf = stack.is_empty().then_some(Rule::LEAF);
            let mut rules =
                rule.or(leaf).into_iter().chain(rule.is_none().then_some(Rule::FRAME_POINTER));
            stack.push(address);
            let Some(caller) = rules.find_map(|rule| rule.caller(process, registers)) else {
                break;
            };
            registers = caller;
        }
        stack
    }

    fn go<'a>(&mut self, process: &'a Process) -> Option<Go<'a>> {
        let code = process.code.iter().find(|mapping| mapping.path == process.executable)?;
        // A mapping may start with the end of the segment before.
        let address = code.addresses.start.midpoint(code.addresses.end);
        let (elf, linked) = self.elf_at(process, address)?;
        let (data, shift) = (elf.go_data.as_ref()?, address.wrapping_sub(linked));
        Go::find(process, data.start.wrapping_add(shift)..data.end.wrapping_add(shift))
    }

    /// The file that is mapped at an address, and what that address is in it.
    fn elf_at(&mut self, process: &Process, address: u64) -> Option<(&Elf, u64)> {
        let mapping = process.code_at(address).filter(|mapping| mapping.path.is_absolute())?;
        let path = process.file(&mapping.path);
        let file = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        let key = (mapping.path.clone(), file.len(), file.modified().ok()?);
        let elf = self.files.entry(key).or_insert_with(|| Elf::load(&path)).as_ref()?;
        Some((elf, elf.address(mapping, address)?))
    }
}

/// The likeliest to be the user's, of the executable's frames that have no file.
fn own_function(frames: Vec<Frame>, process: &Process) -> Option<Frame> {
    let is_static =
        process.code.iter().all(|it| it.path == process.executable || it.path.is_relative());
    // Nothing tells the plain names in a static program from libc's.
    let may_be_own =
        |name: &str| !is_standard(name) && (!is_static || name == "main" || name.contains("::"));
    // Cargo names an executable after its crate, which tells that from the dependencies.
    let krate = process.executable.file_name()?.to_str()?.replace('-', "_") + "::";
    let frames = frames.into_iter().filter(|frame| may_be_own(&frame.function));
    frames.min_by_key(|frame| !frame.function.trim_start_matches('<').starts_with(&krate))
}
