//! Threads that may borrow.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe, Location};
use std::thread::Result;
use std::{fmt, io};

use super::handle::Thread;
use super::spawn::{Builder, JoinHandle};
use crate::engine::object::Object;
use crate::engine::step::{Shown, State, Step};
use crate::engine::tasks;

/// Like [`std::thread::Scope`].
pub struct Scope<'scope, 'env: 'scope> {
    object: Object<Members>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// Like [`std::thread::ScopedJoinHandle`].
pub struct ScopedJoinHandle<'scope, T> {
    handle: JoinHandle<T>,
    scope: &'scope Object<Members>,
}

#[derive(Default, Hash)]
struct Members {
    running: usize,
    /// The panics that no `join` has taken.
    panics: usize,
    /// The sum of the stamps of the threads that have returned, which stands for all that they did
    /// to what they borrowed.
    stamps: u128,
}

impl State for Members {}

/// Like [`std::thread::scope`].
///
/// # Panics
///
/// If `f` does, or a thread of the scope that was not joined.
#[track_caller]
pub fn scope<'env, F, T>(f: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let object = Object::new("scope", Location::caller(), Members::default());
    let scope = Scope { object, lifetimes: PhantomData };
    let result = panic::catch_unwind(AssertUnwindSafe(|| f(&scope)));
    let (panics, _) = scope.object.step_when(
        Step::here("leaves").awaiting("the threads of"),
        |members, _| members.running == 0,
        |members, _| (members.panics, members.stamps),
    );
    match result {
        Err(payload) => panic::resume_unwind(payload),
        Ok(_) if panics > 0 => panic!("a scoped thread panicked"),
        Ok(value) => value,
    }
}

impl<'scope> Scope<'scope, '_> {
    /// Starts a thread that ends before the scope does.
    ///
    /// # Panics
    ///
    /// If the thread cannot be created.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, f: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        Builder::new().spawn_scoped(self, f).expect("failed to spawn thread")
    }
}

impl Builder {
    /// Starts a thread that ends before `scope` does.
    #[track_caller]
    pub fn spawn_scoped<'scope, 'env, F, T>(
        self,
        scope: &'scope Scope<'scope, 'env>,
        f: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        tasks::ask_for_thread()?;
        scope.object.step(Step::here("adds to"), |members, turn| {
            turn.show(Shown::Hidden);
            members.running += 1;
        });
        let object = scope.object.share();
        let returned = Box::new(move |has_panicked| {
            object.step(Step::in_drop("returns to", object.origin()), |members, turn| {
                turn.show(Shown::Hidden);
                members.running -= 1;
                members.panics += usize::from(has_panicked);
                members.stamps = members.stamps.wrapping_add(turn.stamp());
            });
        });
        // SAFETY: the scope waits for that step. If the process ends first, no thread runs again.
        let handle = unsafe { self.start(f, Some(returned)) };
        Ok(ScopedJoinHandle { handle, scope: &scope.object })
    }
}

impl<T> ScopedJoinHandle<'_, T> {
    /// Waits until the thread has ended. Its panic is then the caller's to deal with.
    #[track_caller]
    pub fn join(self) -> Result<T> {
        let result = self.handle.join_at(Location::caller());
        if result.is_err() {
            self.scope.step(Step::here("takes a panic from"), |members, _| members.panics -= 1);
        }
        result
    }

    /// Whether the thread has ended.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        self.handle.is_finished()
    }

    /// The thread.
    #[must_use]
    pub fn thread(&self) -> &Thread {
        self.handle.thread()
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for ScopedJoinHandle<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopedJoinHandle").finish_non_exhaustive()
    }
}
