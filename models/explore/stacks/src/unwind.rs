//! Steps from a frame to its caller.

use addr2line::gimli::{
    BaseAddresses, CfaRule, DebugFrame, EhFrame, EhFrameHdr, EndianSlice, FrameDescriptionEntry,
    LittleEndian, RegisterRule, UnwindContext, UnwindSection, X86_64,
};

use crate::process::Process;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Those of a thread's registers that lead to its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// `rip`, which is just after the `syscall` instruction.
    pub ip: u64,
    /// `rsp`.
    pub sp: u64,
    /// `rbp`.
    pub bp: u64,
}

/// How to find the caller of some instruction.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// The caller's stack pointer is `size` above `sp`, or above `bp`. Its `bp` is at an offset from
    /// there, or still in the register.
    Frame {
        from_bp: bool,
        size: i64,
        saved_bp: Option<i64>,
    },
    Outermost,
}

impl Rule {
    pub const FRAME_POINTER: Self = Self::Frame { from_bp: true, size: 16, saved_bp: Some(-16) };
    pub const LEAF: Self = Self::Frame { from_bp: false, size: 8, saved_bp: None };

    pub fn caller(
        self,
        process: &Process,
        Registers { sp, bp, .. }: Registers,
    ) -> Option<Registers> {
        let Self::Frame { from_bp, size, saved_bp } = self else { return None };
        let sp = if from_bp { bp } else { sp }.checked_add_signed(size)?;
        let saved = |offset| process.word(sp.checked_add_signed(offset)?);
        let ip = saved(-8).filter(|&ip| process.code_at(ip).is_some())?;
        Some(Registers { ip, sp, bp: saved_bp.map_or(Some(bp), saved)? })
    }
}

/// A file's call frame information. A section that it lacks is empty.
pub(crate) struct Tables {
    pub bases: BaseAddresses,
    pub eh_frame: Vec<u8>,
    pub eh_frame_hdr: Vec<u8>,
    /// Code that was built with lines but without unwinding has only this.
    pub debug_frame: Vec<u8>,
}

impl Tables {
    pub fn rule(&self, address: u64) -> Option<Rule> {
        let bases = &self.bases;
        let eh = EhFrame::new(&self.eh_frame, LittleEndian);
        let header = EhFrameHdr::new(&self.eh_frame_hdr, LittleEndian).parse(bases, 8).ok();
        // Static programs have no index.
        let entry = match header.as_ref().and_then(|header| header.table()) {
            Some(index) => index.fde_for_address(&eh, bases, address, EhFrame::cie_from_offset),
            None => eh.fde_for_address(bases, address, EhFrame::cie_from_offset),
        };
        if let Ok(entry) = entry {
            return self.evaluate(&eh, &entry, address);
        }
        let debug = DebugFrame::new(&self.debug_frame, LittleEndian);
        let entry = debug.fde_for_address(bases, address, DebugFrame::cie_from_offset).ok()?;
        self.evaluate(&debug, &entry, address)
    }

    fn evaluate<'a>(
        &self,
        section: &impl UnwindSection<Bytes<'a>>,
        entry: &FrameDescriptionEntry<Bytes<'a>>,
        address: u64,
    ) -> Option<Rule> {
        let mut context = UnwindContext::new();
        let row =
            entry.unwind_info_for_address(section, &self.bases, &mut context, address).ok()?;
        // Other rules are those of a thread's start, of `vfork`, and of the return from a signal handler,
        // whose calls were not made by what it interrupted.
        if row.register(X86_64::RA) != Some(RegisterRule::Offset(-8)) {
            return Some(Rule::Outermost);
        }
        // Compilers use other rules where they realign the stack, and then keep a frame pointer.
        let CfaRule::RegisterAndOffset { register, offset: size } = *row.cfa() else { return None };
        let saved_bp = match row.register(X86_64::RBP) {
            Some(RegisterRule::Offset(offset)) => Some(offset),
            _ => None,
        };
        let from_bp = register == X86_64::RBP;
        (from_bp || register == X86_64::RSP).then_some(Rule::Frame { from_bp, size, saved_bp })
    }
}
