//! Depth-first enumeration of choices, by running each path again from the start.

/// The choices of the path being run, each with the number of ways that there were.
#[derive(Default)]
pub(super) struct Dfs {
    path: Vec<Branch>,
    depth: usize,
}

struct Branch {
    taken: usize,
    ways: usize,
}

impl Dfs {
    /// Whether the next choice is one that no earlier run of this path came to.
    pub fn is_at_frontier(&self) -> bool {
        self.depth == self.path.len()
    }

    /// The way to take now, or `None` if an earlier run saw a different number of ways here.
    pub fn choose(&mut self, ways: usize) -> Option<usize> {
        let same = self.path.get(self.depth).is_none_or(|branch| branch.ways == ways);
        same.then(|| self.choose_among_up_to(ways))
    }

    /// For a choice that several executions share, which may differ in its number of ways.
    pub fn choose_among_up_to(&mut self, ways: usize) -> usize {
        if self.is_at_frontier() {
            self.path.push(Branch { taken: 0, ways });
        }
        let branch = &mut self.path[self.depth];
        self.depth += 1;
        branch.ways = branch.ways.max(ways);
        branch.taken % ways
    }

    /// Runs the same path again.
    pub fn rewind(&mut self) {
        self.depth = 0;
    }

    /// Moves to the next path, and says whether there is one.
    pub fn advance(&mut self) -> bool {
        self.rewind();
        while let Some(branch) = self.path.last_mut() {
            branch.taken += 1;
            if branch.taken < branch.ways {
                return true;
            }
            self.path.pop();
        }
        false
    }
}
