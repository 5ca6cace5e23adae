//! What a search that ran to its end did not cover.
//!
//! A search is exhaustive only if it met no bound and made no assumption. Ordinary code can break
//! each assumption, and the engine cannot tell that code from the rest.

use std::collections::{BTreeMap, BTreeSet};

use curfew_report::Strength;

use super::step::Site;

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    pub bounds: Vec<String>,
    /// The loops whose repeated rounds were folded, each with the rounds of its trial. A thread's
    /// stack, heap and thread-locals are invisible, so any of them may hold a count.
    pub idle_loops: BTreeMap<Site, u32>,
    /// Where a thread came back after its one spurious return, and was denied a second.
    pub spurious_sites: BTreeSet<Site>,
    /// Where the code asks for an ordering that is weaker than `SeqCst`.
    pub weak_orderings: BTreeMap<Site, &'static str>,
}

/// Something that a search took for granted.
struct Assumption {
    /// What that limits the search to.
    bound: String,
    text: String,
}

impl Coverage {
    /// Notes that the search covers only what is within `bound`.
    pub fn bound(&mut self, bound: &str) {
        if !self.bounds.iter().any(|known| known == bound) {
            self.bounds.push(bound.into());
        }
    }

    /// What a search of every path amounts to.
    pub fn strength(&self) -> Strength {
        let mut bounds = self.bounds.clone();
        if !planted!(AssumptionsAreFacts) {
            bounds.extend(self.assumed().map(|assumption| assumption.bound));
        }
        if bounds.is_empty() { Strength::Exhaustive } else { Strength::bounded(bounds.join("; ")) }
    }

    pub fn assumptions(&self) -> Vec<String> {
        self.assumed().map(|assumption| assumption.text).collect()
    }

    fn assumed(&self) -> impl Iterator<Item = Assumption> {
        let loops = self.idle_loops.iter().map(|(site, rounds)| Assumption {
            bound: format!("repeated rounds of the loop at {site} are skipped"),
            text: format!(
                "the loop at {site} does not count its rounds; left alone, it took the same steps \
                 {} times",
                rounds / 1000 * 1000
            ),
        });
        let spurious = self.spurious_sites.first().map(|site| Assumption {
            bound: "at most 1 spurious return for each thread at each place".into(),
            text: format!(
                "a second spurious return changes nothing at {site}{}",
                and_others(self.spurious_sites.len() - 1, "or")
            ),
        });
        let weak = self.weak_orderings.first_key_value().map(|(site, ordering)| Assumption {
            bound: "only what SeqCst atomics can do".into(),
            text: format!(
                "atomics are SeqCst, but the code asks for {ordering} at {site}{}",
                and_others(self.weak_orderings.len() - 1, "and for a weak ordering")
            ),
        });
        loops.chain(spurious).chain(weak)
    }
}

fn and_others(count: usize, conjunction: &str) -> String {
    match count {
        0 => String::new(),
        1 => format!(" {conjunction} at 1 other place"),
        _ => format!(" {conjunction} at {count} other places"),
    }
}
