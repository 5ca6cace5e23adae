//! Finds the instructions through which threads meet, in the format of the JVM specification's
//! chapters 4 and 6.

use bytes::{Buf, Bytes};

use crate::error::{Error, Result};
use crate::ids::Location;
use crate::members::Method;
use crate::wire::take;

/// A field or a method, as an instruction names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Such as `java.lang.Thread`. The member may be inherited by this class, or overridden below it.
    pub class: String,
    /// Such as `join`.
    pub name: String,
    /// Such as `(J)V`.
    pub descriptor: String,
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    /// Begins a `synchronized` block.
    MonitorEnter,
    /// Ends one.
    MonitorExit,
    /// Calls a method. Making a lambda is no call.
    Call(Member),
    /// Reads a field.
    Read(Member),
    /// Writes a field.
    Write(Member),
    /// Returns from the method.
    Return,
}

impl Op {
    /// The field or the method that it uses.
    pub fn member(&self) -> Option<&Member> {
        let (Self::Call(member) | Self::Read(member) | Self::Write(member)) = self else {
            return None;
        };
        Some(member)
    }
}

/// An instruction that a gate might be wanted at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// Where it is.
    pub at: Location,
    /// Where the next one is, unless this is a return.
    pub after: Location,
}

/// A method, and those of its instructions that are an [`Op`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// The method.
    pub method: Method,
    /// The instructions, in their order.
    pub instructions: Vec<Instruction>,
}

impl Code {
    pub(crate) fn decode(method: Method, code: &[u8], pool: &Pool) -> Result<Self> {
        let instructions = ops(code, pool)
            .ok_or_else(|| Error::Unsupported(format!("the bytecode of {}", method.name)))?
            .into_iter()
            .map(|(op, at, after)| Instruction { op, at: method.at(at), after: method.at(after) })
            .collect();
        Ok(Self { method, instructions })
    }
}

/// Each op, with its offset and the next instruction's.
fn ops(code: &[u8], pool: &Pool) -> Option<Vec<(Op, u64, u64)>> {
    let mut ops = Vec::new();
    let mut at = 0;
    while at < code.len() {
        let after = at + length(code, at)?;
        let member = || pool.member(code.get(at + 1..)?.try_get_u16().ok()?);
        let op = match code[at] {
            0xac..=0xb1 => Some(Op::Return),
            0xb2 | 0xb4 => Some(Op::Read(member()?)),
            0xb3 | 0xb5 => Some(Op::Write(member()?)),
            0xb6..=0xb9 => Some(Op::Call(member()?)),
            0xc2 => Some(Op::MonitorEnter),
            0xc3 => Some(Op::MonitorExit),
            _ => None,
        };
        ops.extend(op.map(|op| (op, at as u64, after as u64)));
        at = after;
    }
    Some(ops)
}

/// The length of the instruction at this offset, with its operands.
fn length(code: &[u8], at: usize) -> Option<usize> {
    const TABLE_SWITCH: u8 = 0xaa;
    const LOOKUP_SWITCH: u8 = 0xab;
    const WIDE: u8 = 0xc4;
    const INCREMENT: u8 = 0x84;
    // The operands of a switch are words, which begin at a multiple of four.
    let words = (at + 1).next_multiple_of(4);
    let word = |n: usize| code.get(words + 4 * n..)?.try_get_i32().ok().map(i64::from);
    let with_words = |count: i64| Some(words - at + 4 * usize::try_from(count).ok()?);
    match code[at] {
        TABLE_SWITCH => with_words(3 + word(2)? - word(1)? + 1),
        LOOKUP_SWITCH => with_words(2 + 2 * word(1)?),
        WIDE => Some(if *code.get(at + 1)? == INCREMENT { 6 } else { 4 }),
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => Some(2),
        0x11 | 0x13 | 0x14 | INCREMENT | 0x99..=0xa8 | 0xb2..=0xb8 => Some(3),
        0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => Some(3),
        0xc5 => Some(4),
        0xb9 | 0xba | 0xc8 | 0xc9 => Some(5),
        0xca.. => None,
        _ => Some(1),
    }
}

enum Constant {
    Text(Bytes),
    Class(u16),
    /// A class with a name and type, or a name with a descriptor.
    Pair(u16, u16),
    Other,
}

