//! What the agent is given as it is loaded. The JVM passes neither to a native method.

use std::sync::OnceLock;

use crate::jni::Jvmti;

pub static JVMTI: OnceLock<Jvmti> = OnceLock::new();
pub static SEED: OnceLock<u32> = OnceLock::new();
/// What the clock shows at first, in seconds since 1970.
pub static DATE: OnceLock<u64> = OnceLock::new();
