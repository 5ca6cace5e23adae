//! How many processors the program sees. The token decides that, so it works on every machine.

use super::*;
use crate::shim::link;
use crate::{Fact, Message};

static COUNT: Variable<u32> = variable(1);

pub fn init(count: u32) {
    COUNT.set(count);
}

pub fn sched_getaffinity(_: Call, pid: i32, size: usize, set: Out<u64>) -> Result {
    if size == 0 || !size.is_multiple_of(size_of::<u64>()) {
        return Err(Errno::EINVAL);
    }
    // The C library names the thread when it only collects its attributes, as it does for std.
    if pid == 0 {
        link::send(Message::Fact(Fact::CountsProcessors));
    }
    set.write(u64::MAX >> (u64::BITS - COUNT.get()));
    Ok(size_of::<u64>())
}

/// Whether it is the limit of a control group, to which std and `num_cpus` would lower the count.
pub fn is_quota(path: Path) -> bool {
    ["cpu.max", "cpu.cfs_quota_us"].into_iter().any(|name| path.has_name(name))
}
