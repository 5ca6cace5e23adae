//! Keeps a model's panics off standard error, where a search would repeat them by the thousand.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, PanicHookInfo};
use std::sync::{Arc, Once};

use crate::engine::session;

/// Where a panic was raised.
#[derive(Clone, Debug)]
pub struct PanicSite {
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

std::thread_local! {
    /// A panic of this thread's model that has yet to be caught, and its message.
    static UNCAUGHT: RefCell<Option<(PanicSite, String)>> = const { RefCell::new(None) };
}

pub(crate) fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let previous = Arc::new(panic::take_hook());
        let ours = || {
            let previous = Arc::clone(&previous);
            Box::new(move |info: &PanicHookInfo<'_>| {
                if !hold_back(info) {
                    previous(info);
                }
            })
        };
        panic::set_hook(ours());
        // shuttle's first run wraps the hook in one that reports every panic as its own failure.
        shuttle::check_dfs(|| {}, None);
        panic::set_hook(ours());
    });
}

fn hold_back(info: &PanicHookInfo<'_>) -> bool {
    let Some(at) = info.location().filter(|_| session::is_attached()) else { return false };
    // A second panic before the first is caught may abort the process, so both are shown.
    if release() {
        return false;
    }
    let site = PanicSite { file: at.file().into(), line: at.line() };
    let message = panic_message(info.payload()).to_owned();
    UNCAUGHT.try_with(|uncaught| uncaught.replace(Some((site, message)))).is_ok()
}

/// Prints the panic that was held back and never caught, and says whether there was one.
pub(crate) fn release() -> bool {
    let Some((PanicSite { file, line }, message)) = take() else { return false };
    eprintln!("panicked at {file}:{line}:\n{message}");
    true
}

fn take() -> Option<(PanicSite, String)> {
    UNCAUGHT.try_with(RefCell::take).ok()?
}

/// The text of the panic that the calling thread is unwinding from, if it raised one.
pub(crate) fn message_in_flight() -> Option<String> {
    UNCAUGHT.try_with(|uncaught| Some(uncaught.borrow().as_ref()?.1.clone())).ok()?
}

/// Where the panic that has just been caught was raised. It is then no longer held back.
pub fn take_panic_site() -> Option<PanicSite> {
    take().map(|(site, _)| site)
}

/// The text of a panic.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a value that is not text")
}
