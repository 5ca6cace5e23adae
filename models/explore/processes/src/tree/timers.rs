//! The timers of one process that are no part of a wait.
//!
//! Nothing outside a process can move its `alarm` or its POSIX timers, so the tracer keeps those in the
//! kernel's place. A timer with a descriptor stays the kernel's, and is moved at each jump.

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::Duration;

use curfew_process::sandbox::descriptor_of;
use nix::libc::{self, c_long};
use nix::unistd::Pid;

use super::clock::{Clock, MICROS, NANOS, from_words, is_shifted, to_words};
use super::tracee::{Call, Tracee};

pub(super) const CALLS: [c_long; 8] = [
    libc::SYS_alarm,
    libc::SYS_setitimer,
    libc::SYS_getitimer,
    libc::SYS_timer_create,
    libc::SYS_timer_settime,
    libc::SYS_timer_gettime,
    libc::SYS_timer_delete,
    libc::SYS_timerfd_settime,
];

#[derive(Clone, Copy, Debug, Default)]
struct Timer {
    deadline: Option<Duration>,
    interval: Duration,
}

#[derive(Clone, Copy, Debug)]
struct PosixTimer {
    timer: Timer,
    clock: i32,
    /// It is 0 if the timer is only read.
    signal: i32,
    value: u64,
    /// The thread that gets the signal, by the id that the process knows.
    thread: Option<i32>,
}

#[derive(Debug, Default)]
pub(super) struct Timers {
    alarm: Timer,
    posix: BTreeMap<i32, PosixTimer>,
    descriptors: BTreeSet<i32>,
}

impl Timer {
    fn read(
        tracee: Tracee,
        address: u64,
        unit: u64,
        start: impl Fn(Duration) -> Option<Duration>,
    ) -> Option<Self> {
        let [a, b, c, d] = tracee.words(address)?;
        let (interval, value) = (from_words([a, b], unit)?, from_words([c, d], unit)?);
        Some(Self { deadline: start(value).filter(|_| !value.is_zero()), interval })
    }

    /// A timer that is set never shows 0.
    fn rest(self, clock: Clock) -> Duration {
        let rest =
            |deadline: Duration| deadline.saturating_sub(clock.now()).max(Duration::from_micros(1));
        self.deadline.map_or(Duration::ZERO, rest)
    }

    fn write(self, tracee: Tracee, address: u64, unit: u64, clock: Clock) {
        tracee.write_words(
            address,
            &[to_words(self.interval, unit), to_words(self.rest(clock), unit)].concat(),
        );
    }

    fn is_due(&mut self, now: Duration) -> bool {
        let Some(deadline) = self.deadline.take_if(|deadline| *deadline <= now) else {
            return false;
        };
        let next = deadline.saturating_add(self.interval);
        let next = if next > now { next } else { now.saturating_add(self.interval) };
        self.deadline = (!self.interval.is_zero()).then_some(next);
        true
    }
}

impl Timers {
    /// The result of a call that the kernel is not to make.
    pub fn enter(&mut self, tracee: Tracee, call: &Call, clock: Clock) -> Option<i64> {
        let a = call.arguments;
        match call.number {
            libc::SYS_alarm => {
                let (seconds, rest) = (a[0] as u32, self.alarm.rest(clock));
                let deadline =
                    clock.after(Duration::from_secs(seconds.into())).filter(|_| seconds > 0);
                self.alarm = Timer { deadline, interval: Duration::ZERO };
                return Some((rest.as_secs_f64().round() as i64).max((!rest.is_zero()).into()));
            }
            libc::SYS_getitimer if a[0] as i32 == libc::ITIMER_REAL => {
                self.alarm.write(tracee, a[1], MICROS, clock)
            }
            libc::SYS_setitimer if a[0] as i32 == libc::ITIMER_REAL => {
                let new = Timer::read(tracee, a[1], MICROS, |time| clock.after(time));
                let new = new.or((a[1] == 0).then(Timer::default))?;
                std::mem::replace(&mut self.alarm, new).write(tracee, a[2], MICROS, clock);
            }
            libc::SYS_timer_gettime => {
                self.posix.get(&(a[0] as i32))?.timer.write(tracee, a[1], NANOS, clock)
            }
            libc::SYS_timer_settime => {
                let posix = self.posix.get_mut(&(a[0] as i32))?;
                let is_absolute = a[1] as i32 & libc::TIMER_ABSTIME != 0;
                let new = Timer::read(tracee, a[2], NANOS, |time| {
                    clock.deadline(posix.clock, time, is_absolute)
                })?;
                std::mem::replace(&mut posix.timer, new).write(tracee, a[3], NANOS, clock);
            }
            _ => return None,
        }
        Some(0)
    }

