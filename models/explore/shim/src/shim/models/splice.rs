//! Moving bytes from one descriptor to another, as `io::copy` does. Either end may have to wait.

use super::*;

pub fn splice(
    call: Call,
    from: i32,
    _from_offset: usize,
    to: i32,
    _to_offset: usize,
    length: usize,
    flags: u32,
) -> Result {
    tee(call, from, to, length, flags)
}

pub fn sendfile(call: Call, to: i32, from: i32, _offset: usize, length: usize) -> Result {
    tee(call, from, to, length, 0)
}

pub fn tee(call: Call, from: i32, to: i32, length: usize, flags: u32) -> Result {
    let mut total = 0;
    let result = close::holding(|| {
        transfer(call, [from, to], length, flags & SPLICE_F_NONBLOCK != 0, &mut total).map(|()| 0)
    });
    turns::note_writing();
    if total > 0 { Ok(total) } else { result }
}

fn transfer(
    call: Call,
    given: [i32; 2],
    length: usize,
    has_nonblock_flag: bool,
    total: &mut usize,
) -> Result<()> {
    let mut ends = given;
    loop {
        let [from, to] = ends;
        let flags = [sys::status_flags(from)?, sys::status_flags(to)?];
        let set = |more| (0..2).for_each(|end| sys::set_status_flags(ends[end], flags[end] | more));
        set(O_NONBLOCK);
        let result = call.between(ends, length - *total).forward();
        set(0);
        *total += result.unwrap_or(0);
        let has_input = sys::is_ready(from, POLLIN);
        match result {
            // Only a socket takes all that there is, however long that takes.
            Ok(1..) if *total < length && has_input && sys::is_stream(to) => {
                call.await_children();
                continue;
            }
            Err(Errno::EAGAIN) if has_input || *total == 0 => {}
            _ => return result.map(drop),
        }
        let (end, events) = if has_input { (1, POLLOUT) } else { (0, POLLIN) };
        let is_nonblocking = |end: usize| flags[end] & O_NONBLOCK != 0;
        // A pipe also heeds the call's flag, and that of a pipe at the other end.
        let is_told_so =
            has_nonblock_flag || (is_nonblocking(1 - end) && sys::is_pipe(ends[1 - end]));
        if is_nonblocking(end) || (is_told_so && sys::is_pipe(ends[end])) {
            return Err(Errno::EAGAIN);
        }
        let held = threads::current().held_fd.get();
        io::await_ready(call, ends[end], events, *total == 0)?;
        match threads::current().held_fd.get() {
            None => ends = given,
            Some(copy) if Some(copy) != held => ends[end] = copy,
            Some(_) => {}
        }
    }
}
