//! The failed entries, which come first on the page.

use std::collections::{HashMap, HashSet};

use crate::suite::{Grade, Suite};

/// So many failures are unfolded, at most.
const MAX_OPEN: usize = 5;

pub struct Failures {
    pub groups: Vec<Group>,
    all: HashSet<usize>,
    open: Vec<usize>,
}

pub struct Group {
    /// Empty for the failures that have no [cause](Suite::causes) in common.
    pub cause: String,
    /// With a cause, the smallest scenario comes first.
    pub entries: Vec<usize>,
}

impl Failures {
    pub fn of(suite: &Suite) -> Self {
        let entries = suite.entries.iter().enumerate();
        let failed: Vec<_> =
            entries.filter(|(_, e)| e.grade == Grade::Fail && !e.sums_up).collect();
        let by_name: HashMap<_, _> = failed.iter().map(|(index, e)| (&*e.name, *index)).collect();

        // An entry with several causes stands under the commonest.
        let (mut groups, mut all) = (Vec::new(), HashSet::new());
        for cause in suite.causes().iter().filter(|cause| cause.grade == Grade::Fail) {
            let indexes = cause.scenarios.iter().filter_map(|name| by_name.get(name).copied());
            let entries = indexes.filter(|&index| all.insert(index)).collect();
            groups.push(Group { cause: cause.name.into(), entries });
        }
        let mut open: Vec<_> = groups.iter().filter_map(|g| g.entries.first().copied()).collect();
        let rest: Vec<_> =
            failed.iter().map(|it| it.0).filter(|&index| all.insert(index)).collect();
        open.extend(&rest);
        open.truncate(MAX_OPEN);
        groups.push(Group { cause: String::new(), entries: rest });
        groups.retain(|group| !group.entries.is_empty());
        Self { groups, all, open }
    }

    pub fn has(&self, index: &usize) -> bool {
        self.all.contains(index)
    }

    pub fn starts_open(&self, index: usize) -> bool {
        self.open.contains(&index)
    }
}
