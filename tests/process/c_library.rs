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
pub fn buffer(line: &CStr) -> *mut libc::FILE {
    // SAFETY: standard output is open, and each text ends in a zero.
    unsafe {
        let stream = libc::fdopen(libc::STDOUT_FILENO, c"w".as_ptr());
        libc::fputs(line.as_ptr(), stream);
        stream
    }
}

unsafe extern "C" {
    #[cfg_attr(target_vendor = "apple", link_name = "__stdinp")]
    static stdin: *mut libc::FILE;
    fn flockfile(stream: *mut libc::FILE);
}

/// Returns once a new thread holds the lock of the stream that `open` gives, and is about to call `then`.
fn hold(open: fn() -> *mut libc::FILE, then: fn(*mut libc::FILE)) {
    let (locked, is_locked) = std::sync::mpsc::channel();
    thread::spawn(move || {
        let stream = open();
        // SAFETY: the stream is open, and its lock is recursive.
        unsafe { flockfile(stream) };
        locked.send(()).unwrap();
        then(stream);
    });
    is_locked.recv().unwrap();
}

/// Returns once a new thread holds the lock of C's standard input and is about to block on it.
pub fn block_a_thread_in_getchar() {
    // SAFETY: the stream is open.
    hold(|| unsafe { stdin }, |_| _ = unsafe { libc::getchar() });
}

/// The same for a stream that the program has opened, as `popen` does.
pub fn block_a_thread_in_fgetc() {
    // SAFETY: standard input is open, and the mode ends in a zero.
    let open = || unsafe { libc::fdopen(libc::STDIN_FILENO, c"r".as_ptr()) };
    // SAFETY: the stream is open.
    hold(open, |stream| _ = unsafe { libc::fgetc(stream) });
}

/// Returns once a new thread holds, for good, the lock of a stream with a line in its buffer.
pub fn hold_a_stream_with_output() {
    hold(|| buffer(c"buffered by C\n"), |_| crate::harness::idle());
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

/// Has a thread of C's cancelled in a `write`, and says whether that ended it.
pub fn cancel_a_thread_in_write() -> bool {
    type Body = extern "C" fn(*mut c_void) -> *mut c_void;
    type UnwindingBody = extern "C-unwind" fn(*mut c_void) -> *mut c_void;
    unsafe extern "C" {
        fn pthread_cancel(thread: libc::pthread_t) -> libc::c_int;
    }
    extern "C-unwind" fn body(_: *mut c_void) -> *mut c_void {
        // SAFETY: the text has one byte, and this frame has nothing to drop.
        unsafe {
            pthread_cancel(libc::pthread_self());
            libc::write(libc::STDOUT_FILENO, c"x".as_ptr().cast(), 1);
        }
        ptr::null_mut()
    }
    let mut result = ptr::null_mut();
    // SAFETY: the two types differ only in whether they unwind, which the C library expects of a body.
    unsafe {
        let mut thread = std::mem::zeroed();
        let body = std::mem::transmute::<UnwindingBody, Body>(body);
        assert_eq!(libc::pthread_create(&raw mut thread, ptr::null(), body, ptr::null_mut()), 0);
        libc::pthread_join(thread, &raw mut result);
    }
    !result.is_null()
}
