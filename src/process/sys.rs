//! The few system calls that the standard library does not wrap. All `unsafe` code is here.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::{io, process, ptr};

use signal_hook::low_level;

use crate::Signal;

fn checked(status: libc::c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Says whether `callback` was registered.
pub(super) fn at_exit(callback: extern "C" fn()) -> bool {
    // SAFETY: the callback is a plain function, which lives as long as the program.
    unsafe { libc::atexit(callback) == 0 }
}

pub(super) fn flush_c_streams() {
    // SAFETY: a null stream means all streams.
    unsafe { libc::fflush(ptr::null_mut()) };
}

pub(super) fn is_ignored(signal: Signal) -> io::Result<bool> {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action this only writes the old one, over valid zeroes.
    unsafe {
        checked(libc::sigaction(signal.number(), ptr::null(), action.as_mut_ptr()))?;
        Ok(action.assume_init().sa_sigaction == libc::SIG_IGN)
    }
}

/// A forked child inherits the handler but not the threads that listen, so it would be deaf.
pub(super) fn default_action_after_fork(signal: libc::c_int) -> io::Result<()> {
    let parent = process::id();
    let action = move || {
        if process::id() != parent {
            _ = low_level::emulate_default_handler(signal);
        }
    };
    // SAFETY: `getpid` and `emulate_default_handler` are both async-signal-safe.
    unsafe { low_level::register(signal, action) }.map(drop)
}

/// Takes no lock, and gives up on a reader that is stuck for a second, so that a report of a hang
/// cannot hang.
pub(super) fn write_to_stderr(text: &[u8]) {
    // POSIX promises that a pipe with any room takes this much without blocking.
    const PIPE_BUF: usize = 512;
    for chunk in text.chunks(PIPE_BUF) {
        let mut stderr =
            libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
        // SAFETY: each pointer is to as many elements as the call is told.
        let written = unsafe {
            libc::poll(&raw mut stderr, 1, 1000) == 1
                && libc::write(stderr.fd, chunk.as_ptr().cast(), chunk.len()) > 0
        };
        if !written {
            return;
        }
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
    use std::os::fd::AsFd;

    #[test]
    fn a_terminal_that_no_job_has_puts_nobody_in_the_background() {
        // Linux gives group 0 for the master, and an error for the slave.
        let pty = nix::pty::openpty(None, None).unwrap();
        assert!(!super::is_in_background(pty.master.as_fd()));
        assert!(!super::is_in_background(pty.slave.as_fd()));
    }
}
