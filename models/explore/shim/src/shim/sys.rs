//! The shim's own system calls, each as a safe function. One that returns no `Result` fails only on
//! arguments that the shim does not give it.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::{mem, ptr, slice};

use linux_raw_sys::general::*;
use linux_raw_sys::ioctl::RNDGETENTCNT;
use linux_raw_sys::net::{SO_TYPE, SOCK_STREAM, SOL_SOCKET};
use linux_raw_sys::prctl::{PR_GET_NAME, PR_SET_TSC, PR_TSC_ENABLE, PR_TSC_SIGSEGV};

use super::dispatch::syscall;
use super::errno::{Errno, Result};
use super::linux::{self, SigInfo, SigSet, sigmask};
use super::pointers::{FdSets, OutArray, Path};

const SIGSET_SIZE: usize = size_of::<SigSet>();

/// A system call that is given no address.
macro_rules! plain {
    ($($argument:expr),*) => {
        // SAFETY: without an address, none of the calls in this file touches memory.
        unsafe { syscall!($($argument),*) }
    };
}

pub fn getpid() -> i32 {
    plain!(__NR_getpid).unwrap_or(0) as i32
}

pub fn gettid() -> i32 {
    plain!(__NR_gettid).unwrap_or(0) as i32
}

/// Sends a signal to this thread.
pub fn raise(signal: u32) {
    _ = plain!(__NR_tgkill, getpid(), gettid(), signal);
}

/// Sends a signal to this process.
pub fn kill(signal: u32) {
    _ = plain!(__NR_kill, getpid(), signal);
}

pub fn pause() {
    _ = plain!(__NR_pause);
}

pub fn close(fd: i32) {
    _ = plain!(__NR_close, fd);
}

pub fn eventfd(flags: u32) -> Result {
    plain!(__NR_eventfd2, 0, flags)
}

pub fn status_flags(fd: i32) -> Result<u32> {
    plain!(__NR_fcntl, fd, F_GETFL).map(|flags| flags as u32)
}

pub fn set_status_flags(fd: i32, flags: u32) {
    _ = plain!(__NR_fcntl, fd, F_SETFL, flags);
}

/// Moves to a place such as `SEEK_END`, and gives its offset.
pub fn seek(fd: i32, whence: u32) -> Result {
    plain!(__NR_lseek, fd, 0, whence)
}

/// A copy of a descriptor, numbered `lowest` or higher.
pub fn duplicate(fd: i32, lowest: i32) -> Result<i32> {
    plain!(__NR_fcntl, fd, F_DUPFD_CLOEXEC, lowest).map(|copy| copy as i32)
}

/// Whether it is a file, and nothing has been read or written since it was opened.
pub fn is_at_start(fd: i32) -> bool {
    seek(fd, SEEK_CUR) == Ok(0)
}

pub fn close_on_exec(fd: i32) {
    _ = plain!(__NR_fcntl, fd, F_SETFD, FD_CLOEXEC);
}

/// Has `rdtsc` raise SIGSEGV in this thread and in those that it starts, or work again.
pub fn trap_rdtsc(is_trapped: bool) {
    _ = plain!(__NR_prctl, PR_SET_TSC, if is_trapped { PR_TSC_SIGSEGV } else { PR_TSC_ENABLE });
}

/// Whether it is `/dev/random` or `/dev/urandom`, which alone can say how much entropy there is.
pub fn is_random_device(fd: i32) -> bool {
    let mut bits = 0_i32;
    // SAFETY: the request writes at most one number.
    unsafe { syscall!(__NR_ioctl, fd, RNDGETENTCNT, &raw mut bits) }.is_ok()
}

pub fn is_on_alternate_stack() -> bool {
    let mut stack = sigaltstack { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: it only writes the structure.
    _ = unsafe { syscall!(__NR_sigaltstack, 0, &raw mut stack) };
    stack.ss_flags as u32 & SS_ONSTACK != 0
}

/// The calling thread's name, padded with zeros.
pub fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: a thread's name has at most 16 bytes.
    _ = unsafe { syscall!(__NR_prctl, PR_GET_NAME, &raw mut name) };
    name
}

/// Returns the number of bytes.
pub fn read(fd: i32, words: &mut [u64]) -> Result {
    // SAFETY: the length is the slice's own, and any bytes are a `u64`.
    unsafe { syscall!(__NR_read, fd, words.as_mut_ptr(), size_of_val(words)) }
}

pub fn write(fd: i32, words: &[u64]) -> Result {
    // SAFETY: the length is the slice's own.
    unsafe { syscall!(__NR_write, fd, words.as_ptr(), size_of_val(words)) }
}

/// Whether a wait for these events of `poll` would return at once.
pub fn is_ready(fd: i32, events: u32) -> bool {
    let mut entry = pollfd { fd, events: events as i16, revents: 0 };
    // SAFETY: the list has the one entry.
    unsafe { syscall!(__NR_poll, &raw mut entry, 1, 0) != Ok(0) }
}

