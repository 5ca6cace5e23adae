//! Real signals. The handler writes the signal's number to a pipe, so two quick presses of
//! Ctrl-C count as two.

use std::collections::BTreeSet;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use signal_hook::consts::FORBIDDEN;

use super::{fork, sys, unread_output};
use crate::cause::Signal;
use crate::error::InstallError;
use crate::options::{Options, Reaction};

static QUEUE: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();
/// The one signal that is caught and begins no shutdown, or 0.
static DUMP_SIGNAL: AtomicI32 = AtomicI32::new(0);

pub(super) fn prepare(options: &Options) -> Result<Vec<Signal>, InstallError> {
    let mut to_catch = BTreeSet::new();
    for &signal in options.signals.iter().chain(&options.dump_signal) {
        if FORBIDDEN.contains(&signal.number()) {
            return Err(InstallError::BadSignal(signal));
        }
        let is_ignored = sys::is_ignored(signal).map_err(|_| InstallError::BadSignal(signal))?;
        // `signal-exits`: one ignored at launch stays ignored.
        if !is_ignored {
            to_catch.insert(signal);
        }
    }
    if !to_catch.is_empty() && QUEUE.get().is_none() {
        let (reader, writer) = io::pipe()?;
        sys::set_non_blocking(writer.as_fd())?;
        QUEUE.get_or_init(|| (reader, writer));
    }
    let dump = options.dump_signal.filter(|&signal| options.reaction(signal) == Reaction::Dump);
    DUMP_SIGNAL.store(dump.map_or(0, Signal::number), Ordering::Release);
    Ok(Vec::from_iter(to_catch))
}

pub(super) fn catch(signal: Signal) -> io::Result<()> {
    sys::add_signal_handler(signal, on_signal)
}

/// All that it calls is async-signal-safe.
extern "C" fn on_signal(number: libc::c_int) {
    let errno = errno::errno();
    if !fork::is_owner() {
        // A forked child has no thread that listens, so it would be deaf.
        sys::take_default_action(Signal::from_number(number));
    } else if let Some(mut writer) = QUEUE.get().map(|(_, writer)| writer) {
        // Ctrl-C ends the reader of a pipe now, and the listener may take a while to wake.
        if number != DUMP_SIGNAL.load(Ordering::Acquire) {
            unread_output::drop_from_now_on();
        }
        // No system has over 128 signals. If the pipe is full, thousands wait already.
        _ = writer.write(&[number as u8]);
    }
    errno::set_errno(errno);
}

pub(super) fn next() -> Option<Signal> {
    let mut reader = &QUEUE.get()?.0;
    let mut number = [0];
    reader.read_exact(&mut number).ok()?;
    Some(Signal::from_number(number[0].into()))
}
