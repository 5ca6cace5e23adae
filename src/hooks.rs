//! Slot 1, which starts the hooks and joins them, a stage at a time.

use std::sync::Arc;
use std::time::Duration;

use crate::cause::Cause;
use crate::identity::{Awaited, Identity};
use crate::panic::{Panic, catch};
use crate::runtime::Runtime;
use crate::seam::{Event, Platform};
use crate::state::Section;
use crate::state::hooks::{Registry, Unfreed};

struct Stage {
    number: i32,
    hooks: Arc<[Identity]>,
    limit: Option<Duration>,
}

/// What ends the runner's wait for the hooks of a stage to start.
#[derive(Hash)]
enum Starts {
    /// A hook has not started, and no worker is on its way to it.
    ShortOfWorkers,
    AllStarted,
    AllEnded,
}

impl<P: Platform> Runtime<P> {
    pub(crate) fn run_hooks(&self, registry: Registry, cause: Cause) {
        let mut stages = Vec::new();
        for members in registry.in_order().chunk_by(|a, b| a.0 == b.0) {
            let number = members[0].0;
            let hooks = members.iter().map(|&(_, hook)| hook.clone()).collect();
            stages.push(Stage { number, hooks, limit: registry.limits.get(&number).copied() });
        }
        // The stages then free the hooks oldest first, which is far faster than the table's order.
        drop(registry);
        // `hook-stages`
        for stage in stages {
            P::summarised(|| self.run_stage(&stage, cause));
        }
    }

    fn run_stage(&self, stage: &Stage, cause: Cause) {
        let me = P::current();
        let _waiting = me.awaiting(Awaited::Hooks(Arc::clone(&stage.hooks)), None, stage.limit);
        let has_worker = self.lock(|s| {
            s.hooks.unstarted.extend(stage.hooks.iter().cloned());
            s.hooks.latest_stage = Unfreed(Some(Arc::clone(&stage.hooks)));
            self.ensure_spare_worker(s, cause)
        });
        // `no-thread-loses-nothing`
        if !has_worker {
            self.work(false, cause);
        }
        loop {
            match self.wait(Self::starts) {
                Starts::ShortOfWorkers => self.work(false, cause),
                Starts::AllStarted => break,
                // As with any join, an interrupt stays pending if there is nothing to wait for.
                Starts::AllEnded => return,
            }
        }
        match stage.limit {
            None => P::watch_hooks(self, |limit| self.join_hooks(&me, limit)),
            Some(limit) => {
                if !self.join_hooks(&me, Some(limit)) {
                    self.give_up_on_stage(stage.number, limit);
                }
            }
        }
    }

    /// `hooks-joined`, `join-survives-interrupt`. Says whether the hooks ended within `limit`.
    fn join_hooks(&self, me: &Identity, limit: Option<Duration>) -> bool {
        let joined = self.wait_within(limit, |s| {
            s.threads.take_interrupt(me);
            s.hooks.all_ended().then_some(())
        });
        joined.is_some()
    }

    fn starts(s: &mut Section) -> Option<Starts> {
        if s.hooks.all_ended() {
            Some(Starts::AllEnded)
        } else if !s.hooks.any_unstarted() {
            Some(Starts::AllStarted)
        } else if !s.hooks.spare_worker {
            Some(Starts::ShortOfWorkers)
        } else {
            None
        }
    }

    /// `stage-limit`: the hooks still running become ordinary threads, for which nothing waits.
    fn give_up_on_stage(&self, number: i32, limit: Duration) {
        let status = self.options().failure_status();
        let stuck = self.lock(|s| {
            let mut stuck = Vec::new();
            for entry in s.threads.alive.values_mut().filter(|entry| entry.hook) {
                entry.hook = false;
                P::observe(Event::HookLeftBehind(&entry.identity));
                stuck.push(entry.identity.clone());
            }
            s.hooks.running = 0;
            // The last hook may have ended since the limit passed.
            if !stuck.is_empty() {
                s.progress.fail(status);
            }
            stuck
        });
        if stuck.is_empty() {
            return;
        }
        self.warn(|| {
            let mut message = format!("stage {number} took over {limit:?}; going on without");
            for hook in &stuck {
                message += &match hook.wait() {
                    Some(wait) => format!("\n  hook {hook:?}, which waits for {wait}"),
                    None => {
                        format!("\n  hook {hook:?}, which is running, or blocked outside curfew")
                    }
                };
            }
            message
        });
    }