    /// Notes a call that the kernel has made with success.
    pub fn leave(&mut self, process: Pid, tracee: Tracee, call: &Call, clock: Clock) {
        let a = call.arguments;
        match call.number {
            libc::SYS_timer_create if is_shifted(a[0] as i32) => {
                let Ok(id) = tracee.read(a[2], 4).try_into().map(i32::from_ne_bytes) else {
                    return;
                };
                let usual = [id as u64, libc::SIGALRM as u64, 0];
                let [value, how, thread] = tracee.words(a[1]).unwrap_or(usual);
                let (signal, notify) = (how as i32, (how >> 32) as i32);
                let signal = if notify == libc::SIGEV_NONE { 0 } else { signal };
                let thread = (notify == libc::SIGEV_THREAD_ID).then_some(thread as i32);
                self.posix.insert(
                    id,
                    PosixTimer {
                        timer: Timer::default(),
                        clock: a[0] as i32,
                        signal,
                        value,
                        thread,
                    },
                );
            }
            libc::SYS_timer_delete => _ = self.posix.remove(&(a[0] as i32)),
            libc::SYS_timerfd_settime => {
                self.descriptors.insert(a[0] as i32);
                if a[1] as i32 & libc::TFD_TIMER_ABSTIME != 0 {
                    advance(process, a[0] as i32, clock.lead);
                }
            }
            _ => {}
        }
    }

    /// `exec` deletes POSIX timers, and keeps the alarm.
    pub fn execute(&mut self) {
        self.posix.clear();
    }

    /// The earliest of those that the tracer keeps.
    pub fn deadline(&self) -> Option<Duration> {
        self.posix
            .values()
            .map(|posix| posix.timer)
            .chain([self.alarm])
            .filter_map(|timer| timer.deadline)
            .min()
    }

    /// How long it is until one with a descriptor runs out.
    pub fn rest_of_descriptors(&mut self, process: Pid) -> Option<Duration> {
        let mut rests = Vec::new();
        self.descriptors.retain(|&number| {
            setting(process, number).map(|(_, [_, rest])| rests.push(rest)).is_some()
        });
        rests.into_iter().filter(|rest| !rest.is_zero()).min()
    }

    pub fn jump(&self, process: Pid, time: Duration) {
        self.descriptors.iter().for_each(|&number| advance(process, number, time));
    }

    /// Sends the signals that are due. `find` knows a thread by the id that the process knows.
    pub fn fire(&mut self, process: Pid, now: Duration, find: impl Fn(i32) -> Option<Tracee>) {
        if self.alarm.is_due(now) {
            let _ = nix::sys::signal::kill(process, nix::sys::signal::Signal::SIGALRM);
        }
        for (&id, posix) in &mut self.posix {
            if !posix.timer.is_due(now) || posix.signal == 0 {
                continue;
            }
            // A `siginfo_t`: the signal, the code, the timer and the value.
            let mut info = [0_u64; 16];
            let code = u64::from(libc::SI_TIMER.cast_unsigned());
            info[..4].copy_from_slice(&[posix.signal as u64, code, id as u64, posix.value]);
            let (process, signal) = (process.as_raw(), posix.signal);
            // SAFETY: both calls only read the structure, which has the full size.
            unsafe {
                match posix.thread.and_then(&find) {
                    Some(Tracee(thread)) => libc::syscall(
                        libc::SYS_rt_tgsigqueueinfo,
                        process,
                        thread.as_raw(),
                        signal,
                        &info,
                    ),
                    None => libc::syscall(libc::SYS_rt_sigqueueinfo, process, signal, &info),
                }
            };
        }
    }
}

/// A timer's descriptor, with its interval and the time that is left.
fn setting(process: Pid, number: i32) -> Option<(OwnedFd, [Duration; 2])> {
    let (descriptor, mut words) = (descriptor_of(process, number).ok()?, [[0_u64; 2]; 2]);
    // SAFETY: the words have the size of an `itimerspec`.
    let result =
        unsafe { libc::syscall(libc::SYS_timerfd_gettime, descriptor.as_raw_fd(), &mut words) };
    (result == 0)
        .then(|| (descriptor, words.map(|time| from_words(time, NANOS).unwrap_or_default())))
}

fn advance(process: Pid, number: i32, time: Duration) {
    let Some((descriptor, [interval, rest])) = setting(process, number) else { return };
    let mut ready = libc::pollfd { fd: descriptor.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: `poll` gets one entry, and the words have the layout of an `itimerspec`.
    unsafe {
        // Setting a timer forgets that it has run out, so one that is unread runs out again.
        let is_unread = libc::poll(&mut ready, 1, 0) == 1;
        let new = if is_unread { Duration::ZERO } else { rest.saturating_sub(time) };
        let words = [interval, new.max(Duration::from_nanos(1))].map(|time| to_words(time, NANOS));
        if !rest.is_zero() {
            libc::syscall(libc::SYS_timerfd_settime, ready.fd, 0, &words, 0);
            if new.is_zero() {
                libc::poll(&mut ready, 1, 1);
            }
        }
    }
}
