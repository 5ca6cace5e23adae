//! Reading, writing and polling. A call is tried without blocking, and its thread waits in our table.

use super::call::Call;
use super::linux::*;
use super::threads::Wait;
use super::turns::{self, Woken};
use super::{clock, link, signals, system, timers};

const NANOS_PER_MILLISECOND: u64 = 1_000_000;

/// Makes a call on the descriptor in its first argument, which may have to wait for `events`.
pub fn when_ready(call: Call, events: i16) -> isize {
    let descriptor = call.int(0) as usize;
    loop {
        let flags = system::plain(FCNTL, [descriptor, F_GETFL]) as usize;
        // A bad descriptor has every flag.
        if flags & O_NONBLOCK != 0 {
            return call.make();
        }
        system::plain(FCNTL, [descriptor, F_SETFL, flags | O_NONBLOCK]);
        let result = call.make();
        system::plain(FCNTL, [descriptor, F_SETFL, flags]);
        if result != EAGAIN {
            return result;
        }
        let deadline = time_limit(descriptor, events).map(clock::from_now);
        match call.block(Wait::Descriptor { descriptor: call.int(0), events }, deadline) {
            Woken::Event => {}
            Woken::Timeout => return EAGAIN,
            Woken::Signal(signal) if deadline.is_none() && signals::restarts(signal) => {}
            Woken::Signal(_) => return EINTR,
        }
    }
}

fn time_limit(socket: usize, events: i16) -> Option<u64> {
    const RECEIVE_TIMEOUT: usize = 20;
    const SEND_TIMEOUT: usize = 21;
    let name = if events == POLLIN { RECEIVE_TIMEOUT } else { SEND_TIMEOUT };
    let [seconds, micros]: [i64; 2] = system::socket_option(socket, SOL_SOCKET, name);
    Some(Timespec { seconds, nanos: micros * 1000 }.as_nanos()).filter(|&nanos| nanos > 0)
}

/// Goes on until the whole buffer in the second and third arguments is done, as a blocking call does.
pub fn in_whole(mut call: Call, events: i16) -> isize {
    let mut total = 0;
    loop {
        let done = when_ready(call, events);
        if done <= 0 {
            return if total > 0 { total } else { done };
        }
        total += done;
        let left = call.argument(2) - done as usize;
        if left == 0 {
            return total;
        }
        call.await_children();
        call = call.advanced(1, done as usize).with(2, left);
    }
}

pub fn read(call: Call) -> isize {
    when_ready(call, POLLIN)
}

pub fn write(call: Call) -> isize {
    let result =
        if call.number == WRITE { in_whole(call, POLLOUT) } else { when_ready(call, POLLOUT) };
    turns::note_writing();
    result
}

pub fn close(call: Call) -> isize {
    if call.int(0) as usize == link::DESCRIPTOR {
        return EBADF;
    }
    timers::forget(call.int(0));
    call.make()
}

fn deadline_in(milliseconds: i32) -> Option<u64> {
    u64::try_from(milliseconds).ok().map(|time| clock::from_now(time * NANOS_PER_MILLISECOND))
}

pub fn poll(call: Call) -> isize {
    let (deadline, mask) = match call.number {
        POLL => (deadline_in(call.int(2)), None),
        _ => (call.nanos(2).map(clock::from_now), call.read(3)),
    };
    let look = call.numbered(POLL).with(2, 0);
    signals::with_mask(mask, || until_event(look, Wait::Poll(look), deadline))
}

pub fn epoll(call: Call) -> isize {
    let mask = if call.number == EPOLL_PWAIT { call.read(4) } else { None };
    let look = call.numbered(EPOLL_WAIT).with(3, 0);
    let wait = Wait::Descriptor { descriptor: call.int(0), events: POLLIN };
    signals::with_mask(mask, || until_event(look, wait, deadline_in(call.int(3))))
}

/// `look` is a call that does not wait, and returns 0 if nothing has happened.
fn until_event(look: Call, wait: Wait, deadline: Option<u64>) -> isize {
    loop {
        let result = look.make();
        if result != 0 || deadline.is_some_and(|deadline| deadline <= turns::now()) {
            return result;
        }
        if let Woken::Signal(_) = look.block(wait, deadline) {
            return EINTR;
        }
    }
}
