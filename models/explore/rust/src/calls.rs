//! The names of system calls.

use syscalls::x86_64::Sysno;

pub(crate) fn name(number: u64) -> String {
    Sysno::new(number as usize).map_or(format!("system call {number}"), |call| call.name().into())
}
