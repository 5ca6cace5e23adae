//! Reads the tables with which Go 1.18 and later walks its own stacks, and which stripping leaves.
//!
//! They are read from memory, starting at the runtime's `moduledata`. In the file, `.gopclntab` has no
//! section of its own after some kinds of linking, and does not say where the inlined calls are. Frames
//! are unwound by their sizes, since the stubs of system calls save no frame pointer.

use std::ops::Range;

use crate::Frame;
use crate::process::Process;
use crate::unwind::Rule;

const GO_1_18: u64 = 0xffff_fff0;
const GO_1_20: u64 = 0xffff_fff1;
const MAX_DATA: u64 = 1 << 28;
const MAX_TABLE: u64 = 1 << 20;
const MAX_NAME: u64 = 4096;
const MAX_INLINED: usize = 100;

// Words of `moduledata`.
const NAMES: usize = 1;
const UNITS: usize = 4;
const FILES: usize = 7;
const VALUES: usize = 10;
const FUNCTIONS: usize = 13;
const INDEX: usize = 16;
const TEXT: usize = 22;
const WORDS: usize = 48;

// Offsets in the record of a function.
const NAME: u64 = 4;
const FRAME_SIZES: u64 = 16;
const FILE_NUMBERS: u64 = 20;
const LINES: u64 = 24;
const TABLE_COUNT: u64 = 28;
const UNIT: u64 = 32;

/// The standard library's folders, for programs built with `-trimpath`.
const STANDARD: &str = "archive bufio bytes cmp compress container context crypto database debug \
    embed encoding errors expvar flag fmt go hash html image index internal io iter log maps math \
    mime net os path plugin reflect regexp runtime slices sort strconv strings sync syscall testing \
    text time unicode unique vendor weak";

pub(crate) struct Go<'a> {
    process: &'a Process,
    module: [u64; WORDS],
    /// Before 1.20, some records had other sizes.
    is_old: bool,
    /// `GOROOT/src/`, as it was in the build.
    standard: String,
}

#[derive(Clone, Copy)]
struct Function {
    entry: u64,
    record: u64,
}

impl<'a> Go<'a> {
    /// `data` is the memory in which `moduledata` lies.
    pub fn find(process: &'a Process, data: Range<u64>) -> Option<Self> {
        let mut bytes = vec![0; data.end.checked_sub(data.start)?.min(MAX_DATA) as usize];
        process.read(data.start, &mut bytes)?;
        let mut words: Vec<_> =
            bytes.as_chunks().0.iter().map(|&w| u64::from_le_bytes(w)).collect();
        words.extend([0; WORDS]);
        // It starts with the addresses of a header and of the names that follow that.
        let mut modules =
            words.array_windows().filter(|w| (1..4096).contains(&w[NAMES].wrapping_sub(w[0])));
        let mut go = modules.find_map(|&module| {
            let magic = u32::from_le_bytes(process.array(module[0])?).into();
            let go = Self { process, module, is_old: magic == GO_1_18, standard: String::new() };
            matches!(magic, GO_1_18 | GO_1_20).then_some(go)
        })?;
        let mut files = vec![0; go.module[FILES + 1].min(MAX_DATA) as usize];
        process.read(go.module[FILES], &mut files)?;
        let files = String::from_utf8_lossy(&files);
        let roots = files.split('\0').filter_map(|file| file.strip_suffix("runtime/proc.go"));
        go.standard = roots.min_by_key(|root| root.len())?.into();
        Some(go)
    }

    pub fn contains(&self, address: u64) -> bool {
        self.function(address).is_some()
    }

    pub fn rule(&self, address: u64) -> Option<Rule> {
        let function = self.function(address)?;
        let [_, flags] = self.process.array(self.tables(function) - 4)?;
        if flags & 1 != 0 {
            return Some(Rule::Outermost);
        }
        let size = self.value(function, self.int(function.record, FRAME_SIZES)?, address)?;
        // The second flag marks a switch of stacks, which only the frame pointer leads across.
        let saved_bp = (size > 0).then_some(-16);
        (flags & 2 == 0).then_some(Rule::Frame { from_bp: false, size: size as i64 + 8, saved_bp })
    }

    /// The frames at an address, from the innermost on, without the standard library and other modules.
    pub fn own_frames(&self, mut address: u64) -> Vec<Frame> {
        let Some(function) = self.function(address) else { return Vec::new() };
        let mut frames = Vec::new();
        for _ in 0..MAX_INLINED {
            let inlined = self.inlined(function, address);
            let name = inlined.map(|(name, _)| name).or_else(|| self.int(function.record, NAME));
            frames.extend(name.and_then(|name| self.own_frame(function, name, address)));
            let Some((_, call)) = inlined else { break };
            address = function.entry.wrapping_add(call);
        }
        frames
    }

