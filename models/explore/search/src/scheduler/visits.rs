//! Counts the visits to each site, by which a point is found again where steps do not repeat.

use rustc_hash::FxHashMap;

use crate::ids::Site;
use crate::sweep::Visit;

/// A runner need not return at every visit. So a count is sure only for a site that it was told to
/// stop at, or one at which the thread blocks.
pub(super) struct Visits {
    counts: FxHashMap<Site, u64>,
    pub latest: Visit,
}

impl Visits {
    pub fn new() -> Self {
        Self { counts: FxHashMap::default(), latest: Visit { site: Site::default(), number: 0 } }
    }

    pub fn count(&mut self, site: Site, is_blocked: bool) -> Visit {
        // The moment after a call that blocks is not the one after the same call when it does not.
        let site = if is_blocked { site.blocked() } else { site };
        let count = self.counts.entry(site).or_default();
        self.latest = Visit { site, number: *count };
        *count += 1;
        self.latest
    }
}
