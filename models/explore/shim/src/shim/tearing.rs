//! Cuts short the large writes that are under way when the process is killed.
//!
//! Linux copies a write into a file page by page, and gives up between two pages once the process has
//! to die: see `generic_perform_write`. A signal that has a handler never does that.

use linux_raw_sys::general::*;

use super::errno::Result;
use super::threads::{self, LargeWrite};
use super::{link, sys};
use crate::{Fact, Message};

pub const PAGE: usize = 4096;

/// Call it just before a signal is delivered. One that dumps core lets its thread finish its call first.
pub fn cut_writes_if_fatal(signal: u32) {
    let spares = [SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU];
    let dumps =
        [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU, SIGXFSZ];
    let is_fatal_at_once = !spares.contains(&signal) && !dumps.contains(&signal);
    if is_fatal_at_once && sys::sigaction(signal).sa_handler_kernel.is_none() {
        cut_writes();
    }
}

/// A thread with a handler on top of it has not begun its write.
pub fn cut_writes() {
    let writers = threads::alive().filter(|(_, thread)| thread.handler.get().is_none());
    for write in writers.filter_map(|(_, thread)| thread.large_write.take()) {
        if write_all_but_last_page(write).is_ok() {
            link::send(Message::Fact(Fact::WriteIsCut));
        }
    }
}

fn write_all_but_last_page(LargeWrite { call, fd }: LargeWrite) -> Result<()> {
    let start = match call.offset() {
        _ if sys::status_flags(fd)? & O_APPEND != 0 => sys::seek(fd, SEEK_END)?,
        Some(offset) => offset,
        None => sys::seek(fd, SEEK_CUR)?,
    };
    let last_byte = call.length() - 1;
    let (length, mut done) = (last_byte - start.wrapping_add(last_byte) % PAGE, 0);
    while let Some(rest) = call.rest(done).filter(|_| done < length) {
        done += rest.at_most(length - done).forward()?;
    }
    Ok(())
}
