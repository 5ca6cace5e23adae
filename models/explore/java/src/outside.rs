//! Waits for what is outside the JVM, and so does not run on the program's clock.

use std::time::{Duration, Instant};

use curfew_process::proc;

use crate::refusal::Result;
use crate::setup::Java;
use crate::sockets;
use crate::threads::State;
use crate::tracker::Tracker;

/// An answer from another process that comes within this time is part of the step that asked for it.
const PROMPT_ANSWER: Duration = Duration::from_secs(1);
/// The classes whose native methods wait only for a socket, a selector or a change in a folder.
const KNOWN_WAITS: [&str; 3] = ["java.net.", "sun.nio.ch.", "sun.nio.fs.LinuxWatchService"];

/// Gives other processes as much real time as the program's clock is about to skip.
pub(crate) struct Patience {
    grace: Duration,
    sends_signals: bool,
    /// The program's time at the last signal.
    signalled_at: Option<Duration>,
    /// The real time for which the program has waited for other processes since.
    waited: Duration,
}

impl Patience {
    pub fn new(&Java { grace, sends_signals, .. }: &Java) -> Self {
        Self { grace, sends_signals, signalled_at: None, waited: Duration::ZERO }
    }

    pub fn note_signal(&mut self, now: Duration) {
        (self.signalled_at, self.waited) = (Some(now), Duration::ZERO);
    }

    /// Call it when no thread can move.
    pub fn wait(&mut self, tracker: &mut Tracker) -> Result {
        let now = tracker.now;
        let limit = match self.signalled_at {
            Some(then) => (then + self.grace).saturating_sub(now + self.waited),
            // A program that goes idle gets the signal then.
            None if tracker.jvm.context.output.has_awaited_text() && self.sends_signals => {
                return Ok(());
            }
            None => self.grace,
        };
        let timers = tracker.threads.sleeping().into_iter().map(|(_, at)| at.saturating_sub(now));
        let (limit, started) = (timers.fold(limit, Duration::min), Instant::now());
        while tracker.threads.ready().is_empty() && started.elapsed() < limit {
            if !depends_on_the_outside(tracker)? {
                // What has just ended may have woken a thread.
                return tracker.settle();
            }
            tracker.listen()?;
            tracker.settle()?;
        }
        if !tracker.threads.ready().is_empty() {
            self.waited += started.elapsed();
        }
        Ok(())
    }
}

/// Whether a thread that has blocked in the kernel is worth waiting for within its step.
pub(crate) fn may_answer(tracker: &Tracker, blocked_since: &mut Option<Instant>) -> bool {
    blocked_since.get_or_insert_with(Instant::now).elapsed() < PROMPT_ANSWER
        && has_a_partner(tracker)
}

fn has_a_partner(tracker @ Tracker { jvm, .. }: &Tracker) -> bool {
    !proc::children(jvm.process.pid()).is_empty()
        || (may_have_strangers(tracker) && sockets::has_traffic(jvm.process.pid(), jvm.debug_port))
}

/// Whether a socket may lead to a process that the scheduler does not know. A client or a service
/// answers only in its own turn, so waiting for it would be in vain.
fn may_have_strangers(Tracker { jvm, .. }: &Tracker) -> bool {
    jvm.context.news.is_none() || jvm.context.sandbox.has_called_out().unwrap_or(true)
}

fn depends_on_the_outside(tracker: &mut Tracker) -> Result<bool> {
    Ok(has_a_partner(tracker)
        || waits_in_unknown_code(tracker)?
        || tracker.clock.is_bypassed(&tracker.jvm.vm)
        // The kernel does not say who is at the other end of such a socket.
        || (may_have_strangers(tracker)
            && tracker.jvm.vm.class_named("java.net.UnixDomainSocketAddress")?.is_some()))
}

/// Such code may have a timer of its own, or wait for a pipe or a lock on a file.
fn waits_in_unknown_code(Tracker { jvm, threads, places, .. }: &mut Tracker) -> Result<bool> {
    let native = threads.iter().filter(|(_, thread)| thread.state == State::Native);
    let tops = native.filter_map(|(_, thread)| thread.stack.first().copied());
    let tops: Vec<_> = tops.filter(|top| top.is_native()).collect();
    Ok(places.of(&mut jvm.vm, &tops)?.iter().any(|place| {
        !KNOWN_WAITS.iter().any(|prefix| place.class.starts_with(prefix)) || place.method == "lock0"
    }))
}
