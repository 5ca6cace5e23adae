//! What `linux-raw-sys` lacks: conversions of its structures, and a signal handler's context.

use core::mem;

use linux_raw_sys::general::*;
pub use linux_raw_sys::general::{__kernel_old_timeval as Timeval, __kernel_timespec as Timespec};

/// The flags of `open` that `creat` stands for.
pub const CREAT_FLAGS: u32 = O_CREAT | O_WRONLY | O_TRUNC;
pub const NANOS_PER_SECOND: u64 = 1_000_000_000;
/// What the monotonic clocks show at first. Programs subtract from an `Instant`, so it is not 0.
pub const UPTIME: u64 = 1_000_000 * NANOS_PER_SECOND;

pub fn timespec(nanos: u64) -> Timespec {
    let (seconds, nanos) = (nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
    Timespec { tv_sec: seconds as i64, tv_nsec: nanos as i64 }
}

/// A time that does not fit becomes the longest that does.
pub fn nanos(time: Timespec) -> u64 {
    let seconds = time.tv_sec.max(0) as u64;
    seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(time.tv_nsec as u64)
}

/// It is rounded down to a microsecond.
pub fn timeval(nanos: u64) -> Timeval {
    let Timespec { tv_sec, tv_nsec } = timespec(nanos);
    Timeval { tv_sec, tv_usec: tv_nsec / 1000 }
}

pub fn from_timeval(Timeval { tv_sec, tv_usec }: Timeval) -> Timespec {
    Timespec { tv_sec, tv_nsec: tv_usec.saturating_mul(1000) }
}

/// Whether Linux takes it as a length of time.
pub fn is_valid(time: &Timespec) -> bool {
    time.tv_sec >= 0 && (time.tv_nsec as u64) < NANOS_PER_SECOND
}

/// A set of signals, with signal 1 in the lowest bit.
pub type SigSet = u64;

pub const ALL_SIGNALS: SigSet = SigSet::MAX;
/// What the program may block. A thread dies if it is trapped with the signal for that blocked.
pub const BLOCKABLE: SigSet = !(sigmask(SIGSYS) | sigmask(SIGSEGV));
pub const SIGNALS: core::ops::RangeInclusive<u32> = 1..=_NSIG;

/// The set that has only this signal.
pub const fn sigmask(signal: u32) -> SigSet {
    1 << (signal - 1)
}

/// Whether the action is neither `SIG_DFL` nor `SIG_IGN`, which are 0 and 1.
pub fn has_handler(action: &kernel_sigaction) -> bool {
    action.sa_handler_kernel.is_some_and(|handler| handler as usize > 1)
}

/// A `siginfo` of which every byte is set.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct SigInfo(siginfo);

impl SigInfo {
    // SAFETY: it consists of numbers and raw pointers.
    pub const EMPTY: Self = unsafe { mem::zeroed() };

    pub fn signal(&self) -> u32 {
        // SAFETY: any bytes are a number.
        unsafe { self.0.__bindgen_anon_1.__bindgen_anon_1.si_signo as u32 }
    }

    pub fn code(&self) -> i32 {
        // SAFETY: any bytes are a number.
        unsafe { self.0.__bindgen_anon_1.__bindgen_anon_1.si_code }
    }
}

/// The `ucontext` of x86-64: the state of a thread that a signal has interrupted.
#[repr(C)]
pub struct Context {
    _header: [usize; 5],
    pub r8: usize,
    pub r9: usize,
    pub r10: usize,
    _r11_to_r15: [usize; 5],
    pub rdi: usize,
    pub rsi: usize,
    pub rbp: usize,
    _rbx: usize,
    pub rdx: usize,
    pub rax: usize,
    pub rcx: usize,
    pub rsp: usize,
    pub rip: usize,
    _rest: [usize; 15],
    pub mask: SigSet,
}

#[cfg(test)]
mod tests {
    use core::mem::offset_of;

    use libc::*;

    use super::{Context, Timespec, nanos};

    #[test]
    fn the_context_has_the_c_librarys_layout() {
        for (ours, register) in [
            (offset_of!(Context, r8), REG_R8),
            (offset_of!(Context, r9), REG_R9),
            (offset_of!(Context, r10), REG_R10),
            (offset_of!(Context, rdi), REG_RDI),
            (offset_of!(Context, rsi), REG_RSI),
            (offset_of!(Context, rbp), REG_RBP),
            (offset_of!(Context, rdx), REG_RDX),
            (offset_of!(Context, rax), REG_RAX),
            (offset_of!(Context, rcx), REG_RCX),
            (offset_of!(Context, rsp), REG_RSP),
            (offset_of!(Context, rip), REG_RIP),
        ] {
            assert_eq!(ours, offset_of!(ucontext_t, uc_mcontext.gregs) + 8 * register as usize);
        }
        assert_eq!(offset_of!(Context, mask), offset_of!(ucontext_t, uc_sigmask));
    }

    #[test]
    fn times_convert_both_ways_and_saturate() {
        let time = Timespec { tv_sec: 3, tv_nsec: 7 };
        assert_eq!((nanos(time), super::timespec(3_000_000_007)), (3_000_000_007, time));
        assert_eq!(nanos(Timespec { tv_sec: i64::MAX, ..time }), u64::MAX);
        assert_eq!(nanos(Timespec { tv_sec: -1, tv_nsec: 0 }), 0);
    }
}
