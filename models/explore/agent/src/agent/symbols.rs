//! The names under which the JVM's libraries export their functions. A native method that is bound as
//! the JVM boots can be known by nothing else.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
    /// It writes a file's name and address, and then a symbol's.
    fn dladdr(address: usize, found: &mut [*const c_char; 4]) -> c_int;
}

/// The address of a function of the JVM itself, or 0.
pub fn address(name: &CStr) -> usize {
    // SAFETY: a null library means all that are global, and the name is a C string.
    unsafe { dlsym(null_mut(), name.as_ptr()) }
}

/// Whether the function at `address` has this name, in any library.
pub fn is_named(address: usize, name: &CStr) -> bool {
    let mut found = [null(); 4];
    // SAFETY: the array has the layout of a `Dl_info`, whose name is null or a C string.
    unsafe {
        dladdr(address, &mut found) != 0 && !found[2].is_null() && CStr::from_ptr(found[2]) == name
    }
}
