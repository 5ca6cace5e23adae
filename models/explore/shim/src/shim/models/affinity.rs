//! The program sees two processors on every machine, so that a token works on all of them.

use crate::shim::call::Call;
use crate::shim::errno::Result;
use crate::shim::pointers::Out;

pub fn sched_getaffinity(_: Call, _pid: i32, _size: usize, set: Out<u64>) -> Result {
    set.write(0b11);
    Ok(size_of::<u64>())
}
