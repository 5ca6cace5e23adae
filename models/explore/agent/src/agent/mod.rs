//! A JVMTI agent that hands a JVM's time to its debugger, where `Clock` is the other end.
//!
//! A debugger can set no breakpoint in a native method, and cannot change what one returns. So the
//! agent stands in for the native methods that read the clock, wait, or end a wait. Each stand-in
//! calls an empty Java method, which has a breakpoint. No class of the JDK or the program changes.
//!
//! It also has the seed decide what the JVM would leave to the machine: random bytes, identity hashes
//! and the number of processors. And it gives each virtual thread a thread of its own.

mod class;
mod entropy;
mod hashes;
mod jni;
mod jvmti;
mod natives;
mod processors;
mod redefinition;
mod reflection;
mod relay;
mod setup;
mod status;
mod symbols;
mod table;
mod virtual_threads;

use std::ffi::{CStr, c_char, c_void};

use jni::{Jni, Jvm, Method, Object};
use jni_sys::{JNI_ERR, JNI_OK, JavaVM, jint};
use jvmti::Jvmti;
use setup::{JVM, JVMTI, OPTIONS, Options};

/// The JVM calls this as it starts, and stops if it fails.
///
/// # Safety
///
/// `vm` must be the JVM, and `options` null or the C string after the `=` of `-agentpath`.
#[cfg_attr(embedded, unsafe(no_mangle))]
#[cfg_attr(not(embedded), allow(dead_code, non_snake_case))]
unsafe extern "C" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> jint {
    // SAFETY: the caller vouches for both pointers.
    let (jvmti, options) =
        unsafe { (Jvmti::of(vm), options.as_ref().map(|_| CStr::from_ptr(options))) };
    let (Ok(jvmti), Some(options)) = (jvmti, options.and_then(Options::parse)) else {
        return JNI_ERR;
    };
    OPTIONS.get_or_init(|| options);
    JVM.get_or_init(|| Jvm(vm));
    let listening = JVMTI.get_or_init(|| jvmti).listen(on_init, on_start, on_bind);
    let wrapped = listening.and_then(|()| redefinition::watch(jvmti));
    wrapped.and_then(|()| relay::install(jvmti)).map_or_else(|error| error.0, |()| JNI_OK)
}

extern "C" fn on_init(_: Jvmti, jni: Jni, _main: Object) {
    entropy::find_field(jni);
    hashes::find_fields(jni);
    reflection::find_fields(jni);
    status::find_fields(jni);
    virtual_threads::bind(jni);
    class::define(jni);
}

extern "C" fn on_start(_: Jvmti, jni: Jni, thread: Object) {
    hashes::seed(jni, thread);
}

/// # Safety
///
/// `real` must be the address of the native code of `method`.
unsafe extern "C" fn on_bind(
    jvmti: Jvmti,
    _jni: *mut c_void,
    _thread: Object,
    method: Method,
    real: usize,
    bound: &mut usize,
) {
    let name = jvmti.full_name(method).unwrap_or_default();
    // SAFETY: the caller vouches for the address.
    if let Some(stand_in) = unsafe { natives::stand_in(&name, real) } {
        *bound = stand_in;
    }
}
