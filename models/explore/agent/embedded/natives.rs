//! The stand-ins for the JDK's native methods.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::class::{CLASS, Report};
use crate::given::{DATE, JVMTI, SEED};
use crate::jni::{Jni, Jvmti, NULL, Reference, exported};

const MILLI: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;
const NO_LIMIT: i64 = -1;
/// Each reading moves the clock on by this, so that a loop that only watches the clock ends.
const TICK: i64 = 1_000;
/// A poll with a limit looks this often whether the limit is over. `src/clock.rs` knows the number.
const POLL_MILLIS: i64 = 7;

type Sleep = extern "C" fn(Jni, Reference, i64);
type Park = extern "C" fn(Jni, Reference, u8, i64);
type Unpark = extern "C" fn(Jni, Reference, Reference);
type OnThread = extern "C" fn(Jni, Reference);
type Epoll = extern "C" fn(Jni, Reference, c_int, i64, c_int, c_int) -> c_int;
type OldEpoll = extern "C" fn(Jni, Reference, i64, c_int, i64, c_int) -> c_int;
type Poll = extern "C" fn(Jni, Reference, Reference, c_int, i64) -> c_int;

static SLEEP: OnceLock<Sleep> = OnceLock::new();
static WAIT: OnceLock<Sleep> = OnceLock::new();
static PARK: OnceLock<Park> = OnceLock::new();
static UNPARK: OnceLock<Unpark> = OnceLock::new();
static INTERRUPT: OnceLock<OnThread> = OnceLock::new();
static START: OnceLock<OnThread> = OnceLock::new();
static EPOLL: OnceLock<Epoll> = OnceLock::new();
static OLD_EPOLL: OnceLock<OldEpoll> = OnceLock::new();
static POLL: OnceLock<Poll> = OnceLock::new();

/// The function to bind in place of `real`, if any.
pub fn stand_in(jvmti: Jvmti, method: Reference, real: usize) -> Option<usize> {
    fn keep<F: Copy>(slot: &OnceLock<F>, real: usize, stand_in: F) -> *const () {
        // SAFETY: `F` is the type of a pointer to the native method that `real` is the address of.
        unsafe {
            slot.get_or_init(|| std::mem::transmute_copy(&real));
            std::mem::transmute_copy(&stand_in)
        }
    }
    // The Java names of these vary with the JDK, and some are bound before they can be asked for.
    let is = |name| real == exported(name);
    let stand_in = match jvmti.full_name(method).as_str() {
        _ if is(c"JVM_NanoTime") => nano_time as *const (),
        _ if is(c"JVM_CurrentTimeMillis") => current_time_millis as *const (),
        _ if is(c"JVM_GetNanoTimeAdjustment") => nanos_since as *const (),
        _ if is(c"JVM_Sleep") || is(c"JVM_SleepNanos") => keep(&SLEEP, real, sleep),
        _ if is(c"JVM_MonitorWait") => keep(&WAIT, real, wait),
        _ if is(c"JVM_Interrupt") => keep(&INTERRUPT, real, interrupt),
        _ if is(c"JVM_StartThread") => keep(&START, real, start),
        name if name.ends_with("/misc/Unsafe;park(ZJ)V") => keep(&PARK, real, park),
        name if name.ends_with("/misc/Unsafe;unpark(Ljava/lang/Object;)V") => {
            keep(&UNPARK, real, unpark)
        }
        "Lsun/nio/ch/EPoll;wait(IJII)I" => keep(&EPOLL, real, epoll),
        "Lsun/nio/ch/EPollArrayWrapper;epollWait(JIJI)I" => keep(&OLD_EPOLL, real, old_epoll),
        "Lsun/nio/ch/Net;poll(Ljava/io/FileDescriptor;IJ)I" => keep(&POLL, real, poll),
        _ => return None,
    };
    Some(stand_in as usize)
}

extern "C" fn nano_time(jni: Jni, _: Reference) -> i64 {
    // Programs take 0 for a time that was never set.
    static TICKS: AtomicI64 = AtomicI64::new(1000 * SECOND);
    let skipped = CLASS.get().map_or(0, |class| class.skipped(jni));
    // `new Random()` takes its seed from this clock.
    let offset = i64::from(*SEED.wait()) % TICK;
    TICKS.fetch_add(TICK, Ordering::Relaxed).wrapping_add(skipped + offset)
}

/// The date in nanoseconds.
fn date(jni: Jni) -> i128 {
    (i128::from(*DATE.wait()) - 1000) * i128::from(SECOND) + i128::from(nano_time(jni, NULL))
}

extern "C" fn current_time_millis(jni: Jni, _: Reference) -> i64 {
    (date(jni) / i128::from(MILLI)) as i64
}

