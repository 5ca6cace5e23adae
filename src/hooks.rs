//! The hook registry, and slot 1, which starts the hooks and joins them.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::{fmt, mem};

use rustc_hash::FxHashMap;

use crate::identity::{Awaited, Body};
use crate::platform::{Event, Identity, Native, Platform};
use crate::runtime::{Section, swallow};
use crate::{Action, AddError, Cause, Phase, RemoveError, Runtime, Thread};

/// A registered hook. Dropping this handle leaves the hook registered.
pub struct Hook<P: Platform = Native> {
    runtime: Runtime<P>,
    /// Not the identity, whose reference count would be a fifth of the cost of a hook.
    id: u64,
}

/// Each hook with its stage, by thread id.
#[derive(Default)]
pub(crate) struct Registry(FxHashMap<u64, (i32, Identity)>);

#[derive(Default, Hash)]
pub(crate) struct Hooks {
    /// It changes only in [`Phase::Running`], until slot 1 takes it.
    pub registry: Registry,
    /// The hooks of the current stage that no worker has taken yet.
    pub unstarted: VecDeque<Identity>,
    /// How many live threads the current stage waits for.
    pub running: usize,
    /// A worker is on its way to `unstarted`. Unless threads cannot be created, one always is
    /// while any hook waits there, so no hook waits for another to end (`hooks-concurrent`).
    spare_worker: bool,
}

impl Registry {
    /// By stage, and in an order that does not depend on how the table was filled.
    pub fn in_order(&self) -> Vec<(i32, &Identity)> {
        let mut hooks =
            Vec::from_iter(self.0.iter().map(|(id, (stage, hook))| (*stage, *id, hook)));
        hooks.sort_unstable_by_key(|&(stage, id, _)| (stage, id));
        hooks.into_iter().map(|(stage, _, hook)| (stage, hook)).collect()
    }
}

impl Hash for Registry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.in_order().hash(state);
    }
}

impl Hooks {
    pub fn any_unstarted(&self) -> bool {
        !self.unstarted.is_empty()
    }

    pub fn all_ended(&self) -> bool {
        self.running == 0 && !self.any_unstarted()
    }
}

impl<P: Platform> Runtime<P> {
    /// Has `hook` run once when the process shuts down, at the same time as the other hooks of
    /// stage 0. Hooks share worker threads, so one may find another's thread-locals.
    pub fn add_hook(
        &self,
        name: impl Into<Cow<'static, str>>,
        hook: impl FnOnce(Cause) + Send + 'static,
    ) -> Result<Hook<P>, AddError> {
        self.add_hook_in_stage(0, name, hook)
    }

    /// Adds a hook that starts when every hook of the lower stages has ended.
    ///
    /// ```no_run
    /// let rt = curfew::runtime();
    /// rt.add_hook_in_stage(1, "log", |_| eprintln!("closing the log"))?;
    /// rt.add_hook("server", |_| eprintln!("this can still log"))?;
    /// # Ok::<(), curfew::AddError>(())
    /// ```
    pub fn add_hook_in_stage(
        &self,
        stage: i32,
        name: impl Into<Cow<'static, str>>,
        hook: impl FnOnce(Cause) + Send + 'static,
    ) -> Result<Hook<P>, AddError> {
        let body: Body = Box::new(|cause| hook(cause.expect("only shutdown can start a Hook")));
        let identity = Identity::new::<P>(name.into(), false, None, Some(body));
        let id = identity.id();
        self.register(stage, identity).map(|()| Hook { runtime: self.clone(), id })
    }

    fn register(&self, stage: i32, hook: Identity) -> Result<(), AddError> {
        if self.options().denies(Action::ChangeHooks) {
            return Err(AddError::Denied);
        }
        let verdict = self.lock(|s| {
            // `closed-registry`: the check and the insertion are one step.
            if s.progress.phase != Phase::Running {
                return Err((AddError::InProgress, hook));
            }
            // `add-checks`
            if s.threads.alive.contains_key(&hook.id()) {
                return Err((AddError::Running, hook));
            }
            let Entry::Vacant(place) = s.hooks.registry.0.entry(hook.id()) else {
                return Err((AddError::Duplicate, hook));
            };
            P::observe(Event::HookAdded(&hook));
            place.insert((stage, hook));
            Ok(())
        });
        verdict.map_err(|(refusal, _)| refusal)
    }

