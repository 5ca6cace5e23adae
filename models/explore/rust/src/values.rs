//! Reads the values of a program that stands still, by their types in its debug information.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use addr2line::gimli::{self, DwAt, EvaluationResult, Location, X86_64};
use nix::libc::AT_ENTRY;
use nix::unistd::Pid;

use crate::dwarf::{Bytes, Entry, Index};

pub(crate) struct Memory {
    file: File,
    /// What loading has added to the addresses in the executable's file.
    shift: u64,
}

impl Memory {
    /// `entry` is the entry point that the executable's file has.
    pub fn open(process: Pid, entry: u64) -> Option<Self> {
        let vector = fs::read(format!("/proc/{process}/auxv")).ok()?;
        let words: Vec<_> = vector.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let [_, loaded] = words.as_chunks().0.iter().find(|[key, _]| *key == AT_ENTRY)?;
        let file = File::open(format!("/proc/{process}/mem")).ok()?;
        Some(Self { file, shift: loaded.wrapping_sub(entry) })
    }

    fn number(&self, address: u64, size: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact_at(bytes.get_mut(..size as usize)?, address).ok()?;
        Some(u64::from_le_bytes(bytes))
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.number(address, 8)
    }

    /// The callers of the function that has this frame pointer, from the innermost on.
    pub fn callers(&self, frame: u64) -> impl Iterator<Item = Call> {
        let caller = |bp: u64| {
            let (outer, sp) = (self.word(bp).filter(|&outer| outer > bp)?, bp + 16);
            Some(Call {
                return_address: self.word(bp + 8)?.wrapping_sub(self.shift),
                sp,
                bp: outer,
            })
        };
        std::iter::successors(caller(frame), move |call| caller(call.bp))
    }
}

/// A function's frame, while it calls another.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    /// As the executable's file has it.
    pub return_address: u64,
    pub sp: u64,
    pub bp: u64,
}

impl Call {
    /// Where a variable of `function` is. One that the compiler keeps in registers is nowhere.
    pub fn address_of(self, variable: &Entry, function: &Entry, memory: &Memory) -> Option<u64> {
        match self.evaluate(variable, gimli::DW_AT_location, function, memory)? {
            Location::Address { address } => Some(address),
            _ => None,
        }
    }

    fn register(self, register: gimli::Register) -> Option<u64> {
        match register {
            X86_64::RSP => Some(self.sp),
            X86_64::RBP => Some(self.bp),
            _ => None,
        }
    }

    fn evaluate<'a>(
        self,
        entry: &Entry<'a>,
        attribute: DwAt,
        function: &Entry,
        memory: &Memory,
    ) -> Option<Location<Bytes<'a>>> {
        let expression = entry.location(attribute, self.return_address - 1)?;
        let mut evaluation = expression.evaluation(entry.unit().encoding());
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(gimli::Value::Generic(self.register(register)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => evaluation
                    .resume_with_memory(gimli::Value::Generic(
                        memory.number(address, size.into())?,
                    )),
                EvaluationResult::RequiresFrameBase if attribute != gimli::DW_AT_frame_base => {
                    let base =
                        self.evaluate(function, gimli::DW_AT_frame_base, function, memory)?;
                    let Location::Register { register } = base else { return None };
                    evaluation.resume_with_frame_base(self.register(register)?)
                }
                _ => return None,
            };
        }
        let [whole] = evaluation.result().try_into().ok()?;
        whole.size_in_bits.is_none().then_some(whole.location)
    }
}

#[derive(Clone)]
pub(crate) struct Value<'a> {
    pub ty: Entry<'a>,
    pub address: u64,
    pub index: &'a Index<'a>,
    pub memory: &'a Memory,
}

impl<'a> Value<'a> {
    fn at(&self, member: &Entry<'a>) -> Option<Self> {
        let address =
            self.address.checked_add(member.number(gimli::DW_AT_data_member_location)?)?;
        Some(Self { ty: member.ty()?, address, ..*self })
    }

    /// Those of a struct or a tuple. A union has none, as nothing says which is valid.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let is_struct = self.ty.tag() == gimli::DW_TAG_structure_type;
        let members = self.ty.children().into_iter();
        let members = members.filter(move |it| is_struct && it.tag() == gimli::DW_TAG_member);
        members.filter_map(|member| Some((member.name(), self.at(&member)?)))
    }

    pub fn field(&self, wanted: &str) -> Option<Self> {
        self.fields().find(|(name, _)| *name == wanted).map(|(_, field)| field)
    }

    /// The variant that an enum or an `async` body is in: its declaration, and its fields as a struct.
    pub fn variant(&self) -> Option<(Entry<'a>, Self)> {
        let part =
            self.ty.children().into_iter().find(|it| it.tag() == gimli::DW_TAG_variant_part)?;
        let mut variants = part.children();
        variants.retain(|it| it.tag() == gimli::DW_TAG_variant);
        let tag_of = |variant: &Entry| variant.number(gimli::DW_AT_discr_value);
        let mut tagged = None;
        if let Some(member) = part.follow(gimli::DW_AT_discr) {
            let field = self.at(&member)?;
            let size = field.ty.number(gimli::DW_AT_byte_size).filter(|&size| size > 0)?;
            let tag = self.memory.number(field.address, size)?;
            let is_it = |value: u64| (value ^ tag) << (64 - 8 * size) == 0;
            tagged = variants.iter().find(|it| tag_of(it).is_some_and(is_it));
        }
        let variant = tagged.or_else(|| variants.iter().find(|it| tag_of(it).is_none()))?;
        let member = variant.children().into_iter().next()?;
        self.at(&member).map(|fields| (member, fields))
    }

    /// What a `Box` or a `&mut` points to. No other pointer vouches for its target and owns it alone.
    pub fn target(&self) -> Option<Self> {
        let name = self.ty.name();
        if !name.starts_with("alloc::boxed::Box<") && !name.starts_with("&mut ") {
            return None;
        }
        if self.ty.tag() == gimli::DW_TAG_pointer_type {
            return Some(Self { ty: self.ty.ty()?, address: self.word()?, ..*self });
        }
        let vtable = self.field("vtable")?.word()?.wrapping_sub(self.memory.shift);
        let address = self.field("pointer")?.word()?;
        Some(Self { ty: self.index.implementor(vtable)?, address, ..*self })
    }

    pub fn word(&self) -> Option<u64> {
        self.memory.word(self.address)
    }
}