    /// Says whether a worker is now on its way.
    fn ensure_spare_worker(&self, s: &mut Section, cause: Cause) -> bool {
        if !s.hooks.spare_worker {
            let (runtime, backlog) = (self.clone(), s.hooks.unstarted.len());
            let work = move || {
                P::hang_back(backlog, || runtime.lock(|s| s.hooks.unstarted.len()));
                runtime.work(true, cause);
            };
            s.hooks.spare_worker = P::spawn("hooks", work).is_ok();
        }
        s.hooks.spare_worker
    }

    /// `accepted-hook-runs`: starts and runs one hook after another, until none is unstarted.
    fn work(&self, is_worker: bool, cause: Cause) {
        let mut next = self.lock(|s| self.start_next(s, is_worker, cause));
        while let Some(hook) = next {
            next = if is_worker {
                self.run_with_thread_locals(hook, cause)
            } else {
                self.run_to_death(&hook, cause)
            };
        }
    }

    /// For the runner, whose thread goes on. Gives the next hook, which it has started.
    fn run_to_death(&self, hook: &Identity, cause: Cause) -> Option<Identity> {
        let others_wait = P::act_as(hook, || {
            let has_failed = P::summarised(|| self.run_hook(hook, cause));
            self.die(hook, has_failed)
        });
        if others_wait { self.lock(|s| self.start_next(s, false, cause)) } else { None }
    }

    /// As [`run_to_death`](Self::run_to_death), but a worker's last hook takes in the destructors of its
    /// thread-locals. So the stage waits for them, within its limit, and a report of a hang has a name.
    fn run_with_thread_locals(&self, hook: Identity, cause: Cause) -> Option<Identity> {
        P::act_as(&hook.clone(), || {
            let has_failed = P::summarised(|| self.run_hook(&hook, cause));
            let next = self.lock(|s| self.start_next(s, false, cause));
            if next.is_some() {
                self.die(&hook, has_failed);
            } else {
                let runtime = self.clone();
                P::after_thread_locals(move || _ = runtime.die(&hook, has_failed));
            }
            next
        })
    }

    fn start_next(&self, s: &mut Section, is_spare: bool, cause: Cause) -> Option<Identity> {
        if is_spare {
            s.hooks.spare_worker = false;
        }
        while s.hooks.any_unstarted() {
            let index = P::pick(s.hooks.unstarted.len());
            let hook = s.hooks.unstarted.remove(index)?;
            // `started-hook`, `sequence-runs-once`: one started by hand is only waited for.
            let is_new = !hook.was_started();
            if is_new {
                s.threads.admit(&hook);
                P::observe(Event::HookStarted(&hook));
            }
            if let Some(entry) = s.threads.alive.get_mut(&hook.id()) {
                entry.hook = true;
                s.hooks.running += 1;
            }
            // If no worker can be created, the runner stands in for it.
            if !s.hooks.any_unstarted() || (is_new && !self.ensure_spare_worker(s, cause)) {
                s.notify_all();
            }
            if is_new {
                return Some(hook);
            }
        }
        None
    }

    /// Says whether the hook failed, by an error or by a panic.
    fn run_hook(&self, hook: &Identity, cause: Cause) -> bool {
        let body = hook.take_body();
        match catch::<P, _>(|| body(Some(cause))) {
            Ok(Ok(())) => return false,
            Ok(Err(error)) => {
                P::observe(Event::HookFailed(&error));
                self.warn(|| format!("hook {hook:?} failed: {error}"));
            }
            Err(payload) => {
                // The standard panic hook names the worker, which is not the hook.
                let panic = Panic { thread: hook.clone(), payload };
                let text = panic.message().unwrap_or("(not text)");
                self.warn(|| format!("hook {hook:?} panicked: {text}"));
                self.handle_panic(panic);
            }
        }
        true
    }
}
