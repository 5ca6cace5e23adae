//! The system calls that have points, and what each is made on. Any other call just runs.

use nix::libc::{self, AT_FDCWD, c_long};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use syscalls::x86_64::Sysno;

use crate::objects::{Kind, Object, Objects};
use crate::tree::{Call, Tracee};

const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
const BYTES_QUOTED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// It changes something outside the thread.
    Effect,
    Send,
    /// It takes something in, and may wait for that.
    Receive,
    /// It waits for one of several things, and says how many there are.
    Poll,
    Sleep,
    /// It waits inside the process. Runtimes make too many of these for each to have points of its own.
    Lock,
}

/// A system call that matters.
#[derive(Clone, Debug)]
pub(crate) struct Deed {
    pub call: Call,
    pub class: Class,
    pub object: Object,
}

/// Which arguments name a call's object.
#[derive(Clone, Copy)]
enum On {
    Nothing,
    Descriptor(usize),
    Path(usize),
    /// The argument before the path is its folder.
    PathAt(usize),
    Signal(usize),
}

#[rustfmt::skip]
#[allow(non_upper_case_globals, reason = "they are the C library's names")]
fn classify(call: &Call, signals: &[Signal]) -> Option<(Class, On)> {
    use libc::*;
    let a = call.arguments;
    Some(match call.number {
        SYS_write | SYS_writev | SYS_pwrite64 | SYS_pwritev | SYS_pwritev2 | SYS_sendto | SYS_sendmsg
        | SYS_sendmmsg | SYS_sendfile => (Class::Send, On::Descriptor(0)),
        SYS_splice | SYS_copy_file_range => (Class::Send, On::Descriptor(2)),
        SYS_read | SYS_readv | SYS_recvfrom | SYS_recvmsg | SYS_recvmmsg | SYS_accept | SYS_accept4 => {
            (Class::Receive, On::Descriptor(0))
        }
        SYS_close | SYS_shutdown | SYS_connect | SYS_listen | SYS_fsync | SYS_fdatasync | SYS_ftruncate
        | SYS_fallocate | SYS_flock | SYS_fchmod => (Class::Effect, On::Descriptor(0)),
        SYS_fcntl if matches!(a[1] as i32, F_SETLKW | F_OFD_SETLKW) => (Class::Effect, On::Descriptor(0)),
        SYS_open if a[1] as i32 & WRITING != 0 => (Class::Effect, On::Path(0)),
        SYS_openat if a[2] as i32 & WRITING != 0 => (Class::Effect, On::PathAt(1)),
        SYS_creat | SYS_truncate | SYS_unlink | SYS_mkdir | SYS_rmdir | SYS_chmod | SYS_mknod | SYS_execve => {
            (Class::Effect, On::Path(0))
        }
        SYS_unlinkat | SYS_mkdirat | SYS_fchmodat | SYS_mknodat => (Class::Effect, On::PathAt(1)),
        SYS_rename | SYS_link | SYS_symlink => (Class::Effect, On::Path(1)),
        SYS_renameat | SYS_renameat2 | SYS_linkat => (Class::Effect, On::PathAt(3)),
        SYS_symlinkat => (Class::Effect, On::PathAt(2)),
        SYS_fork | SYS_vfork | SYS_clone | SYS_clone3 | SYS_exit_group | SYS_msync => (Class::Effect, On::Nothing),
        SYS_kill if a[1] != 0 => (Class::Effect, On::Signal(1)),
        SYS_rt_sigaction if a[1] != 0 && signals.iter().any(|&signal| signal as u64 == a[0]) => {
            (Class::Effect, On::Signal(0))
        }
        SYS_wait4 | SYS_waitid | SYS_msgrcv | SYS_mq_timedreceive => (Class::Receive, On::Nothing),
        SYS_poll if a[2] as i32 != 0 => (Class::Poll, On::Nothing),
        SYS_epoll_wait | SYS_epoll_pwait if a[3] as i32 != 0 => (Class::Poll, On::Nothing),
        SYS_ppoll | SYS_select | SYS_pselect6 | SYS_epoll_pwait2 => (Class::Poll, On::Nothing),
        SYS_nanosleep | SYS_clock_nanosleep | SYS_pause | SYS_rt_sigsuspend | SYS_rt_sigtimedwait => {
            (Class::Sleep, On::Nothing)
        }
        SYS_futex if matches!(a[1] as i32 & FUTEX_CMD_MASK, FUTEX_WAIT | FUTEX_WAIT_BITSET | FUTEX_LOCK_PI) => {
            (Class::Lock, On::Nothing)
        }
        SYS_futex_waitv | SYS_semop | SYS_semtimedop => (Class::Lock, On::Nothing),
        _ => return None,
    })
}

