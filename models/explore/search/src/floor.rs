//! The least that a search has to do before it can pass: the signal at the first visit of every site
//! that it has seen.

use rustc_hash::FxHashMap;

use crate::ids::Site;

/// The sites of a search.
#[derive(Clone, Debug, Default)]
pub struct Floor {
    /// Each site, with whether a job has taken it on.
    sites: FxHashMap<Site, bool>,
    /// How many have had the signal.
    pub tried: u64,
    /// How many were seen once, and did not come again when the signal was aimed at them.
    pub missed: u64,
}

impl Floor {
    pub(crate) fn see(&mut self, site: Site) {
        self.sites.entry(site).or_default();
    }

    /// Whether the caller is the first to ask, and so has to try the site.
    pub(crate) fn claim(&mut self, site: Site) -> bool {
        self.sites.insert(site, true) != Some(true)
    }

    /// How many it has seen.
    pub fn sites(&self) -> u64 {
        self.sites.len() as u64
    }

    /// How many have not had the signal.
    pub fn left(&self) -> u64 {
        self.sites() - self.tried - self.missed
    }
}
