//! Has the seed decide each thread's identity hashes.
//!
//! HotSpot gives each thread an xorshift generator. One of its four words comes from a generator
//! that the compiler's threads draw on too, so it differs from one JVM to the next. The other three
//! start as constants, by which it is found and replaced.
//!
//! The JVM's flags offer only a constant hash, which makes hash tables slow, or one counter for all
//! threads, on which the JVM's own threads would race.

use std::ptr;
use std::sync::OnceLock;

use super::entropy;
use super::jni::{InstanceField, Jni, Object};

/// The words before and after the one that varies.
const NEIGHBOURS: [u32; 3] = [273_326_509, 842_502_087, 0x8767];
/// The JVM's structure for a thread is far smaller.
const MAX_BYTES: usize = 8192;
/// Keeps these numbers apart from those of the random devices.
const FIRST_POSITION: u64 = 1 << 31;

/// A thread's number, and the address of the JVM's structure for it.
static FIELDS: OnceLock<(InstanceField, InstanceField)> = OnceLock::new();

pub fn find_fields(jni: Jni) {
    let field = |name| jni.instance_field(c"java/lang/Thread", name, c"J");
    if let Some(fields) = field(c"tid").zip(field(c"eetop")) {
        FIELDS.get_or_init(|| fields);
    }
}

/// Call it on `thread`, before that has drawn a hash. In a JVM of another make, it does nothing.
pub fn seed(jni: Jni, thread: Object) {
    let Some(&(number, structure)) = FIELDS.get() else { return };
    // The generator lies between the start of the structure and the JNI environment inside it.
    let start = jni.long_in(thread, structure) as usize;
    let Some(bytes @ ..MAX_BYTES) = jni.address().checked_sub(start) else { return };
    let words = ptr::with_exposed_provenance_mut::<u32>(start);
    // SAFETY: the words are inside the structure, which lives as long as this thread. Other threads
    // may write to some of them, so no reference is made.
    let read = |at: usize| unsafe { words.add(at).read_volatile() };
    let is_generator = |&at: &usize| [0, 2, 3].map(|word| read(at + word)) == NEIGHBOURS;
    if let Some(at) = (0..(bytes / 4).saturating_sub(3)).find(is_generator) {
        let word = entropy::number(FIRST_POSITION + jni.long_in(thread, number) as u64);
        // SAFETY: only this thread uses its generator, and any value will do for that word.
        unsafe { words.add(at + 1).write_volatile(word as u32) };
    }
}
