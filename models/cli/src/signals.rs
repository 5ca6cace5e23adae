//! INT, TERM, QUIT and HUP. Adapters have process groups of their own and never see these, so a
//! thread of ours kills them and removes their folder. Then the command dies by the signal, so that
//! a calling shell stops too.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::{Error, Result};
use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use signal_hook::iterator::Signals;

/// How long a command that reports after a signal has for that.
const TIME_TO_REPORT: Duration = Duration::from_millis(600);

static CAUGHT: OnceLock<i32> = OnceLock::new();
static SCRATCH: Mutex<Option<Scratch>> = Mutex::new(None);
static WILL_REPORT: AtomicBool = AtomicBool::new(false);

pub fn listen() -> Result<()> {
    let mut wanted = vec![Signal::SIGINT, Signal::SIGTERM, Signal::SIGQUIT];
    if !under_nohup() {
        wanted.push(Signal::SIGHUP);
    }
    let mut signals =
        Signals::new(wanted.iter().map(|&signal| signal as i32)).map_err(Error::new)?;
    // The mask is inherited, and whoever started the command may have had them blocked.
    SigSet::from_iter(wanted).thread_unblock().map_err(Error::new)?;
    let listener = move || {
        let Some(signal) = signals.forever().next() else { return };
        CAUGHT.get_or_init(|| signal);
        if WILL_REPORT.load(Ordering::SeqCst) {
            close_scratch();
            // The main thread ends the process sooner, unless it is stuck, as on a full pipe.
            std::thread::sleep(TIME_TO_REPORT);
        }
        clean_up();
    };
    std::thread::Builder::new().spawn(listener).map(drop).map_err(Error::new)
}

/// From now on a signal leaves the main thread a moment in which to report.
pub fn report_after_a_signal() {
    WILL_REPORT.store(true, Ordering::SeqCst);
}

/// Returns only if no signal has come, or the command is one that reports after it.
pub fn die_unless_reporting() {
    if caught() && !WILL_REPORT.load(Ordering::SeqCst) {
        clean_up();
    }
}

/// The children and the folder of this command.
pub fn scratch() -> Result<Scratch> {
    let mut scratch = SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    if caught() {
        return Err(Error::new("interrupted"));
    }
    match &*scratch {
        Some(scratch) => Ok(scratch.clone()),
        None => Ok(scratch.insert(Scratch::adopting_strays()?).clone()),
    }
}

/// Whether a signal has asked the command to stop.
pub fn caught() -> bool {
    CAUGHT.get().is_some()
}

/// Leaves no child and no scratch folder, and then dies if a signal has come.
pub fn clean_up() {
    close_scratch();
    if let Some(&signal) = CAUGHT.get() {
        // The first process of a container cannot die by a signal of its own.
        if std::process::id() != 1 {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        signal_hook::low_level::exit(128 + signal);
    }
}

fn close_scratch() {
    if let Some(scratch) = &*SCRATCH.lock().unwrap_or_else(PoisonError::into_inner) {
        scratch.close();
    }
}

#[allow(unsafe_code)]
fn under_nohup() -> bool {
    let ignore = signal::SigAction::new(
        SigHandler::SigIgn,
        signal::SaFlags::empty(),
        signal::SigSet::empty(),
    );
    // SAFETY: ignoring a signal runs no code, and the action put back is the one that was there.
    unsafe {
        signal::sigaction(Signal::SIGHUP, &ignore).is_ok_and(|old| {
            signal::sigaction(Signal::SIGHUP, &old).is_ok()
                && matches!(old.handler(), SigHandler::SigIgn)
        })
    }
}