    fn unregister(&self, id: u64) -> Result<Option<Identity>, RemoveError> {
        if self.options().denies(Action::ChangeHooks) {
            return Err(RemoveError::Denied);
        }
        self.lock(|s| {
            // `closed-registry`
            if s.progress.phase != Phase::Running {
                return Err(RemoveError::InProgress);
            }
            // `removed-hook-never-runs`
            let removed = s.hooks.registry.0.remove(&id).map(|(_, hook)| hook);
            Ok(removed.inspect(|hook| P::observe(Event::HookRemoved(hook))))
        })
    }

    /// Slot 1.
    pub(crate) fn run_hooks(&self, registry: Registry, cause: Cause) {
        let stages: Vec<Arc<[Identity]>> = (registry.in_order().chunk_by(|a, b| a.0 == b.0))
            .map(|stage| stage.iter().map(|&(_, hook)| hook.clone()).collect())
            .collect();
        // The stages then free the hooks oldest first, which is far faster than the table's order.
        drop(registry);
        // `hook-stages`
        for hooks in stages {
            P::summarised(|| self.run_stage(hooks, cause));
        }
    }

    fn run_stage(&self, hooks: Arc<[Identity]>, cause: Cause) {
        let me = P::current();
        me.awaiting(Awaited::Hooks(Arc::clone(&hooks)), None, || {
            let has_worker = self.lock(|s| {
                s.hooks.unstarted.extend(hooks.iter().cloned());
                self.ensure_spare_worker(s, cause)
            });
            // `no-thread-loses-nothing`
            if !has_worker {
                self.work(false, cause);
            }
            // As with any join, an interrupt stays pending if there is nothing to wait for.
            if self.wait(|s| (!s.hooks.any_unstarted()).then(|| s.hooks.all_ended())) {
                return;
            }
            // `hooks-joined`, `join-survives-interrupt`
            self.wait(|s| {
                s.threads.interrupted.remove(&me.id());
                s.hooks.all_ended().then_some(())
            });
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
    fn work(&self, mut is_spare: bool, cause: Cause) {
        while let Some(hook) = self.lock(|s| self.start_next(s, mem::take(&mut is_spare), cause)) {
            if !self.carry(&hook, Some(cause)) {
                break;
            }
        }
    }

    fn start_next(&self, s: &mut Section, is_spare: bool, cause: Cause) -> Option<Identity> {
        s.hooks.spare_worker &= !is_spare;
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
            if !s.hooks.any_unstarted() {
                s.notify_all();
            } else if is_new {
                self.ensure_spare_worker(s, cause);
            }
            if is_new {
                return Some(hook);
            }
        }
        None
    }
}

impl<P: Platform> Thread<P> {
    /// Makes this thread a hook of stage 0: shutdown will start it, unless it was started by hand.
    /// Unlike a [`Hook`], it can have a group and a handler, and be joined.
    pub fn register(&self) -> Result<(), AddError> {
        self.register_in_stage(0)
    }

    /// Makes this thread a hook that starts when every hook of the lower stages has ended.
    pub fn register_in_stage(&self, stage: i32) -> Result<(), AddError> {
        self.runtime.register(stage, self.identity.clone())
    }

    /// Makes sure that shutdown will not start this thread, and says whether it was a hook.
    pub fn unregister(&self) -> Result<bool, RemoveError> {
        self.runtime.unregister(self.identity.id()).map(|removed| removed.is_some())
    }
}

impl<P: Platform> Hook<P> {
    /// Removes the hook and drops its closure, on this thread. A panic in that drop goes no further.
    /// After an error the hook will run.
    pub fn remove(self) -> Result<(), RemoveError> {
        self.runtime.unregister(self.id).map(|removed| swallow::<P>(|| drop(removed)))
    }
}

impl<P: Platform> fmt::Debug for Hook<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").finish_non_exhaustive()
    }
}
