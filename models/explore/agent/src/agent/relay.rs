//! Lets the debugger have thousands of breakpoints with one request. `curfew-jdwp` is the other end.
//!
//! The JDK's debug agent compares each hit with every request, which takes a millisecond in a large
//! server. So a breakpoint whose offset has a mark is set in the JVM, and the debug agent is told that
//! this has failed, so that it keeps no request. A hit there is shown to it as one of the *relay*, a
//! request that stands for them all.
//!
//! Only one agent can have breakpoints, so this one cannot take the hits itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::slice;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use jni_sys::jint;

use super::jni::Object;
use super::jvmti::{
    BREAKPOINT_CALLBACK, CLEAR_BREAKPOINT, DUPLICATE, Error, Jvmti, SET_BREAKPOINT,
    SET_EVENT_CALLBACKS,
};
use super::table::wrap;

/// The marks, which are the upper half of an offset.
const RELAY: i64 = 1;
const SET: i64 = 2;
const CLEAR: i64 = 3;

/// A method's id, and an offset in it.
type Location = (usize, i64);
type Change = unsafe extern "C" fn(Jvmti, usize, i64) -> jint;
type SetCallbacks = unsafe extern "C" fn(Jvmti, *const usize, jint) -> jint;
type OnHit = unsafe extern "C" fn(Jvmti, *mut c_void, Object, usize, i64);

static REAL_SET: OnceLock<Change> = OnceLock::new();
static REAL_CLEAR: OnceLock<Change> = OnceLock::new();
static REAL_SET_CALLBACKS: OnceLock<SetCallbacks> = OnceLock::new();

struct Known {
    relay: Option<Location>,
    /// The breakpoints that have a request of their own.
    requested: BTreeSet<Location>,
    /// By the address of each agent's environment.
    callbacks: BTreeMap<usize, OnHit>,
}

/// Never hold it during a call into the JVM, where a thread may be suspended.
fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> =
        Mutex::new(Known { relay: None, requested: BTreeSet::new(), callbacks: BTreeMap::new() });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Call it once, while the JVM has one thread and before the debug agent is loaded.
pub fn install(jvmti: Jvmti) -> Result<(), Error> {
    // SAFETY: the specification gives the functions with these numbers these types.
    unsafe {
        wrap(jvmti.slot(SET_BREAKPOINT), &REAL_SET, set)?;
        wrap(jvmti.slot(CLEAR_BREAKPOINT), &REAL_CLEAR, clear)?;
        wrap(jvmti.slot(SET_EVENT_CALLBACKS), &REAL_SET_CALLBACKS, set_callbacks)
    }
}

unsafe extern "C" fn set(jvmti: Jvmti, method: usize, marked: i64) -> jint {
    let (mark, offset) = (marked >> 32, marked & i64::from(u32::MAX));
    let change = match mark {
        RELAY => {
            known().relay = Some((method, marked));
            return 0;
        }
        SET => REAL_SET.wait(),
        CLEAR => REAL_CLEAR.wait(),
        _ => {
            known().requested.insert((method, marked));
            // SAFETY: the arguments are those of the real function.
            return unsafe { REAL_SET.wait()(jvmti, method, marked) };
        }
    };
    // SAFETY: the method is the caller's, and the JVM checks the offset.
    let code = unsafe { change(jvmti, method, offset) };
    // The debugger takes this failure for success.
    if code == 0 { DUPLICATE } else { code }
}

/// The debug agent also clears what it has failed to set. The JVM refuses that offset for its mark.
unsafe extern "C" fn clear(jvmti: Jvmti, method: usize, offset: i64) -> jint {
    // SAFETY: the arguments are those of the real function.
    let code = unsafe { REAL_CLEAR.wait()(jvmti, method, offset) };
    known().requested.remove(&(method, offset));
    code
}

unsafe extern "C" fn set_callbacks(jvmti: Jvmti, list: *const usize, bytes: jint) -> jint {
    let count = usize::try_from(bytes).unwrap_or(0) / size_of::<usize>();
    if list.is_null() || count <= BREAKPOINT_CALLBACK {
        // SAFETY: the arguments are those of the real function.
        return unsafe { REAL_SET_CALLBACKS.wait()(jvmti, list, bytes) };
    }
    // SAFETY: the list has so many functions, each of which is null or has the type of its event.
    let (mut list, on_hit) = unsafe {
        let on_hit = list.add(BREAKPOINT_CALLBACK).cast::<Option<OnHit>>().read();
        (slice::from_raw_parts(list, count).to_vec(), on_hit)
    };
    if let Some(on_hit) = on_hit {
        known().callbacks.insert(jvmti.address(), on_hit);
        list[BREAKPOINT_CALLBACK] = hit as OnHit as usize;
    }
    // SAFETY: the list is the caller's, but for one function of the same type.
    unsafe { REAL_SET_CALLBACKS.wait()(jvmti, list.as_ptr(), size_of_val(&list[..]) as jint) }
}

unsafe extern "C" fn hit(jvmti: Jvmti, jni: *mut c_void, thread: Object, method: usize, at: i64) {
    let known = known();
    let relay = known.relay.filter(|_| !known.requested.contains(&(method, at)));
    let (on_hit, (method, at)) = (known.callbacks[&jvmti.address()], relay.unwrap_or((method, at)));
    drop(known);
    // SAFETY: the arguments are the JVM's, but for a location which that agent has asked for.
    unsafe { on_hit(jvmti, jni, thread, method, at) }
}
