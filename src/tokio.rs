//! Shutdown for services on Tokio. This needs the feature `tokio`.
//!
//! When a `#[tokio::main]` function returns, Tokio drops its tasks and waits for its blocking work
//! before any hook can run. [`run`] keeps the executor alive until the process ends.
//!
//! ```
//! fn main() {
//!     let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
//!     curfew::tokio::run(executor, async {
//!         let stop = curfew::tokio::token();
//!         let worker = tokio::spawn(async move { stop.cancelled().await });
//!         curfew::runtime().add_async_hook("drain", async |_| worker.await).unwrap();
//!     })
//! }
//! ```

use std::borrow::Cow;
use std::fmt::Display;
use std::future;
use std::panic::{self, AssertUnwindSafe};
use std::pin::{Pin, pin};
use std::process::{ExitCode, Termination};
use std::sync::{Arc, LazyLock, Once, OnceLock, mpsc};
use std::task::{Context, Poll, Wake, Waker};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::cause::{Cause, End};
use crate::error::AddError;
use crate::extras::lock::Lock;
use crate::identity::Identity;
use crate::process::native::ON_EXITING;
use crate::process::runtime;
use crate::registry::Hook;
use crate::runtime::Runtime;
use crate::seam::{Native, Platform};

/// The stage in which shutdown waits for the `main` of [`run`], before the hooks of stage 0. Hooks that
/// wait for other tasks to drain belong here too.
pub const DRAIN_STAGE: i32 = -1;

/// What `main` would have ended with under `#[tokio::main]`.
const PANIC_STATUS: i32 = 101;

/// The executor of [`run`].
struct Executor {
    handle: Handle,
    /// The thread that runs all its tasks, if it has only one.
    only_thread: Option<Identity>,
    /// Cancelled when that thread is in an exit, so that no task will run again.
    frozen: CancellationToken,
    main_is_awaited: Lock<bool, Native>,
}

static EXECUTOR: OnceLock<Executor> = OnceLock::new();

/// Runs `main` on `executor`, in place of `#[tokio::main]`. The executor, of either flavour, goes on
/// running tasks until the process ends, and nothing waits for its blocking tasks.
///
/// When `main` ends, shutdown begins with [`Cause::Exit`] and the status that `#[tokio::main]` would
/// have given: 0, 1 for an error, or 101 for a panic. If shutdown begins first, and the program has
/// asked for the [`token`] or for [`shutdown`], it waits for `main` in [`DRAIN_STAGE`].
///
/// To choose [`Options`](crate::Options), install them first.
///
/// # Panics
///
/// As [`runtime`] does, if it is called twice, or if the system refuses a thread.
pub fn run<T: Termination>(executor: tokio::runtime::Runtime, main: impl Future<Output = T>) -> ! {
    let main_ended = start_exit_thread(runtime());
    let shared = Executor::of(&executor);
    assert!(EXECUTOR.set(shared).is_ok(), "curfew::tokio::run was called twice");
    ON_EXITING.get_or_init(|| on_exiting);
    if LazyLock::get(&TOKEN).is_some() {
        await_main_at_shutdown();
    }

    let run_main = || status_of(executor.block_on(main).report());
    let status = panic::catch_unwind(AssertUnwindSafe(run_main)).unwrap_or(PANIC_STATUS);
    stop_awaiting_main();
    _ = main_ended.send(status);
    // An executor of one thread runs its tasks only inside this call.
    executor.block_on(future::pending())
}

/// The sequence cannot run on the thread of `main`, which may be the executor's only one. This one is
/// created beforehand, so that a shortage of threads cannot keep the process from ending.
fn start_exit_thread(rt: &'static Runtime) -> mpsc::Sender<i32> {
    let (main_ended, status) = mpsc::channel();
    let exit = move || {
        let Ok(status) = status.recv() else { return };
        Native::act_as(&Identity::hidden::<Native>("end of main"), || {
            rt.end_unless_too_late(Cause::Exit(status), End::Status(status));
        });
    };
    Native::spawn("end of main", exit).expect("cannot create a thread");
    main_ended
}

/// An `ExitCode` can only be compared.
fn status_of(code: ExitCode) -> i32 {
    (0..=u8::MAX).find(|&status| ExitCode::from(status) == code).map_or(1, i32::from)
}

impl Executor {
    fn of(executor: &tokio::runtime::Runtime) -> Self {
        let mut only_thread = None;
        if executor.metrics().num_workers() == 1 {
            only_thread = executor.block_on(executor.spawn(async { Native::current() })).ok();
        }
        Self {
            handle: executor.handle().clone(),
            only_thread,
            frozen: CancellationToken::new(),
            main_is_awaited: Lock::new("the end of Tokio's main", true),
        }
    }
}

