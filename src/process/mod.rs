//! The real process: its one runtime, its signals and its exit.
//!
//! `installer` and `exits` make the decisions, behind the `System` seam, where a model checks them.
//! The rest carries them out.

mod c_streams;
mod current;
mod ending;
pub(crate) mod exits;
mod fork;
mod installed;
pub(crate) mod installer;
mod messages;
pub(crate) mod monitor;
pub(crate) mod native;
pub(crate) mod refusal;
mod signals;
mod stall;
mod stdout;
mod sys;
pub(crate) mod system;
mod terminal;
mod thread_end;
mod unread_output;

use self::installed::INSTALLER;
use crate::error::InstallError;
use crate::options::Options;
use crate::runtime::Runtime;

/// Runs `main` under the process's runtime, and shuts down when the last non-daemon thread has
/// ended. See [`Runtime::run`]. To choose [`Options`], call [`Options::install`] first.
///
/// # Panics
///
/// As [`runtime()`] does.
pub fn run(main: impl FnOnce(&'static Runtime)) -> ! {
    refusal::check("`curfew::run()`");
    let runtime = runtime();
    runtime.run(|_| main(runtime))
}

/// Installs the process's runtime with the default [`Options`], in a program that keeps its own
/// `main`. See [`Options::install`].
pub fn install() -> Result<&'static Runtime, InstallError> {
    Options::new().install()
}

/// The process's runtime, which is installed with the default [`Options`] if it was not yet. That
/// takes over the process's signals, so a library calls [`try_runtime`].
///
/// # Panics
///
/// If it has to be installed and the system refuses. [`install`] returns that as an error.
pub fn runtime() -> &'static Runtime {
    refusal::check("`curfew::runtime()`");
    if let Some(runtime) = INSTALLER.get() {
        return runtime;
    }
    match install() {
        Ok(runtime) => runtime,
        Err(InstallError::AlreadyInstalled) => {
            INSTALLER.get().expect("another thread installed it")
        }
        Err(error) => panic!("{error}"),
    }
}

/// The process's runtime, if it has been installed. This installs nothing and touches no signal.
///
/// ```
/// let is_stopping = curfew::try_runtime().is_some_and(|rt| rt.is_shutting_down());
/// # assert!(!is_stopping && curfew::try_runtime().is_none());
/// ```
pub fn try_runtime() -> Option<&'static Runtime> {
    refusal::check("`curfew::try_runtime()`");
    INSTALLER.get()
}

impl Options {
    /// Makes the process's runtime. From here on its hooks run on a signal, on
    /// [`std::process::exit`], and when `main` returns. A `main` that was not handed to [`run`]
    /// waits for no thread when it returns, as ever in Rust.
    ///
    /// # Signals
    ///
    /// - A signal that is ignored when the runtime is installed, as HUP is under `nohup`, stays
    ///   ignored. One that is only blocked in the signal mask is heard.
    /// - A signal that arrives during `install` either has its default action or begins the
    ///   shutdown.
    /// - Other users of signal-hook, Tokio among them, hear the same signals. A handler that is set
    ///   directly after `install`, as ctrlc's is, replaces them all.
    ///
    /// # C libraries
    ///
    /// A C library such as OpenSSL tears itself down in an `atexit` handler, and the newest handler
    /// runs first. curfew runs the hooks before such handlers:
    ///
    /// | the first cause | the hooks run before the handlers of |
    /// |---|---|
    /// | a signal, `rt.exit`, `request_exit`, or the end of `curfew::run` or `curfew::tokio::run` | every library |
    /// | with glibc, `main` returns, or the main thread or one of curfew's calls `std::process::exit` or C's `exit` | every library |
    /// | the same on other C libraries, or on any other thread | those set up before the newest of the first 256 hooks was added |
    ///
    /// To be safe in the third row, set a library up before adding the hook that uses it.
    ///
    /// A thread that calls `exit` while the hooks run waits for them, and its status is dropped.
    /// One race stays with the C library: before glibc 2.41, a thread that calls C's `exit` after
    /// the hooks, while another is running the exit handlers, shares those handlers with it. If
    /// none is left, it ends the process with its own status.
    pub fn install(mut self) -> Result<&'static Runtime, InstallError> {
        refusal::check("`curfew::install()`");
        self.forked = Some(&fork::FORKED);
        INSTALLER.install(self)
    }
}
