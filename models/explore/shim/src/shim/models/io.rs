//! Reading and writing. The kernel gets a call that cannot block, and if nothing is ready,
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
        await_ready(call, fd, events, may_restart)?;
    }
}

/// Blocks a call on `fd`, up to the timeout of a socket. Unless this fails, the call is to be tried again.
pub fn await_ready(call: Call, fd: i32, events: u32, may_restart: bool) -> Result<()> {
    let nanos = sys::socket_timeout(fd, if events == POLLIN { SO_RCVTIMEO } else { SO_SNDTIMEO });
    let deadline = (nanos > 0).then(|| clock::deadline_in(linux::timespec(nanos)));
    match call.block(Wait::Descriptor { fd, events }, deadline) {
        Woken::Event => {}
        Woken::Timeout => return Err(Errno::EAGAIN),
        Woken::Signal { restarts: true } if may_restart => close::release(),
        Woken::Signal { .. } => return Err(Errno::EINTR),
    }
    Ok(())
}

/// Blocks a call until `attempt` has any result but `EAGAIN`.
pub fn until_possible(call: Call, fd: i32, attempt: Attempt) -> Result {
    close::holding(|| {
        loop {
            let result = attempt(call, fd);
            if result != Err(Errno::EAGAIN) {
                return result;
            }
            match call.block(Wait::Retry { call, fd, attempt }, None) {
                Woken::Signal { restarts: true } => close::release(),
                Woken::Signal { restarts: false } => return Err(Errno::EINTR),
                _ => return threads::current().outcome.get(),
            }
        }
    })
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
    when_ready(call, fd, POLLIN).inspect(|&count| random::note_read(call, fd, count))
}

pub fn write(call: Call, fd: i32) -> Result {
    files::begin_write(call, fd);
    let result = until_done(call, fd, POLLOUT);
    turns::note_writing();
    result
}
