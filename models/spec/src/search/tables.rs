//! The tables that searches keep their states in.
//!
//! They grow in small pieces. One large buffer that doubled would pass the limit on memory by half
//! while it was copied, and would keep the search from looking at the clock for seconds.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::heap::OnHeap;

const PIECE_BYTES: usize = 1 << 16;

fn hash(value: &(impl Hash + ?Sized)) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// A list, or a stack, in chunks of one size.
pub(super) struct Chunks<T> {
    chunks: Vec<Vec<T>>,
    len: usize,
}

impl<T> Default for Chunks<T> {
    fn default() -> Self {
        Chunks { chunks: Vec::new(), len: 0 }
    }
}

impl<T> Chunks<T> {
    const CHUNK_LEN: usize = PIECE_BYTES / size_of::<T>().next_power_of_two();

    pub fn push(&mut self, value: T) {
        let chunk = self.len / Self::CHUNK_LEN;
        if chunk == self.chunks.len() {
            // The first grows bit by bit, since most searches are tiny.
            self.chunks.push(Vec::with_capacity(if chunk == 0 { 0 } else { Self::CHUNK_LEN }));
        }
        self.chunks[chunk].push(value);
        self.len += 1;
    }

    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.chunks[self.len / Self::CHUNK_LEN].pop()
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        self.chunks[self.len.checked_sub(1)? / Self::CHUNK_LEN].last_mut()
    }

    pub fn get(&self, index: usize) -> &T {
        &self.chunks[index / Self::CHUNK_LEN][index % Self::CHUNK_LEN]
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Leaves out what the values own.
    pub fn bytes(&self) -> usize {
        let Some((first, others)) = self.chunks.split_first() else { return 0 };
        (first.capacity() + others.len() * Self::CHUNK_LEN) * size_of::<T>()
    }
}

/// A hash table of numbers that stand for values kept elsewhere.
#[derive(Default)]
struct Index {
    /// Holds everything, until there are shards.
    small: HashTable<u32>,
    shards: Vec<HashTable<u32>>,
    len: usize,
    bytes: usize,
}

impl Index {
    const SHARDS: usize = 256;
    /// As many as 16,384 buckets hold.
    const MAX_UNSHARDED: usize = 14_336;

    /// A table uses the lowest and the highest bits of a hash, so this takes others.
    fn shard(hash: u64) -> usize {
        (hash >> 40) as usize % Index::SHARDS
    }

    fn find(&self, hash: u64, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        let table = self.shards.get(Index::shard(hash)).unwrap_or(&self.small);
        table.find(hash, |&number| is_it(number)).copied()
    }

    /// Only for a number that is not there.
    fn insert(&mut self, hash: u64, number: u32, hash_of: impl Fn(u32) -> u64) {
        if self.len == Index::MAX_UNSHARDED {
            self.shards.resize_with(Index::SHARDS, HashTable::new);
            self.bytes = size_of_val(&self.shards[..]);
            for earlier in std::mem::take(&mut self.small) {
                self.place(hash_of(earlier), earlier, &hash_of);
            }
        }
        self.place(hash, number, &hash_of);
        self.len += 1;
    }

    fn place(&mut self, hash: u64, number: u32, hash_of: &impl Fn(u32) -> u64) {
        let table = self.shards.get_mut(Index::shard(hash)).unwrap_or(&mut self.small);
        if table.len() == table.capacity() {
            self.bytes -= table.allocation_size();
            table.reserve(1, |&other| hash_of(other));
            self.bytes += table.allocation_size();
        }
        table.insert_unique(hash, number, |&other| hash_of(other));
    }
}

/// Numbers values in the order in which they are first seen.
pub(super) struct Numbering<T> {
    values: Chunks<T>,
    owned_bytes: usize,
    index: Index,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Numbering { values: Chunks::default(), owned_bytes: 0, index: Index::default() }
    }
}

