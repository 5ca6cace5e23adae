//! What the ids of one execution stand for.
//!
//! The core puts an id into its state in place of what it cannot hash: a closure, or the value under
//! a `Lock`. An id depends only on who made it and how many came before, since ids decide the order
//! of hooks and so the meaning of tokens. What it stands for depends on all that its maker knew. So
//! wherever an id is hashed, that knowledge is hashed with it.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use crate::engine::fingerprint::Fingerprinter;

#[derive(Default)]
pub(crate) struct Ids(HashMap<u64, u128>);

struct WithMeanings<'a>(Fingerprinter, &'a Ids);

impl Ids {
    pub fn define(&mut self, id: u64, makers_knowledge: u128) {
        if !planted!(IdsMeanNothing) {
            self.0.insert(id, makers_knowledge);
        }
    }

    pub fn fingerprint(&self, value: &(impl Hash + ?Sized)) -> u128 {
        let mut hasher = WithMeanings(Fingerprinter::default(), self);
        value.hash(&mut hasher);
        hasher.0.finish128()
    }
}

impl Hasher for WithMeanings<'_> {
    fn finish(&self) -> u64 {
        self.0.finish()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
        // A slice of ids comes as its bytes.
        for word in bytes.as_chunks().0 {
            self.add_meaning(u64::from_ne_bytes(*word));
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0.write_u64(word);
        self.add_meaning(word);
    }

    #[inline]
    fn write_u8(&mut self, word: u8) {
        self.0.write_u8(word);
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.0.write_u32(word);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.0.write_usize(word);
    }
}

impl WithMeanings<'_> {
    #[inline]
    fn add_meaning(&mut self, word: u64) {
        // Most words are small counts, and an id is as good as never small.
        if word > u64::from(u32::MAX)
            && let Some(meaning) = self.1.0.get(&word)
        {
            self.0.write_u128(*meaning);
        }
    }
}
