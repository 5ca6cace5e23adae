//! Timers that are file descriptors. Each is an eventfd, which reads the same, on our own clock.

use super::call::Call;
use super::linux::{EINVAL, EVENTFD2, POLLIN, Timespec};
use super::threads::{self, Thread, Wait};
use super::{clock, system, turns};

pub fn create(call: Call) -> isize {
    let result = system::plain(EVENTFD2, [0, call.argument(1)]);
    if let Ok(descriptor) = usize::try_from(result) {
        let is_wall_time = clock::is_wall_clock(call.int(0));
        let timer = threads::get(threads::add(u64::MAX));
        timer.wait.set(Wait::Timer { descriptor, interval: 0, is_wall_time });
    }
    result
}

fn find(wanted: i32) -> Option<&'static Thread> {
    threads::alive().map(|(_, thread)| thread).find(|thread| {
        matches!(thread.wait.get(), Wait::Timer { descriptor, .. } if descriptor == wanted as usize)
    })
}

pub fn set(call: Call) -> isize {
    const ABSOLUTE: i32 = 1;
    let Some(timer) = find(call.int(0)) else { return EINVAL };
    let Some([new_interval, first]) = call.read::<[Timespec; 2]>(2) else { return EINVAL };
    let Wait::Timer { descriptor, interval, is_wall_time } = timer.wait.get() else {
        return EINVAL;
    };
    call.write(3, [interval, timer.deadline.get().saturating_sub(turns::now())].map(Timespec::new));
    if system::is_ready(call.int(0), POLLIN) {
        system::read(descriptor, &mut [0_u64]);
    }
    let interval = new_interval.as_nanos();
    timer.wait.set(Wait::Timer { descriptor, interval, is_wall_time });
    timer.deadline.set(match first.as_nanos() {
        0 => 0,
        time if call.int(1) & ABSOLUTE != 0 => clock::own_time(time, is_wall_time).max(1),
        nanos => clock::from_now(nanos),
    });
    0
}

pub fn forget(descriptor: i32) {
    if let Some(timer) = find(descriptor) {
        timer.wait.set(Wait::Gone);
    }
}
