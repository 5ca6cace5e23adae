//! The one runtime that stands for the real process.

mod ending;
pub(crate) mod native;
pub(crate) mod refusal;
mod signals;
mod stall;
mod sys;
mod terminal;

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::{InstallError, Options, Runtime};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// Runs `main` under the process's runtime, and shuts down when the last non-daemon thread has
/// ended. See [`Runtime::run`]. To choose [`Options`], call [`Options::install`] first.
///
/// # Panics
///
/// As [`runtime`] does.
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

/// The process's runtime, which is installed with the default [`Options`] if it was not yet.
///
/// # Panics
///
/// If it has to be installed and the system refuses. [`install`] returns that as an error.
pub fn runtime() -> &'static Runtime {
    refusal::check("`curfew::runtime()`");
    RUNTIME.get().unwrap_or_else(|| match install() {
        Ok(_) | Err(InstallError::AlreadyInstalled) => RUNTIME.wait(),
        Err(error) => panic!("{error}"),
    })
}

impl Options {
    /// Makes the process's runtime. From here on its hooks run on a signal, on
    /// [`std::process::exit`], and when `main` returns. A `main` that was not handed to [`run`]
    /// waits for no thread when it returns, as ever in Rust.
    pub fn install(self) -> Result<&'static Runtime, InstallError> {
        static INSTALLING: Mutex<()> = Mutex::new(());
        refusal::check("`curfew::install()`");
        let _installing = INSTALLING.lock();
        if RUNTIME.get().is_some() {
            return Err(InstallError::AlreadyInstalled);
        }
        let runtime = Runtime::with_options(self);
        ending::watch_exits()?;
        signals::watch(&runtime)?;
        Ok(RUNTIME.get_or_init(|| runtime))
    }
}