/// A thread is in an exit, and whatever waits for that thread would wait for good.
fn on_exiting() {
    let Some(executor) = EXECUTOR.get() else { return };
    // It may be that thread, or be waiting for one of its tasks.
    stop_awaiting_main();
    if executor.only_thread == Some(Native::current()) {
        executor.frozen.cancel();
    } else {
        // If the thread is the worker that watched timers and sockets, this wakes another to do so.
        executor.handle.spawn(async {});
    }
}

fn stop_awaiting_main() {
    if let Some(executor) = EXECUTOR.get() {
        *executor.main_is_awaited.lock() = false;
    }
}

fn await_main_at_shutdown() {
    static ADDED: Once = Once::new();
    let Some(executor) = EXECUTOR.get() else { return };
    ADDED.call_once(|| {
        let wait = |_| drop(executor.main_is_awaited.lock_when(|is_awaited| !is_awaited));
        // It is refused if shutdown has begun, and then `main` has had nothing to drain.
        _ = runtime().add_hook_in_stage(DRAIN_STAGE, "Tokio's main", wait);
    });
}

static TOKEN: LazyLock<CancellationToken> = LazyLock::new(|| {
    /// Cancels on the thread that begins the shutdown, so that it needs no executor.
    struct Cancel(CancellationToken);
    impl Wake for Cancel {
        fn wake(self: Arc<Self>) {
            self.0.cancel();
        }
    }
    let token = CancellationToken::new();
    let waker = Waker::from(Arc::new(Cancel(token.clone())));
    // Dropping the future would take the waker back.
    let begun = Pin::new(Box::leak(Box::new(runtime().shutdown_begun())));
    if begun.poll(&mut Context::from_waker(&waker)).is_ready() {
        token.cancel();
    }
    token
});

/// A token that is cancelled when shutdown begins. Cancelling it yourself affects only it and its
/// children: to begin shutdown, call [`request_exit`](Runtime::request_exit).
///
/// Under [`run`], a program that calls this has to return from `main` once shutdown has begun.
///
/// # Panics
///
/// As [`runtime`] does.
pub fn token() -> CancellationToken {
    // For its refusal inside a model, which the token alone would give only the first time.
    runtime();
    let token = TOKEN.child_token();
    await_main_at_shutdown();
    token
}

/// A future that is ready once shutdown has begun, for axum's `with_graceful_shutdown` and its like.
/// It counts as asking for the [`token`].
pub fn shutdown() -> impl Future<Output = ()> + Send + 'static {
    token().cancelled_owned()
}

/// What an asynchronous hook may give: `()`, or a `Result` of it whose error can be shown. Results may
/// be nested, as when a hook awaits a task that gives one.
pub trait HookResult: sealed::Sealed {}

impl<T: sealed::Sealed> HookResult for T {}

mod sealed {
    pub trait Sealed {
        fn into_result(self) -> Result<(), String>;
    }
}

impl sealed::Sealed for () {
    fn into_result(self) -> Result<(), String> {
        Ok(())
    }
}

impl<T: sealed::Sealed, E: Display> sealed::Sealed for Result<T, E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| format!("{error:#}"))?.into_result()
    }
}

impl Runtime {
    /// Adds an asynchronous hook to stage 0. It [can fail](Self::add_fallible_hook).
    ///
    /// It runs on a thread of its own and uses the executor of the caller, or else that of
    /// [`curfew::tokio::run`](run). So its future need not be `Send`, and it may block.
    pub fn add_async_hook<R: HookResult>(
        &self,
        name: impl Into<Cow<'static, str>>,
        hook: impl AsyncFnOnce(Cause) -> R + Send + 'static,
    ) -> Result<Hook, AddError> {
        self.add_async_hook_in_stage(0, name, hook)
    }

    /// As [`add_async_hook`](Self::add_async_hook), in another stage.
    pub fn add_async_hook_in_stage<R: HookResult>(
        &self,
        stage: i32,
        name: impl Into<Cow<'static, str>>,
        hook: impl AsyncFnOnce(Cause) -> R + Send + 'static,
    ) -> Result<Hook, AddError> {
        let callers = Handle::try_current().ok();
        self.add_fallible_hook_in_stage(stage, name, move |cause| {
            let handle = callers.as_ref().or(EXECUTOR.get().map(|executor| &executor.handle));
            let handle = handle.ok_or("it was added outside any Tokio executor")?;
            handle.block_on(unless_frozen(async { hook(cause).await.into_result() }))
        })
    }
}

/// Fails a hook that has to wait for an executor which will never run again.
async fn unless_frozen(hook: impl Future<Output = Result<(), String>>) -> Result<(), String> {
    let Some(executor) = EXECUTOR.get() else { return hook.await };
    let (mut hook, mut frozen) = (pin!(hook), pin!(executor.frozen.cancelled()));
    let first = future::poll_fn(|context| match hook.as_mut().poll(context) {
        Poll::Pending if frozen.as_mut().poll(context).is_ready() => Poll::Ready(Err(
            "an exit blocks the executor's only thread; call request_exit in its place".into(),
        )),
        poll => poll,
    });
    first.await
}
