//! The few system calls that the standard library does not wrap.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::OnceLock;
use std::time::Duration;
use std::{io, ptr};

use signal_hook::low_level;

use crate::cause::Signal;

fn checked(status: libc::c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub(super) fn at_exit(callback: extern "C" fn()) -> io::Result<()> {
    // SAFETY: the callback is a plain function, which lives as long as the program.
    let status = unsafe { libc::atexit(callback) };
    if status == 0 { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
}

pub(super) fn at_fork_in_child(callback: extern "C" fn()) -> io::Result<()> {
    // SAFETY: as for `at_exit`.
    match unsafe { libc::pthread_atfork(None, None, Some(callback)) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

/// Apple's systems have no such section.
pub(super) const CAN_RUN_AFTER_EXIT_HANDLERS: bool = cfg!(not(target_vendor = "apple"));

/// Has the C library call one `extern "C" fn()` before `main`, and another in `exit`: after the `atexit`
/// handlers and the program's own destructors, and before C's streams are flushed.
macro_rules! run_around_main {
    ($before:path, $after:path) => {
        // SAFETY: both sections hold pointers to functions of this type.
        #[allow(unsafe_code)]
        #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
        #[used]
        static BEFORE_MAIN: extern "C" fn() = $before;

        #[allow(unsafe_code)]
        #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".fini_array.00001"))]
        #[used]
        static AFTER_EXIT_HANDLERS: extern "C" fn() = $after;
    };
}
pub(super) use run_around_main;

/// For a thread that is in `exit` already, which the standard library would abort.
pub(super) fn c_exit(status: i32) -> ! {
    // SAFETY: callers check that this C library allows it.
    unsafe { libc::exit(status) }
}

/// It says no where it cannot tell.
pub(super) fn is_main_thread() -> bool {
    cfg_select! {
        // glibc has a function `gettid` only from 2.30 on.
        // SAFETY: neither call touches memory.
        target_os = "linux" => unsafe {
            libc::syscall(libc::SYS_gettid) == libc::c_long::from(libc::getpid())
        },
        // SAFETY: the call touches no memory.
        target_vendor = "apple" => unsafe { libc::pthread_main_np() == 1 },
        _ => false,
    }
}

/// Sets the action for `signal`, if one is given, and returns the old one.
fn swap_action(signal: Signal, new: Option<&libc::sigaction>) -> io::Result<libc::sigaction> {
    let mut old = MaybeUninit::zeroed();
    // SAFETY: the old action is written over valid zeroes. A new one is the default, one that was read
    // here, or a handler that its author has made async-signal-safe.
    unsafe {
        checked(libc::sigaction(
            signal.number(),
            new.map_or(ptr::null(), ptr::from_ref),
            old.as_mut_ptr(),
        ))?;
        Ok(old.assume_init())
    }
}

fn action(handler: libc::sighandler_t) -> libc::sigaction {
    // SAFETY: zeroes are a valid action, with an empty mask.
    let mut action: libc::sigaction = unsafe { mem::zeroed() };
    action.sa_sigaction = handler;
    action.sa_flags = libc::SA_RESTART;
    action
}

pub(super) fn is_ignored(signal: Signal) -> io::Result<bool> {
    Ok(swap_action(signal, None)?.sa_sigaction == libc::SIG_IGN)
}

/// Adds `handler`, which has to be async-signal-safe, beside any that the signal has.
///
/// signal-hook's first registration for a signal sets its handler and only then stores the action, and
/// between the two it swallows a signal that had no handler. So the first handler is set directly.
/// signal-hook, if it comes later, goes on calling that one.
pub(super) fn add_signal_handler(
    signal: Signal,
    handler: extern "C" fn(libc::c_int),
) -> io::Result<()> {
    if swap_action(signal, None)?.sa_sigaction == libc::SIG_DFL {
        let old = swap_action(signal, Some(&action(handler as libc::sighandler_t)))?;
        if old.sa_sigaction == libc::SIG_DFL {
            return Ok(());
        }
        // Another thread has just set one.
        swap_action(signal, Some(&old))?;
    }
    // SAFETY: the handler is async-signal-safe.
    unsafe { low_level::register(signal.number(), move || handler(signal.number())) }?;
    Ok(())
}

/// Keeps SIGPIPE from ending the process, where the program has given it its default action back.
/// Unlike ignoring it, a handler is not passed on to the programs that hooks run. It is async-signal-safe.
pub(super) fn disarm_sigpipe() {
    extern "C" fn do_nothing(_: libc::c_int) {}
    let signal = Signal::from_number(libc::SIGPIPE);
    if swap_action(signal, None).is_ok_and(|old| old.sa_sigaction == libc::SIG_DFL) {
        _ = swap_action(signal, Some(&action(do_nothing as *const () as libc::sighandler_t)));
    }
}

/// For the calling thread. It is async-signal-safe.
pub(super) fn unblock(signals: &[Signal]) {
    let mut set = MaybeUninit::uninit();
    // SAFETY: the set is initialised before it is read.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal.number());
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, set.as_ptr(), ptr::null_mut());
    }
}

/// Leaves it to the kernel, which knows the default of every signal. It is async-signal-safe.
pub(super) fn take_default_action(signal: Signal) {
    // This fails for KILL, which has no other action.
    _ = swap_action(signal, Some(&action(libc::SIG_DFL)));
    unblock(&[signal]);
    _ = low_level::raise(signal.number());
}

pub(super) fn set_non_blocking(pipe: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: the call touches no memory.
    checked(unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) })
}

