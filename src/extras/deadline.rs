//! A limit on how long shutdown may take (`deadline-halts`).

use std::time::Duration;

use crate::platform::{End, Event, Identity, Platform};
use crate::{NoThread, Runtime};

impl<P: Platform> Runtime<P> {
    /// Halts with `status` if the process is still there `limit` after shutdown began, once it has
    /// told standard error which hooks are stuck and what they wait for. Of several deadlines the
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
                P::warn(|| {
                    let stuck = runtime.dump_stuck();
                    format!("shutdown took over {limit:?}; halting with status {status}\n{stuck}")
                });
                P::halt(End::Status(status))
            })
        };
        P::spawn("deadline", watch).map_err(NoThread)
    }
}
