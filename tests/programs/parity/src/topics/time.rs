//! Clocks, sleeps and timers. Only lower bounds are shown, which hold on a machine of any speed.

use libc::*;

use crate::support::*;

const ZERO: timespec = timespec { tv_sec: 0, tv_nsec: 0 };
const HOUR: timespec = timespec { tv_sec: 3600, tv_nsec: 0 };

pub fn run() {
    let (mut seconds, mut day) = (0_i64, timeval { tv_sec: 0, tv_usec: 0 });
    show!(call!(SYS_time, &raw mut seconds) == seconds, call!(SYS_gettimeofday, &raw mut day));
    show!(
        day.tv_sec >= seconds,
        now(CLOCK_REALTIME) / 1000 >= day.tv_sec * 1_000_000 + day.tv_usec
    );
    sleeps();
    timers();
}

fn now(clock: clockid_t) -> i64 {
    let mut time = ZERO;
    assert_eq!(call!(SYS_clock_gettime, clock, &raw mut time), 0);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

fn sleeps() {
    let (start, short, long, mut left) = (now(CLOCK_MONOTONIC), MILLISECOND, HOUR, ZERO);
    show!(call!(SYS_nanosleep, &raw const short), now(CLOCK_MONOTONIC) - start >= 1_000_000);
    for clock in [CLOCK_MONOTONIC, CLOCK_REALTIME] {
        let end = now(clock) + 1_000_000;
        let time = timespec { tv_sec: end / 1_000_000_000, tv_nsec: end % 1_000_000_000 };
        show!(call!(SYS_clock_nanosleep, clock, TIMER_ABSTIME, &raw const time), now(clock) >= end);
    }
    // A sleep is never restarted.
    on_usr1(count, SA_RESTART);
    show!(interrupted(|| call!(SYS_nanosleep, &raw const long, &raw mut left)), left.tv_sec > 0);
}

fn timers() {
    let (timer, mut expirations) = (call!(SYS_timerfd_create, CLOCK_MONOTONIC), 0_u64);
    let set = |it_value, it_interval| {
        let new = itimerspec { it_interval, it_value };
        let mut old = new;
        let result = call!(SYS_timerfd_settime, timer, 0, &raw const new, &raw mut old);
        (result, old.it_interval.tv_sec, old.it_value.tv_sec > 0)
    };
    show!(set(MILLISECOND, HOUR), call!(SYS_read, timer, &raw mut expirations, 8), expirations);
    let mut now = itimerspec { it_interval: ZERO, it_value: ZERO };
    show!(call!(SYS_timerfd_gettime, timer, &raw mut now), now.it_interval.tv_sec);
    show!((1..3600).contains(&now.it_value.tv_sec));
    let mut entry = pollfd { fd: timer as c_int, events: POLLIN, revents: 0 };
    show!(set(MILLISECOND, ZERO), call!(SYS_poll, &raw mut entry, 1, -1_i32));
    show!(set(ZERO, ZERO), call!(SYS_poll, &raw mut entry, 1, 0));
}
