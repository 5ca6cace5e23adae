//! The stand-ins for the JDK's native methods.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering};

use super::class::{CLASS, Report};
use super::entropy::{self, READ, Read};
use super::jni::{Jni, Object};
use super::reflection::{self, CONSTRUCTORS, List, METHODS};
use super::setup::{JVMTI, OPTIONS};
use super::status::{self, Status};
use super::{processors, symbols, virtual_threads};

const MILLI: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;
/// What `System.nanoTime` shows at first. Programs take 0 for a time that was never set.
const UPTIME: i64 = 1000 * SECOND;
const NO_LIMIT: i64 = -1;
/// Each reading moves the clock on by this, so that a loop that only watches the clock ends.
const TICK: i64 = 1_000;
/// A poll with a limit looks this often whether the limit is over. The debugger knows the number.
const POLL_MILLIS: i64 = 7;
/// No execution lasts so long in real time.
const YEAR_MILLIS: i64 = 365 * 24 * 60 * 60 * 1000;

type Sleep = extern "C" fn(Jni, Object, i64);
type Park = extern "C" fn(Jni, Object, u8, i64);
type Unpark = extern "C" fn(Jni, Object, Object);
type OnThread = extern "C" fn(Jni, Object);
type Epoll = extern "C" fn(Jni, Object, c_int, i64, c_int, c_int) -> c_int;
type OldEpoll = extern "C" fn(Jni, Object, i64, c_int, i64, c_int) -> c_int;
type Poll = extern "C" fn(Jni, Object, Object, c_int, i64) -> c_int;

static SLEEP: OnceLock<Sleep> = OnceLock::new();
static WAIT: OnceLock<Sleep> = OnceLock::new();
static PARK: OnceLock<Park> = OnceLock::new();
static UNPARK: OnceLock<Unpark> = OnceLock::new();
static INTERRUPT: OnceLock<OnThread> = OnceLock::new();
static YIELD: OnceLock<OnThread> = OnceLock::new();
static START: OnceLock<OnThread> = OnceLock::new();
static EPOLL: OnceLock<Epoll> = OnceLock::new();
static OLD_EPOLL: OnceLock<OldEpoll> = OnceLock::new();
static POLL: OnceLock<Poll> = OnceLock::new();

static TICKS: AtomicI64 = AtomicI64::new(UPTIME);

thread_local! {
    static LAST_READING: Cell<i64> = const { Cell::new(0) };
}

/// The address of the function to bind in place of `real`, if any.
///
/// # Safety
///
/// `real` must be the address of the native method with this full name, unless the name is empty.
pub unsafe fn stand_in(name: &str, real: usize) -> Option<usize> {
    /// Keeps `real` for a stand-in of the same type.
    macro_rules! keep {
        ($slot:ident: $type:ty, $stand_in:path) => {{
            // SAFETY: the method's name or its symbol says that it has this type.
            $slot.get_or_init(|| unsafe { mem::transmute::<usize, $type>(real) });
            $stand_in as $type as *const ()
        }};
    }
    let is = |symbol| real == symbols::address(symbol);
    let is_method =
        |(full, symbol)| name == full || name.is_empty() && symbols::is_named(real, symbol);
    let stand_in = match name {
        // The Java names of these vary with the JDK, and some are bound before they have one.
        _ if is(c"JVM_NanoTime") => nano_time as *const (),
        _ if is(c"JVM_CurrentTimeMillis") => current_time_millis as *const (),
        _ if is(c"JVM_GetNanoTimeAdjustment") => nanos_since as *const (),
        _ if is(c"JVM_Sleep") || is(c"JVM_SleepNanos") => keep!(SLEEP: Sleep, sleep),
        _ if is(c"JVM_MonitorWait") => keep!(WAIT: Sleep, wait),
        _ if is(c"JVM_Interrupt") => keep!(INTERRUPT: OnThread, interrupt),
        _ if is(c"JVM_Yield") => keep!(YIELD: OnThread, give_way),
        _ if is(c"JVM_StartThread") => keep!(START: OnThread, start),
        _ if is(c"JVM_GetClassDeclaredMethods") => keep!(METHODS: List, reflection::methods),
        _ if is(c"JVM_GetClassDeclaredConstructors") => {
            keep!(CONSTRUCTORS: List, reflection::constructors)
        }
        _ if is_method(processors::METHOD) => processors::available as *const (),
        _ if is_method(entropy::METHOD) => keep!(READ: Read, entropy::read),
        name if name.ends_with("/misc/Unsafe;park(ZJ)V") => keep!(PARK: Park, park),
        name if name.ends_with("/misc/Unsafe;unpark(Ljava/lang/Object;)V") => {
            keep!(UNPARK: Unpark, unpark)
        }
        "Lsun/nio/ch/EPoll;wait(IJII)I" => keep!(EPOLL: Epoll, epoll),
        "Lsun/nio/ch/EPollArrayWrapper;epollWait(JIJI)I" => keep!(OLD_EPOLL: OldEpoll, old_epoll),
        "Lsun/nio/ch/Net;poll(Ljava/io/FileDescriptor;IJ)I" => keep!(POLL: Poll, poll),
        _ => return None,
    };
    Some(stand_in as usize)
}

