//! Dropping output that nobody can read, once shutdown has begun.
//!
//! Ctrl-C also ends the `cat` in `prog | cat`, and HUP means that the terminal is gone. `println!` panics
//! when its `write` fails, which would skip the rest of a hook. Only the result of that call can prevent
//! it, so the program is linked with a `write` of curfew's, which passes every call on to the C library.
//!
//! A pipe in place of standard output, with a thread that copies from it, was rejected. What is in such a
//! pipe is lost to an abort or an `exec`, a child that outlives the process loses its output, and a hook no
//! longer finds a terminal. Watching for the reader's end instead leaves a moment in which a print fails.
//!
//! Everything here but `find_next_write` is async-signal-safe.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::mem;
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicBool, Ordering};

use super::sys;

/// Not "C-unwind", a call of which would keep this crate out of programs that abort on a panic.
type Write = unsafe extern "C" fn(c_int, *const c_void, usize) -> isize;

static IS_DROPPED: AtomicBool = AtomicBool::new(false);
/// The `write` that the program would have without curfew. A static program has none.
static mut NEXT_WRITE: Option<Write> = None;

// The symbol is weak, so that a program with a `write` of its own, or with two versions of curfew, still
// links. An alias has to be in the object file of its target, and so in this module.
#[cfg(not(target_vendor = "apple"))]
std::arch::global_asm!(".weak write", ".set write, {}", sym write);

/// Called once, as the program or library is loaded.
pub(super) fn find_next_write() {
    // SAFETY: a function of this name has this type, and no thread of the program's runs yet.
    unsafe {
        let next = libc::dlsym(libc::RTLD_NEXT, c"write".as_ptr());
        NEXT_WRITE = mem::transmute::<*mut c_void, Option<Write>>(next);
    }
}

pub(super) fn drop_from_now_on() {
    sys::disarm_sigpipe();
    IS_DROPPED.store(true, Ordering::Release);
}

/// A C thread may be cancelled in here. The C library can unwind this frame as long as it has no cleanup:
/// no destructor, and not the guard that the ABI "C" would add.
#[cfg_attr(target_vendor = "apple", unsafe(no_mangle))]
unsafe extern "C-unwind" fn write(file: c_int, bytes: *const c_void, count: usize) -> isize {
    // SAFETY: the arguments are the caller's, and the static is written only while loading.
    let written = unsafe { NEXT_WRITE.unwrap_or(write_to_kernel)(file, bytes, count) };
    let is_dropped = written < 0
        && matches!(file, libc::STDOUT_FILENO | libc::STDERR_FILENO)
        && IS_DROPPED.load(Ordering::Acquire)
        && has_no_reader(file);
    if is_dropped { count.cast_signed() } else { written }
}

unsafe extern "C" fn write_to_kernel(file: c_int, bytes: *const c_void, count: usize) -> isize {
    cfg_select! {
        // SAFETY: the arguments are the caller's.
        target_os = "linux" => unsafe { libc::syscall(libc::SYS_write, file, bytes, count) as isize },
        // SAFETY: as above. Other systems have no stable numbers for their calls.
        _ => unsafe {
            libc::writev(file, &libc::iovec { iov_base: bytes.cast_mut(), iov_len: count }, 1)
        },
    }
}

/// Whether that is why the last call on `file` failed. A full or broken disk loses output that somebody
/// wants, so those stay errors.
fn has_no_reader(file: c_int) -> bool {
    let error = errno::errno();
    match error.0 {
        libc::EPIPE | libc::ECONNRESET | libc::ECONNREFUSED | libc::ENOTCONN => true,
        libc::EIO | libc::ENXIO => {
            // SAFETY: it is open, or the error would have been EBADF.
            let modes = sys::terminal_modes(unsafe { BorrowedFd::borrow_raw(file) });
            errno::set_errno(error);
            // A terminal that has hung up refuses this too, but not for being no terminal.
            !modes.is_err_and(|refusal| refusal.raw_os_error() == Some(libc::ENOTTY))
        }
        _ => false,
    }
}
