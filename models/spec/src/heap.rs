//! What values take from the allocator, for holding a search to its limit on memory.

/// A value that may own memory outside itself.
pub(crate) trait OnHeap {
    /// The bytes that it owns, beyond its own size.
    fn heap_bytes(&self) -> usize;
}

/// What an allocation costs, with the header and the rounding that are usual.
pub(crate) fn allocation(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { (bytes + 8).next_multiple_of(16).max(32) }
}

/// A sum that stays at `usize::MAX`, by which a table says that it is full.
pub(crate) fn total<const N: usize>(parts: [usize; N]) -> usize {
    parts.into_iter().fold(0, usize::saturating_add)
}

/// `Copy` items own nothing more.
impl<T: Copy> OnHeap for Vec<T> {
    fn heap_bytes(&self) -> usize {
        allocation(self.capacity() * size_of::<T>())
    }
}

impl<K: Copy, V, S> OnHeap for std::collections::HashMap<K, V, S> {
    /// Leaves out what the values own.
    fn heap_bytes(&self) -> usize {
        // A bucket has a control byte, and one in eight stays empty.
        allocation(self.capacity() * 8 / 7 * (size_of::<(K, V)>() + 1))
    }
}

impl<A: OnHeap, B: Copy> OnHeap for (A, B) {
    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

impl<T: Copy> OnHeap for Option<T> {
    fn heap_bytes(&self) -> usize {
        0
    }
}

impl OnHeap for u32 {
    fn heap_bytes(&self) -> usize {
        0
    }
}

impl OnHeap for () {
    fn heap_bytes(&self) -> usize {
        0
    }
}