impl<T: Clone + Eq + Hash + OnHeap> Numbering<T> {
    pub fn number(&mut self, value: &T) -> u32 {
        let value_hash = hash(value);
        match self.index.find(value_hash, |number| self.get(number) == value) {
            Some(known) => known,
            None => self.add(value_hash, value.clone()),
        }
    }

    fn add(&mut self, value_hash: u64, value: T) -> u32 {
        let number = self.values.len() as u32;
        self.owned_bytes += value.heap_bytes();
        self.values.push(value);
        self.index.insert(value_hash, number, |other| hash(self.values.get(other as usize)));
        number
    }

    pub fn get(&self, number: u32) -> &T {
        self.values.get(number as usize)
    }

    /// More than any limit, once the numbers are about to run out.
    pub fn bytes(&self) -> usize {
        if self.values.len() > i32::MAX as usize {
            return usize::MAX;
        }
        self.values.bytes() + self.owned_bytes + self.index.bytes
    }
}

/// A set of lists of small numbers.
#[derive(Default)]
pub(super) struct Rows {
    /// Each row as its length in two bytes, then its numbers at seven bits a byte. The longest,
    /// with two numbers for every thread that there can be, fills a quarter of a piece.
    pieces: Vec<Vec<u8>>,
    /// Where each row starts, as if all pieces were full and end to end.
    offsets: Index,
    row: Vec<u8>,
}

impl Rows {
    /// Says whether the row is new.
    pub fn insert(&mut self, numbers: impl IntoIterator<Item = u32>) -> bool {
        let Rows { pieces, offsets, row } = self;
        row.clear();
        for mut number in numbers {
            while number >= 0x80 {
                row.push(number as u8 | 0x80);
                number >>= 7;
            }
            row.push(number as u8);
        }
        let row_hash = hash(&row[..]);
        if offsets.find(row_hash, |offset| row_at(pieces, offset) == row).is_some() {
            return false;
        }
        let offset = append_row(pieces, row);
        offsets.insert(row_hash, offset, |other| hash(row_at(pieces, other)));
        true
    }

    pub fn len(&self) -> usize {
        self.offsets.len
    }

    /// More than any limit, once the offsets are about to run out.
    pub fn bytes(&self) -> usize {
        let Some((first, others)) = self.pieces.split_first() else { return 0 };
        if others.len() + 16 > u32::MAX as usize / PIECE_BYTES {
            return usize::MAX;
        }
        first.capacity() + others.len() * PIECE_BYTES + self.offsets.bytes
    }
}

fn row_at(pieces: &[Vec<u8>], offset: u32) -> &[u8] {
    let rest = &pieces[offset as usize / PIECE_BYTES][offset as usize % PIECE_BYTES..];
    let length = u16::from_le_bytes([rest[0], rest[1]]);
    &rest[2..][..length.into()]
}

/// Returns the row's offset.
fn append_row(pieces: &mut Vec<Vec<u8>>, row: &[u8]) -> u32 {
    match pieces.last() {
        None => pieces.push(Vec::new()),
        Some(last) if last.len() + 2 + row.len() > PIECE_BYTES => {
            pieces.push(Vec::with_capacity(PIECE_BYTES));
        }
        Some(_) => {}
    }
    let last = pieces.len() - 1;
    let offset = last * PIECE_BYTES + pieces[last].len();
    pieces[last].extend((row.len() as u16).to_le_bytes());
    pieces[last].extend_from_slice(row);
    offset as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_when_a_table_is_split_into_pieces() {
        let count = 3 * Index::MAX_UNSHARDED as u32;
        let row = |n: u32| (0..n % 9).map(move |place| n * place).chain([n]);
        let (mut numbering, mut rows) = (Numbering::default(), Rows::default());
        for is_new in [true, false] {
            for n in 0..count {
                assert_eq!(numbering.number(&(n * 7)), n);
                assert_eq!(rows.insert(row(n)), is_new);
            }
        }
        assert_eq!((*numbering.get(count - 1), rows.len()), ((count - 1) * 7, count as usize));
    }
}
