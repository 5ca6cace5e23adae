//! What a sequence that is kept waiting says unasked. A model reports its hangs by itself.

use std::time::Duration;

use super::RUNTIME;
use crate::Cause;
use crate::extras::dump;
use crate::platform::Identity;

/// How often the sequence looks at the hooks that it waits for.
pub(super) const INTERVAL: Duration = Duration::from_millis(250);
/// How long an exit waits before it suspects a deadlock that it cannot see.
const PATIENCE: Duration = Duration::from_secs(5);

/// `runner` has `waited` so long for `hooks`, and must not be holding the runtime's lock.
pub(super) fn report(runner: &Identity, hooks: &[Identity], waited: Duration) -> Option<String> {
    dump::deadlock(runner, hooks).or_else(|| {
        let runtime = RUNTIME.get().filter(|_| waited >= PATIENCE)?;
        // After a signal or the natural end no thread of the program's is frozen in mid-work.
        let hint = match runtime.cause()? {
            Cause::Exit(_) => "an exit releases no lock",
            Cause::ProcessExit => "an exit releases no lock, and a second one blocks for good",
            _ => return None,
        };
        Some(format!(
            "still waiting for hooks after {PATIENCE:?}; {hint}\n{}",
            runtime.dump_stuck()
        ))
    })
}
