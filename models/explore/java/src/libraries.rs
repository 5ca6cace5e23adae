//! Keeps the outlines of the libraries' classes from one execution to the next.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use curfew_jdwp::{Class, Result, Vm};

use crate::outline::Outline;
use crate::scope::Depth;

#[derive(Debug, Default)]
pub(crate) struct Libraries {
    classes: Mutex<HashMap<String, Known>>,
    hasher: RandomState,
}

#[derive(Debug)]
enum Known {
    /// With the hash of its constants, since a generated class may get another's name.
    Outline(u64, Arc<Outline>),
    /// The name stands for several versions, whose constants may be the same.
    Ambiguous,
}

impl Libraries {
    /// Reads it from the JVM, unless an earlier execution has.
    pub fn outline(&self, vm: &mut Vm, class: &Class) -> Result<Arc<Outline>> {
        let hash = self.hasher.hash_one(vm.constants(class.id)?);
        if let Some(Known::Outline(known, outline)) = self.classes().get(&class.name)
            && *known == hash
        {
            return Ok(outline.clone());
        }
        let outline = Arc::new(Outline::read(vm, class, Depth::Synchronising, &HashSet::new())?);
        self.classes().entry(class.name.clone()).or_insert(Known::Outline(hash, outline.clone()));
        Ok(outline)
    }

    /// Has every class of this name read afresh from now on.
    pub fn distrust(&self, name: &str) {
        self.classes().insert(name.into(), Known::Ambiguous);
    }

    fn classes(&self) -> MutexGuard<'_, HashMap<String, Known>> {
        self.classes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