pub(crate) fn name_of(number: c_long) -> &'static str {
    Sysno::new(number as usize).map_or("an unknown call", |call| call.name())
}

impl Deed {
    /// `signals` are those that curfew sends.
    pub fn of(
        process: Pid,
        tracee: Tracee,
        call: Call,
        signals: &[Signal],
        objects: &mut Objects,
    ) -> Option<Self> {
        let ((class, on), a) = (classify(&call, signals)?, call.arguments);
        let object = match on {
            On::Nothing => Kind::Nothing.into(),
            On::Descriptor(at) => objects.of_descriptor(process, tracee, a[at] as i32),
            On::Path(at) => objects.of_path(tracee, AT_FDCWD, a[at]),
            On::PathAt(at) => objects.of_path(tracee, a[at - 1] as i32, a[at]),
            On::Signal(at) => Object::new(
                Kind::Signal,
                Signal::try_from(a[at] as i32).map_or("a signal", Signal::as_str),
            ),
        };
        let class = match (class, object.kind) {
            (Class::Receive, Kind::Internal) => Class::Lock,
            (_, Kind::Internal) => return None,
            // Reading or closing a file changes nothing, but a named pipe may keep a thread waiting.
            (Class::Receive, Kind::File) => Class::Lock,
            (_, Kind::File | Kind::Input) if call.number == libc::SYS_close => return None,
            _ => class,
        };
        Some(Self { call, class, object })
    }

    pub fn name(&self) -> &'static str {
        name_of(self.call.number)
    }

    pub fn has_points(&self) -> bool {
        self.class != Class::Lock
    }

    pub fn has_effect(&self) -> bool {
        matches!(self.class, Class::Effect | Class::Send)
    }

    /// How often a call has to be tried depends on timing, so only those that get somewhere are counted.
    pub fn has_succeeded(&self, result: i64) -> bool {
        match self.call.number {
            libc::SYS_connect => result == 0 || result == -i64::from(libc::EINPROGRESS),
            libc::SYS_wait4 => result > 0,
            _ if self.class == Class::Poll => result > 0,
            _ => result >= 0,
        }
    }

    /// The address and the size of its first buffer.
    fn buffer(&self, tracee: Tracee) -> Option<[u64; 2]> {
        let [_, address, size, ..] = self.call.arguments;
        match self.call.number {
            libc::SYS_write
            | libc::SYS_pwrite64
            | libc::SYS_sendto
            | libc::SYS_read
            | libc::SYS_recvfrom => Some([address, size]),
            libc::SYS_writev | libc::SYS_readv => tracee.words(address),
            libc::SYS_sendmsg | libc::SYS_recvmsg => tracee.words(tracee.words::<3>(address)?[2]),
            _ => None,
        }
    }

    pub fn length(&self, tracee: Tracee) -> i64 {
        self.buffer(tracee).map_or(0, |[_, size]| size.cast_signed())
    }

    /// The start of the `length` bytes that it sends or has received.
    pub fn data(&self, tracee: Tracee, length: usize) -> Option<Vec<u8>> {
        self.buffer(tracee).map(|[address, size]| tracee.read(address, length.min(size as usize)))
    }

    /// The same in quotes.
    pub fn quote(&self, tracee: Tracee, length: usize) -> Option<String> {
        quote(&self.data(tracee, length.min(BYTES_QUOTED))?)
    }
}

/// The start of a text in quotes: its first line, if that says enough.
pub(crate) fn quote(data: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(&data[..data.len().min(BYTES_QUOTED)])
        .replace(|c: char| c.is_control() && c != '\n', " ");
    let first = text.lines().next().filter(|line| line.len() > 8).unwrap_or(&text);
    let words = first.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_text = !words.is_empty() && !words.contains(char::REPLACEMENT_CHARACTER);
    is_text.then(|| format!("\"{words}\""))
}
