//! Keeps the real platform out of a model, which could not see what it does.

use std::cell::Cell;

type Refuse = fn(&'static str) -> !;

thread_local! {
    /// With no destructor, so that it still works under `atexit`.
    static REFUSE: Cell<Option<Refuse>> = const { Cell::new(None) };
}

/// While `refuse` is set, any use of the real platform on this thread calls it before it has any
/// effect, with words that name the use.
#[doc(hidden)]
pub fn refuse_real_use(refuse: Option<fn(&'static str) -> !>) {
    REFUSE.set(refuse);
}

#[inline]
pub(super) fn check(what: &'static str) {
    if let Some(refuse) = REFUSE.get() {
        refuse(what);
    }
}
