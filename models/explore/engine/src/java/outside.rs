//! Waits for what is outside the JVM, and so does not run on the program's clock.

use std::time::{Duration, Instant};

use curfew_process::proc;

use super::control::{Control, Going};
use super::sockets;
use super::threads::State;

/// An answer from another process that comes within this time is part of the step that asked for it.
const PROMPT_ANSWER: Duration = Duration::from_secs(1);
const LOOK_AGAIN_MILLIS: u16 = 10;
/// The classes whose native methods wait only for a socket, a selector or a change in a folder.
const KNOWN_WAITS: [&str; 3] = ["java.net.", "sun.nio.ch.", "sun.nio.fs.LinuxWatchService"];

impl Control<'_, '_> {
    /// Takes an event, if one comes in a moment of real time.
    pub fn listen(&mut self) -> Going {
        let next = self.vm.next_within(LOOK_AGAIN_MILLIS)?;
        self.take(next)
    }

    fn has_a_partner(&self) -> bool {
        let jvm = self.process.child.pid();
        !proc::children(jvm).is_empty() || sockets::has_traffic(jvm, self.debug_port)
    }

    /// Such code may have a timer of its own, or wait for a pipe or a lock on a file.
    fn waits_in_unknown_code(&mut self) -> Going<bool> {
        let native = self.threads.iter().filter(|(_, thread)| thread.state == State::Native);
        let tops: Vec<_> = native.filter_map(|(_, thread)| thread.stack.first().copied()).collect();
        for top in tops.into_iter().filter(|top| top.is_native()) {
            let place = self.place(top)?;
            let is_known = KNOWN_WAITS.iter().any(|prefix| place.class.starts_with(prefix));
            if !is_known || place.method == "lock0" {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn depends_on_the_outside(&mut self) -> Going<bool> {
        Ok(self.has_a_partner()
            || self.waits_in_unknown_code()?
            || self.clock.is_bypassed(&self.vm)
            // The kernel does not say who is at the other end of such a socket.
            || self.vm.class_named("java.net.UnixDomainSocketAddress")?.is_some())
    }

    /// Whether a thread that has blocked in the kernel is worth waiting for within its step.
    pub fn may_be_answered(&mut self, since: &mut Option<Instant>) -> Going<bool> {
        Ok(since.get_or_insert_with(Instant::now).elapsed() < PROMPT_ANSWER && self.has_a_partner())
    }

    /// Other processes do not run on the program's clock. So when no thread can move, they get as much
    /// real time as that clock is about to skip.
    pub fn wait_for_the_outside(&mut self) -> Going {
        let now = self.after(Duration::ZERO);
        let limit = match self.signalled_at {
            Some(then) => (then + self.java.grace).saturating_sub(now + self.waited),
            // A program that goes idle gets the signal then.
            None if self.director.is_armed() && self.java.sends_signals => return Ok(()),
            None => self.java.grace,
        };
        let timers = self.threads.sleeping().into_iter().map(|(_, at)| at.saturating_sub(now));
        let (limit, started) = (timers.fold(limit, Duration::min), Instant::now());
        while self.threads.ready().is_empty() && started.elapsed() < limit {
            if !self.depends_on_the_outside()? {
                // What has just ended may have woken a thread.
                return self.settle();
            }
            self.listen()?;
            self.settle()?;
        }
        if !self.threads.ready().is_empty() {
            self.waited += started.elapsed();
        }
        Ok(())
    }
}
