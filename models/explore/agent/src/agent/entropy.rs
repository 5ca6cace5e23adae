//! Has the seed decide what a `FileInputStream` reads from the kernel's random devices. That is where
//! `SecureRandom`, and so `UUID`, gets its bytes.

use std::ffi::CStr;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use jni_sys::jint;

use super::jni::{InstanceField, Jni, Object};
use super::setup::OPTIONS;

/// Its full name and its symbol.
pub const METHOD: (&str, &CStr) =
    ("Ljava/io/FileInputStream;readBytes([BII)I", c"Java_java_io_FileInputStream_readBytes");
/// `/dev/./urandom`, a common spelling, is the longest.
const MAX_PATH: jint = 14;

pub type Read = extern "C" fn(Jni, Object, Object, jint, jint) -> jint;

pub static READ: OnceLock<Read> = OnceLock::new();
static PATH: OnceLock<InstanceField> = OnceLock::new();

pub fn find_field(jni: Jni) {
    if let Some(path) =
        jni.instance_field(c"java/io/FileInputStream", c"path", c"Ljava/lang/String;")
    {
        PATH.get_or_init(|| path);
    }
}

/// The random number at this position of the seed's sequence, by SplitMix64.
pub fn number(position: u64) -> u64 {
    let state = u64::from(OPTIONS.wait().seed) << 32 ^ position;
    let mut bits = state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The real read comes first, since it checks the arguments and throws.
pub extern "C" fn read(jni: Jni, stream: Object, array: Object, start: jint, length: jint) -> jint {
    static POSITION: AtomicU64 = AtomicU64::new(0);
    let count = READ.wait()(jni, stream, array, start, length);
    if count > 0 && !jni.is_throwing() && is_random(jni, stream) {
        let first = POSITION.fetch_add(count as u64, Ordering::Relaxed);
        let bytes: Vec<_> = (first..first + count as u64).map(|at| number(at) as u8).collect();
        jni.set_bytes(array, start, &bytes);
    }
    count
}

fn is_random(jni: Jni, stream: Object) -> bool {
    let path = PATH.get().and_then(|&path| jni.short_text(jni.object_in(stream, path)?, MAX_PATH));
    path.is_some_and(|path| {
        ["/dev/random", "/dev/urandom"].map(Path::new).contains(&Path::new(&path))
    })
}
