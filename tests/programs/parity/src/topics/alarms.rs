//! The timer that sends SIGALRM, after alarm(2) and getitimer(2).

use libc::*;

use crate::support::*;

const ALRM: u64 = 1 << (SIGALRM - 1);
const HOUR: i64 = 3_600_000_000;

pub fn run() {
    show!(call!(SYS_alarm, 3600), (1..=3600).contains(&call!(SYS_alarm, 0)), call!(SYS_alarm, 0));
    // The two calls share one timer.
    show!(set(HOUR, 2 * HOUR), get(), call!(SYS_alarm, 7200) > 0, set(0, 0), get());
    show!(set(-1, 0), call!(SYS_setitimer, 99), call!(SYS_getitimer, 99));

    let (alarm, no_signals) = (ALRM, 0_u64);
    mask(SIG_BLOCK, ALRM);
    show!(set(1000, 0), call!(SYS_rt_sigtimedwait, &raw const alarm, 0, 0, 8), get());
    // SAFETY: the handler is safe in a signal.
    unsafe { signal(SIGALRM, count as *const () as usize) };
    show!(set(1000, 1000));
    for _ in 0..3 {
        show!(call!(SYS_rt_sigsuspend, &raw const no_signals, 8), handled() > 0);
    }
}

/// Whether the timer runs, and its interval in seconds.
fn seen(setting: itimerval) -> (bool, i64) {
    (setting.it_value.tv_sec + setting.it_value.tv_usec > 0, setting.it_interval.tv_sec)
}

fn setting(value: i64, interval: i64) -> itimerval {
    let time = |micros| timeval { tv_sec: micros / 1_000_000, tv_usec: micros % 1_000_000 };
    itimerval { it_value: time(value), it_interval: time(interval) }
}

fn set(value: i64, interval: i64) -> (i64, (bool, i64)) {
    let (new, mut old) = (setting(value, interval), setting(HOUR, HOUR));
    (call!(SYS_setitimer, ITIMER_REAL, &raw const new, &raw mut old), seen(old))
}

fn get() -> (i64, (bool, i64)) {
    let mut now = setting(HOUR, HOUR);
    (call!(SYS_getitimer, ITIMER_REAL, &raw mut now), seen(now))
}
