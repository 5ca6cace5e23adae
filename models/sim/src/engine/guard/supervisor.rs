//! Runs a search of users' code on another thread, and gives up on it if it stands still.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::RwLock;

use super::foreign::{Sighting, Watch};
use super::progress::Progress;
use super::real_use;
use crate::engine::carrier::STACK_BYTES;
use crate::engine::limits::Stop;
use crate::engine::session::{Session, Shared};

/// How long a thread may stay outside the model, if the search has no limit of time.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(100);

/// Searches share it. One that has to know whether a foreign thread meant it runs alone.
static STAGE: RwLock<()> = RwLock::new(());

/// Makes a session and runs `drive` on it, perhaps twice over.
pub(crate) fn supervise(
    new_session: impl Fn() -> Shared,
    drive: impl FnOnce(Shared) + Clone + Send + 'static,
) -> Shared {
    real_use::watch_for_exit();
    let in_company = STAGE.read();
    let (mut session, mut sighting) = watch(new_session(), drive.clone());
    drop(in_company);
    if sighting.as_ref().is_some_and(|sighting| !sighting.is_certain) {
        // Only a pass has to be above suspicion.
        if session.lock().stop.is_some() {
            return session;
        }
        let _alone = STAGE.write();
        (session, sighting) = watch(new_session(), drive);
    }
    // The foreign thread is the likely cause of whatever else went wrong.
    if let Some(Sighting { reason, .. }) = sighting {
        session.lock().stop = Some(Stop::Uncontrolled(reason));
    }
    session
}

fn watch(
    session: Shared,
    drive: impl FnOnce(Shared) + Send + 'static,
) -> (Shared, Option<Sighting>) {
    let watch = Watch::begin();
    let (pulse, max_time) = {
        let spending = &session.lock().spending;
        (Arc::clone(&spending.pulse), spending.search.max_time)
    };
    let (alive, ended) = mpsc::channel::<()>();
    let (its_watch, its_session) = (Arc::clone(&watch), Arc::clone(&session));
    let search = move || {
        let _alive = alive;
        its_watch.adopt_this_thread();
        real_use::forbid();
        drive(its_session);
        its_watch.look();
    };
    let builder = thread::Builder::new().name("curfew-sim".into()).stack_size(STACK_BYTES);
    let driver = builder.spawn(search).expect("a thread for the search");

    let (started, mut progress) = (Instant::now(), Progress::new());
    let (mut beats, mut moved_at) = (0, started);
    let outcome = loop {
        if ended.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout) {
            break driver.join();
        }
        progress.show(&watch.test, &pulse, started.elapsed());
        let latest = pulse.beats.load(Ordering::Relaxed);
        if latest != beats {
            (beats, moved_at) = (latest, Instant::now());
            continue;
        }
        let is_overdue = match max_time {
            Some(limit) => started.elapsed() > limit,
            None => moved_at.elapsed() > DEFAULT_PATIENCE,
        };
        // While the engine itself is at work, it holds the session and looks at the time.
        if is_overdue
            && let Some(mut session) = session.try_lock()
            && let Some(reason) = describe_stall(&session, max_time)
        {
            session.cut_short(Stop::Uncontrolled(reason));
            break Ok(());
        }
    };
    watch.end();
    if let Err(payload) = outcome {
        panic::resume_unwind(payload);
    }
    (session, watch.sighting())
}

fn describe_stall(session: &Session, max_time: Option<Duration>) -> Option<String> {
    let world = session.world_if_any()?;
    let task = world.latest_user;
    let place = match world.tasks[task].last_site {
        Some(site) => format!(" after its step at {site}"),
        None => String::new(),
    };
    Some(format!(
        "it needs more than {:?}, and thread {:?} is blocked or busy outside the model{place}, as \
         it would be on a lock, a channel or a polling loop of std's or parking_lot's own",
        max_time.unwrap_or(DEFAULT_PATIENCE),
        world.name_of(task),
    ))
}
