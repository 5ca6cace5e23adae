//! The program's own clock. It moves with the steps, and jumps to a timer when the runner says so.

use core::ffi::CStr;

use super::*;
use crate::shim::{dl, link, pace};
use crate::{Moment, Refusal};

/// What the wall clocks show at first.
static WALL_START: Variable<u64> = variable(0);

pub fn init(wall_seconds: u64) {
    patch_vdso();
    WALL_START.set(wall_seconds * NANOS_PER_SECOND);
}

/// The vDSO reads the clock without a system call. This has it make the call after all.
fn patch_vdso() {
    const FUNCTIONS: [(&CStr, u32); 4] = [
        (c"__vdso_clock_gettime", __NR_clock_gettime),
        (c"__vdso_gettimeofday", __NR_gettimeofday),
        (c"__vdso_time", __NR_time),
        (c"__vdso_getrandom", __NR_getrandom),
    ];
    for (name, number) in FUNCTIONS {
        let (code, [low, high, ..]) = (dl::in_vdso(name), number.to_le_bytes());
        // `mov eax, NUMBER`, `syscall` and `ret`.
        let patch = [0xb8, low, high, 0, 0, 0x0f, 0x05, 0xc3];
        // SAFETY: functions start 16 bytes apart, and no thread is inside this one.
        if code != 0 && unsafe { sys::overwrite_code(code, &patch) } != Ok(patch.len()) {
            link::refuse(Refusal::Kernel, 0);
        }
    }
}

pub fn is_wall_clock(clock: u32) -> bool {
    matches!(clock, CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_REALTIME_ALARM | CLOCK_TAI)
}

fn start_of(is_wall_time: bool) -> u64 {
    if is_wall_time { WALL_START.get() } else { UPTIME }
}

/// The program's own time at which a wall clock or a monotonic one shows `time`.
pub fn deadline_at(time: Timespec, is_wall_time: bool) -> u64 {
    linux::nanos(time).saturating_sub(start_of(is_wall_time))
}

/// The program's own time once `timeout` has passed.
pub fn deadline_in(timeout: Timespec) -> u64 {
    turns::now().saturating_add(linux::nanos(timeout))
}

/// Reading a clock takes time, but is no point.
fn read(call: Call, is_wall_time: bool) -> Timespec {
    if turns::is_over(call.site, || false) {
        call.reschedule(Moment::Before);
    }
    pace::count_clock_read();
    linux::timespec(turns::now().saturating_add(start_of(is_wall_time)))
}

pub fn clock_gettime(call: Call, clock: u32, time: Out<Timespec>) -> Result {
    time.write(read(call, is_wall_clock(clock)));
    Ok(0)
}

pub fn gettimeofday(call: Call, time: Out<Timeval>) -> Result {
    time.write(linux::timeval(linux::nanos(read(call, true))));
    Ok(0)
}

pub fn time(call: Call, time: Out<i64>) -> Result {
    let seconds = read(call, true).tv_sec;
    time.write(seconds);
    Ok(seconds as usize)
}

pub fn nanosleep(call: Call, time: In<Timespec>, left: Out<Timespec>) -> Result {
    clock_nanosleep(call, CLOCK_MONOTONIC, 0, time, left)
}

pub fn clock_nanosleep(
    call: Call,
    clock: u32,
    flags: u32,
    time: In<Timespec>,
    left: Out<Timespec>,
) -> Result {
    let (time, is_absolute) = (time.read().ok_or(Errno::EINVAL)?, flags & TIMER_ABSTIME != 0);
    let deadline =
        if is_absolute { deadline_at(time, is_wall_clock(clock)) } else { deadline_in(time) };
    if call.block(Wait::Time, Some(deadline)) == Woken::Timeout {
        return Ok(0);
    }
    if !is_absolute {
        left.write(linux::timespec(deadline.saturating_sub(turns::now())));
    }
    Err(Errno::EINTR)
}
