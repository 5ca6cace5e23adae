//! Learns which steps matter: those on an object that two threads touch and one of them writes.
//!
//! A step is known by its site, a hash of its stack. What one execution learns, all later ones know.

use core::cell::Cell;

use super::global::{Global, Variable, variable};
use super::{sys, threads};
use crate::{LEARNT_BYTES, LEARNT_DESCRIPTOR};

const SITES: u32 = LEARNT_BYTES as u32 * 8;
/// Marks an undecided site whose access is [`Access::Count`].
const COUNTS: u32 = SITES;
const OBJECTS: usize = 1 << 16;
const PROBES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// A relaxed addition, as in `Arc::clone`. It matters only if the object is also read.
    Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Uses {
    is_shared: bool,
    is_written: bool,
    is_read: bool,
}

impl Uses {
    fn matter(self, only_counts: bool) -> bool {
        self.is_shared && self.is_written && (self.is_read || !only_counts)
    }
}

struct Object {
    address: Cell<usize>,
    first_thread: Cell<u32>,
    /// The last thread that changed it from 0, which for a lock is its holder.
    taker: Cell<Option<u32>>,
    uses: Cell<Uses>,
    /// The sites of its steps that have not mattered so far. The unused ones are 0.
    undecided: [Cell<u32>; 25],
}

static TABLE: Global<[Object; OBJECTS]> = Global(
    [const {
        Object {
            address: Cell::new(0),
            first_thread: Cell::new(0),
            taker: Cell::new(None),
            uses: Cell::new(Uses { is_shared: false, is_written: false, is_read: false }),
            undecided: [const { Cell::new(0) }; 25],
        }
    }; OBJECTS],
);
/// One bit for each site, in memory that all executions share.
static MATTERING: Variable<&[Cell<u8>]> = variable(&[]);

pub fn init() {
    MATTERING.set(sys::map_file(LEARNT_DESCRIPTOR, LEARNT_BYTES).expect("the runner gives a file"));
    sys::close(LEARNT_DESCRIPTOR);
}

/// The site of the moment just after the step at `site`.
pub fn after(site: u64) -> u64 {
    !site
}

fn bit_of(site: u64) -> (&'static Cell<u8>, u8) {
    let index = site as usize % SITES as usize;
    (&MATTERING.get()[index / 8], 1 << (index % 8))
}

pub fn matters(site: u64) -> bool {
    let (byte, bit) = bit_of(site);
    byte.get() & bit != 0
}

pub fn learn(site: u64) {
    let (byte, bit) = bit_of(site);
    byte.set(byte.get() | bit);
}

/// An object's entry, or a free one for it. Neighbours in memory are neighbours in the table, so that
/// an execution touches few of its pages.
fn find(address: usize) -> Option<&'static Object> {
    let start = address / 128 + (address >> 23) * 4099;
    let mut probes = (0..PROBES).map(|probe| &TABLE[(start + probe * probe) % OBJECTS]);
    probes.find(|object| [0, address].contains(&object.address.get()))
}

/// That thread's number.
pub fn last_taker(address: usize) -> Option<usize> {
    find(address)?.taker.get().map(|thread| thread as usize)
}

/// Records a step of the current thread's. One that there is no room for is taken to matter.
pub fn note(address: usize, site: u64, access: Access, is_taking: bool) {
    let Some(object) = find(address) else { return learn(site) };
    let thread = threads::current().number.get() as u32;
    if object.address.replace(address) == 0 {
        object.first_thread.set(thread);
    }
    if is_taking {
        object.taker.set(Some(thread));
    }
    let before = object.uses.get();
    let uses = Uses {
        is_shared: before.is_shared || thread != object.first_thread.get(),
        is_written: before.is_written || access != Access::Read,
        is_read: before.is_read || access == Access::Read,
    };
    if uses != before {
        object.uses.set(uses);
        let sites = object.undecided.iter().map(Cell::get).take_while(|&site| site != 0);
        sites.filter(|site| uses.matter(site & COUNTS != 0)).for_each(|site| learn(site.into()));
    }
    if uses.matter(access == Access::Count) {
        learn(site);
    } else if !matters(site) {
        let entry = (site as u32 % SITES) | if access == Access::Count { COUNTS } else { 0 };
        match object.undecided.iter().find(|slot| [0, entry].contains(&slot.get())) {
            Some(slot) => slot.set(entry),
            None => learn(site),
        }
    }
}
