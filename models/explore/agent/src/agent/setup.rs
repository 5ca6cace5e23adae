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
    /// How many processors the program sees, or 0 for as many as the JVM does.
    pub processors: u16,
}

impl Options {
    /// Reads `SEED,DATE,PROCESSORS`.
    pub fn parse(text: &CStr) -> Option<Self> {
        let (seed, rest) = text.to_str().ok()?.split_once(',')?;
        let (date, processors) = rest.split_once(',')?;
        Some(Self {
            seed: seed.parse().ok()?,
            date: date.parse().ok()?,
            processors: processors.parse().ok()?,
        })
    }
}

#[cfg(test)]
#[test]
fn the_options_are_a_seed_a_date_and_a_count_of_processors() {
    let expected = Options { seed: 7, date: 1_800_000_000, processors: 8 };
    assert_eq!(Options::parse(c"7,1800000000,8"), Some(expected));
    for text in [c"", c"7,5", c"7,5,", c"-1,5,0", c"4294967296,5,0", c"7,5,3,1"] {
        assert_eq!(Options::parse(text), None, "{text:?}");
    }
}
