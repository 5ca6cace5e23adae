//! What the agent is given as it is loaded. The JVM passes none of it to a native method.

use std::ffi::CStr;
use std::sync::OnceLock;

use super::jni::Jvm;
use super::jvmti::Jvmti;

pub static JVM: OnceLock<Jvm> = OnceLock::new();
pub static JVMTI: OnceLock<Jvmti> = OnceLock::new();
pub static OPTIONS: OnceLock<Options> = OnceLock::new();

#[derive(Debug, PartialEq, Eq)]
pub struct Options {
    /// Varies the clock's last digits, from which `new Random()` takes its seed.
    pub seed: u32,
    /// What the clock shows at first, in seconds since 1970.
    pub date: u64,
}

impl Options {
    /// Reads `SEED,DATE`.
    pub fn parse(text: &CStr) -> Option<Self> {
        let (seed, date) = text.to_str().ok()?.split_once(',')?;
        Some(Self { seed: seed.parse().ok()?, date: date.parse().ok()? })
    }
}

#[cfg(test)]
#[test]
fn the_options_are_a_seed_and_a_date() {
    assert_eq!(Options::parse(c"7,1800000000"), Some(Options { seed: 7, date: 1_800_000_000 }));
    for text in [c"", c"7", c"7,", c"-1,5", c"4294967296,5", c"7,5,3"] {
        assert_eq!(Options::parse(text), None, "{text:?}");
    }
}
