//! Making a system call by its number, and acting once a thread is blocked in one.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{env, fs, io, mem, ptr, thread};

use libc::*;

/// Makes a system call. It gives the result, or the error's number with a minus.
macro_rules! call {
    ($number:expr $(, $argument:expr)*) => {{
        let mut all = [0; 6];
        let given: &[usize] = &[$($argument as usize),*];
        all[..given.len()].copy_from_slice(given);
        $crate::support::call($number, all)
    }};
}

/// Prints expressions with their values.
macro_rules! show {
    ($($value:expr),*) => {{
        $(println!("{}: {} = {:?}", line!(), stringify!($value), $value);)*
    }};
}

pub fn call(number: c_long, [a, b, c, d, e, f]: [usize; 6]) -> i64 {
    // SAFETY: each topic passes the addresses of its own variables, of the call's types.
    match unsafe { syscall(number, a, b, c, d, e, f) } {
        -1 => -i64::from(io::Error::last_os_error().raw_os_error().unwrap()),
        result => result,
    }
}

/// Does `wait`, and has another thread do `act` once this one is blocked in it.
pub fn when_blocked<T>(wait: impl FnOnce() -> T, act: impl FnOnce() + Send) -> T {
    let stat = fs::canonicalize("/proc/thread-self/stat").unwrap();
    let is_waiting = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            // Under curfew every other thread looks asleep, but a sleep ends only once they all are.
            loop {
                thread::sleep(Duration::from_millis(1));
                if is_waiting.load(SeqCst) && fs::read_to_string(&stat).unwrap().contains(") S ") {
                    return act();
                }
            }
        });
        is_waiting.store(true, SeqCst);
        wait()
    })
}

/// Does `wait`, and sends this thread USR1 once it is blocked.
pub fn interrupted<T>(wait: impl FnOnce() -> T) -> T {
    let me = call!(SYS_gettid);
    when_blocked(wait, || send_signal(me, SIGUSR1))
}

pub fn send_signal(thread: i64, signal: c_int) {
    assert_eq!(call!(SYS_tgkill, std::process::id(), thread, signal), 0);
}

static HANDLED: AtomicU32 = AtomicU32::new(0);

/// A handler.
pub extern "C" fn count(_signal: c_int) {
    HANDLED.fetch_add(1, SeqCst);
}

/// How often [`count`] has run since this was last asked.
pub fn handled() -> u32 {
    HANDLED.swap(0, SeqCst)
}

pub fn on_usr1(handler: extern "C" fn(c_int), flags: c_int) {
    // SAFETY: zeros are an action, and the handlers are safe in a signal.
    unsafe {
        let action = sigaction { sa_sigaction: handler as usize, sa_flags: flags, ..mem::zeroed() };
        assert_eq!(sigaction(SIGUSR1, &action, ptr::null_mut()), 0);
    }
}

pub const USR1: u64 = 1 << (SIGUSR1 - 1);
pub const MILLISECOND: timespec = timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// Changes this thread's mask, and gives the old one.
pub fn mask(how: c_int, set: u64) -> u64 {
    let mut old = 0_u64;
    assert_eq!(call!(SYS_rt_sigprocmask, how, &raw const set, &raw mut old, 8), 0);
    old
}

/// The end to read and the end to write.
pub fn new_pipe() -> [c_int; 2] {
    let mut ends = [0; 2];
    assert_eq!(call!(SYS_pipe, &raw mut ends), 0);
    ends
}

pub fn put(fd: c_int, bytes: &[u8]) {
    assert_eq!(call!(SYS_write, fd, bytes.as_ptr(), bytes.len()), bytes.len() as i64);
}

pub fn vector(bytes: &mut [u8]) -> iovec {
    iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() }
}

pub fn message(vectors: &mut [iovec]) -> msghdr {
    // SAFETY: zeros are a message with nothing in it.
    msghdr { msg_iov: vectors.as_mut_ptr(), msg_iovlen: vectors.len(), ..unsafe { mem::zeroed() } }
}

/// What one `read` gives.
pub fn take(fd: c_int) -> Result<String, i64> {
    let mut bytes = [0_u8; 64];
    let length = call!(SYS_read, fd, &raw mut bytes, bytes.len());
    Ok(String::from_utf8_lossy(&bytes[..usize::try_from(length).or(Err(length))?]).into())
}

/// Does `work` in a new and empty current folder.
pub fn in_empty_folder(work: impl FnOnce()) {
    let folder = env::temp_dir().join(format!("parity-{}", std::process::id()));
    fs::create_dir(&folder).unwrap();
    env::set_current_dir(&folder).unwrap();
    work();
    fs::remove_dir_all(folder).unwrap();
}

/// Does `wait`, sends this thread USR1 once it is blocked, and does `act` after the handler.
pub fn interrupted_and_then<T>(wait: impl FnOnce() -> T, act: impl FnOnce() + Send) -> T {
    let me = call!(SYS_gettid);
    when_blocked(wait, || {
        send_signal(me, SIGUSR1);
        while handled() == 0 {
            thread::yield_now();
        }
        act();
    })
}