/// One `write`, if `file` has room within `limit`. A reader that has gone counts as no room,
/// since writing could raise SIGPIPE.
pub(super) fn write_within(
    file: BorrowedFd<'_>,
    text: &[u8],
    limit: Duration,
) -> io::Result<usize> {
    let mut polled = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
    let milliseconds = limit.as_millis().try_into().unwrap_or(libc::c_int::MAX);
    // SAFETY: the pointer is to one element.
    if unsafe { libc::poll(&raw mut polled, 1, milliseconds) } < 0 {
        return Err(io::Error::last_os_error());
    }
    if polled.revents == 0 || polled.revents & (libc::POLLERR | libc::POLLHUP) != 0 {
        return Ok(0);
    }
    // SAFETY: the pointer is to as many bytes as the call is told.
    let written = unsafe { libc::write(polled.fd, text.as_ptr().cast(), text.len()) };
    usize::try_from(written).map_err(|_| io::Error::last_os_error())
}

/// A value for each thread, which is dropped when the thread ends. Unlike a thread-local, it is not
/// dropped when the thread calls `exit`.
pub(super) struct PerThread<T> {
    /// `None` if the system had no key left.
    key: OnceLock<Option<libc::pthread_key_t>>,
    values: PhantomData<fn() -> T>,
}

impl<T: Clone> PerThread<T> {
    pub const fn new() -> Self {
        Self { key: OnceLock::new(), values: PhantomData }
    }

    /// If the system refuses to keep the value, each call makes a new one.
    pub fn get_or_init(&'static self, make: impl FnOnce() -> T) -> T {
        let Some(key) = *self.key.get_or_init(Self::create_key) else { return make() };
        // SAFETY: the key holds null or a box from below, which only the thread's end frees.
        if let Some(value) = unsafe { libc::pthread_getspecific(key).cast::<T>().as_ref() } {
            return value.clone();
        }
        let value = make();
        // SAFETY: the key exists, and its destructor takes a box of this type.
        unsafe { libc::pthread_setspecific(key, Box::into_raw(Box::new(value.clone())).cast()) };
        value
    }

    fn create_key() -> Option<libc::pthread_key_t> {
        unsafe extern "C" fn free<T>(value: *mut libc::c_void) {
            // SAFETY: the system calls this once for a box, after it has cleared the key.
            drop(unsafe { Box::from_raw(value.cast::<T>()) });
        }
        let mut key = 0;
        // SAFETY: the call only writes the key.
        let status = unsafe { libc::pthread_key_create(&raw mut key, Some(free::<T>)) };
        (status == 0).then_some(key)
    }
}

pub(super) fn terminal_modes(terminal: BorrowedFd<'_>) -> io::Result<libc::termios> {
    let mut modes = MaybeUninit::zeroed();
    // SAFETY: the call only writes the modes, over valid zeroes.
    unsafe {
        checked(libc::tcgetattr(terminal.as_raw_fd(), modes.as_mut_ptr()))?;
        Ok(modes.assume_init())
    }
}

/// Whether `terminal` controls this process and another job has it.
pub(super) fn is_in_background(terminal: BorrowedFd<'_>) -> bool {
    // SAFETY: neither call touches memory.
    let (foreground, own) = unsafe { (libc::tcgetpgrp(terminal.as_raw_fd()), libc::getpgrp()) };
    foreground > 0 && foreground != own
}

/// It does not wait for output to drain, which a stopped terminal would never do.
pub(super) fn set_terminal_modes(terminal: BorrowedFd<'_>, modes: &libc::termios) {
    // SAFETY: the call only reads the modes.
    unsafe { libc::tcsetattr(terminal.as_raw_fd(), libc::TCSANOW, modes) };
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};
    use std::os::fd::AsFd;
    use std::time::Duration;

    use nix::fcntl::{FcntlArg, OFlag, fcntl};

    #[test]
    fn a_pipe_that_is_full_or_has_no_reader_takes_nothing() {
        let (reader, mut writer) = io::pipe().unwrap();
        super::set_non_blocking(writer.as_fd()).unwrap();
        let flags = OFlag::from_bits_retain(fcntl(&writer, FcntlArg::F_GETFL).unwrap());
        assert!(flags.contains(OFlag::O_NONBLOCK));
        assert_eq!(super::write_within(writer.as_fd(), b"text", Duration::ZERO).unwrap(), 4);
        while writer.write(&[0; 512]).is_ok() {}
        assert_eq!(super::write_within(writer.as_fd(), b"text", Duration::ZERO).unwrap(), 0);
        drop(reader);
        assert_eq!(super::write_within(writer.as_fd(), b"text", Duration::ZERO).unwrap(), 0);
    }

    #[test]
    fn a_terminal_that_no_job_has_puts_nobody_in_the_background() {
        // Linux gives group 0 for the master, and an error for the slave.
        let pty = nix::pty::openpty(None, None).unwrap();
        assert!(!super::is_in_background(pty.master.as_fd()));
        assert!(!super::is_in_background(pty.slave.as_fd()));
    }
}
