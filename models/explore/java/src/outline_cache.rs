//! Keeps the outlines of classes from one execution to the next.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use curfew_jdwp::{Class, Result, Vm};

use crate::outline::Outline;
use crate::scope::Depth;

#[derive(Debug, Default)]
pub(crate) struct OutlineCache {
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

impl OutlineCache {
    /// Reads each from the JVM, unless an earlier execution has.
    pub fn outlines(&self, vm: &mut Vm, classes: &[(&Class, Depth)]) -> Result<Vec<Arc<Outline>>> {
        let ids: Vec<_> = classes.iter().map(|(class, _)| class.id).collect();
        vm.fetch_methods(&ids)?;
        let hashes = vm.constants(&ids)?.into_iter().map(|pool| self.hasher.hash_one(pool));
        let outline = |(&(class, depth), hash): (&(&Class, Depth), u64)| {
            if let Some(Known::Outline(known, outline)) = self.classes().get(&class.name)
                && *known == hash
            {
                return Ok(outline.clone());
            }
            let outline = Arc::new(Outline::read(vm, class, depth)?);
            let known = Known::Outline(hash, outline.clone());
            self.classes().entry(class.name.clone()).or_insert(known);
            Ok(outline)
        };
        classes.iter().zip(hashes).map(outline).collect()
    }

    /// Has every class of this name read afresh from now on.
    pub fn distrust(&self, name: &str) {
        self.classes().insert(name.into(), Known::Ambiguous);
    }

    fn classes(&self) -> MutexGuard<'_, HashMap<String, Known>> {
        self.classes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