extern "C" fn nanos_since(jni: Jni, _: Reference, second: i64) -> i64 {
    const TOO_FAR: i64 = -1;
    (date(jni) - i128::from(second) * i128::from(SECOND)).try_into().unwrap_or(TOO_FAR)
}

extern "C" fn sleep(jni: Jni, class: Reference, time: i64) {
    let real = SLEEP.wait();
    let Some(clock) = CLASS.get().filter(|_| time >= 0) else { return real(jni, class, time) };
    // A real sleep of no time throws if the thread has been interrupted.
    real(jni, class, 0);
    if !jni.is_throwing() {
        let unit = if JVMTI.wait().java_version() >= 21 { 1 } else { MILLI };
        clock.report(jni, Report::Sleeps, time.saturating_mul(unit), NULL);
        real(jni, class, 0);
    }
}

extern "C" fn park(jni: Jni, this: Reference, is_date: u8, time: i64) {
    let Some(clock) = CLASS.get() else { return PARK.wait()(jni, this, is_date, time) };
    let nanos = if JVMTI.wait().is_interrupted() {
        0
    } else if is_date != 0 {
        time.saturating_sub(current_time_millis(jni, NULL)).saturating_mul(MILLI).max(0)
    } else if time == 0 {
        NO_LIMIT
    } else {
        time.max(0)
    };
    clock.report(jni, Report::Parks, nanos, NULL);
}

extern "C" fn unpark(jni: Jni, this: Reference, thread: Reference) {
    // A thread that parked as the JVM booted is really parked.
    UNPARK.wait()(jni, this, thread);
    if let Some(clock) = CLASS.get().filter(|_| thread != NULL) {
        clock.report(jni, Report::Unparks, 0, thread);
    }
}

extern "C" fn interrupt(jni: Jni, thread: Reference) {
    if let Some(clock) = CLASS.get() {
        clock.report(jni, Report::Interrupts, 0, thread);
    }
    INTERRUPT.wait()(jni, thread);
}

extern "C" fn start(jni: Jni, thread: Reference) {
    if let Some(clock) = CLASS.get() {
        clock.report(jni, Report::Starts, 0, thread);
    }
    START.wait()(jni, thread);
}

/// Only a real wait gives up the monitor. It has no limit, and the debugger ends it by an interrupt.
extern "C" fn wait(jni: Jni, monitor: Reference, millis: i64) {
    let real = WAIT.wait();
    let Some(clock) = CLASS.get().filter(|_| millis >= 0) else {
        return real(jni, monitor, millis);
    };
    let nanos = if millis == 0 { NO_LIMIT } else { millis.saturating_mul(MILLI) };
    clock.report(jni, Report::Waits, nanos, monitor);
    real(jni, monitor, 0);
    let thrown = jni.catch();
    if clock.take_time_out(jni) {
        // If it was notified too, the debugger's interrupt is still pending.
        SLEEP.wait()(jni, NULL, 0);
        jni.catch();
    } else if let Some(exception) = thrown {
        jni.throw(exception);
    }
}

/// Calls `real` with limits in milliseconds until it has found something, or the time is over.
fn poll_for(jni: Jni, millis: i64, real: impl Fn(i64) -> c_int) -> c_int {
    let Some(clock) = CLASS.get().filter(|_| millis != 0) else { return real(millis) };
    let mut found = real(0);
    let (nanos, limit) =
        if millis < 0 { (NO_LIMIT, millis) } else { (millis.saturating_mul(MILLI), POLL_MILLIS) };
    if found == 0 && !jni.is_throwing() {
        clock.report(jni, Report::Polls, nanos, NULL);
        loop {
            found = real(limit);
            if found != 0 || millis < 0 || jni.is_throwing() || clock.take_time_out(jni) {
                break;
            }
        }
    }
    clock.report(jni, Report::Polled, 0, NULL);
    found
}

extern "C" fn epoll(jni: Jni, class: Reference, fd: c_int, to: i64, n: c_int, ms: c_int) -> c_int {
    poll_for(jni, ms.into(), |ms| EPOLL.wait()(jni, class, fd, to, n, ms as c_int))
}

extern "C" fn old_epoll(jni: Jni, this: Reference, to: i64, n: c_int, ms: i64, fd: c_int) -> c_int {
    poll_for(jni, ms, |ms| OLD_EPOLL.wait()(jni, this, to, n, ms, fd))
}

extern "C" fn poll(jni: Jni, class: Reference, fd: Reference, events: c_int, ms: i64) -> c_int {
    poll_for(jni, ms, |ms| POLL.wait()(jni, class, fd, events, ms))
}
