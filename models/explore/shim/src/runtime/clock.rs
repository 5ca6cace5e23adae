//! The program's own clock. It moves with the steps, and jumps to a timer when the controller says so.

use core::ffi::{CStr, c_char, c_int, c_void};

use super::call::Call;
use super::global::{Variable, variable};
use super::linux::*;
use super::threads::Wait;
use super::turns::{self, Woken};
use super::{link, pace, system};
use crate::{Moment, Refusal, Start};

/// Programs subtract from an `Instant`, so the machine has been up for a while.
const UPTIME: u64 = 1_000_000 * NANOS_PER_SECOND;

static WALL_START: Variable<u64> = variable(0);

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
}

/// The kernel lends every process code that reads the clock without a system call. This has that code
/// make the call after all.
fn patch_vdso() {
    const LAZY_IF_LOADED: c_int = 0x5;
    const SHORT_CUTS: [(&CStr, usize); 4] = [
        (c"__vdso_clock_gettime", CLOCK_GETTIME),
        (c"__vdso_gettimeofday", GETTIMEOFDAY),
        (c"__vdso_time", TIME),
        (c"__vdso_getrandom", GETRANDOM),
    ];
    // SAFETY: the name is a C string, and nothing new is loaded.
    let library = unsafe { dlopen(c"linux-vdso.so.1".as_ptr(), LAZY_IF_LOADED) };
    for (name, number) in SHORT_CUTS {
        // SAFETY: the name is a C string.
        let code = unsafe { dlsym(library, name.as_ptr()) };
        if code == 0 {
            continue;
        }
        let [low, high, ..] = number.to_le_bytes();
        // `mov eax, NUMBER`, `syscall` and `ret`.
        let patch = [0xb8, low, high, 0, 0, 0x0f, 0x05, 0xc3];
        // SAFETY: functions start 16 bytes apart, and no thread is inside this one.
        if !unsafe { system::overwrite_code(code, &patch) } {
            link::refuse(Refusal::Kernel, 0);
        }
    }
}

pub fn begin(start: &Start) {
    patch_vdso();
    WALL_START.set(start.wall_time * NANOS_PER_SECOND);
}

pub fn is_wall_clock(clock: i32) -> bool {
    // REALTIME, its coarse and its alarm form, and TAI.
    [0, 5, 8, 11].contains(&clock)
}

fn start_of(is_wall_time: bool) -> u64 {
    if is_wall_time { WALL_START.get() } else { UPTIME }
}

/// The program's own time at which a clock shows `time`.
pub fn own_time(time: u64, is_wall_time: bool) -> u64 {
    time.saturating_sub(start_of(is_wall_time))
}

pub fn from_now(nanos: u64) -> u64 {
    turns::now().saturating_add(nanos)
}

pub fn read(call: Call) -> isize {
    if turns::must_give_way(|| false) {
        call.give_way(Moment::Before);
    }
    pace::count_look_at_clock();
    let is_wall_time = call.number != CLOCK_GETTIME || is_wall_clock(call.int(0));
    let time = Timespec::new(from_now(start_of(is_wall_time)));
    match call.number {
        CLOCK_GETTIME => call.write(1, time),
        GETTIMEOFDAY => call.write(0, [time.seconds, time.nanos / 1000]),
        _ => {
            call.write(0, time.seconds);
            return time.seconds as isize;
        }
    }
    0
}

pub fn yield_now(call: Call) -> isize {
    call.give_way(Moment::Before);
    pace::count_yield();
    0
}

pub fn sleep(call: Call) -> isize {
    const ABSOLUTE: i32 = 1;
    let (time, left) = if call.number == NANOSLEEP { (0, 1) } else { (2, 3) };
    let Some(nanos) = call.nanos(time) else { return EINVAL };
    let is_absolute = call.number == CLOCK_NANOSLEEP && call.int(1) & ABSOLUTE != 0;
    let deadline =
        if is_absolute { own_time(nanos, is_wall_clock(call.int(0))) } else { from_now(nanos) };
    if call.block(Wait::Time, Some(deadline)) == Woken::Timeout {
        return 0;
    }
    if !is_absolute {
        call.write(left, Timespec::new(deadline.saturating_sub(turns::now())));
    }
    EINTR
}