/// `poll` with a timeout of 0.
pub fn poll_now(fds: OutArray<pollfd>) -> Result {
    // SAFETY: an `OutArray` may be written.
    unsafe { syscall!(__NR_poll, fds.address(), fds.len(), 0) }
}

/// `select` with a timeout of 0.
pub fn select_now(sets: FdSets) -> Result {
    let ([reads, writes, others], mut now) = (sets.addresses(), linux::timeval(0));
    // SAFETY: the sets may be written.
    unsafe { syscall!(__NR_select, sets.count, reads, writes, others, &raw mut now) }
}

/// Whether a `select` would return at once. It leaves the sets as they are.
pub fn is_any_ready(sets: FdSets) -> bool {
    let ([mut reads, mut writes, mut others], mut now) = (sets.copy(), linux::timeval(0));
    let (count, now) = (sets.count.min(FdSets::MAX), &raw mut now);
    // SAFETY: the copies have room for so many descriptors.
    unsafe {
        syscall!(__NR_select, count, &raw mut reads, &raw mut writes, &raw mut others, now) != Ok(0)
    }
}

/// `epoll_wait` with a timeout of 0.
pub fn epoll_now(fd: i32, events: OutArray<epoll_event>) -> Result {
    // SAFETY: an `OutArray` may be written.
    unsafe { syscall!(__NR_epoll_wait, fd, events.address(), events.len(), 0) }
}

/// Whether it is an open pipe or FIFO.
pub fn is_pipe(fd: i32) -> bool {
    plain!(__NR_fcntl, fd, F_GETPIPE_SZ).is_ok()
}

/// Whether it is a pipe that has a name in a folder. It may have been opened with `O_PATH`.
pub fn is_fifo(fd: i32) -> bool {
    // SAFETY: both structures consist of numbers, and have the kernel's layout.
    unsafe {
        let (mut file, mut system): (stat, statfs) = (mem::zeroed(), mem::zeroed());
        _ = syscall!(__NR_fstat, fd, &raw mut file);
        _ = syscall!(__NR_fstatfs, fd, &raw mut system);
        file.st_mode & S_IFMT == S_IFIFO && system.f_type != PIPEFS_MAGIC.into()
    }
}

/// Whether a pipe has a writer, or has had one since this end was opened. It takes no data.
pub fn has_had_writer(fd: i32) -> bool {
    let mut ends = [-1_i32; 2];
    // SAFETY: the call writes two descriptors.
    _ = unsafe { syscall!(__NR_pipe2, &raw mut ends, O_CLOEXEC) };
    // On an empty pipe, this would have to wait only if there is a writer.
    let would_wait = plain!(__NR_tee, fd, ends[1], 1, SPLICE_F_NONBLOCK) == Err(Errno::EAGAIN);
    ends.into_iter().for_each(close);
    would_wait || is_ready(fd, POLLIN)
}

/// A descriptor that stands for a file, which is not opened for reading or writing.
pub fn locate(folder: i32, path: Path) -> Result<i32> {
    // SAFETY: a `Path` may be read.
    unsafe { syscall!(__NR_openat, folder, path.address(), O_PATH) }.map(|fd| fd as i32)
}

/// Opens the file that a descriptor stands for, under the same number, even if it has no name any more.
pub fn reopen(fd: i32, flags: u32) -> Result {
    let mut path = *b"/proc/self/fd/\0\0\0\0\0\0\0\0\0\0\0";
    let digits = &mut path["/proc/self/fd/".len()..][..=fd.max(1).ilog10() as usize];
    digits.iter_mut().rfold(fd, |rest, digit| {
        *digit = b'0' + (rest % 10) as u8;
        rest / 10
    });
    // SAFETY: the path is a C string, since a descriptor has at most ten digits.
    let new = unsafe { syscall!(__NR_open, path.as_ptr(), flags) }?;
    let result = plain!(__NR_dup3, new, fd, 0);
    close(new as i32);
    result
}

/// Sleeps if `word` still holds `expected`. It may return early.
pub fn futex_wait(word: &AtomicU32, expected: u32, is_private: bool) {
    let operation = if is_private { FUTEX_WAIT_PRIVATE } else { FUTEX_WAIT };
    // SAFETY: the word is alive, and there is no timeout to read.
    _ = unsafe { syscall!(__NR_futex, word.as_ptr(), operation, expected) };
}

/// Wakes one thread from a private [`futex_wait`].
pub fn futex_wake(word: &AtomicU32) {
    // SAFETY: the word is alive.
    _ = unsafe { syscall!(__NR_futex, word.as_ptr(), FUTEX_WAKE_PRIVATE, 1) };
}

