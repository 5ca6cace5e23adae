//! Waiting for any of several descriptors. Linux restarts none of these calls after a handler.

use super::*;
use crate::Refusal;
use crate::shim::trace;

pub fn poll(call: Call, fds: OutArray<pollfd>, millis: i32) -> Result {
    until_event(call, || sys::poll_now(fds), || Wait::Poll(fds), deadline_in(millis))
}

pub fn ppoll(call: Call, fds: OutArray<pollfd>, timeout: In<Timespec>, mask: In<SigSet>) -> Result {
    let deadline = timeout.read().map(clock::deadline_in);
    signals::with_mask(mask, || {
        until_event(call, || sys::poll_now(fds), || Wait::Poll(fds), deadline)
    })
}

pub fn epoll_wait(call: Call, fd: i32, events: OutArray<epoll_event>, millis: i32) -> Result {
    let poll_now = || sys::epoll_now(close::held_or(fd), events);
    let wait = || Wait::Descriptor { fd: close::held_or(fd), events: POLLIN };
    close::holding(|| until_event(call, poll_now, wait, deadline_in(millis)))
}

pub fn epoll_pwait(
    call: Call,
    fd: i32,
    events: OutArray<epoll_event>,
    millis: i32,
    mask: In<SigSet>,
) -> Result {
    signals::with_mask(mask, || epoll_wait(call, fd, events, millis))
}

pub fn select(call: Call, sets: FdSets, timeout: Out<Timeval>) -> Result {
    // Unlike other calls, this one takes a million microseconds or more.
    let carry = |Timeval { tv_sec, tv_usec }| Timeval {
        tv_sec: tv_sec.saturating_add(tv_usec / 1_000_000),
        tv_usec: tv_usec % 1_000_000,
    };
    let time = timeout.read().map(carry).map(linux::from_timeval);
    until_selected(call, sets, time, |left| timeout.write(linux::timeval(left)))
}

/// The last argument points to the mask's address, and then its size.
pub fn pselect6(call: Call, sets: FdSets, timeout: Out<Timespec>, mask: In<In<SigSet>>) -> Result {
    signals::with_mask(mask.read().unwrap_or(In::NULL), || {
        until_selected(call, sets, timeout.read(), |left| timeout.write(linux::timespec(left)))
    })
}

fn until_selected(
    call: Call,
    sets: FdSets,
    timeout: Option<Timespec>,
    note_time_left: impl FnOnce(u64),
) -> Result {
    if sets.count > FdSets::MAX {
        // The sets may be shorter than that, since Linux reads only as far as there are descriptors.
        trace::refuse(Refusal::Call, call.number());
    }
    if !timeout.iter().all(linux::is_valid) {
        return Err(Errno::EINVAL);
    }
    let deadline = timeout.map(clock::deadline_in);
    let is_any_ready = || Ok(sys::is_any_ready(sets).into());
    let waited = until_event(call, is_any_ready, || Wait::Select(sets), deadline);
    note_time_left(deadline.unwrap_or(0).saturating_sub(turns::now()));
    waited.and_then(|_| sys::select_now(sets))
}

/// A negative timeout means no deadline.
fn deadline_in(millis: i32) -> Option<u64> {
    u64::try_from(millis).ok().map(|millis| clock::deadline_in(linux::timespec(millis * 1_000_000)))
}

/// `poll_now` returns 0 if nothing has happened.
fn until_event(
    call: Call,
    poll_now: impl Fn() -> Result,
    wait: impl Fn() -> Wait,
    deadline: Option<u64>,
) -> Result {
    loop {
        let events = poll_now()?;
        if events > 0 || deadline.is_some_and(|deadline| deadline <= turns::now()) {
            return Ok(events);
        }
        if let Woken::Signal { .. } = call.block(wait(), deadline) {
            return Err(Errno::EINTR);
        }
    }
}
