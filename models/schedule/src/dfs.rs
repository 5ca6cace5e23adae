//! Depth-first enumeration of choices, by running each path again from the start.

use crate::chooser::{Chooser, Diverged};

/// Takes every path, one in each run.
#[derive(Debug, Default)]
pub struct Dfs {
    path: Vec<Branch>,
    depth: usize,
    has_begun: bool,
}

#[derive(Debug)]
struct Branch {
    taken: usize,
    ways: usize,
}

impl Dfs {
    /// Whether the next choice is one that no earlier run of this path came to.
    pub fn is_at_frontier(&self) -> bool {
        self.depth == self.path.len()
    }

    /// For a choice that several runs share, which may differ in its number of ways.
    pub fn pick_among_up_to(&mut self, ways: usize) -> usize {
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

impl Chooser for Dfs {
    fn begin(&mut self) -> bool {
        if self.has_begun {
            return self.advance();
        }
        self.has_begun = true;
        true
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Diverged> {
        if self.path.get(self.depth).is_some_and(|branch| branch.ways != ways) {
            return Err(Diverged);
        }
        Ok(self.pick_among_up_to(ways))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_each_path_of_an_uneven_tree_once() {
        let (mut dfs, mut paths) = (Dfs::default(), Vec::new());
        while dfs.begin() {
            let first = dfs.pick(2).unwrap();
            paths.push((first, dfs.pick(first + 1).unwrap()));
        }
        assert_eq!(paths, [(0, 0), (1, 0), (1, 1)]);
    }

    #[test]
    fn it_notices_a_choice_that_changes_its_ways() {
        let mut dfs = Dfs::default();
        assert!(dfs.begin() && dfs.pick(2).is_ok() && dfs.begin());
        assert_eq!(dfs.pick(3), Err(Diverged));
    }
}
