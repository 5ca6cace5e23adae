//! How many processors the program sees.
//!
//! `-XX:ActiveProcessorCount` would also change the JVM's own threads, whose number and timing no
//! token controls. And JDK 8 lacks it before update 191.

use std::ffi::CStr;
use std::mem;

use jni_sys::jint;

use super::jni::{Jni, Object};
use super::setup::OPTIONS;
use super::symbols;

/// Its full name and its symbol.
pub const METHOD: (&str, &CStr) =
    ("Ljava/lang/Runtime;availableProcessors()I", c"Java_java_lang_Runtime_availableProcessors");

pub fn count() -> jint {
    match (OPTIONS.wait().processors, symbols::address(c"JVM_ActiveProcessorCount")) {
        // SAFETY: the JVM's function of that name has this type.
        (0, real @ 1..) => unsafe { mem::transmute::<usize, extern "C" fn() -> jint>(real)() },
        (chosen, _) => chosen.into(),
    }
}

/// The stand-in for `Runtime.availableProcessors`.
pub extern "C" fn available(_: Jni, _: Object) -> jint {
    count()
}
