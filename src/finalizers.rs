//! Finalizers on exit: the last phase (`finalizers-on-exit`).

use crate::platform::{Identity, Platform};
use crate::runtime::{Routine, swallow};
use crate::{Action, Denied, Runtime};

#[derive(Default, Hash)]
pub(crate) struct Finalizers {
    pub switched_on: bool,
    /// Oldest first.
    waiting: Vec<Routine>,
    /// The hidden thread that took the last one.
    pub thread: Option<Identity>,
}

impl<P: Platform> Runtime<P> {
    /// Has `finalizer` run after slot 9, newest first, if
    /// [finalizers are on](Self::set_finalizers_on_exit) by then.
    pub fn add_finalizer(&self, finalizer: impl FnOnce() + Send + 'static) {
        let finalizer = Routine::new::<P>(Box::new(finalizer));
        self.lock(|s| s.finalizers.waiting.push(finalizer));
    }

    /// Switches the finalizers on or off. They are off at first, and a signal or an exit with a
    /// non-zero status switches them off again.
    pub fn set_finalizers_on_exit(&self, on: bool) -> Result<(), Denied> {
        self.check(Action::Exit)?;
        self.lock(|s| s.finalizers.switched_on = on);
        Ok(())
    }

    /// The hidden thread borrows the caller's stack. The caller would only wait for it, and this
    /// way it can be neither interrupted nor refused by the system.
    pub(crate) fn run_finalizers(&self) {
        let me = Identity::hidden::<P>("finalizer");
        let take_newest = || {
            self.lock(|s| {
                s.finalizers.thread = Some(me.clone());
                s.finalizers.waiting.pop()
            })
        };
        P::act_as(&me, || {
            while let Some(finalizer) = take_newest() {
                swallow::<P>(finalizer.value);
            }
        });
    }
}
