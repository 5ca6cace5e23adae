//! Finalizers on exit: the last phase (`finalizers-on-exit`).

use crate::error::Denied;
use crate::identity::Identity;
use crate::options::Action;
use crate::panic::swallow;
use crate::runtime::Runtime;
use crate::seam::Platform;
use crate::state::slots::Routine;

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

    /// Returns the status that was set in place of the cause's, if one was.
    ///
    /// The hidden thread borrows the caller's stack. The caller would only wait for it, and this
    /// way it can be neither interrupted nor refused by the system.
    pub(crate) fn run_finalizers(&self) -> Option<i32> {
        let me = Identity::hidden::<P>("finalizer");
        P::act_as(&me, || {
            loop {
                let (newest, status) = self.lock(|s| {
                    s.finalizers.thread = Some(me.clone());
                    (s.finalizers.waiting.pop(), s.progress.status)
                });
                match newest {
                    Some(finalizer) => swallow::<P>(finalizer.value),
                    None => return status,
                }
            }
        })
    }
}
