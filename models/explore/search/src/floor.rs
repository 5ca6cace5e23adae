//! The least that a search has to do before it can pass: the signal at the first visit of every site
//! of its first schedule, and of every later one if the budget can grow.
//!
//! Any other site is only on offer. It is tried as soon as can be, and counts once it has been.
//!
//! A site that does not come when the signal is aimed at it is *missed*. It is tried anew if it is seen again.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::Site;

/// The sites of a search.
#[derive(Clone, Debug, Default)]
pub struct Floor {
    /// Each site, with whether a job has taken it on.
    sites: FxHashMap<Site, bool>,
    /// The same for those on offer.
    offered: FxHashMap<Site, bool>,
    /// Those of either kind that were missed, and have not had the signal since.
    elusive: FxHashSet<Site>,
    /// How many have had the signal.
    pub tried: u64,
    /// How many were seen once, and did not come again when the signal was aimed at them.
    pub missed: u64,
    /// How many executions have yet to be searched for sites.
    pub surveys: u64,
}

impl Floor {
    pub(crate) fn see(&mut self, site: Site) {
        if !self.offered.contains_key(&site) {
            self.sites.entry(site).or_default();
        }
    }

    pub(crate) fn offer(&mut self, site: Site) {
        if !self.sites.contains_key(&site) {
            self.offered.entry(site).or_default();
        }
    }

    /// Whether the caller is the first to ask, and so has to try the site.
    pub(crate) fn claim(&mut self, site: Site) -> bool {
        let is_offered = self.offered.contains_key(&site);
        let sites = if is_offered { &mut self.offered } else { &mut self.sites };
        sites.insert(site, true) != Some(true)
    }

    /// Whether it is on offer, and no job has claimed it.
    pub(crate) fn is_on_offer(&self, site: Site) -> bool {
        self.offered.get(&site) == Some(&false)
    }

    /// A site that was claimed has had the signal.
    pub(crate) fn count_tried(&mut self, site: Site) {
        let was_offered = self.offered.remove(&site).is_some();
        self.missed -= u64::from(self.elusive.remove(&site) && !was_offered);
        self.sites.insert(site, true);
        self.tried += 1;
    }

    /// A site that was claimed has not come.
    pub(crate) fn count_missed(&mut self, site: Site) {
        let is_offered = self.offered.contains_key(&site);
        let sites = if is_offered { &mut self.offered } else { &mut self.sites };
        sites.insert(site, false);
        self.missed += u64::from(self.elusive.insert(site) && !is_offered);
    }

    /// How many it has seen, without those that are [`beyond`](Self::beyond) it.
    pub fn sites(&self) -> u64 {
        self.sites.len() as u64
    }

    /// How many have not had the signal.
    pub fn left(&self) -> u64 {
        self.sites() - self.tried - self.missed
    }

    /// How many more were seen too late or too far ahead to get the signal. A pass does not need them.
    pub fn beyond(&self) -> u64 {
        self.offered.len() as u64 - self.missed_beyond()
    }

    /// How many more were missed, which a pass does not need either.
    pub fn missed_beyond(&self) -> u64 {
        self.elusive.iter().filter(|site| self.offered.contains_key(site)).count() as u64
    }
}
