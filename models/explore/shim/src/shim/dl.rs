//! Looks symbols up with the dynamic linker.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;

const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
const RTLD_LAZY: c_int = 1;
const RTLD_NOLOAD: c_int = 4;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
}

/// The address of the function that the program would call if the shim had none of this name.
pub fn next_definition(name: &CStr) -> usize {
    // SAFETY: the name is a C string.
    unsafe { dlsym(RTLD_NEXT, name.as_ptr()) }
}

/// The address of a function of the vDSO, or 0 if this kernel has none of that name.
pub fn in_vdso(name: &CStr) -> usize {
    // SAFETY: the names are C strings, and nothing new is loaded.
    unsafe { dlsym(dlopen(c"linux-vdso.so.1".as_ptr(), RTLD_LAZY | RTLD_NOLOAD), name.as_ptr()) }
}

#[cfg(test)]
#[test]
fn the_constants_are_the_c_librarys() {
    assert_eq!(
        (RTLD_NEXT, RTLD_LAZY, RTLD_NOLOAD),
        (libc::RTLD_NEXT, libc::RTLD_LAZY, libc::RTLD_NOLOAD)
    );
}
