//! Tells whether a real thread has used any of the program's thread-locals.
//!
//! They all lie in one block of memory for each thread, and the first use of any that matters
//! changes that block. Elsewhere than on Linux, every thread is taken to have used them.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

/// The calling thread's block, as it was at one moment.
pub(crate) struct Snapshot {
    block: usize,
    bytes: Vec<MaybeUninit<u8>>,
}

impl Snapshot {
    pub fn take() -> Option<Self> {
        let (block, size) = block()?;
        // SAFETY: the block has this size, and any bytes may be read as uninitialised ones.
        let bytes = unsafe { &*ptr::slice_from_raw_parts(block.cast(), size) }.to_vec();
        Some(Self { block: block.expose_provenance(), bytes })
    }

    /// Only the thread that took it may ask.
    pub fn is_unchanged(&self) -> bool {
        let (now, before) = (ptr::with_exposed_provenance(self.block), self.bytes.as_ptr().cast());
        // SAFETY: both are this long. Unlike Rust, C may read padding.
        unsafe { libc::memcmp(now, before, self.bytes.len()) == 0 }
    }
}

#[cfg(target_os = "linux")]
fn block() -> Option<(*const u8, usize)> {
    use std::ffi::{c_int, c_void};

    /// The first object is the program itself, so it stops there.
    unsafe extern "C" fn look(
        info: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the C library describes a loaded object, and `found` is the caller's variable.
        unsafe {
            let headers = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            let size =
                headers.iter().find(|header| header.p_type == libc::PT_TLS).map(|tls| tls.p_memsz);
            let block = (*info).dlpi_tls_data.cast_const().cast::<u8>();
            *found.cast() = size.filter(|_| !block.is_null()).map(|size| (block, size as usize));
        }
        1
    }
    let mut found: Option<(*const u8, usize)> = None;
    // SAFETY: the callback writes only that variable, with its type.
    unsafe { libc::dl_iterate_phdr(Some(look), (&raw mut found).cast()) };
    found
}

#[cfg(not(target_os = "linux"))]
fn block() -> Option<(*const u8, usize)> {
    None
}
