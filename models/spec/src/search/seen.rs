//! An exact set of states, at a few bytes each.
//!
//! The parts of states repeat far more often than states do. Each distinct part is kept once and
//! numbered, and a state is stored as its parts' numbers.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::machine::{Shared, State, Thread};

fn hash(value: &(impl Hash + ?Sized)) -> u64 {
    FixedState::default().hash_one(value)
}

/// Numbers values in the order in which they are first seen.
pub(crate) struct Numbering<T> {
    values: Vec<T>,
    table: HashTable<u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Numbering { values: Vec::new(), table: HashTable::new() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub fn number(&mut self, value: &T) -> u32 {
        let values = &mut self.values;
        let is_it = |&number: &u32| values[number as usize] == *value;
        let entry = self.table.entry(hash(value), is_it, |&number| hash(&values[number as usize]));
        let number = *entry.or_insert(values.len() as u32).get();
        if number as usize == values.len() {
            values.push(value.clone());
        }
        number
    }

    pub fn get(&self, number: u32) -> &T {
        &self.values[number as usize]
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Twice the values' own size, to allow for the short lists that they point to.
    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<T>() * 2 + self.table.allocation_size()
    }
}

/// A set of lists of small numbers.
#[derive(Default)]
pub(crate) struct Rows {
    /// Each row as its length in two bytes, then its numbers at seven bits a byte.
    bytes: Vec<u8>,
    offsets: HashTable<u32>,
    row: Vec<u8>,
}

impl Rows {
    /// Says whether the row is new.
    pub fn insert(&mut self, numbers: impl IntoIterator<Item = u32>) -> bool {
        let Rows { bytes, offsets, row } = self;
        row.clear();
        for mut number in numbers {
            while number >= 0x80 {
                row.push(number as u8 | 0x80);
                number >>= 7;
            }
            row.push(number as u8);
        }
        let stored = |&offset: &u32| {
            let rest = &bytes[offset as usize..];
            &rest[2..][..u16::from_le_bytes([rest[0], rest[1]]).into()]
        };
        let entry = offsets.entry(hash(&row[..]), |at| stored(at) == row, |at| hash(stored(at)));
        let hashbrown::hash_table::Entry::Vacant(entry) = entry else { return false };
        entry.insert(bytes.len() as u32);
        bytes.extend((row.len() as u16).to_le_bytes());
        bytes.extend_from_slice(row);
        true
    }

    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// More than any limit, once the offsets are about to run out.
    pub fn bytes(&self) -> usize {
        let is_full = self.bytes.len() > u32::MAX as usize - (1 << 20);
        if is_full { usize::MAX } else { self.bytes.capacity() + self.offsets.allocation_size() }
    }
}

/// States, each with a search's notes on how it was reached.
pub(crate) struct Seen<Notes> {
    notes: Numbering<Notes>,
    shared: Numbering<Shared>,
    threads: Numbering<Thread>,
    /// The last state's threads with their numbers. A step changes few of them.
    recent: Vec<(Thread, u32)>,
    rows: Rows,
}

impl<Notes: Clone + Eq + Hash> Seen<Notes> {
    pub fn new() -> Self {
        let (notes, shared, threads, recent, rows) = Default::default();
        Seen { notes, shared, threads, recent, rows }
    }

    /// Says whether the pair is new.
    pub fn insert(&mut self, state: &State, notes: &Notes) -> bool {
        self.recent.truncate(state.threads.len());
        for (index, thread) in state.threads.iter().enumerate() {
            match self.recent.get_mut(index) {
                Some(recent) if recent.0 == *thread => {}
                Some(recent) => *recent = (*thread, self.threads.number(thread)),
                None => self.recent.push((*thread, self.threads.number(thread))),
            }
        }
        let head = [self.notes.number(notes), self.shared.number(&state.shared)];
        self.rows.insert(head.into_iter().chain(self.recent.iter().map(|recent| recent.1)))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        let parts = self.notes.bytes() + self.shared.bytes() + self.threads.bytes();
        self.rows.bytes().saturating_add(parts)
    }
}
