//! What an executable or a shared object says of its addresses.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use addr2line::Loader;
use addr2line::gimli::BaseAddresses;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSegment, ReadCache};

use crate::Frame;
use crate::process::Mapping;
use crate::unwind::Tables;

/// Its addresses are those that it was linked for.
pub(crate) struct Elf {
    /// Each one's range in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    pub tables: Tables,
    /// The section in which Go's runtime describes the program.
    pub go_data: Option<Range<u64>>,
    loader: Option<Loader>,
}

impl Elf {
    pub fn load(path: &Path) -> Option<Self> {
        // Node is 100 MB, of which little is needed.
        let file = ReadCache::new(File::open(path).ok()?);
        let elf = ElfFile64::<LittleEndian, _>::parse(&file).ok()?;
        let range = |(start, size): (u64, u64)| start..start.saturating_add(size);
        let addresses = |name| elf.section_by_name(name).map(|it| range((it.address(), it.size())));
        let start = |name| addresses(name).unwrap_or_default().start;
        let data = |name| {
            let data = elf.section_by_name(name).and_then(|it| it.uncompressed_data().ok());
            data.unwrap_or_default().into_owned()
        };
        let bases = BaseAddresses::default().set_eh_frame(start(".eh_frame"));
        Some(Self {
            segments: elf.segments().map(|it| (range(it.file_range()), it.address())).collect(),
            tables: Tables {
                bases: bases.set_eh_frame_hdr(start(".eh_frame_hdr")).set_text(start(".text")),
                eh_frame: data(".eh_frame"),
                eh_frame_hdr: data(".eh_frame_hdr"),
                debug_frame: data(".debug_frame"),
            },
            go_data: addresses(".go.module").or_else(|| addresses(".noptrdata")),
            loader: Loader::new(path).ok(),
        })
    }

    /// The file's address for one in `mapping`.
    pub fn address(&self, mapping: &Mapping, address: u64) -> Option<u64> {
        let offset = (address - mapping.addresses.start).checked_add(mapping.offset)?;
        let (range, start) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        start.checked_add(offset - range.start)
    }

    /// From the innermost on: one address has several if calls are inlined.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Some(loader) = &self.loader else { return Vec::new() };
        // The demangler would take C's `w` for the type `wchar_t`.
        let symbol = loader.find_symbol(address).map(|name| {
            if name.starts_with('_') {
                addr2line::demangle_auto(name.into(), None)
            } else {
                name.into()
            }
        });
        let mut frames = Vec::new();
        let mut found = loader.find_frames(address).ok();
        while let Some(frame) = found.as_mut().and_then(|found| found.next().ok()?) {
            let function = frame.function.as_ref().and_then(|function| function.demangle().ok());
            let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
            frames.push(Frame {
                function: function.or_else(|| symbol.clone()).unwrap_or_default().into(),
                file: file.map(Into::into),
                line: line.filter(|&line| line > 0).map(|line| line as usize),
            });
        }
        if frames.is_empty() {
            frames.extend(symbol.map(|name| Frame {
                function: name.into(),
                file: None,
                line: None,
            }));
        }
        frames
    }
}
