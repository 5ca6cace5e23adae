//! The numbers and structures of Linux on x86-64.

pub const READ: usize = 0;
pub const WRITE: usize = 1;
pub const OPEN: usize = 2;
pub const CLOSE: usize = 3;
pub const POLL: usize = 7;
pub const MMAP: usize = 9;
pub const SIGACTION: usize = 13;
pub const SIGPROCMASK: usize = 14;
pub const SIGRETURN: usize = 15;
pub const PWRITE: usize = 18;
pub const READV: usize = 19;
pub const WRITEV: usize = 20;
pub const SCHED_YIELD: usize = 24;
pub const MADVISE: usize = 28;
pub const PAUSE: usize = 34;
pub const NANOSLEEP: usize = 35;
pub const GETPID: usize = 39;
pub const SOCKET: usize = 41;
pub const ACCEPT: usize = 43;
pub const SENDTO: usize = 44;
pub const RECVFROM: usize = 45;
pub const SENDMSG: usize = 46;
pub const RECVMSG: usize = 47;
pub const SETSOCKOPT: usize = 54;
pub const GETSOCKOPT: usize = 55;
pub const CLONE: usize = 56;
pub const FORK: usize = 57;
pub const VFORK: usize = 58;
pub const EXIT: usize = 60;
pub const WAIT4: usize = 61;
pub const KILL: usize = 62;
pub const FCNTL: usize = 72;
pub const FSYNC: usize = 74;
pub const FDATASYNC: usize = 75;
pub const GETTIMEOFDAY: usize = 96;
pub const SIGPENDING: usize = 127;
pub const SIGTIMEDWAIT: usize = 128;
pub const SIGSUSPEND: usize = 130;
pub const SIGALTSTACK: usize = 131;
pub const PRCTL: usize = 157;
pub const GETTID: usize = 186;
pub const TIME: usize = 201;
pub const FUTEX: usize = 202;
pub const SCHED_SETAFFINITY: usize = 203;
pub const SCHED_GETAFFINITY: usize = 204;
pub const CLOCK_GETTIME: usize = 228;
pub const CLOCK_NANOSLEEP: usize = 230;
pub const EXIT_GROUP: usize = 231;
pub const EPOLL_WAIT: usize = 232;
pub const TGKILL: usize = 234;
pub const WAITID: usize = 247;
pub const PPOLL: usize = 271;
pub const EPOLL_PWAIT: usize = 281;
pub const TIMERFD_CREATE: usize = 283;
pub const TIMERFD_SETTIME: usize = 286;
pub const ACCEPT4: usize = 288;
pub const EVENTFD2: usize = 290;
pub const TGSIGQUEUEINFO: usize = 297;
pub const GETRANDOM: usize = 318;
pub const CLONE3: usize = 435;

// A call that fails returns one of these.
pub const EINTR: isize = -4;
pub const EBADF: isize = -9;
pub const EAGAIN: isize = -11;
pub const EINVAL: isize = -22;
pub const ENOSYS: isize = -38;
pub const ETIMEDOUT: isize = -110;

pub const SIGKILL: usize = 9;
pub const SIGSEGV: usize = 11;
pub const SIGSYS: usize = 31;
pub const SA_SIGINFO: u64 = 0x4;
pub const SA_RESTORER: u64 = 0x0400_0000;
pub const SA_ONSTACK: u64 = 0x0800_0000;
pub const SA_RESTART: u64 = 0x1000_0000;
pub const SIG_SETMASK: usize = 2;
/// The size of a set of signals, in bytes.
pub const SET_SIZE: usize = 8;

pub const POLLIN: i16 = 1;
pub const POLLOUT: i16 = 4;
pub const F_GETFL: usize = 3;
pub const F_SETFL: usize = 4;
pub const F_SETFD: usize = 2;
pub const FD_CLOEXEC: usize = 1;
pub const O_NONBLOCK: usize = 0o4000;
pub const NO_HANG: usize = 1;
pub const SOL_SOCKET: usize = 1;

pub const FUTEX_WAIT: usize = 0;
pub const FUTEX_WAKE: usize = 1;
pub const FUTEX_PRIVATE: usize = 128;

pub const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// The set that has only this signal.
pub const fn only(signal: usize) -> u64 {
    1 << (signal - 1)
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Timespec {
    pub seconds: i64,
    pub nanos: i64,
}

impl Timespec {
    pub fn new(nanos: u64) -> Self {
        let (seconds, nanos) = (nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
        Self { seconds: seconds as i64, nanos: nanos as i64 }
    }

    pub fn as_nanos(self) -> u64 {
        let seconds = self.seconds.max(0) as u64;
        seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(self.nanos as u64)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PollFd {
    pub descriptor: i32,
    pub events: i16,
    pub seen: i16,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SignalAction {
    pub handler: usize,
    pub flags: u64,
    pub restorer: usize,
    pub mask: u64,
}

impl SignalAction {
    /// 0 stands for the default action, and 1 for ignoring the signal.
    pub fn has_handler(&self) -> bool {
        self.handler > 1
    }
}

pub type SignalInfo = [u32; 32];

/// The registers of a thread that a signal has interrupted.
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
    _rcx: usize,
    pub rsp: usize,
    pub rip: usize,
    _rest: [usize; 15],
    pub mask: u64,
}
