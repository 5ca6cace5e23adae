//! Picks the points that an execution notes. A look ahead passes millions, so it notes what is new, the
//! point after that, and a sample of the rest that thins out as the rounds go by.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::ids::Site;
use crate::plan::Listing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visit {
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
    pub fn visit(&mut self, site: Site, ends_share: bool) -> Visit {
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
