//! Wraps functions of JVMTI's table, which all agents of a JVM share.

use std::ffi::{c_int, c_void};

use std::sync::OnceLock;

use super::jvmti::Error;

unsafe extern "C" {
    fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int;
}

/// Puts `wrapper` into `slot`, and keeps what was there in `real`.
///
/// # Safety
///
/// `F` must be the type of the function in `slot`, and no other thread may use that.
pub unsafe fn wrap<F: Copy>(slot: *mut usize, real: &OnceLock<F>, wrapper: F) -> Result<(), Error> {
    const PAGE: usize = 4096;
    const READ_AND_WRITE: c_int = 3;
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the page holds data and no code, and the caller vouches for the slot.
    unsafe {
        if mprotect(slot.map_addr(|at| at - at % PAGE).cast(), PAGE, READ_AND_WRITE) != 0 {
            return Err(Error(jni_sys::JNI_ERR));
        }
        let was = slot.cast::<F>().replace(wrapper);
        real.get_or_init(|| was);
    }
    Ok(())
}
