//! Who the calling thread is. All of it still works inside `exit`, when thread-locals with a
//! destructor are gone.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::thread;

use super::sys::{self, PerThread};
use crate::identity::Identity;
use crate::seam::Native;

thread_local! {
    static ACTING_AS: ManuallyDrop<RefCell<Option<Identity>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
    /// The id of this thread's [`OUTSIDER`].
    static OUTSIDER_ID: Cell<Option<u64>> = const { Cell::new(None) };
    /// The standard library's handle of this thread may be gone, and asking for it would panic.
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
}

/// The identity of a thread that curfew did not make. It lasts through `exit`, so that a thread which
/// exits is still the one that took its locks.
static OUTSIDER: PerThread<Identity> = PerThread::new();

pub(super) fn identity() -> Identity {
    if let Some(identity) = ACTING_AS.with(|acting| acting.borrow().clone()) {
        return identity;
    }
    OUTSIDER.get_or_init(|| {
        let identity = Identity::hidden::<Native>(name());
        OUTSIDER_ID.set(Some(identity.id()));
        identity
    })
}

#[inline]
pub(super) fn id() -> u64 {
    let acting_as = ACTING_AS.with(|acting| acting.borrow().as_ref().map(Identity::id));
    acting_as.or(OUTSIDER_ID.get()).unwrap_or_else(|| identity().id())
}

/// Returns who the thread acted as until now.
pub(super) fn act_as(thread: Option<Identity>) -> Option<Identity> {
    ACTING_AS.with(|acting| acting.replace(thread))
}

pub(super) fn note_exiting() {
    IS_EXITING.set(true);
}

fn name() -> String {
    let had_identity = OUTSIDER_ID.get().is_some();
    if sys::is_main_thread() {
        "main".into()
    } else if IS_EXITING.get() || had_identity {
        "exiting thread".into()
    } else {
        thread::current().name().unwrap_or("unnamed").into()
    }
}
