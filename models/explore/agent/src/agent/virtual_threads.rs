//! Gives each virtual thread a thread of the kernel's, so that the debugger can hold it like any other.
//!
//! The JDK does that by itself where it has no continuations, so the agent says that there are none.
//! The flag `-XX:-VMContinuations` says so too, but a JDK before 19 does not start with it. The
//! debugger has a model of the carriers that the threads would have had.

use std::sync::atomic::{AtomicBool, Ordering};

use super::jni::{Jni, Object};
use super::processors;
use super::setup::JVMTI;

pub const FIRST_VERSION: i32 = 19;
/// The position of `IsVirtualThread` among JNI's functions.
const IS_VIRTUAL_THREAD: usize = 234;

/// Call it once the JVM has booted, for which JDK 25 needs its continuations.
pub fn bind(jni: Jni) {
    extern "C" fn never(_: Jni, _: Object) -> u8 {
        0
    }
    if JVMTI.wait().java_version() >= FIRST_VERSION {
        jni.clear_flag(c"jdk/internal/vm/ContinuationSupport", c"SUPPORTED");
        // JDK 21's debug agent loses the interrupt of a thread that it holds and knows to be virtual.
        // SAFETY: these versions have a function of that type there.
        let replaced =
            unsafe { JVMTI.wait().replace_in_jni(IS_VIRTUAL_THREAD, never as *const ()) };
        assert!(replaced.is_ok(), "a JVM that has booted lets an agent replace JNI's functions");
    }
}

pub fn is_virtual(jni: Jni, thread: Object) -> bool {
    JVMTI.wait().java_version() >= FIRST_VERSION
        && jni.is_instance(thread, c"java/lang/BaseVirtualThread")
}

/// Starts the threads that watch the sockets of virtual threads. The JDK does so when an answer is
/// first late, which is a matter of chance, and would shift the numbers of all later threads.
pub fn start_pollers(jni: Jni) {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if !HAS_STARTED.swap(true, Ordering::Relaxed) {
        jni.initialise(c"sun/nio/ch/Poller");
    }
}

/// How many carriers the system properties ask for, if they do.
pub fn configured_carriers(jni: Jni) -> Option<i32> {
    let number = |name| jni.short_text(jni.property(name)?, 10)?.parse::<i32>().ok();
    let parallelism = number(c"jdk.virtualThreadScheduler.parallelism");
    match number(c"jdk.virtualThreadScheduler.maxPoolSize") {
        Some(limit) => Some(parallelism.unwrap_or_else(processors::count).min(limit)),
        None => parallelism,
    }
}
