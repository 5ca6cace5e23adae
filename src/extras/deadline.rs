//! A limit on how long shutdown may take (`deadline-halts`).

use std::time::Duration;

use crate::cause::End;
use crate::error::NoThread;
use crate::identity::Identity;
use crate::runtime::Runtime;
use crate::seam::{Event, Platform};

impl<P: Platform> Runtime<P> {
    /// Halts with `status` if the process is still there `limit` after shutdown began, once it has
    /// reported which hooks are stuck and what they wait for. Of several deadlines the
    /// earliest wins.
    ///
    /// The watching thread is created now, so that a shortage of threads later cannot stop it.
    pub fn set_deadline(&self, limit: Duration, status: i32) -> Result<(), NoThread> {
        let (runtime, me) = (self.clone(), Identity::hidden::<P>("deadline"));
        let watch = move || {
            P::act_as(&me, || {
                runtime.wait_for_shutdown();
                P::observe(Event::DeadlineArmed);
                P::sleep(limit);
                runtime.warn(|| {
                    let stuck = runtime.dump_stuck();
                    format!("shutdown took over {limit:?}; halting with status {status}\n{stuck}")
                });
                P::halt(End::Status(status))
            })
        };
        P::spawn("deadline", watch).map_err(NoThread)
    }
}