    fn own_frame(&self, function: Function, name: u64, address: u64) -> Option<Frame> {
        let value = |table| self.value(function, self.int(function.record, table)?, address);
        let number = self.int(function.record, UNIT)? + value(FILE_NUMBERS)?;
        let file = self.string(FILES, self.int(self.module[UNITS], 4 * number)?)?;
        let (function, line) = (self.string(NAMES, name)?, value(LINES)? as usize);
        let is_standard = match self.standard.as_str() {
            "" => STANDARD.split(' ').any(|folder| file.split('/').next() == Some(folder)),
            root => file.starts_with(root),
        };
        let is_generated = file.starts_with('<') || file.ends_with("_cgo_gotypes.go");
        let is_dependency = file.contains("@v") && !function.starts_with("main.");
        let frame = Frame { function, file: Some(file.into()), line: Some(line) };
        (!is_standard && !is_generated && !is_dependency).then_some(frame)
    }

    fn function(&self, address: u64) -> Option<Function> {
        let offset = address.checked_sub(self.module[TEXT])?;
        let start = |number: u64| self.int(self.module[INDEX], 8 * number);
        // The last entry only marks the end.
        let (mut low, mut high) = (0, self.module[INDEX + 1].min(MAX_DATA).checked_sub(1)?);
        (start(low)?..start(high)?).contains(&offset).then_some(())?;
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if start(middle)? <= offset { &mut low } else { &mut high } = middle;
        }
        let record =
            self.module[FUNCTIONS].checked_add(self.int(self.module[INDEX], 8 * low + 4)?)?;
        // Sums cannot overflow from an address that is readable.
        self.int(record, 0)?;
        Some(Function { entry: self.module[TEXT].wrapping_add(start(low)?), record })
    }

    /// The end of a function's record, where the offsets of its further tables and data are.
    fn tables(&self, function: Function) -> u64 {
        function.record + if self.is_old { 40 } else { 44 }
    }

    /// The name of the function that is inlined at an address, and the offset of its call.
    fn inlined(&self, function: Function, address: u64) -> Option<(u64, u64)> {
        let tables = self.tables(function);
        let count = self.int(function.record, TABLE_COUNT).filter(|&count| count > 2)?;
        let number = self.value(function, self.int(tables, 4 * 2)?, address)?;
        let tree = self.int(tables, 4 * (count + 3))?;
        let (size, name) = if self.is_old { (20, 12) } else { (16, 4) };
        let field = |offset| self.int(self.function_data(), tree + size * number + offset);
        Some((field(name)?, field(name + 4)?))
    }

    /// `moduledata.gofunc`, which moves as releases add fields before it.
    fn function_data(&self) -> u64 {
        // Since 1.27, the address of the types is followed by a length and not by their end.
        let is_new = self.module[38] < self.module[37];
        self.module[if self.is_old {
            38
        } else if is_new {
            43
        } else {
            40
        }]
    }

    /// What a table has for an address, unless it is negative. A table is a list of pairs: the change
    /// of the value, in zigzag form, and the number of addresses for which that holds.
    fn value(&self, function: Function, table: u64, address: u64) -> Option<u64> {
        let start = self.module[VALUES].checked_add(table).filter(|_| table != 0)?;
        let mut bytes = self.process.bytes(start, MAX_TABLE);
        let (mut value, mut end) = (-1, function.entry);
        while end <= address {
            let change =
                varint(&mut bytes).filter(|&change| change != 0 || end == function.entry)?;
            value = i32::wrapping_add(value, (change >> 1) as i32 ^ -((change & 1) as i32));
            end = end.checked_add(varint(&mut bytes)?.into())?;
        }
        value.try_into().ok()
    }

    fn int(&self, base: u64, offset: u64) -> Option<u64> {
        Some(u32::from_le_bytes(self.process.array(base.checked_add(offset)?)?).into())
    }

    fn string(&self, table: usize, offset: u64) -> Option<String> {
        let start =
            self.module[table].checked_add(offset).filter(|_| offset < self.module[table + 1])?;
        String::from_utf8(self.process.bytes(start, MAX_NAME).take_while(|&b| b != 0).collect())
            .ok()
    }
}

fn varint(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
    let mut number = 0;
    for (shift, byte) in (0..32).step_by(7).zip(bytes) {
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
