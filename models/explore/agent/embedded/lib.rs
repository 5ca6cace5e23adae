//! A JVMTI agent that hands a JVM's time to its debugger. `src/clock.rs` is the other end.
//!
//! A debugger can put no gate into a native method, and cannot change what one returns. So the agent
//! stands in for the native methods that read the clock, wait, or end a wait. Each stand-in calls an
//! empty Java method, at which the debugger has a gate. No class of the JDK or the program changes.

#![allow(unsafe_code)]

mod class;
mod given;
mod jni;
mod natives;

use std::ffi::{CStr, c_char, c_int, c_void};

use given::{DATE, JVMTI, SEED};
use jni::{Jni, Jvmti, Reference};

/// The JVM calls this as it starts. Anything but 0 stops it.
#[unsafe(no_mangle)]
extern "C" fn Agent_OnLoad(vm: jni::Vm, options: *const c_char, _reserved: *mut c_void) -> c_int {
    // SAFETY: the JVM passes the text after the flag's `=`, which `src/clock.rs` always gives.
    let options = unsafe { CStr::from_ptr(options) }.to_string_lossy();
    let (seed, date) = options.split_once(',').unwrap_or_default();
    let (Some(jvmti), Ok(seed), Ok(date)) = (vm.jvmti(), seed.parse(), date.parse()) else {
        return -1;
    };
    DATE.get_or_init(|| date);
    SEED.get_or_init(|| seed);
    JVMTI.get_or_init(|| jvmti).listen(on_init, on_bind)
}

extern "C" fn on_init(_: Jvmti, jni: Jni, _main: Reference) {
    class::define(jni);
}

extern "C" fn on_bind(
    jvmti: Jvmti,
    _: *mut c_void,
    _thread: Reference,
    method: Reference,
    real: usize,
    bound: &mut usize,
) {
    if let Some(stand_in) = natives::stand_in(jvmti, method, real) {
        *bound = stand_in;
    }
}
