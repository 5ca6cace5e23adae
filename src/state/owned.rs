//! A table that does not grow with the threads and groups that a program has dropped.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Weak;

use crate::seam::Platform;

/// A value for each of some threads or groups, by the owner's id.
///
/// Dropping a handle takes no step, so the entries of dropped owners are swept out later.
pub(crate) struct ByOwner<V> {
    entries: BTreeMap<u64, (Weak<dyn Send + Sync>, V)>,
    /// The size at which to sweep. It is twice what the last sweep left, which spreads the cost.
    sweep_at: usize,
}

impl<V> ByOwner<V> {
    /// Returns the values that were replaced or swept out.
    pub fn insert<P: Platform>(
        &mut self,
        id: u64,
        owner: Weak<dyn Send + Sync>,
        value: V,
    ) -> Vec<V> {
        let mut displaced = Vec::from_iter(self.remove(id));
        self.entries.insert(id, (owner, value));
        if P::sweeps_dropped_handles() && self.entries.len() >= self.sweep_at {
            let dropped = self.entries.extract_if(.., |_, (owner, _)| owner.strong_count() == 0);
            displaced.extend(dropped.map(|(_, (_, value))| value));
            self.sweep_at = 2 * self.entries.len();
        }
        displaced
    }

    pub fn get(&self, id: u64) -> Option<&V> {
        self.entries.get(&id).map(|(_, value)| value)
    }

    pub fn remove(&mut self, id: u64) -> Option<V> {
        self.entries.remove(&id).map(|(_, value)| value)
    }
}

impl<V> Default for ByOwner<V> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), sweep_at: 0 }
    }
}

impl<V: Hash> Hash for ByOwner<V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entries.len().hash(state);
        for (id, (_, value)) in &self.entries {
            (id, value).hash(state);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::seam::Native;

    #[test]
    fn the_dropped_are_swept_out_when_the_table_has_doubled() {
        let (mut table, owner) = (ByOwner::default(), Arc::new(()));
        for id in 0..8 {
            assert_eq!(table.insert::<Native>(id, Arc::<()>::downgrade(&owner), id), []);
        }
        for id in 8..15 {
            assert_eq!(table.insert::<Native>(id, Weak::<()>::new(), id), []);
        }
        assert_eq!(table.insert::<Native>(15, Weak::<()>::new(), 15), Vec::from_iter(8..16));
    }
}
