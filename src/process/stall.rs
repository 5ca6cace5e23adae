//! What a sequence that is kept waiting says unasked. A model reports its hangs by itself.

use std::time::Duration;

use crate::cause::Cause;
use crate::extras::dump;
use crate::runtime::Runtime;
use crate::seam::{Native, Platform};

/// How often the sequence looks at the hooks that it waits for.
const INTERVAL: Duration = Duration::from_millis(250);
/// How long it waits before it suspects a hang that it cannot see.
const PATIENCE: Duration = Duration::from_secs(5);

/// Calls `wait` until it says that the hooks have ended, and reports on them at most once.
pub(super) fn watch_hooks(runtime: &Runtime, mut wait: impl FnMut(Option<Duration>) -> bool) {
    let mut waited = Duration::ZERO;
    while !wait(Some(INTERVAL)) {
        waited += INTERVAL;
        if let Some(report) = report(runtime, waited) {
            runtime.warn(|| report);
            wait(None);
            return;
        }
    }
}

fn report(runtime: &Runtime, waited: Duration) -> Option<String> {
    if let Some(deadlock) = dump::deadlock(&Native::current()) {
        return Some(deadlock);
    }
    if waited < PATIENCE {
        return None;
    }
    // After a signal or the natural end no thread of the program's is frozen in mid-work.
    let hint = match runtime.cause() {
        Some(Cause::Exit(_)) => "; an exit releases no lock",
        Some(Cause::ProcessExit) => "; an exit releases no lock, and a second one blocks for good",
        _ => "",
    };
    Some(format!("still waiting for hooks after {PATIENCE:?}{hint}\n{}", runtime.dump_stuck()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_hooks_are_reported_at_the_time_that_the_report_states() {
        let runtime = Runtime::new();
        assert_eq!(report(&runtime, PATIENCE - INTERVAL), None);
        assert!(report(&runtime, PATIENCE).unwrap().contains("after 5s"));
    }
}
