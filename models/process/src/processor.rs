//! Keeps a job on one processor.

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

/// Has this thread and all that it starts share one processor, where they hand over several times faster.
pub fn share_one_processor(job: usize) -> nix::Result<()> {
    let this_thread = Pid::from_raw(0);
    let allowed = sched_getaffinity(this_thread)?;
    let all: Vec<_> = (0..CpuSet::count()).filter(|&n| allowed.is_set(n) == Ok(true)).collect();
    // Commands that run side by side should not all begin at the first processor.
    let mut one = CpuSet::new();
    one.set(all[(std::process::id() as usize + job) % all.len()])?;
    sched_setaffinity(this_thread, &one)
}
