//! What a search saw of a program, over all its executions. What it did not see, it did not check.

use std::collections::BTreeSet;

use crate::engine::Label;

#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    pub threads: BTreeSet<String>,
    /// The primitives that more than one thread used.
    pub primitives: BTreeSet<Label>,
    /// The names of the `Lock`s that more than one thread took.
    pub locks: BTreeSet<String>,
}

impl Seen {
    pub fn shared_objects(&self) -> Vec<String> {
        let primitives = self.primitives.iter().map(|it| format!("{} at {}", it.what, it.origin));
        primitives.chain(self.locks.iter().map(|name| format!("Lock {name:?}"))).collect()
    }
}
