//! The copy of a scenario that adapters are given.

use std::collections::HashSet;

use crate::parse::scenario_of_any_size;
use crate::scenario::Scenario;

impl Scenario {
    /// The copy for adapters: portable names, no comments, no expectations, no indentation.
    ///
    /// Its [`source`](Self::source) is the file to write. Ids are unchanged, so a trace parsed
    /// against the copy is a trace of `self`.
    pub fn normalised(&self) -> Scenario {
        let mut copy = self.clone();
        let blocks = copy.threads.iter_mut().chain(&mut copy.routines).map(|block| &mut block.name);
        make_portable(blocks.chain(copy.groups.iter_mut().map(|group| &mut group.name)).collect());
        for names in [&mut copy.flags, &mut copy.monitors, &mut copy.files] {
            make_portable(names.iter_mut().collect());
        }
        // The renamed text may be longer, so the limit on bytes is not applied again.
        scenario_of_any_size(&(copy.program("").join("\n") + "\n"))
            .expect("renaming keeps a scenario well formed")
    }
}

/// Replaces each name of one namespace that is not portable by a fresh `_N`.
fn make_portable(names: Vec<&mut String>) {
    let is_portable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    };
    let taken: HashSet<String> = names.iter().map(|name| name.to_string()).collect();
    let fresh = (1..).map(|n| format!("_{n}")).filter(|name| !taken.contains(name));
    for (name, fresh) in names.into_iter().filter(|name| !is_portable(name)).zip(fresh) {
        *name = fresh;
    }
}
