//! Tells a primitive that the compiler put into a `static` from one that a thread made.
//!
//! The first is still as the program's file has it, so a copy of its bytes is a fresh one. That is
//! not so for one in a `static` that was filled later, such as a `LazyLock` of std's, which may own
//! memory. Without Linux's `/proc`, no primitive counts as a `static`.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use foldhash::HashMap;
use parking_lot::Mutex;

/// The writable parts of the program's file that are in memory, each with its offset in the file.
static DATA: LazyLock<Vec<(Range<usize>, u64)>> = LazyLock::new(|| {
    let (Ok(maps), Ok(program)) = (fs::read("/proc/self/maps"), std::env::current_exe()) else {
        return Vec::new();
    };
    let (maps, program) = (String::from_utf8_lossy(&maps), program.to_string_lossy());
    maps.lines().filter(|line| line.ends_with(&*program)).filter_map(writable_mapping).collect()
});

fn writable_mapping(line: &str) -> Option<(Range<usize>, u64)> {
    let mut fields = line.split(' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
    let is_writable = fields.next()?.contains('w');
    is_writable.then_some((range, u64::from_str_radix(fields.next()?, 16).ok()?))
}

/// Whether the program's file has `word` at the place that is mapped to `address`.
pub(super) fn file_has(address: usize, word: u64) -> bool {
    static WORDS: LazyLock<Mutex<HashMap<usize, Option<u64>>>> = LazyLock::new(Mutex::default);
    let Some((range, offset)) = DATA.iter().find(|(range, _)| range.contains(&address)) else {
        return false;
    };
    let read = || {
        let mut bytes = [0; 8];
        let offset = offset + (address - range.start) as u64;
        File::open("/proc/self/exe").ok()?.read_exact_at(&mut bytes, offset).ok()?;
        Some(u64::from_ne_bytes(bytes))
    };
    *WORDS.lock().entry(address).or_insert_with(read) == Some(word)
}
