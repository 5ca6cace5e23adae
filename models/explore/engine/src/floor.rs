//! The least that a search has to do before it can pass: the signal at the first visit of every site
//! that it has seen.

use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub(crate) struct Floor {
    /// Each site, with whether a job has taken it on.
    sites: FxHashMap<u64, bool>,
    /// How many of those the job has finished.
    pub tried: u64,
}

impl Floor {
    pub fn see(&mut self, site: u64) {
        self.sites.entry(site).or_default();
    }

    /// Whether the caller is the first to ask, and so has to try the site.
    pub fn claim(&mut self, site: u64) -> bool {
        self.sites.insert(site, true) != Some(true)
    }

    pub fn sites(&self) -> u64 {
        self.sites.len() as u64
    }

    pub fn left(&self) -> u64 {
        self.sites() - self.tried
    }
}
