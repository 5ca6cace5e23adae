//! Reads the map of compiled functions that Node writes for `perf`.

use std::fs::{self, File};
use std::io::Read;

use crate::Frame;
use crate::process::Process;

const MAX_MAP: u64 = 1 << 28;

pub(crate) fn map(process: &Process) -> Option<String> {
    let path = process.file(format!("/tmp/perf-{}.map", process.own_id()?).as_ref());
    // Opening a FIFO would block.
    fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_MAP).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

/// The function at an address, if it comes from a file.
pub(crate) fn frame(map: &str, address: u64) -> Option<Frame> {
    let hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok();
    // The memory of collected code is used again, so the last entry holds.
    let entry = map.lines().rev().find_map(|line| {
        let mut fields = line.splitn(3, ' ');
        let offset = address.checked_sub(hex(fields.next()?)?)?;
        (offset < hex(fields.next()?)?).then(|| fields.next())?
    })?;
    // As in `JS:~save /app/server.js:3:14`, where the mark stands for the compiler.
    let entry = entry.split_once(':')?.1;
    let entry = entry.strip_prefix("o+").or(entry.strip_prefix("o*")).unwrap_or(entry);
    let entry = entry.trim_start_matches(['~', '^', '+', '*', '\'']);
    let (name, place) = entry.split_at(entry.find(" file:///").or_else(|| entry.find(" /"))?);
    let is_number = |part: &&str| part.parse::<usize>().is_ok();
    let numbers: Vec<_> = place.rsplit(':').take(2).take_while(is_number).collect();
    let file = place[1..].rsplitn(numbers.len() + 1, ':').last()?;
    let file = file.strip_prefix("file://").map_or_else(|| file.into(), decode_url);
    // The line is the function's first, which a report must not take for that of the call.
    let function = match name {
        "" => format!("<anonymous at line {}>", numbers.last()?),
        name => name.into(),
    };
    Some(Frame { function, file: Some(file.into()), line: None })
}

fn decode_url(path: &str) -> String {
    let mut parts = path.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_entry_for_an_address_names_its_function() {
        let map = "100 10 JS:~old /app/a.js:1:1\n100 10 JS:o*'get size /my app/a.js:3:14\n\
            0x200 10 JS:^ file:///my%20app/b.mjs:7:2\n300 10 LazyCompile:~save /app/c.js:9\n\
            400 10 JS:~writeSync node:fs:441:22\n500 10 Builtin:JSEntry\n600 1";
        let at = |address| {
            super::frame(map, address)
                .map(|f| format!("{} in {}", f.function, f.file.unwrap().display()))
        };
        assert_eq!(at(0x10f).unwrap(), "get size in /my app/a.js");
        assert_eq!(at(0x200).unwrap(), "<anonymous at line 7> in /my app/b.mjs");
        assert_eq!(at(0x300).unwrap(), "save in /app/c.js");
        assert_eq!([0x110, 0x400, 0x500, 0x600].map(at), [None, None, None, None]);
    }
}
