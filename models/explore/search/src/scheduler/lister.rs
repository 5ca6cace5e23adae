//! Picks the points that an execution notes. A look ahead passes millions, so it notes what is new, the
//! point after that, and a sample of the rest that thins out as the rounds go by.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::{MAX_POINTS, Passed, Scheduler, Timer};
use crate::ids::{Site, ThreadId};
use crate::plan::{Listing, SignalPoint};
use crate::runner::Point;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Visit {
    /// The first of its site. It is always noted.
    First,
    Noted,
    Skipped,
}

#[derive(Default)]
struct Visits {
    count: u64,
    next_noted: u64,
}

pub(super) struct Lister {
    /// Without it, every point is noted.
    sampling: Option<Rng>,
    sites: FxHashMap<Site, Visits>,
    is_after_first: bool,
}

impl Lister {
    pub fn new(listing: Listing) -> Self {
        let sampling = match listing {
            Listing::Sparse { seed } => Some(Rng::with_seed(seed)),
            Listing::None | Listing::All => None,
        };
        Self { sampling, sites: FxHashMap::default(), is_after_first: false }
    }

    /// Whether the next point is wanted only if its site is fairly new.
    pub fn skips_old_sites(&self) -> bool {
        self.sampling.is_some() && !self.is_after_first
    }

    /// `ends_share` says that the thread may have stopped only because its share was used up.
    fn visit(&mut self, site: Site, ends_share: bool) -> Visit {
        // Shares end at any step, so a long execution would show every private one as a new site.
        if self.sampling.is_some() && ends_share && !self.sites.contains_key(&site) {
            return Visit::Skipped;
        }
        let visits = self.sites.entry(site).or_default();
        visits.count += 1;
        let is_after_first = std::mem::replace(&mut self.is_after_first, visits.count == 1);
        let is_due = visits.count >= visits.next_noted;
        if let Some(random) = self.sampling.as_mut().filter(|_| is_due) {
            visits.next_noted = visits.count + 1 + random.u64(..=visits.count / 2);
        }
        match visits.count {
            1 => Visit::First,
            _ if is_due || is_after_first => Visit::Noted,
            _ => Visit::Skipped,
        }
    }
}

impl Scheduler<'_, '_> {
    pub(super) fn counts_visits(&self) -> bool {
        self.record.is_ready && self.record.signals_sent == 0
    }

    /// Counts the visit, and says whether the token has waited for it.
    pub(super) fn is_anchor(&mut self, point: &Point, is_blocked: bool) -> bool {
        if !self.counts_visits() && !self.is_observing() {
            return false;
        }
        let visit = self.visits.count(point.site, is_blocked);
        self.counts_visits() && self.script.arrive(visit, &self.queue, self.can_signal())
    }

    /// With no signal, a point is where the thread can be held back in favour of another.
    pub(super) fn is_listing(&self) -> bool {
        let has_room = self.record.points.len() < MAX_POINTS as usize;
        self.plan.listing != Listing::None && self.counts_visits() && has_room
    }

    pub(super) fn list_point(&mut self, ready: &[ThreadId], timer: Option<Timer>) {
        let movable = ready.len() + usize::from(timer.is_some());
        if !self.is_listing() || !(self.can_signal() || movable > 1) {
            return;
        }
        self.record.followed_for = self.clock.now;
        let (site, is_blocked) = (self.visits.latest.site, !ready.contains(&self.queue.last));
        let visit = self.lister.visit(site, !is_blocked && self.queue.share_left() == 0);
        // The shrinker needs the site of a token's signal.
        if visit != Visit::Skipped || self.script.has_decision_at(self.queue.position()) {
            self.record.points.push(SignalPoint {
                at: self.queue.position(),
                site,
                number: self.visits.latest.number,
                steps: self.queue.steps,
                decisions_before: self.record.token.decisions.len(),
                fingerprint: self.fingerprint(),
                effort: self.effort(),
                wait: self.wait(),
            });
        }
        // So the horizon lies beyond a long start-up, and cuts short only what repeats.
        if visit == Visit::First && self.plan.far_limit.is_none() {
            self.passed = Passed::default();
        }
    }
}
