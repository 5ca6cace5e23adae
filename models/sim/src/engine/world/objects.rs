//! The shared objects of one execution, under names that are the same in every execution.
//!
//! A monitor or a channel is named by an id from the thread that makes it. A `Mutex` cannot be,
//! because its `new` is a `const fn`, so the engine first hears of it when some thread uses it. Such
//! objects are named by the place where they were made, and all from one place form one *slot*. In
//! a slot, each is told apart by what its first user knew.

use std::any::Any;
use std::hash::Hash;

use foldhash::HashMap;

use crate::engine::fingerprint::{Fingerprinter, fingerprint};
use crate::engine::step::{Holder, Label, Site, State};

/// A [`State`] of any type.
pub(crate) trait AnyState: Any + Send {
    fn fingerprint(&self) -> u128;
    fn holder(&self) -> Option<Holder>;
}

impl<S: State> AnyState for S {
    fn fingerprint(&self) -> u128 {
        fingerprint(self)
    }

    fn holder(&self) -> Option<Holder> {
        State::holder(self)
    }
}

impl dyn AnyState {
    pub fn downcast_ref<S: State>(&self) -> &S {
        (self as &dyn Any).downcast_ref().expect("an object keeps its type")
    }

    pub fn downcast_mut<S: State>(&mut self) -> &mut S {
        (self as &mut dyn Any).downcast_mut().expect("an object keeps its type")
    }
}

pub(crate) struct Object {
    slot: usize,
    /// Its slot may have others.
    is_named_by_place: bool,
    /// If so, what its first user knew.
    tag: u128,
    /// `None` for a monitor, which keeps its own data.
    pub primitive: Option<(Label, Box<dyn AnyState>)>,
    /// The sum of the hashes of the threads that died in its steps. The core keeps that fact in a
    /// thread's identity, outside the monitor's data.
    pub deaths: u128,
    /// Its part of the slot's hash. It is 0 until the first step on it.
    hash: u128,
}

struct Slot {
    name: u128,
    hash: u128,
}

#[derive(Default)]
pub(crate) struct Objects {
    all: Vec<Object>,
    slots: Vec<Slot>,
    /// The slots that are named by a place.
    by_place: HashMap<u128, usize>,
    /// Each `static` that has been used, by its address.
    pub statics: HashMap<usize, usize>,
    /// For the address of a `static`, that of this execution's copy of its value.
    pub copies: HashMap<usize, usize>,
    /// The handles of the objects that the program holds by raw pointers, by address.
    pub stored: HashMap<usize, (Site, u64)>,
}

impl Objects {
    /// Adds an object that has an id of its own, and gives its number.
    pub fn add_named(&mut self, id: u64, primitive: Option<(Label, Box<dyn AnyState>)>) -> usize {
        self.slots.push(Slot { name: fingerprint(&id), hash: 0 });
        self.add(self.slots.len() - 1, false, primitive)
    }

    /// Adds an object that is known only by its label.
    pub fn add_by_place(&mut self, label: Label, state: Box<dyn AnyState>) -> usize {
        let name = fingerprint(&label);
        let slot = *self.by_place.entry(name).or_insert_with(|| {
            self.slots.push(Slot { name, hash: 0 });
            self.slots.len() - 1
        });
        self.add(slot, true, Some((label, state)))
    }

    fn add(
        &mut self,
        slot: usize,
        is_named_by_place: bool,
        primitive: Option<(Label, Box<dyn AnyState>)>,
    ) -> usize {
        self.all.push(Object { slot, is_named_by_place, tag: 0, primitive, deaths: 0, hash: 0 });
        self.all.len() - 1
    }

    pub fn get(&self, object: usize) -> &Object {
        &self.all[object]
    }

    pub fn get_mut(&mut self, object: usize) -> &mut Object {
        &mut self.all[object]
    }

    /// Takes note of what `object` holds after a step by a thread that knew `knowledge` before it.
    pub fn rehash(&mut self, object: usize, contents: impl Hash, knowledge: u128) {
        let object = &mut self.all[object];
        if object.hash == 0 && object.is_named_by_place {
            object.tag = knowledge;
        }
        let slot = &mut self.slots[object.slot];
        let mut hasher = Fingerprinter::default();
        (slot.name, object.tag, object.deaths, contents).hash(&mut hasher);
        let hash = hasher.finish128();
        slot.hash = slot.hash.wrapping_sub(object.hash).wrapping_add(hash);
        object.hash = hash;
    }

    pub fn slot_name(&self, object: usize) -> u128 {
        self.slots[self.all[object].slot].name
    }

    /// 0 for a slot on which no step has been taken.
    pub fn slot_hash(&self, object: usize) -> u128 {
        self.slots[self.all[object].slot].hash
    }

    pub fn fingerprint(&self) -> u128 {
        self.slots.iter().fold(0, |sum, slot| sum.wrapping_add(slot.hash))
    }
}
