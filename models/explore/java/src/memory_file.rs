//! Files for the JVM that leave nothing behind. It opens them by the number of a descriptor.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::RawFd;

use nix::sys::memfd::{MFdFlags, memfd_create};

pub(crate) fn create(name: &str, bytes: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create(name, MFdFlags::MFD_CLOEXEC)?);
    file.write_all(bytes)?;
    Ok(file)
}

/// The path of a file in the process that has it as `descriptor`.
pub(crate) fn path(descriptor: RawFd) -> String {
    format!("/proc/self/fd/{descriptor}")
}