extern "C" fn nano_time(jni: Jni, _: Object) -> i64 {
    let skipped = CLASS.get().map_or(0, |class| class.skipped(jni));
    let offset = i64::from(OPTIONS.wait().seed) % TICK;
    LAST_READING.set(TICKS.fetch_add(TICK, Ordering::Relaxed));
    LAST_READING.get().wrapping_add(skipped + offset)
}

/// Takes back the tick of the clock's latest reading, if that was this thread's.
fn undo_reading() {
    let reading = LAST_READING.take();
    _ = TICKS.compare_exchange(reading + TICK, reading, Ordering::Relaxed, Ordering::Relaxed);
}

/// The date in nanoseconds.
fn date(jni: Jni) -> i128 {
    let elapsed = i128::from(nano_time(jni, Object::NULL)) - i128::from(UPTIME);
    i128::from(OPTIONS.wait().date) * i128::from(SECOND) + elapsed
}

extern "C" fn current_time_millis(jni: Jni, _: Object) -> i64 {
    (date(jni) / i128::from(MILLI)) as i64
}

extern "C" fn nanos_since(jni: Jni, _: Object, second: i64) -> i64 {
    const TOO_FAR: i64 = -1;
    (date(jni) - i128::from(second) * i128::from(SECOND)).try_into().unwrap_or(TOO_FAR)
}

extern "C" fn sleep(jni: Jni, class: Object, time: i64) {
    let real = SLEEP.wait();
    let Some(clock) = CLASS.get().filter(|_| time >= 0) else { return real(jni, class, time) };
    // A real sleep of no time throws if the thread has been interrupted.
    real(jni, class, 0);
    if !jni.is_throwing() {
        let unit = if JVMTI.wait().java_version() >= 21 { 1 } else { MILLI };
        let report = || clock.report(jni, Report::Sleeps, time.saturating_mul(unit), Object::NULL);
        status::show(jni, Status::Sleeping, report);
        real(jni, class, 0);
    }
}

extern "C" fn park(jni: Jni, this: Object, is_date: u8, time: i64) {
    let Some(clock) = CLASS.get() else { return PARK.wait()(jni, this, is_date, time) };
    let now = || current_time_millis(jni, Object::NULL);
    let nanos = if JVMTI.wait().is_interrupted() { 0 } else { park_limit(is_date != 0, time, now) };
    let status = if time == 0 { Status::Parked } else { Status::ParkedWithLimit };
    status::show(jni, status, || clock.report(jni, Report::Parks, nanos, Object::NULL));
    if clock.take_time_out(jni) {
        // It was a virtual thread's wait for a socket, which must leave no more trace than `poll`.
        undo_reading();
    }
}

/// How long `Unsafe.park` waits. Its `time` is a date in milliseconds, or else nanoseconds from now.
fn park_limit(is_date: bool, time: i64, now: impl FnOnce() -> i64) -> i64 {
    match time {
        _ if is_date => time.saturating_sub(now()).saturating_mul(MILLI).max(0),
        0 => NO_LIMIT,
        _ => time.max(0),
    }
}

extern "C" fn unpark(jni: Jni, this: Object, thread: Object) {
    // A thread that parked as the JVM booted is really parked.
    UNPARK.wait()(jni, this, thread);
    if let Some(clock) = CLASS.get().filter(|_| thread != Object::NULL) {
        clock.report(jni, Report::Unparks, 0, thread);
    }
}

extern "C" fn interrupt(jni: Jni, thread: Object) {
    if let Some(clock) = CLASS.get() {
        clock.report(jni, Report::Interrupts, 0, thread);
    }
    INTERRUPT.wait()(jni, thread);
}

extern "C" fn give_way(jni: Jni, class: Object) {
    if let Some(clock) = CLASS.get() {
        clock.note_yield(jni);
    }
    YIELD.wait()(jni, class);
}

