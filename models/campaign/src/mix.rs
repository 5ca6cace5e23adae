//! Where a campaign gets its choices and its names from.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A hash that is the same in every run of one build.
pub fn mix(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
