//! The arguments of a trapped system call, as types.
//!
//! The program vouches for its addresses, as it would to the kernel. The one unsafe step is to give a
//! register its type, and only the table of system calls takes it. The models need no `unsafe` to
//! read and write. A bad address crashes the program, where Linux would return `EFAULT`.

use core::ffi::{CStr, c_char};
use core::ptr;
use core::sync::atomic::AtomicU32;

/// A parameter of a model.
pub trait Argument {
    /// Takes as many registers from `next` as the type needs.
    ///
    /// # Safety
    ///
    /// Whenever the result is read or written, its address must be null or valid for that.
    unsafe fn take(next: &mut impl FnMut() -> usize) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Argument for $number {
            unsafe fn take(next: &mut impl FnMut() -> usize) -> Self {
                next() as Self
            }
        }
    )*};
}

numbers!(i32, u32, usize);

/// An address of the program's, which may be null. Only with `WRITES` may the call write there.
#[repr(transparent)]
pub struct Pointer<T, const WRITES: bool>(*mut T);

pub type In<T> = Pointer<T, false>;
pub type Out<T> = Pointer<T, true>;
pub type Path = In<c_char>;
/// The word that the kernel clears when a thread is gone. The C library keeps it until another thread
/// has seen that.
pub type ExitWord = In<AtomicU32>;

impl<T, const WRITES: bool> Copy for Pointer<T, WRITES> {}

impl<T, const WRITES: bool> Clone for Pointer<T, WRITES> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const WRITES: bool> Argument for Pointer<T, WRITES> {
    unsafe fn take(next: &mut impl FnMut() -> usize) -> Self {
        Self(ptr::with_exposed_provenance_mut(next()))
    }
}

impl<T, const WRITES: bool> Pointer<T, WRITES> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn address(self) -> usize {
        self.0.addr()
    }
}

impl<T: Copy, const WRITES: bool> Pointer<T, WRITES> {
    pub fn read(self) -> Option<T> {
        // SAFETY: the caller of `take` vouched for the address.
        (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }
}

impl<T> Out<T> {
    /// Does nothing if the address is null.
    pub fn write(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the caller of `take` vouched for the address.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

impl Path {
    /// Whether its last part is `name`.
    pub fn has_name(self, name: &str) -> bool {
        // SAFETY: the caller of `take` vouched for the string.
        let path = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes());
        path.and_then(|path| path.rsplit(|&byte| byte == b'/').next()) == Some(name.as_bytes())
    }
}

impl ExitWord {
    pub fn get(&self) -> Option<&AtomicU32> {
        // SAFETY: the caller of `take` vouched for the address.
        unsafe { self.0.as_ref() }
    }
}

/// An array that the call writes: its address in one register, and its length in the next.
#[derive(Clone, Copy)]
pub struct OutArray<T>(*mut T, usize);

impl<T> Argument for OutArray<T> {
    unsafe fn take(next: &mut impl FnMut() -> usize) -> Self {
        Self(ptr::with_exposed_provenance_mut(next()), next())
    }
}

impl<T> OutArray<T> {
    pub fn elements(self) -> impl Iterator<Item = Out<T>> {
        (0..self.1).map(move |index| Pointer(self.0.wrapping_add(index)))
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn len(self) -> usize {
        self.1
    }
}

/// The first four arguments of `select`: a number of descriptors, and three sets of that many bits.
#[derive(Clone, Copy)]
pub struct FdSets {
    pub count: i32,
    sets: [*mut u64; 3],
}

impl Argument for FdSets {
    unsafe fn take(next: &mut impl FnMut() -> usize) -> Self {
        Self {
            count: next() as i32,
            sets: [(); 3].map(|()| ptr::with_exposed_provenance_mut(next())),
        }
    }
}

impl FdSets {
    /// How many descriptors the C library's sets have room for.
    pub const MAX: i32 = 1024;

    pub fn addresses(self) -> [usize; 3] {
        self.sets.map(|set| set.addr())
    }

    /// A set that is not given is empty.
    pub fn copy(self) -> [[u64; Self::MAX as usize / 64]; 3] {
        let words = (self.count.max(0) as usize).div_ceil(64);
        let word = |set: *mut u64, index| Pointer::<_, true>(set.wrapping_add(index)).read();
        self.sets.map(|set| {
            let is_given = |index| !set.is_null() && index < words;
            core::array::from_fn(
                |index| if is_given(index) { word(set, index).unwrap_or(0) } else { 0 },
            )
        })
    }
}
