//! Reading, writing and polling. The kernel gets a call that cannot block, and if nothing is ready,
//! the thread waits in the shim.

use linux_raw_sys::net::{SO_RCVTIMEO, SO_SNDTIMEO};

use super::*;

/// Forwards a call on `fd` once it is ready for `events`, which is `POLLIN` or `POLLOUT`.
pub fn when_ready(call: Call, fd: i32, events: u32) -> Result {
    close::holding(|| forward_once(call, fd, events, true))
}

fn forward_once(call: Call, fd: i32, events: u32, may_restart: bool) -> Result {
    loop {
        let fd = close::held_or(fd);
        let call = call.on(fd);
        let Some(flags) = sys::status_flags(fd).ok().filter(|flags| flags & O_NONBLOCK == 0) else {
            return call.forward();
        };
        sys::set_status_flags(fd, flags | O_NONBLOCK);
        let result = call.forward();
        sys::set_status_flags(fd, flags);
        if result != Err(Errno::EAGAIN) {
            return result;
        }
        let nanos =
            sys::socket_timeout(fd, if events == POLLIN { SO_RCVTIMEO } else { SO_SNDTIMEO });
        let deadline = (nanos > 0).then(|| clock::deadline_in(linux::timespec(nanos)));
        match call.block(Wait::Descriptor { fd, events }, deadline) {
            Woken::Event => {}
            Woken::Timeout => return result,
            Woken::Signal { restarts: true } if may_restart => close::release(),
            Woken::Signal { .. } => return Err(Errno::EINTR),
        }
    }
}

/// Repeats [`when_ready`] until all the call's buffers are done, as the kernel does when it blocks.
/// Once any byte is, a signal handler ends the call with the count so far.
pub fn until_done(call: Call, fd: i32, events: u32) -> Result {
    let (mut next, mut total) = (call, 0);
    close::holding(|| {
        loop {
            let done = match forward_once(next, fd, events, total == 0) {
                Ok(done @ 1..) => done,
                end => return if total > 0 { Ok(total) } else { end },
            };
            total += done;
            let Some(rest) = call.rest(total) else { return Ok(total) };
            call.await_children();
            next = rest;
        }
    })
}

pub fn read(call: Call, fd: i32) -> Result {
    when_ready(call, fd, POLLIN)
}

pub fn write(call: Call, fd: i32) -> Result {
    let result = until_done(call, fd, POLLOUT);
    turns::note_writing();
    result
}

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
