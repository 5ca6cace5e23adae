//! The phase, the threads and their waits, in words.

use crate::cause::{Cause, Phase};
use crate::identity::{Identity, Wait};
use crate::runtime::Runtime;
use crate::seam::Platform;

/// How many threads of one kind a dump lists. A longer one would be read by nobody.
const LISTED: usize = 100;

#[derive(Hash)]
struct Snapshot {
    phase: Phase,
    first: Option<(Cause, Identity)>,
    slots_reached: u8,
    unstarted_hooks: Vec<Identity>,
    running_hooks: Vec<Identity>,
    other_threads: Vec<Identity>,
}

impl<P: Platform> Runtime<P> {
    /// The phase, the hooks, and each live thread with what it waits for. The wording is for
    /// people, and may change.
    pub fn dump(&self) -> String {
        let snapshot = self.snapshot();
        let mut lines = snapshot.shutdown_lines();
        list(&mut lines, &snapshot.other_threads, |thread| {
            let kind = if thread.is_daemon() { "daemon thread" } else { "thread" };
            format!("{kind} {}", chain_of_waits(thread))
        });
        lines.join("\n")
    }

    /// The part of the dump that holds shutdown up.
    pub(crate) fn dump_stuck(&self) -> String {
        self.snapshot().shutdown_lines().join("\n")
    }

    fn snapshot(&self) -> Snapshot {
        self.lock(|s| {
            let alive = |hook: bool| {
                let entries = s.threads.alive.values().filter(|entry| entry.hook == hook);
                entries.map(|entry| entry.identity.clone()).collect()
            };
            let registered = s.hooks.registry.in_order().into_iter().map(|(_, hook)| hook);
            Snapshot {
                phase: s.progress.phase,
                first: s.progress.first.clone(),
                slots_reached: s.slots.reached,
                unstarted_hooks: registered.chain(&s.hooks.unstarted).cloned().collect(),
                running_hooks: alive(true),
                other_threads: alive(false),
            }
        })
    }
}

impl Snapshot {
    fn shutdown_lines(&self) -> Vec<String> {
        let mut lines = vec![match &self.first {
            None => format!("phase {:?}", self.phase),
            Some((cause, runner)) => {
                let slot = self.slots_reached.saturating_sub(1);
                format!("phase {:?}, slot {slot}, begun by {cause} on {runner:?}", self.phase)
            }
        }];
        if let (Some((_, runner)), []) = (&self.first, &*self.running_hooks) {
            lines.push(format!("  sequence {}", chain_of_waits(runner)));
        }
        list(&mut lines, &self.running_hooks, |hook| format!("hook {}", chain_of_waits(hook)));
        list(&mut lines, &self.unstarted_hooks, |hook| format!("hook {hook:?} has not started"));
        lines
    }
}

fn list(lines: &mut Vec<String>, threads: &[Identity], describe: impl Fn(&Identity) -> String) {
    lines.extend(threads.iter().take(LISTED).map(|thread| format!("  {}", describe(thread))));
    if threads.len() > LISTED {
        lines.push(format!("  and {} more", threads.len() - LISTED));
    }
}

/// Describes the first hook that `runner` waits for and that waits, through joins and locks, for
/// `runner`.
pub(crate) fn deadlock(runner: &Identity) -> Option<String> {
    let hooks = runner.awaited_hooks()?;
    // A hook that is itself in an exit has said so already.
    for hook in hooks.iter().filter(|hook| !hook.is_stalled()) {
        let mut links = follow_waits(hook);
        let blocked_by_runner = |(_, wait): &(_, Wait)| wait.blocker.as_ref() == Some(runner);
        let Some(last) = links.iter().position(blocked_by_runner) else { continue };
        links.truncate(last + 1);
        if let Some(wait) = runner.wait() {
            links.push((runner.clone(), wait));
        }
        return Some(format!(
            "shutdown is deadlocked:\n  hook {}",
            describe(&links).join("\n    ")
        ));
    }
    None
}

/// Follows `thread` to whoever blocks it, and so on, until the chain ends or closes.
fn follow_waits(thread: &Identity) -> Vec<(Identity, Wait)> {
    let mut links: Vec<(Identity, Wait)> = Vec::new();
    let mut next = Some(thread.clone());
    while let Some(waiter) = next.filter(|next| links.iter().all(|(seen, _)| seen != next)) {
        let Some(wait) = waiter.wait() else { break };
        next = wait.blocker.clone();
        links.push((waiter, wait));
    }
    links
}

fn describe(links: &[(Identity, Wait)]) -> Vec<String> {
    links.iter().map(|(waiter, wait)| format!("{waiter:?} waits for {wait}")).collect()
}

fn chain_of_waits(thread: &Identity) -> String {
    let links = follow_waits(thread);
    let mut lines = describe(&links);
    let end = match links.last() {
        Some((_, wait)) => wait.blocker.as_ref(),
        None => Some(thread),
    };
    if let Some(end) = end {
        if links.iter().any(|(waiter, _)| waiter == end) {
            lines.push(format!("which leads back to {end:?}: a deadlock"));
        } else {
            lines.push(format!("{end:?} is running, or blocked outside curfew"));
        }
    }
    lines.join("\n    ")
}
