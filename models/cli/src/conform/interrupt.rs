//! Ctrl-C, TERM and HUP. Adapters have process groups of their own and never see these, so the
//! signal is only noted: each run then fails, which kills its process and removes its folder.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use nix::sys::signal::{self, SigHandler, Signal};

use crate::error::{Error, Result};

static CAUGHT: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From here on these signals do not end the process, but show in [`caught`].
pub fn install() -> Result<()> {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        if signal != Signal::SIGHUP || !under_nohup() {
            signal_hook::flag::register_usize(signal as i32, CAUGHT.clone(), signal as usize)
                .map_err(Error::new)?;
        }
    }
    Ok(())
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

/// The signal that asked this process to stop, if one has.
pub fn caught() -> Option<i32> {
    i32::try_from(CAUGHT.load(Ordering::SeqCst)).ok().filter(|&signal| signal != 0)
}

pub(super) fn check() -> Result<()> {
    caught().map_or(Ok(()), |_| Err(Error::new("interrupted")))
}

/// Dies by the signal that was caught, if any, so that a calling shell stops too.
pub fn die_if_caught() {
    if let Some(signal) = caught() {
        // On failure the caller goes on to report the interruption as an error.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}
