//! What the sequence does besides the hooks: slot routines, files and finalizers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;

use super::tagged::Tagged;
use crate::identity::Identity;

pub(crate) const SLOT_COUNT: u8 = 10;

/// Code for a system slot or a finalizer.
pub(crate) type Routine = Tagged<Box<dyn FnOnce() + Send>>;

#[derive(Default, Hash)]
pub(crate) struct Slots {
    pub slots: [Slot; SLOT_COUNT as usize],
    /// How many slots have been made current. It only grows, so none runs twice (`slot-order`).
    pub reached: u8,
}

#[derive(Default, Hash)]
pub(crate) enum Slot {
    #[default]
    Free,
    Filled(Routine),
    Spent,
}

#[derive(Default, Hash)]
pub(crate) struct Files {
    requests: BTreeMap<PathBuf, Request>,
    pub closed: bool,
}

#[derive(Hash)]
struct Request {
    /// Its place in the order of requests.
    place: usize,
    extent: Extent,
}

/// How much to delete at a path.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum Extent {
    Entry,
    Tree,
}

#[derive(Default, Hash)]
pub(crate) struct Finalizers {
    pub switched_on: bool,
    /// Oldest first.
    pub waiting: Vec<Routine>,
    /// The hidden thread that took the last one.
    pub thread: Option<Identity>,
}

impl Slot {
    pub fn spend(&mut self) -> Option<Routine> {
        let Self::Filled(routine) = mem::take(self) else { return None };
        *self = Self::Spent;
        Some(routine)
    }
}

impl Files {
    /// `files-deleted`: asking twice keeps the first place.
    pub fn add(&mut self, path: PathBuf, extent: Extent) {
        let place = self.requests.len();
        let request = self.requests.entry(path).or_insert(Request { place, extent });
        if extent == Extent::Tree {
            request.extent = Extent::Tree;
        }
    }

    /// Refuses further requests, and gives the paths, newest first.
    pub fn close(&mut self) -> Vec<(PathBuf, Extent)> {
        self.closed = true;
        let mut requests = Vec::from_iter(mem::take(&mut self.requests));
        requests.sort_by_key(|(_, request)| Reverse(request.place));
        requests.into_iter().map(|(path, request)| (path, request.extent)).collect()
    }
}