/// The constants of a class, which its instructions refer to by number.
pub(crate) struct Pool(Vec<Constant>);

impl Pool {
    pub fn parse(mut bytes: Bytes) -> Result<Self> {
        // They are numbered from one.
        let mut constants = vec![Constant::Other];
        while bytes.has_remaining() {
            let constant = match bytes.try_get_u8()? {
                1 => {
                    let length = bytes.try_get_u16()?;
                    Constant::Text(take(&mut bytes, length.into())?)
                }
                7 => Constant::Class(bytes.try_get_u16()?),
                9..=12 => Constant::Pair(bytes.try_get_u16()?, bytes.try_get_u16()?),
                tag => {
                    let length = match tag {
                        8 | 16 | 19 | 20 => 2,
                        15 => 3,
                        3 | 4 | 17 | 18 => 4,
                        5 | 6 => 8,
                        _ => return Err(Error::Unsupported(format!("a constant of kind {tag}"))),
                    };
                    take(&mut bytes, length)?;
                    if length == 8 {
                        // A long or a double takes two numbers.
                        constants.push(Constant::Other);
                    }
                    Constant::Other
                }
            };
            constants.push(constant);
        }
        Ok(Self(constants))
    }

    fn member(&self, number: u16) -> Option<Member> {
        let (class, name_and_type) = self.pair(number)?;
        let (name, descriptor) = self.pair(name_and_type)?;
        let Constant::Class(class) = self.0.get(usize::from(class))? else { return None };
        let class = self.text(*class)?.replace('/', ".");
        Some(Member { class, name: self.text(name)?, descriptor: self.text(descriptor)? })
    }

    fn pair(&self, number: u16) -> Option<(u16, u16)> {
        let Constant::Pair(first, second) = self.0.get(usize::from(number))? else { return None };
        Some((*first, *second))
    }

    fn text(&self, number: u16) -> Option<String> {
        let Constant::Text(text) = self.0.get(usize::from(number))? else { return None };
        Some(String::from_utf8_lossy(text).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A long, and then `a/B.go()V` as number 3.
    const POOL: &[u8] =
        b"\x05\0\0\0\0\0\0\0\x01\x0a\0\x04\0\x05\x07\0\x06\x0c\0\x07\0\x08\x01\0\x03a/B\x01\0\x02go\x01\0\x03()V";

    fn decode(code: &[u8]) -> Option<Vec<(Op, u64, u64)>> {
        ops(code, &Pool::parse(Bytes::from_static(POOL)).unwrap())
    }

    #[test]
    fn a_call_names_its_method() {
        let go = Member { class: "a.B".into(), name: "go".into(), descriptor: "()V".into() };
        let expected = vec![(Op::MonitorEnter, 0, 1), (Op::Call(go), 1, 4), (Op::Return, 4, 5)];
        assert_eq!(decode(&[0xc2, 0xb6, 0, 3, 0xb1]), Some(expected));
    }

    #[test]
    fn operands_are_not_taken_for_instructions() {
        let enter = [0xc2; 4];
        let table = [&[0, 0xaa, 0, 0][..], &enter, &[0, 0, 0, 1], &[0, 0, 0, 2], &enter, &enter];
        let lookup = [&[0xab, 0, 0, 0][..], &enter, &[0, 0, 0, 1], &enter, &enter];
        let wide = [&[0xc4, 0x84][..], &enter, &[0xc4, 0x15, 0xc2, 0xc2, 0x11, 0xc2, 0xc2]];
        for code in [table.concat(), lookup.concat(), wide.concat()] {
            let end = code.len() as u64;
            let ops = decode(&[&code[..], &[0xc3]].concat());
            assert_eq!(ops, Some(vec![(Op::MonitorExit, end, end + 1)]));
        }
    }

    #[test]
    fn broken_code_is_refused() {
        for code in [&[0xb6, 0][..], &[0xb6, 0, 1], &[0xb6, 0, 99], &[0xaa, 0], &[0xfe]] {
            assert_eq!(decode(code), None, "{code:?}");
        }
        assert!(Pool::parse(Bytes::from_static(&POOL[..POOL.len() - 1])).is_err());
    }
}
