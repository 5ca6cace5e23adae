//! Threads that are not a model's, and yet take part in it.
//!
//! A thread that the program has created, say with `std::thread::spawn` or Tokio, bears the tag of
//! its search. One that was there before does not, so when it calls into a model, every search of
//! the moment comes under suspicion.

use std::sync::Arc;
use std::thread;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::tag::{self, Tag};
use crate::engine::limits::Stop;
use crate::engine::session;

/// What is known of the threads around one search.
pub(super) struct Watch {
    tag: Tag,
    /// The thread that asked for the search, which in a test has the test's name.
    pub test: String,
    /// The search's own, and those that were there before it.
    known_threads: Mutex<HashSet<i32>>,
    sighting: Mutex<Option<Sighting>>,
}

/// A foreign thread that was seen.
#[derive(Clone)]
pub(super) struct Sighting {
    pub reason: String,
    /// No other search can have been meant.
    pub is_certain: bool,
}

static WATCHES: Mutex<Vec<Arc<Watch>>> = Mutex::new(Vec::new());

impl Watch {
    pub fn begin() -> Arc<Self> {
        let watch = Arc::new(Self {
            tag: Tag::fresh(),
            test: name_of_this_thread(),
            known_threads: Mutex::new(tag::all_threads().collect()),
            sighting: Mutex::default(),
        });
        WATCHES.lock().push(Arc::clone(&watch));
        watch
    }

    /// Makes the calling thread the first of the search's.
    pub fn adopt_this_thread(&self) {
        tag::wear(self.tag);
        self.known_threads.lock().insert(tag::this_thread());
    }

    /// The watch of the search that the calling thread descends from.
    pub fn of_this_thread() -> Option<Arc<Self>> {
        let tag = tag::of_this_thread()?;
        WATCHES.lock().iter().find(|watch| watch.tag == tag).cloned()
    }

    /// Looks for live threads that the program has created. Call it between executions.
    pub fn look(&self) {
        let is_known = |thread| self.known_threads.lock().contains(&thread);
        if let Some(name) = tag::live_bearer(self.tag, is_known) {
            let reason = format!(
                "the program created a thread that is not the model's, named {name:?}; create \
                 threads with curfew_sim::thread"
            );
            self.note(Sighting { reason, is_certain: true });
        }
    }

    fn note(&self, sighting: Sighting) {
        let mut known = self.sighting.lock();
        if !known.as_ref().is_some_and(|known| known.is_certain) {
            *known = Some(sighting);
        }
    }

    pub fn sighting(&self) -> Option<Sighting> {
        self.sighting.lock().clone()
    }

    pub fn end(self: &Arc<Self>) {
        WATCHES.lock().retain(|watch| !Arc::ptr_eq(watch, self));
    }
}

fn name_of_this_thread() -> String {
    thread::current().name().unwrap_or("unnamed").to_owned()
}

/// Says that the calling thread, which the search has created, is the model's own.
pub(crate) fn claim_this_thread() {
    if let Some(watch) = Watch::of_this_thread() {
        watch.known_threads.lock().insert(tag::this_thread());
    }
}

/// Between executions: cuts the search short if a foreign thread has taken part. Looking at every
/// thread is slow, so that is done ever more rarely.
pub(crate) fn look_now_and_then() {
    let Some(runs) = session::with(|s| (!s.runs_our_code()).then_some(s.spending.runs)) else {
        return;
    };
    let Some(watch) = Watch::of_this_thread() else { return };
    if runs.is_power_of_two() {
        watch.look();
    }
    if let Some(Sighting { reason, is_certain: true }) = watch.sighting() {
        session::with(|session| session.cut_short(Stop::Uncontrolled(reason)));
    }
}

/// As [`report_use`], but only on a thread that a model has created.
pub(crate) fn report_use_if_descendant(what: &str) {
    if Watch::of_this_thread().is_some() {
        report_use(what);
    }
}

/// Notes that the calling thread, which is not a model's, has used `what`. Says whether any search
/// is under way to hear of it.
pub(crate) fn report_use(what: &str) -> bool {
    let name = name_of_this_thread();
    let what = if what.is_empty() { "a thread or the clock" } else { what };
    let reason = format!("a thread that is not the model's, named {name:?}, used {what}");
    if let Some(watch) = Watch::of_this_thread() {
        watch.note(Sighting { reason, is_certain: true });
        return true;
    }
    let watches = WATCHES.lock();
    for watch in watches.iter() {
        watch.note(Sighting { reason: reason.clone(), is_certain: watches.len() == 1 });
    }
    !watches.is_empty()
}
