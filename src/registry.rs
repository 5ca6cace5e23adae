//! Adding and removing hooks.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::fmt::{self, Display};
use std::time::Duration;

use crate::cause::Cause;
use crate::error::{AddError, RemoveError};
use crate::identity::{Body, Identity, Kind, Name};
use crate::options::Action;
use crate::panic::discard;
use crate::runtime::Runtime;
use crate::seam::{Event, Native, Platform};
use crate::thread::Thread;

/// A registered hook. Dropping this handle leaves the hook registered.
pub struct Hook<P: Platform = Native> {
    runtime: Runtime<P>,
    /// Not the identity, whose reference count would be a fifth of the cost of a hook.
    id: u64,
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
    /// # fn close_the_log() {}
    /// # fn stop_the_server() {}
    /// let rt = curfew::runtime();
    /// rt.add_hook_in_stage(1, "log", |_| close_the_log())?;
    /// rt.add_hook("server", |_| stop_the_server())?; // This can still log.
    /// # Ok::<(), curfew::AddError>(())
    /// ```
    pub fn add_hook_in_stage(
        &self,
        stage: i32,
        name: impl Into<Cow<'static, str>>,
        hook: impl FnOnce(Cause) + Send + 'static,
    ) -> Result<Hook<P>, AddError> {
        self.add_closure(stage, name.into(), Kind::NonDaemon, |cause| {
            hook(cause);
            Ok(())
        })
    }

    /// Adds a hook to stage 0 that can fail. If it returns an error or panics, that is reported with
    /// its name, the other hooks carry on, and the process ends with status 1, or with the
    /// [`hook_failure_status`](crate::Options::hook_failure_status).
    ///
    /// ```no_run
    /// curfew::runtime().add_fallible_hook("save", |_| std::fs::write("state", "42"))?;
    /// # Ok::<(), curfew::AddError>(())
    /// ```
    pub fn add_fallible_hook<E: Display>(
        &self,
        name: impl Into<Cow<'static, str>>,
        hook: impl FnOnce(Cause) -> Result<(), E> + Send + 'static,
    ) -> Result<Hook<P>, AddError> {
        self.add_fallible_hook_in_stage(0, name, hook)
    }

    /// As [`add_fallible_hook`](Self::add_fallible_hook), in another stage.
    pub fn add_fallible_hook_in_stage<E: Display>(
        &self,
        stage: i32,
        name: impl Into<Cow<'static, str>>,
        hook: impl FnOnce(Cause) -> Result<(), E> + Send + 'static,
    ) -> Result<Hook<P>, AddError> {
        self.add_closure(stage, name.into(), Kind::FallibleHook, |cause| {
            // The alternate form makes anyhow and eyre give the causes too.
            hook(cause).map_err(|error| format!("{error:#}"))
        })
    }

    /// Gives the hooks of `stage` at most `limit`, counted from when they have all started. Those
    /// that are still running then are named, count as [failed](Self::add_fallible_hook), and are
    /// left running while the next stage starts.
    ///
    /// It is refused when adding a hook would be.
    pub fn set_stage_limit(&self, stage: i32, limit: Duration) -> Result<(), AddError> {
        self.check_may_add()?;
        self.lock(|s| {
            if s.progress.has_begun() {
                return Err(AddError::InProgress);
            }
            s.hooks.registry.limits.insert(stage, limit);
            Ok(())
        })
    }

    fn add_closure(
        &self,
        stage: i32,
        name: Name,
        kind: Kind,
        hook: impl FnOnce(Cause) -> Result<(), String> + Send + 'static,
    ) -> Result<Hook<P>, AddError> {
        let body: Body = Box::new(|cause| hook(cause.expect("only shutdown can start a Hook")));
        let id = P::fresh_id();
        self.register(stage, Identity::new(id, name, kind, None, Some(body)))?;
        Ok(Hook { runtime: self.clone(), id })
    }

    fn check_may_add(&self) -> Result<(), AddError> {
        if self.options().is_in_forked_child() {
            return Err(AddError::Forked);
        }
        if self.options().denies(Action::ChangeHooks) {
            return Err(AddError::Denied);
        }
        Ok(())
    }

    fn register(&self, stage: i32, hook: Identity) -> Result<(), AddError> {
        self.check_may_add()?;
        // A refused hook is handed back, so that it is dropped outside the lock.
        let verdict = self.lock(|s| {
            // `closed-registry`: the check and the insertion are one step.
            if s.progress.has_begun() {
                return Err((AddError::InProgress, hook));
            }
            // `add-checks`
            if s.threads.is_alive(&hook) {
                return Err((AddError::Running, hook));
            }
            let Entry::Vacant(place) = s.hooks.registry.hooks.entry(hook.id()) else {
                return Err((AddError::Duplicate, hook));
            };
            P::observe(Event::HookAdded(&hook));
            place.insert((stage, hook));
            Ok(())
        });
        verdict.map_err(|(refusal, _hook)| refusal)
    }

    fn unregister(&self, id: u64) -> Result<Option<Identity>, RemoveError> {
        if self.options().denies(Action::ChangeHooks) {
            return Err(RemoveError::Denied);
        }
        self.lock(|s| {
            // `closed-registry`
            if s.progress.has_begun() {
                return Err(RemoveError::InProgress);
            }
            // `removed-hook-never-runs`
            let Some((_stage, hook)) = s.hooks.registry.hooks.remove(&id) else {
                return Ok(None);
            };
            P::observe(Event::HookRemoved(&hook));
            Ok(Some(hook))
        })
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
        let removed = self.runtime.unregister(self.identity.id())?;
        Ok(removed.is_some())
    }
}

impl<P: Platform> Hook<P> {
    /// Removes the hook and drops its closure, on this thread. A panic in that drop goes no further.
    /// After an error the hook will run.
    pub fn remove(self) -> Result<(), RemoveError> {
        let removed = self.runtime.unregister(self.id)?;
        discard::<P, _>(removed);
        Ok(())
    }
}

impl<P: Platform> fmt::Debug for Hook<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").finish_non_exhaustive()
    }
}
