//! The process's one timer of real time, which sends SIGALRM. It runs on the program's own clock.

use linux_raw_sys::general::__kernel_old_itimerval as Setting;

use super::*;
use crate::Refusal;
use crate::shim::trace;

const MICROSECOND: u64 = 1000;

pub fn alarm(_: Call, seconds: u32) -> Result {
    let (left, _) = current();
    set(u64::from(seconds) * NANOS_PER_SECOND, 0);
    // Linux rounds to the nearest second, but never to 0, which means that there was no alarm.
    let rounded = (left + NANOS_PER_SECOND / 2) / NANOS_PER_SECOND;
    Ok(rounded.max((left > 0).into()) as usize)
}

pub fn getitimer(call: Call, which: u32, setting: Out<Setting>) -> Result {
    match which {
        ITIMER_REAL => {}
        ITIMER_VIRTUAL | ITIMER_PROF => trace::refuse(Refusal::Call, call.number()),
        _ => return Err(Errno::EINVAL),
    }
    let (left, interval) = current();
    setting
        .write(Setting { it_interval: linux::timeval(interval), it_value: linux::timeval(left) });
    Ok(0)
}

pub fn setitimer(call: Call, which: u32, new: In<Setting>, old: Out<Setting>) -> Result {
    let times = new.read().map_or([linux::timeval(0); 2], |new| [new.it_value, new.it_interval]);
    let times = times.map(linux::from_timeval);
    if !times.iter().all(linux::is_valid) {
        return Err(Errno::EINVAL);
    }
    getitimer(call, which, old)?;
    let [value, interval] = times.map(linux::nanos);
    set(value, interval);
    Ok(0)
}

/// The time that is left, and the interval.
fn current() -> (u64, u64) {
    let running = find().filter(|(timer, _)| timer.deadline.get() != 0);
    running.map_or((0, 0), |(timer, interval)| {
        (timer.deadline.get().saturating_sub(turns::now()).max(MICROSECOND), interval)
    })
}

fn set(value: u64, interval: u64) {
    let timer = find().map_or_else(|| threads::add(ALL_SIGNALS).thread(), |(timer, _)| timer);
    timer.wait.set(Wait::Alarm { interval });
    timer.deadline.set(if value == 0 { 0 } else { clock::deadline_in(linux::timespec(value)) });
}

fn find() -> Option<(&'static Thread, u64)> {
    threads::alive().find_map(|(_, thread)| match thread.wait.get() {
        Wait::Alarm { interval } => Some((thread, interval)),
        _ => None,
    })
}