extern "C" fn start(jni: Jni, thread: Object) {
    match CLASS.get() {
        Some(clock) if virtual_threads::is_virtual(jni, thread) => {
            virtual_threads::start_pollers(jni);
            let carriers = virtual_threads::configured_carriers(jni).unwrap_or(0);
            clock.report(jni, Report::StartsVirtual, carriers.into(), thread);
        }
        Some(clock) => clock.report(jni, Report::Starts, 0, thread),
        None => {}
    }
    START.wait()(jni, thread);
}

/// Only a real wait gives up the monitor. The debugger ends it by an interrupt.
extern "C" fn wait(jni: Jni, monitor: Object, millis: i64) {
    let real = WAIT.wait();
    let Some(clock) = CLASS.get().filter(|_| millis >= 0) else {
        return real(jni, monitor, millis);
    };
    let nanos = if millis == 0 { NO_LIMIT } else { millis.saturating_mul(MILLI) };
    clock.report(jni, Report::Waits, nanos, monitor);
    // The limit is never reached, and only makes the thread `TIMED_WAITING`.
    real(jni, monitor, if millis == 0 { 0 } else { YEAR_MILLIS });
    let thrown = jni.catch();
    if clock.take_time_out(jni) {
        // If it was notified too, the debugger's interrupt is still pending.
        SLEEP.wait()(jni, Object::NULL, 0);
        jni.catch();
    } else if let Some(exception) = thrown {
        jni.throw(exception);
    }
}

/// Calls `real` with limits in milliseconds until it has found something, or the time is over. It
/// then makes the report `end`.
fn poll_for(jni: Jni, millis: i64, end: Report, real: impl Fn(i64) -> c_int) -> c_int {
    let Some(clock) = CLASS.get().filter(|_| millis != 0) else { return real(millis) };
    let mut found = real(0);
    let (nanos, limit) =
        if millis < 0 { (NO_LIMIT, millis) } else { (millis.saturating_mul(MILLI), POLL_MILLIS) };
    if found == 0 && !jni.is_throwing() {
        clock.report(jni, Report::Polls, nanos, Object::NULL);
        loop {
            found = real(limit);
            if found != 0 || millis < 0 || jni.is_throwing() || clock.take_time_out(jni) {
                break;
            }
        }
    }
    clock.report(jni, end, 0, Object::NULL);
    found
}

extern "C" fn epoll(jni: Jni, class: Object, fd: c_int, to: i64, n: c_int, ms: c_int) -> c_int {
    poll_for(jni, ms.into(), Report::Polled, |ms| EPOLL.wait()(jni, class, fd, to, n, ms as c_int))
}

extern "C" fn old_epoll(jni: Jni, this: Object, to: i64, n: c_int, ms: i64, fd: c_int) -> c_int {
    poll_for(jni, ms, Report::Polled, |ms| OLD_EPOLL.wait()(jni, this, to, n, ms, fd))
}

/// A socket with a time-out comes here only if the answer has not yet arrived, which is a matter of
/// chance. So the call must leave no trace, and neither must the reading of the clock that gave `ms`.
extern "C" fn poll(jni: Jni, class: Object, fd: Object, events: c_int, ms: i64) -> c_int {
    if ms > 0 {
        undo_reading();
    }
    poll_for(jni, ms, Report::Answered, |ms| POLL.wait()(jni, class, fd, events, ms))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_park_has_no_limit_only_for_a_relative_time_of_zero() {
        let unread = || panic!("reading the clock moves it");
        assert_eq!([0, 5, -1].map(|nanos| park_limit(false, nanos, unread)), [NO_LIMIT, 5, 0]);
        let limits = [0, 100, 103, i64::MAX].map(|date| park_limit(true, date, || 100));
        assert_eq!(limits, [0, 0, 3 * MILLI, i64::MAX]);
    }

    #[test]
    fn a_method_is_known_by_its_class_its_name_and_its_descriptor() {
        extern "C" fn real(_: Jni, _: Object, _: u8, _: i64) {}
        let (real, ours) = (real as Park as usize, park as Park as usize);
        // SAFETY: `real` has the type of `park`, the only method here that has a stand-in.
        let bound = |name| unsafe { stand_in(name, real) };
        assert_eq!(bound("Lsun/misc/Unsafe;park(ZJ)V"), Some(ours));
        assert_eq!(bound("Ljdk/internal/misc/Unsafe;park(ZJ)V"), Some(ours));
        assert_eq!(PARK.get().map(|&kept| kept as usize), Some(real));
        for name in ["", "Lcom/example/Car;park(ZJ)V", "Lsun/misc/Unsafe;park(J)V"] {
            assert_eq!(bound(name), None, "{name}");
        }
    }
}
