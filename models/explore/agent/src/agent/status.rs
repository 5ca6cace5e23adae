//! What `Thread.getState` says of a thread that the debugger holds in place of a real wait.
//!
//! The JVM keeps the answer in a field, as JVMTI's bits, and would leave it at `RUNNABLE`.

use std::ffi::CStr;
use std::sync::OnceLock;

use super::jni::{InstanceField, Jni};
use super::jvmti::state::{ALIVE, INDEFINITELY, PARKED, RUNNABLE, SLEEPING, WAITING, WITH_TIMEOUT};
use super::setup::JVMTI;

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Status {
    Runnable = ALIVE | RUNNABLE,
    Sleeping = ALIVE | WAITING | WITH_TIMEOUT | SLEEPING,
    Parked = ALIVE | WAITING | INDEFINITELY | PARKED,
    ParkedWithLimit = ALIVE | WAITING | WITH_TIMEOUT | PARKED,
}

/// From JDK 19 on, the status is in an object of its own, which the first field leads to.
static FIELDS: OnceLock<(Option<InstanceField>, InstanceField)> = OnceLock::new();

pub fn find_fields(jni: Jni) {
    const THREAD: &CStr = c"java/lang/Thread";
    let holder = jni.instance_field(THREAD, c"holder", c"Ljava/lang/Thread$FieldHolder;");
    let class = if holder.is_some() { c"java/lang/Thread$FieldHolder" } else { THREAD };
    if let Some(status) = jni.instance_field(class, c"threadStatus", c"I") {
        FIELDS.get_or_init(|| (holder, status));
    }
}

/// Has the calling thread show `status` for as long as `wait` takes.
pub fn show(jni: Jni, status: Status, wait: impl FnOnce()) {
    let place = FIELDS.get().and_then(|&(holder, field)| {
        let thread = JVMTI.wait().current_thread().ok()?;
        Some((holder.map_or(Some(thread), |holder| jni.object_in(thread, holder))?, field))
    });
    let Some((object, field)) = place else { return wait() };
    jni.set_int_in(object, field, status as i32);
    wait();
    jni.set_int_in(object, field, Status::Runnable as i32);
}
