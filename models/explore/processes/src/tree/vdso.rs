//! Puts a process's clock ahead of the real one.
//!
//! Programs read the time through the vDSO, with no system call. So at each `exec`, a few instructions
//! go into the vDSO's unused end, and its symbols are pointed at them. They call the kernel's own code
//! and add a number that the tracer can change. Taking the vDSO away instead would make every look at
//! the clock a stop.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::time::Duration;

use curfew_process::proc;
use nix::libc;
use nix::unistd::Pid;
use object::LittleEndian as Le;
use object::elf::{FileHeader64, SHT_DYNSYM, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, Sym};

use super::kept::KeptFile;

const PAGE: u64 = 4096;
const SIZE: usize = 256;
/// Where each function begins in the patch. Before them are the lead, and the way to the kernel's code.
const FUNCTIONS: [(&[u8], u64); 3] =
    [(b"clock_gettime", 16), (b"gettimeofday", 112), (b"time", 192)];

std::arch::global_asm!(
    ".pushsection .rodata",
    ".balign 16",
    ".globl curfew_vdso_patch",
    ".hidden curfew_vdso_patch",
    "curfew_vdso_patch:",
    "2: .quad 0",
    "3: .quad 0",
    // clock_gettime. Clocks 2 and 3, and the negative ones, count processor time.
    "4: push rdi; push rsi; push rsi",
    "lea rax, [rip + 2b]; add rax, [rip + 3b]; call rax",
    "pop rsi; pop rsi; pop rdi",
    "test eax, eax; jnz 5f",
    "cmp edi, 11; ja 5f",
    "or edi, 1; cmp edi, 3; je 5f",
    "mov rax, [rip + 2b]; add rax, [rsi + 8]",
    "xor edx, edx; mov ecx, 1000000000; div rcx",
    "add [rsi], rax; mov [rsi + 8], rdx; xor eax, eax",
    "5: ret",
    // gettimeofday
    ".org 2b + 112",
    "test rsi, rsi; jz 6f",
    "mov qword ptr [rsi], 0",
    "6: test rdi, rdi; jz 7f",
    "push rdi; mov rsi, rdi; xor edi, edi; call 4b; pop rdi",
    "mov rax, [rdi + 8]; xor edx, edx; mov ecx, 1000; div rcx; mov [rdi + 8], rax",
    "7: xor eax, eax; ret",
    // time, from the coarse clock
    ".org 2b + 192",
    "push rdi; sub rsp, 16; mov rsi, rsp; mov edi, 5; call 4b",
    "pop rax; pop rdi; pop rdi",
    "test rdi, rdi; jz 8f",
    "mov [rdi], rax",
    "8: ret",
    ".org 2b + 256",
    ".popsection",
);

// SAFETY: the assembly above defines exactly so many bytes, which nothing writes.
unsafe extern "C" {
    safe static curfew_vdso_patch: [u8; SIZE];
}

/// The vDSO of one process. A child that is forked has its parent's.
#[derive(Debug)]
pub(super) struct Vdso {
    pub code: Range<u64>,
    memory: KeptFile,
}

/// This kernel's vDSO with the patch, and the offsets at which it differs.
struct Image {
    symbols: (u64, Vec<u8>),
    patch: [u8; SIZE],
    length: u64,
}

impl Vdso {
    /// Patches a process that has just run `exec`. A kernel may have no vDSO at all.
    pub fn patch(process: Pid, lead: Duration) -> io::Result<Option<Self>> {
        static IMAGE: OnceLock<Option<Image>> = OnceLock::new();
        let vector = fs::read(proc::folder(process).join("auxv"))?;
        let words: Vec<_> = vector.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
        let entry = words.as_chunks().0.iter().find(|[key, _]| *key == libc::AT_SYSINFO_EHDR);
        let Some(&[_, start]) = entry else { return Ok(None) };
        let memory = open_memory(process)?;
        let image = IMAGE.get_or_init(Image::of_this_process).as_ref();
        let image =
            image.ok_or_else(|| io::Error::other("this kernel's vDSO has no room for a patch"))?;
        let mut patch = image.patch;
        patch[..8].copy_from_slice(&nanoseconds(lead));
        memory.write_all_at(&patch, start + image.length - SIZE as u64)?;
        memory.write_all_at(&image.symbols.1, start + image.symbols.0)?;
        Ok(Some(Self { code: start..start + image.length, memory: KeptFile::default() }))
    }

    pub fn for_child(&self) -> Self {
        Self { code: self.code.clone(), memory: KeptFile::default() }
    }

    /// `thread` is any live one of the process.
    pub fn set_lead(&mut self, thread: Pid, lead: Duration) -> io::Result<()> {
        let write =
            |memory: &File| memory.write_all_at(&nanoseconds(lead), self.code.end - SIZE as u64);
        self.memory.with(|| open_memory(thread), write)
    }
}

fn nanoseconds(lead: Duration) -> [u8; 8] {
    (lead.as_nanos() as u64).to_ne_bytes()
}

fn open_memory(thread: Pid) -> io::Result<File> {
    File::options().write(true).open(proc::folder(thread).join("mem"))
}

impl Image {
    fn of_this_process() -> Option<Self> {
        let maps = String::from_utf8_lossy(&fs::read("/proc/self/maps").ok()?).into_owned();
        let range = maps.lines().find(|line| line.ends_with("[vdso]"))?.split(' ').next()?;
        let (start, end) = range.split_once('-')?;
        let [start, end] = [start, end].map(|address| u64::from_str_radix(address, 16).ok());
        let mut bytes = vec![0; (end? - start?) as usize];
        File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start?).ok()?;
        Self::of(&bytes)
    }

    fn of(bytes: &[u8]) -> Option<Self> {
        let header = FileHeader64::<Le>::parse(bytes).ok()?;
        let length = (bytes.len() as u64).next_multiple_of(PAGE);
        let place = length - SIZE as u64;
        let segments = header.program_headers(Le, bytes).ok()?;
        if segments.iter().any(|segment| segment.p_offset(Le) + segment.p_filesz(Le) > place) {
            return None;
        }
        let table = header.sections(Le, bytes).ok()?.symbols(Le, bytes, SHT_DYNSYM).ok()?;
        let (mut symbols, mut patch): (Vec<Sym64<Le>>, _) =
            (table.symbols().into(), curfew_vdso_patch);
        for symbol in &mut symbols {
            let name = symbol.name(Le, table.strings()).ok()?;
            let name = name.strip_prefix(b"__vdso_").unwrap_or(name);
            let Some(function) = FUNCTIONS.iter().find(|function| function.0 == name) else {
                continue;
            };
            if *function == FUNCTIONS[0] {
                patch[8..16]
                    .copy_from_slice(&symbol.st_value(Le).wrapping_sub(place).to_ne_bytes());
            }
            symbol.st_value.set(Le, place + function.1);
        }
        let offset = table.symbols().as_ptr().addr() - bytes.as_ptr().addr();
        Some(Self {
            symbols: (offset as u64, object::bytes_of_slice(&symbols).into()),
            patch,
            length,
        })
    }
}
