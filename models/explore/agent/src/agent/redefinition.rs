//! Tells the debugger when another agent has replaced the code of a class. The JVM then drops the
//! class's breakpoints, and says nothing.
//!
//! Java agents, native agents and the flight recorder all do that through two functions of JVMTI's
//! table, so those are wrapped. The event for class files would do too, but it comes before the change,
//! and slows the loading of every class.

use std::slice;
use std::sync::OnceLock;

use jni_sys::jint;

use super::class::{CLASS, Report};
use super::jni::Object;
use super::jvmti::{Error, Jvmti, REDEFINE_CLASSES, RETRANSFORM_CLASSES};
use super::setup::JVM;
use super::table::wrap;

/// A `jvmtiClassDefinition`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Definition {
    class: Object,
    length: jint,
    bytes: *const u8,
}

/// It takes a list with an item for each class.
type Replace<Item> = unsafe extern "C" fn(Jvmti, jint, *const Item) -> jint;

static REDEFINE: OnceLock<Replace<Definition>> = OnceLock::new();
static RETRANSFORM: OnceLock<Replace<Object>> = OnceLock::new();

/// Call it once, while the JVM has one thread.
pub fn watch(jvmti: Jvmti) -> Result<(), Error> {
    // SAFETY: the specification gives the functions with these numbers these types.
    unsafe {
        wrap(jvmti.slot(REDEFINE_CLASSES), &REDEFINE, redefine)?;
        wrap(jvmti.slot(RETRANSFORM_CLASSES), &RETRANSFORM, retransform)
    }
}

unsafe extern "C" fn redefine(jvmti: Jvmti, count: jint, list: *const Definition) -> jint {
    // SAFETY: the arguments are those of the real function.
    unsafe { replace(*REDEFINE.wait(), jvmti, count, list, |definition| definition.class) }
}

unsafe extern "C" fn retransform(jvmti: Jvmti, count: jint, list: *const Object) -> jint {
    // SAFETY: the arguments are those of the real function.
    unsafe { replace(*RETRANSFORM.wait(), jvmti, count, list, |class| class) }
}

/// # Safety
///
/// `real` must be safe to call with the next three arguments.
unsafe fn replace<Item: Copy>(
    real: Replace<Item>,
    jvmti: Jvmti,
    count: jint,
    list: *const Item,
    class_of: fn(Item) -> Object,
) -> jint {
    let (Some(clock), Some(jni), 1.., false) =
        (CLASS.get(), JVM.wait().jni(), count, list.is_null())
    else {
        // SAFETY: the caller vouches for it.
        return unsafe { real(jvmti, count, list) };
    };
    // SAFETY: the list has so many items.
    let mut items = unsafe { slice::from_raw_parts(list, count as usize) }.to_vec();
    // Some agents go through every class, but the report needs this one's breakpoints.
    items.retain(|&item| !clock.is(jni, class_of(item)));
    // SAFETY: they are some of the caller's items.
    let code = unsafe { real(jvmti, items.len() as jint, items.as_ptr()) };
    if code == 0 {
        for item in items {
            clock.report(jni, Report::Redefined, 0, class_of(item));
        }
    }
    code
}
