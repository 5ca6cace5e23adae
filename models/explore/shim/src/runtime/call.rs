//! A system call of the program's, which has been trapped.
//!
//! The program vouches for its addresses, as it would to the kernel. That is why reading and writing
//! through them is safe here.

use core::ptr;

use super::linux::{Context, Timespec};
use super::system;

#[derive(Clone, Copy)]
pub struct Call {
    pub number: usize,
    arguments: [usize; 6],
    pub site: u64,
}

impl Call {
    pub fn trapped(context: &Context, site: u64) -> Self {
        let Context { rax, rdi, rsi, rdx, r10, r8, r9, .. } = *context;
        Self { number: rax, arguments: [rdi, rsi, rdx, r10, r8, r9], site }
    }

    pub fn argument(&self, index: usize) -> usize {
        self.arguments[index]
    }

    /// An argument of C's type `int`, whose upper half may be anything.
    pub fn int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    /// The same call with another argument. If that is an address, it stands for the same type.
    pub fn with(mut self, index: usize, value: usize) -> Self {
        self.arguments[index] = value;
        self
    }

    /// Another call that takes the same arguments.
    pub fn numbered(self, number: usize) -> Self {
        Self { number, ..self }
    }

    pub fn make(self) -> isize {
        // SAFETY: the program vouches for its arguments.
        unsafe { system::call(self.number, self.arguments) }
    }

    /// What an argument points to, unless it is null.
    pub fn read<T: Copy>(&self, index: usize) -> Option<T> {
        let pointer = ptr::with_exposed_provenance::<T>(self.arguments[index]);
        // SAFETY: the program vouches for the address, and `T` is the type that the call gives it.
        (!pointer.is_null()).then(|| unsafe { pointer.read_unaligned() })
    }

    /// Writes where an argument points, unless it is null.
    pub fn write<T>(&self, index: usize, value: T) {
        let pointer = ptr::with_exposed_provenance_mut::<T>(self.arguments[index]);
        if !pointer.is_null() {
            // SAFETY: as for reading.
            unsafe { pointer.write_unaligned(value) };
        }
    }

    /// The same call, with an argument pointing so many bytes further.
    pub fn advanced(self, index: usize, bytes: usize) -> Self {
        self.with(index, self.arguments[index] + bytes)
    }

    pub fn nanos(&self, index: usize) -> Option<u64> {
        self.read(index).map(Timespec::as_nanos)
    }
}
