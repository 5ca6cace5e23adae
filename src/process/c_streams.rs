//! Flushing C's streams at the end, while other threads may hold their locks.
//!
//! A thread that is blocked in `getchar` holds the lock of its stream. musl's `exit` waits for that
//! lock, and so does glibc's from 2.38 on and wherever that change was backported.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
unsafe extern "C" {
    fn ftrylockfile(stream: *mut libc::FILE) -> libc::c_int;
}

/// Whether the caller has to [`flush`] and end the process itself, since `exit` would hang.
pub(super) fn exit_would_wait_for_stdin() -> bool {
    cfg_select! {
        target_env = "musl" => {
            unsafe extern "C" {
                static stdin: *mut libc::FILE;
                fn funlockfile(stream: *mut libc::FILE);
            }
            // SAFETY: musl never frees this stream, and it is unlocked only if it was locked.
            unsafe {
                let is_held = ftrylockfile(stdin) != 0;
                if !is_held {
                    funlockfile(stdin);
                }
                is_held
            }
        }
        _ => false,
    }
}

/// Keeps the flush at the end of the calling thread's `exit` from waiting for a lock for good.
pub(super) fn prepare_for_exit() {
    // The destructors of shared libraries are still to come, and may wait for a thread that prints.
    // glibc runs a handler that is added now after them.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let _ = super::sys::at_exit(glibc::seize_streams);
}

/// The process has to end next.
pub(super) fn flush() {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            glibc::seize_streams();
            // SAFETY: it takes no argument. It is the flush of `exit`, and closes nothing.
            unsafe { glibc::fcloseall() };
        }
        // musl leaves standard input out of this.
        _ => {
            // SAFETY: a null stream means all streams.
            unsafe { libc::fflush(std::ptr::null_mut()) };
        }
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::thread;
    use std::time::{Duration, Instant};

    use libc::FILE;

    /// How long threads that are writing to streams get to finish, in all.
    const PATIENCE: Duration = Duration::from_secs(1);
    const RETRY_INTERVAL: Duration = Duration::from_millis(1);
    const FSETLOCKING_BYCALLER: c_int = 2;

    unsafe extern "C" {
        pub fn fcloseall() -> c_int;
        fn __freading(stream: *mut FILE) -> c_int;
        fn __fsetlocking(stream: *mut FILE, kind: c_int) -> c_int;
        // The list of open streams. No header declares these, but they are in the ABI since 2.2.
        fn _IO_list_lock();
        fn _IO_iter_begin() -> *mut c_void;
        fn _IO_iter_end() -> *mut c_void;
        fn _IO_iter_next(position: *mut c_void) -> *mut c_void;
        fn _IO_iter_file(position: *mut c_void) -> *mut FILE;
    }

    /// Takes the lock of every stream for good, or else switches its locking off. The locks are
    /// recursive, so the calling thread's flush then waits for none, and no other thread gets between.
    pub extern "C" fn seize_streams() {
        let deadline = Instant::now() + PATIENCE;
        // SAFETY: while the list is locked, its streams stay open. One is flushed without its lock only
        // if the holder is reading, or seems stuck. Before 2.38, `exit` did that to every stream.
        unsafe {
            _IO_list_lock();
            let mut position = _IO_iter_begin();
            while position != _IO_iter_end() {
                let stream = _IO_iter_file(position);
                while super::ftrylockfile(stream) != 0 {
                    if __freading(stream) != 0 || Instant::now() >= deadline {
                        __fsetlocking(stream, FSETLOCKING_BYCALLER);
                        break;
                    }
                    thread::sleep(RETRY_INTERVAL);
                }
                position = _IO_iter_next(position);
            }
        }
    }
}
