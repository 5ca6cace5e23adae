//! What a primitive tells the engine about a step.

use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::ptr;

/// A place in the source.
pub type Site = &'static Location<'static>;

/// Stands for a site in a hash. It is the same for as long as the process lives.
pub(crate) fn site_key(site: Site) -> usize {
    ptr::from_ref(site).addr()
}

/// An operation on one object.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// What it does, worded to come between a thread and an object, such as `locks`.
    pub verb: &'static str,
    /// Where the program asked for it.
    pub site: Site,
    /// If it can block, what it waits for, worded to come before the object.
    pub awaits: &'static str,
    /// Whether a destructor takes it. Its site is then where the value came from.
    pub is_in_drop: bool,
    /// The memory ordering that it asked for, if that is weaker than the engines model.
    pub weak_ordering: Option<&'static str>,
    pub(crate) kind: Kind,
}

/// What matters about a step where a panicking thread cannot take turns, as under loom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    /// It only gives something up, so only a `Peek` can tell if it comes early.
    Release,
    /// It looks at what others hold, without waiting for them.
    Peek,
}

impl Step {
    /// A step at the place of the outermost caller that is marked `#[track_caller]`.
    #[track_caller]
    pub(crate) fn here(verb: &'static str) -> Self {
        Self::at(verb, Location::caller())
    }

    pub(crate) fn at(verb: &'static str, site: Site) -> Self {
        Self { verb, site, awaits: "", is_in_drop: false, weak_ordering: None, kind: Kind::Plain }
    }

    pub(crate) fn in_drop(verb: &'static str, site: Site) -> Self {
        Self { is_in_drop: true, ..Self::at(verb, site) }
    }

    pub(crate) fn awaiting(self, awaits: &'static str) -> Self {
        Self { awaits, ..self }
    }

    pub(crate) fn release(self) -> Self {
        Self { kind: Kind::Release, ..self }
    }

    pub(crate) fn peek(self) -> Self {
        Self { kind: Kind::Peek, ..self }
    }
}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.verb, site_key(self.site)).hash(state);
    }
}

/// What a report calls an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label {
    /// Its type, such as `Mutex`. It is empty for one that the program never names, like the clock.
    pub what: &'static str,
    /// Where it was made.
    pub origin: Site,
}

/// A step's result, as a report shows it.
#[derive(Clone, Copy, Debug, Default)]
pub enum Shown {
    /// It has none worth showing.
    #[default]
    Nothing,
    /// The whole step would only be noise.
    Hidden,
    /// Such as `empty`.
    Word(&'static str),
    /// The step is about the thread with this id.
    Thread(u64),
    /// An atomic's value, or a count.
    Number(i128),
}

/// A step that a thread took on one of the primitives.
#[derive(Clone, Copy, Debug)]
pub struct Taken {
    /// The operation.
    pub step: Step,
    /// The object's number in this execution.
    pub object: usize,
    /// The object.
    pub label: Label,
    /// The result.
    pub shown: Shown,
}

/// The task that an object's waiters depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub task: u64,
    /// Where it took the object, if it is one that is taken.
    pub site: Option<Site>,
}

impl Hash for Holder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.task, self.site.map(site_key)).hash(state);
    }
}

/// All that there is to know about a shared object.
pub(crate) trait State: Hash + Send + 'static {
    /// Whether the same steps with the same results can never pile anything up in it. Otherwise a
    /// polling loop that changes it also learns what it leaves there, so that it is not taken for idle.
    const SETTLES: bool = false;

    /// For the report of a hang.
    fn holder(&self) -> Option<Holder> {
        None
    }
}
