//! What a child does as C code would.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::{ptr, thread};

/// It has no effect in a process that has run its last handler already.
pub fn at_exit(callback: extern "C" fn()) {
    // SAFETY: the callback is a plain function.
    unsafe { libc::atexit(callback) };
}

pub fn exit(status: i32) -> ! {
    // SAFETY: that curfew makes this safe beside other exits is what the tests are about.
    unsafe { libc::exit(status) }
}

/// The line stays in C's buffer until something flushes it.
pub fn buffer(line: &CStr) {
    // SAFETY: standard output is open, and each text ends in a zero.
    unsafe {
        let stream = libc::fdopen(libc::STDOUT_FILENO, c"w".as_ptr());
        libc::fputs(line.as_ptr(), stream);
    }
}

/// Returns once a new thread holds the lock of C's standard input and is about to block on it.
pub fn block_a_thread_in_getchar() {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdinp")]
        static stdin: *mut libc::FILE;
        fn flockfile(stream: *mut libc::FILE);
    }
    let (locked, is_locked) = std::sync::mpsc::channel();
    thread::spawn(move || {
        // SAFETY: the stream is open, and its lock is recursive.
        unsafe {
            flockfile(stdin);
            locked.send(()).unwrap();
            libc::getchar();
        }
    });
    is_locked.recv().unwrap();
}

/// Has the calling thread call `exit(5)` at its end, after the standard library has destroyed its
/// handle. macOS does things in that order in every `exit`.
pub fn exit_without_thread_handle() {
    use std::sync::atomic::{AtomicU64, Ordering};
    static KEY: AtomicU64 = AtomicU64::new(0);
    /// The value counts the rounds of destructors, and the standard library's comes in the first.
    unsafe extern "C" fn destroy(round: *mut c_void) {
        if round.addr() == 2 {
            exit(5);
        }
        // SAFETY: the key exists, and the value is never dereferenced.
        unsafe {
            libc::pthread_setspecific(KEY.load(Ordering::Relaxed) as _, ptr::without_provenance(2))
        };
    }
    let mut key = 0;
    // SAFETY: as above.
    unsafe {
        assert_eq!(libc::pthread_key_create(&raw mut key, Some(destroy)), 0);
        KEY.store(key as _, Ordering::Relaxed);
        libc::pthread_setspecific(key, ptr::without_provenance(1));
    }
}