/// Replaces this thread's mask, and returns the old one.
pub fn sigprocmask(mask: SigSet) -> SigSet {
    let mut old: SigSet = 0;
    // SAFETY: both sets have the size that is given.
    _ = unsafe {
        syscall!(__NR_rt_sigprocmask, SIG_SETMASK, &raw const mask, &raw mut old, SIGSET_SIZE)
    };
    old
}

pub fn sigpending() -> SigSet {
    let mut pending: SigSet = 0;
    // SAFETY: the set has the size that is given.
    _ = unsafe { syscall!(__NR_rt_sigpending, &raw mut pending, SIGSET_SIZE) };
    pending
}

/// A signal's current action.
pub fn sigaction(signal: u32) -> kernel_sigaction {
    // SAFETY: zeros are the default action, and the call only reads the current one over them.
    unsafe {
        let mut action: kernel_sigaction = mem::zeroed();
        _ = syscall!(__NR_rt_sigaction, signal, 0, &raw mut action, SIGSET_SIZE);
        action
    }
}

/// Takes a pending signal away from the kernel.
pub fn dequeue_signal(signal: u32) -> SigInfo {
    let (set, mut info, now) = (sigmask(signal), SigInfo::EMPTY, linux::timespec(0));
    // SAFETY: each address is that of a structure of the kernel's layout.
    _ = unsafe {
        syscall!(__NR_rt_sigtimedwait, &raw const set, &raw mut info, &raw const now, SIGSET_SIZE)
    };
    info
}

/// Makes a signal pending for this thread, with the sender that it had.
pub fn requeue_signal(info: SigInfo) {
    // SAFETY: `info` has the kernel's layout.
    _ = unsafe {
        syscall!(__NR_rt_tgsigqueueinfo, getpid(), gettid(), info.signal(), &raw const info)
    };
}

/// Reads `SO_RCVTIMEO` or `SO_SNDTIMEO`, in nanoseconds. It is 0 if there is none.
pub fn socket_timeout(fd: i32, option: u32) -> u64 {
    let mut time = linux::timeval(0);
    let mut size = size_of_val(&time) as u32;
    // SAFETY: the kernel writes at most `size` bytes, and any bytes are numbers.
    _ = unsafe { syscall!(__NR_getsockopt, fd, SOL_SOCKET, option, &raw mut time, &raw mut size) };
    linux::nanos(linux::from_timeval(time))
}

pub fn is_stream(fd: i32) -> bool {
    let (mut kind, mut size) = (0_u32, size_of::<u32>() as u32);
    // SAFETY: the kernel writes at most `size` bytes.
    _ = unsafe { syscall!(__NR_getsockopt, fd, SOL_SOCKET, SO_TYPE, &raw mut kind, &raw mut size) };
    kind == SOCK_STREAM
}

/// Does nothing to a socket that lacks the option.
pub fn set_socket_option(fd: i32, level: u32, option: u32, value: &[u8]) {
    // SAFETY: the length is the slice's own.
    _ = unsafe { syscall!(__NR_setsockopt, fd, level, option, value.as_ptr(), value.len()) };
}

/// Whether a wait for these children to exit would return at once. It reaps none.
pub fn child_has_exited(id_type: u32, id: i32) -> bool {
    let (mut info, options) = (SigInfo::EMPTY, WEXITED | WNOHANG | WNOWAIT);
    // SAFETY: `info` has the kernel's layout.
    let result = unsafe { syscall!(__NR_waitid, id_type, id, &raw mut info, options) };
    result.is_err() || info.signal() == SIGCHLD
}

/// Maps a file for good, shared with every other process that maps it.
pub fn map_file(fd: i32, bytes: usize) -> Result<&'static [Cell<u8>]> {
    let start = plain!(__NR_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd)?;
    // SAFETY: the memory is never unmapped.
    Ok(unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(start), bytes) })
}

/// Maps a page of zeros for good, which reads as zeros again in the child of a fork.
pub fn map_wiped_on_fork() -> Result<*mut u8> {
    const PAGE: usize = 4096;
    let page =
        plain!(__NR_mmap, 0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1_i32)?;
    // SAFETY: nothing else uses the page.
    unsafe { syscall!(__NR_madvise, page, PAGE, MADV_WIPEONFORK) }?;
    Ok(ptr::with_exposed_provenance_mut(page))
}

/// Writes through `/proc/self/mem`, since code is mapped read-only. Returns the number of bytes.
///
/// # Safety
///
/// The program must still work with this code.
pub unsafe fn overwrite_code(at: usize, code: &[u8]) -> Result {
    // SAFETY: the path is a C string, the length is the slice's own, and the caller vouches for it.
    unsafe {
        let memory = syscall!(__NR_open, c"/proc/self/mem".as_ptr(), O_WRONLY)?;
        let written = syscall!(__NR_pwrite64, memory, code.as_ptr(), code.len(), at);
        close(memory as i32);
        written
    }
}
