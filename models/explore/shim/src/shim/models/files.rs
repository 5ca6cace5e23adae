//! Writes to files that are more than one step: large ones, and those through memory.

use super::*;
use crate::shim::tearing::PAGE;
use crate::shim::threads::LargeWrite;
use crate::shim::{link, sharing};
use crate::{Fact, Message, Moment};

/// Gives a write of more than a page a point inside it, at which the end of the process cuts it short.
///
/// Nothing is written before that point, since neither a handler nor another writer gets into the middle
/// of such a call. Standard output and standard error are files here, but seldom in real use.
pub fn begin_write(mut call: Call, fd: i32) {
    if matches!(fd, 1 | 2) || call.length() <= PAGE || sys::seek(fd, SEEK_CUR).is_err() {
        return;
    }
    let write = &threads::current().large_write;
    write.set(Some(LargeWrite { call, fd }));
    call.site = call.site.rotate_left(1);
    if turns::is_over(sharing::after(call.site), || turns::is_wanted(call.site)) {
        call.reschedule(Moment::After);
    }
    turns::count(1);
    write.set(None);
}

pub fn pwrite64(call: Call, fd: i32) -> Result {
    begin_write(call, fd);
    call.forward()
}

pub fn mmap(call: Call, _address: usize, _length: usize, access: u32, flags: u32) -> Result {
    let address = call.forward()?;
    if access & PROT_WRITE != 0 && flags & (MAP_SHARED | MAP_ANONYMOUS) == MAP_SHARED {
        link::send(Message::Fact(Fact::MapsFile));
    }
    Ok(address)
}
