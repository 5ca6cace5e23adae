//! Timerfds. Each is an eventfd, which reads the same, and which fires on the program's own clock.

use linux_raw_sys::general::__kernel_itimerspec as Setting;

use super::*;

pub fn timerfd_create(_: Call, clock: u32, flags: u32) -> Result {
    let (fd, is_wall_time) = (sys::eventfd(flags)?, clock::is_wall_clock(clock));
    let timer = threads::add(ALL_SIGNALS).thread();
    timer.wait.set(Wait::Timer { fd: fd as i32, interval: 0, is_wall_time });
    Ok(fd)
}

pub fn timerfd_gettime(_: Call, fd: i32, setting: Out<Setting>) -> Result {
    let (timer, interval, _) = find(fd).ok_or(Errno::EINVAL)?;
    let left = timer.deadline.get().saturating_sub(turns::now());
    setting
        .write(Setting { it_interval: linux::timespec(interval), it_value: linux::timespec(left) });
    Ok(0)
}

pub fn timerfd_settime(
    call: Call,
    fd: i32,
    flags: u32,
    new: In<Setting>,
    old: Out<Setting>,
) -> Result {
    let (timer, _, is_wall_time) = find(fd).ok_or(Errno::EINVAL)?;
    let new = new.read().ok_or(Errno::EINVAL)?;
    timerfd_gettime(call, fd, old)?;
    // Setting a timer discards the expirations that have not been read.
    if sys::is_ready(fd, POLLIN) {
        _ = sys::read(fd, &mut [0]);
    }
    timer.wait.set(Wait::Timer { fd, interval: linux::nanos(new.it_interval), is_wall_time });
    timer.deadline.set(match new.it_value {
        time if linux::nanos(time) == 0 => 0,
        time if flags & TFD_TIMER_ABSTIME != 0 => clock::deadline_at(time, is_wall_time).max(1),
        time => clock::deadline_in(time),
    });
    Ok(0)
}

/// Ends the timer of a descriptor that is being closed, if it has one.
pub fn forget(fd: i32) {
    if let Some((timer, ..)) = find(fd) {
        timer.wait.set(Wait::Exited);
    }
}

/// Has the timer of a descriptor, if it has one, fire through a copy of that.
pub fn renumber(fd: i32, copy: i32) {
    if let Some((timer, interval, is_wall_time)) = find(fd) {
        timer.wait.set(Wait::Timer { fd: copy, interval, is_wall_time });
    }
}

/// A descriptor's timer, with its interval and whether it follows the wall clock.
fn find(wanted: i32) -> Option<(&'static Thread, u64, bool)> {
    threads::alive().find_map(|(_, thread)| match thread.wait.get() {
        Wait::Timer { fd, interval, is_wall_time } if fd == wanted => {
            Some((thread, interval, is_wall_time))
        }
        _ => None,
    })
}
