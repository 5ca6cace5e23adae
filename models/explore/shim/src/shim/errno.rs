//! How a system call fails.

use linux_raw_sys::errno;

/// An error number of Linux's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(u32);

/// The outcome of a system call.
pub type Result<T = usize> = core::result::Result<T, Errno>;

impl Errno {
    pub const EAGAIN: Self = Self(errno::EAGAIN);
    pub const EBADF: Self = Self(errno::EBADF);
    pub const EINTR: Self = Self(errno::EINTR);
    pub const EINVAL: Self = Self(errno::EINVAL);
    pub const ENOENT: Self = Self(errno::ENOENT);
    pub const ENXIO: Self = Self(errno::ENXIO);
    pub const ENOSYS: Self = Self(errno::ENOSYS);
    pub const ETIMEDOUT: Self = Self(errno::ETIMEDOUT);
}

/// Reads what a system call leaves in `rax`, where -4095 to -1 stand for errors.
pub fn decode(register: usize) -> Result {
    match register.wrapping_neg() {
        number @ 1..=4095 => Err(Errno(number as u32)),
        _ => Ok(register),
    }
}

/// What the kernel would leave in `rax`.
pub fn encode(result: Result) -> usize {
    result.unwrap_or_else(|Errno(number)| (number as usize).wrapping_neg())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_page_of_values_are_errors() {
        for (register, result) in [
            (0, Ok(0)),
            (-4, Err(Errno::EINTR)),
            (-4095, Err(Errno(4095))),
            (-4096, Ok(usize::MAX - 4095)),
        ] {
            assert_eq!(decode(isize::cast_unsigned(register)), result);
            assert_eq!(encode(result).cast_signed(), register);
        }
    }
}
