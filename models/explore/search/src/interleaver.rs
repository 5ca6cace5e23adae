//! Switches threads often at a few sites, and seldom elsewhere.
//!
//! A race of three preemptions is out of reach for a chooser that places each of them anywhere in the
//! execution. But they mostly lie at the same two or three sites. A thread waits at such a site while
//! another runs up to its own, and the two then take turns. One chance for all sites was rejected: if it
//! is high enough for the race, one thread is through before the other has started up.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::FxBuildHasher;

use crate::ids::{Site, ThreadId};

/// The chance of a switch at any other site is one in so many.
const ELSEWHERE: u32 = 32;

pub(crate) struct Interleaver {
    random: Rng,
    /// Decides which sites have the switches.
    salt: u64,
    /// One site in so many does.
    rarity: u64,
}

impl Interleaver {
    pub fn new(mut random: Rng) -> Self {
        Self { salt: random.u64(..), rarity: 2 << random.u8(..3), random }
    }

    /// One of `free`, which is not empty, after thread `last` has come to `site`.
    pub fn next_thread(&mut self, last: ThreadId, site: Site, free: &[ThreadId]) -> ThreadId {
        let is_chosen =
            Rng::with_seed(FxBuildHasher.hash_one((self.salt, site))).u64(..self.rarity) == 0;
        let switches = self.random.u32(..if is_chosen { 2 } else { ELSEWHERE }) == 0;
        if !switches && free.contains(&last) {
            return last;
        }
        let others: Vec<_> = free.iter().copied().filter(|&thread| thread != last).collect();
        self.random.choice(others).unwrap_or(last)
    }
}
