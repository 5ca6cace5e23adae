//! What a search saw of a program, over all its executions. What it did not see, it did not check.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{Label, Site};

#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    pub threads: BTreeSet<String>,
    /// The primitives that more than one thread used.
    pub primitives: BTreeSet<Label>,
    /// The names of the `Lock`s that more than one thread took.
    pub locks: BTreeSet<String>,
    /// Where the code asks for an ordering that is weaker than `SeqCst`.
    pub weak_orderings: BTreeMap<Site, &'static str>,
}

impl Seen {
    pub fn shared_objects(&self) -> Vec<String> {
        let primitives = self.primitives.iter().map(|it| format!("{} at {}", it.what, it.origin));
        primitives.chain(self.locks.iter().map(|name| format!("Lock {name:?}"))).collect()
    }

    pub fn assumption(&self) -> Option<String> {
        let (site, ordering) = self.weak_orderings.first_key_value()?;
        let others = match self.weak_orderings.len() - 1 {
            0 => String::new(),
            1 => " and a weak ordering at 1 other place".into(),
            count => format!(" and weak orderings at {count} other places"),
        };
        Some(format!(
            "atomics are SeqCst, but the code asks for {ordering} at {site}{others}; what a weaker \
             ordering allows was not searched"
        ))
    }
}
