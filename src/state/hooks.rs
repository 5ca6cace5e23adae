//! The hooks: those that are registered, and those of the stage that runs.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::identity::Identity;

#[derive(Default)]
pub(crate) struct Registry {
    /// Each hook with its stage, by thread id.
    pub hooks: FxHashMap<u64, (i32, Identity)>,
    /// By stage.
    pub limits: BTreeMap<i32, Duration>,
}

#[derive(Default, Hash)]
pub(crate) struct Hooks {
    /// It changes only until shutdown begins, and then slot 1 takes it.
    pub registry: Registry,
    /// The hooks of the current stage that no worker has taken yet.
    pub unstarted: VecDeque<Identity>,
    /// How many live threads the current stage waits for.
    pub running: usize,
    /// A worker is on its way to `unstarted`. Unless threads cannot be created, one always is
    /// while any hook waits there, so no hook waits for another to end (`hooks-concurrent`).
    pub spare_worker: bool,
    pub latest_stage: Unfreed,
}

/// Keeps hooks from being freed just before the process ends, which for many is a tenth of the time of
/// running them. Nothing reads it, so it is no part of the hash.
#[derive(Default)]
pub(crate) struct Unfreed(#[allow(dead_code)] pub Option<Arc<[Identity]>>);

impl Hash for Unfreed {
    fn hash<H: Hasher>(&self, _state: &mut H) {}
}

impl Registry {
    /// By stage, and in an order that does not depend on how the table was filled.
    pub fn in_order(&self) -> Vec<(i32, &Identity)> {
        let mut hooks =
            Vec::from_iter(self.hooks.iter().map(|(id, (stage, hook))| (*stage, *id, hook)));
        hooks.sort_unstable_by_key(|&(stage, id, _)| (stage, id));
        hooks.into_iter().map(|(stage, _, hook)| (stage, hook)).collect()
    }
}

impl Hash for Registry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.in_order(), &self.limits).hash(state);
    }
}

impl Hooks {
    pub fn any_unstarted(&self) -> bool {
        !self.unstarted.is_empty()
    }

    pub fn all_ended(&self) -> bool {
        self.running == 0 && !self.any_unstarted()
    }
}
