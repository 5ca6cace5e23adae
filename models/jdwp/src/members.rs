//! The methods and fields that a class declares.

use crate::ids::{ClassId, Location, MethodId};

const STATIC: i32 = 0x8;
const FINAL: i32 = 0x10;
const SYNCHRONIZED: i32 = 0x20;
const VOLATILE: i32 = 0x40;
const NATIVE: i32 = 0x100;
const ABSTRACT: i32 = 0x400;

/// A method that a class declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    /// The class.
    pub class: ClassId,
    /// The method.
    pub id: MethodId,
    /// Such as `run` or `<init>`.
    pub name: String,
    /// Such as `(J)V`.
    pub descriptor: String,
    pub(crate) modifiers: i32,
}

impl Method {
    /// Its first instruction. A synchronized method has taken its monitor by then.
    pub fn entry(&self) -> Location {
        self.at(0)
    }

    /// The instruction at this offset.
    pub fn at(&self, index: u64) -> Location {
        Location { class: self.class, method: self.id, index }
    }

    /// Whether it is neither native nor abstract, and so can have gates.
    pub fn has_code(&self) -> bool {
        self.modifiers & (NATIVE | ABSTRACT) == 0
    }

    /// Whether it is declared `synchronized`.
    pub fn is_synchronized(&self) -> bool {
        self.modifiers & SYNCHRONIZED != 0
    }
}

/// A field that a class declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) class: ClassId,
    pub(crate) id: u64,
    /// Its name.
    pub name: String,
    /// Such as `Z`.
    pub descriptor: String,
    pub(crate) modifiers: i32,
}

impl Field {
    /// Whether it is declared `static`.
    pub fn is_static(&self) -> bool {
        self.modifiers & STATIC != 0
    }

    /// Whether it is declared `final`.
    pub fn is_final(&self) -> bool {
        self.modifiers & FINAL != 0
    }

    /// Whether it is declared `volatile`.
    pub fn is_volatile(&self) -> bool {
        self.modifiers & VOLATILE != 0
    }
}
