//! 128-bit hashes that stand for states.

use std::hash::{Hash, Hasher};

/// Two independently keyed multiply-and-fold lanes. It is fixed, so ids and tokens repeat.
#[derive(Clone, Copy, Debug)]
pub struct Fingerprinter(u64, u64);

/// The 128-bit hash of `value`.
#[inline]
pub fn fingerprint(value: &(impl Hash + ?Sized)) -> u128 {
    let mut hasher = Fingerprinter::default();
    value.hash(&mut hasher);
    hasher.finish128()
}

#[inline]
fn fold(value: u64, multiplier: u64) -> u64 {
    let product = u128::from(value) * u128::from(multiplier);
    (product as u64) ^ ((product >> 64) as u64)
}

impl Fingerprinter {
    /// The hash of what was written. The extra rounds make sums of hashes safe to compare.
    #[inline]
    pub fn finish128(mut self) -> u128 {
        self.write_u64(self.1.rotate_left(23));
        self.write_u64(self.0.rotate_left(41));
        (u128::from(self.0) << 64) | u128::from(self.1)
    }
}

impl Default for Fingerprinter {
    fn default() -> Self {
        Self(0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344)
    }
}

impl Hasher for Fingerprinter {
    fn finish(&self) -> u64 {
        self.finish128() as u64
    }

    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(7) {
            self.write_u64(chunk.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)));
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        // The added constants keep a lane from sticking at zero.
        self.0 = fold(self.0 ^ word, 0x9e37_79b9_7f4a_7c15).wrapping_add(0xa409_3822_299f_31d1);
        self.1 = fold(self.1.wrapping_add(word.rotate_left(32)), 0xd6e8_feb8_6659_fd93)
            ^ 0x082e_fa98_ec4e_6c89;
    }

    #[inline]
    fn write_u8(&mut self, word: u8) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u16(&mut self, word: u16) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u128(&mut self, word: u128) {
        self.write_u64(word as u64);
        self.write_u64((word >> 64) as u64);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::fingerprint;

    #[test]
    fn small_values_and_their_sums_differ_in_each_half() {
        let hashes: Vec<u128> = (0..600u64).map(|n| fingerprint(&(n / 25, n % 25))).collect();
        let (mut low, mut high) = (HashSet::new(), HashSet::new());
        for (index, a) in hashes.iter().enumerate() {
            for b in &hashes[index..] {
                let sum = a.wrapping_add(*b);
                assert!(low.insert(sum as u64) && high.insert((sum >> 64) as u64));
            }
        }
    }
}
