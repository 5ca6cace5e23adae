//! Names the points of one execution, and counts the visits to each site.
//!
//! A site is a process's name, a call, what that is made on, and a side. The address of the call would
//! not do, since Go has one for all. Each site also has a coarse name, with no file's name in it.

use std::hash::{BuildHasher, Hash};
use std::time::Duration;

use curfew_search::Site;
use curfew_search::sweep::{Sighting, Visit};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::deeds::Deed;
use crate::tree::Process;

/// A program that uses more files than this in one way is taken to treat them alike.
const MAX_NAMES: u8 = 16;
/// The fewest characters that are drawn for a temporary name.
const MIN_DRAWN: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Before,
    /// Halfway through a large write.
    Amid,
    /// The thread waits in the call, and all else is quiet.
    Waiting,
    After,
}

/// The exact name of a site and its coarse one, which may be the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Names {
    exact: Site,
    coarse: Site,
    has_effect: bool,
}

#[derive(Default)]
pub(crate) struct Points {
    visits: FxHashMap<Site, u64>,
    sightings: Vec<Sighting>,
    positions: FxHashMap<Site, usize>,
    names: FxHashMap<Site, u8>,
    moment: u64,
}

fn site(parts: impl Hash) -> Site {
    // It has to be short in a token, and 0 stands for the horizon.
    Site(u64::from(FxBuildHasher.hash_one(parts) as u32).max(1))
}

/// `name` with `#` for each word that `differs`.
fn masked(name: &str, differs: fn(&str) -> bool) -> String {
    let words = name.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    words.map(|word| if differs(word) { "#" } else { word }).collect()
}

/// An object's name without what may differ between executions.
fn stable(name: &str) -> String {
    // Python draws its temporary names from small letters and the underscore too.
    let is_temporary = |part: &str| part.starts_with("tmp") && part.len() > MIN_DRAWN;
    let mask = |part| masked(part, |word| has_digit(word) || looks_drawn(word));
    let parts = name.split_inclusive(['/', '.']);
    parts.map(|part| if is_temporary(part) { "#".into() } else { mask(part) }).collect()
}

/// Numbers in a name are mostly ids, counts and times.
fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

/// A third of the names that `mkstemp` draws have no digit, but nearly all of those mix the cases.
fn looks_drawn(word: &str) -> bool {
    word.len() >= MIN_DRAWN
        && word.chars().skip(1).any(|c| c.is_ascii_uppercase())
        && word.contains(|c: char| c.is_ascii_lowercase())
}

impl Names {
    pub fn new(process: &Process, deed: &Deed, side: Side) -> Self {
        let coarse =
            site((&process.name, process.is_forked, deed.call.number, deed.object.kind, side));
        let name = &deed.object.name;
        let exact = if name.is_empty() { coarse } else { site((coarse, stable(name))) };
        Self { exact, coarse, has_effect: deed.has_effect() }
    }

    /// All waits for a lock look alike, so they are told apart by their threads and the depth of the stack.
    pub fn of_wait(
        process: &Process,
        deed: &Deed,
        thread: &str,
        has_limit: bool,
        depth: Option<u64>,
    ) -> Self {
        let Self { exact, coarse, .. } = Self::new(process, deed, Side::Waiting);
        let coarse = site((coarse, has_limit));
        Self {
            exact: site((coarse, exact, masked(thread, has_digit), depth)),
            coarse,
            has_effect: false,
        }
    }
}

impl Points {
    /// Begins the next point. Threads that wait at once share one.
    pub fn advance(&mut self) {
        self.moment += 1;
    }

    /// The visit that a thread is making, by each name.
    pub fn reach(&mut self, names: Names, time: Duration) -> [Visit; 2] {
        let [exact, coarse] = [names.exact, names.coarse]
            .map(|site| Visit { site, number: self.visits.get(&site).copied().unwrap_or(0) });
        if let Some(&position) = self.positions.get(&exact.site) {
            self.sightings[position].visits = exact.number + 1;
        } else if let count @ ..MAX_NAMES = self.names.entry(coarse.site).or_default() {
            *count += 1;
            self.positions.insert(exact.site, self.sightings.len());
            let (moment, has_effect) = (self.moment, names.has_effect);
            self.sightings.push(Sighting {
                site: exact.site,
                coarse,
                visits: exact.number + 1,
                moment,
                time,
                has_effect,
            });
        }
        [exact, coarse]
    }

    /// The next visit to the site is another.
    pub fn pass(&mut self, names: Names) {
        *self.visits.entry(names.coarse).or_default() += 1;
        if names.exact != names.coarse && self.positions.contains_key(&names.exact) {
            *self.visits.entry(names.exact).or_default() += 1;
        }
    }

    /// Gives the sites so far, and counts from nothing again.
    pub fn restart(&mut self) -> Vec<Sighting> {
        std::mem::take(self).sightings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_numbers_alone_are_one() {
        assert_eq!(stable("spool/job-17.tmp"), stable("spool/job-9f3a.tmp"));
        assert_ne!(stable("spool/job-17.tmp"), stable("spool/job-17.done"));
    }

    #[test]
    fn temporary_names_are_one_with_or_without_a_digit() {
        for (one, other) in [
            ("data/notes.txt.oDYpN0c", "data/notes.txt.oKqwErt"),
            ("data/.tmpIxQjgw", "data/.tmp4xq7gw"),
            ("/tmp/tmpab_cdefg/state", "/tmp/tmpq1w2e3r4/state"),
            ("sedAbCdEf", "sed0bcdef"),
            ("out_aBcDeF.log", "out_a1cdef.log"),
        ] {
            assert_eq!(stable(one), stable(other));
        }
        for name in ["/tmp/state.tmp", ".git/COMMIT_EDITMSG", "Makefile"] {
            assert_eq!(stable(name), name);
        }
    }
}
