//! Real signals. The handler is signal-hook's, which only notes the signal and writes to a socket.

use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use signal_hook::consts::FORBIDDEN;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::sys;
use crate::platform::{Native, Platform, Reaction};
use crate::{InstallError, Runtime, Signal};

/// Queued, so that two quick presses of Ctrl-C count as two.
type Queue = Arc<Mutex<SignalsInfo<WithRawSiginfo>>>;

/// One thread may come to run the sequence, and the other then goes on listening. Both are created
/// now, so a signal still works when no thread can be (`no-thread-loses-nothing`).
const LISTENERS: usize = 2;

pub(super) fn watch(runtime: &Runtime) -> Result<(), InstallError> {
    let options = runtime.options();
    let mut numbers = Vec::new();
    for &signal in options.signals.iter().chain(&options.dump_signal) {
        match sys::is_ignored(signal) {
            Ok(_) if FORBIDDEN.contains(&signal.number()) => Err(InstallError::BadSignal(signal))?,
            Err(_) => Err(InstallError::BadSignal(signal))?,
            // `signal-exits`: one ignored at launch stays ignored.
            Ok(true) => {}
            Ok(false) => numbers.push(signal.number()),
        }
    }
    if numbers.is_empty() {
        return Ok(());
    }
    // Threads first: a handler cannot be taken back, and with no listener it would swallow signals.
    let mut listeners = Vec::new();
    for _ in 0..LISTENERS {
        let (sender, receiver) = mpsc::channel();
        let runtime = runtime.clone();
        Native::spawn("signals", move || {
            _ = receiver.recv().map(|queue| listen(&runtime, &queue))
        })?;
        listeners.push(sender);
    }
    let queue = Queue::new(Mutex::new(SignalsInfo::new(&numbers)?));
    for listener in listeners {
        _ = listener.send(Arc::clone(&queue));
    }
    Ok(numbers.into_iter().try_for_each(sys::default_action_after_fork)?)
}

fn listen(runtime: &Runtime, queue: &Queue) {
    // A closure, so that the queue is unlocked while the signal is acted on.
    let next = || queue.lock().forever().next().map(|info| Signal::from_number(info.si_signo));
    while let Some(signal) = next() {
        if runtime.options().reaction(signal) == Reaction::ShutDown {
            runtime.exit_by_signal(signal);
        } else {
            Native::warn(|| runtime.dump());
        }
    }
}
