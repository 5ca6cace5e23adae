//! The system calls that need no model, since they never wait for another thread or for a clock.
//! The runtime refuses any call that is neither here nor modelled.

use curfew_shim::CallSet;
use syscalls::x86_64::Sysno::{self, *};

/// No other thread can notice these, so they are no steps.
#[rustfmt::skip]
const UNSEEN: &[Sysno] = &[
    // Memory.
    brk, get_mempolicy, madvise, mbind, membarrier, mincore, mlock, mlockall, mmap, mprotect, mremap,
    msync, munlock, munlockall, munmap,
    // Facts about the process and the machine.
    capget, getcpu, getcwd, getegid, geteuid, getgid, getgroups, getpgid, getpgrp, getpid, getppid,
    getpriority, getresgid, getresuid, getrlimit, getrusage, getsid, gettid, getuid, clock_getres,
    rt_sigpending, sched_get_priority_max, sched_get_priority_min, sched_getparam,
    sched_getscheduler, sysinfo, times, uname,
    // Its own settings.
    arch_prctl, prctl, prlimit64, rseq, sched_setparam, sched_setscheduler, set_robust_list,
    set_tid_address, setpgid, setpriority, setrlimit, setsid, umask,
    // New descriptors, which no other thread has yet, and the settings of a descriptor.
    dup, epoll_create, epoll_create1, eventfd, eventfd2, fadvise64, fcntl, fstatfs, getsockopt,
    inotify_init, inotify_init1, ioctl, memfd_create, pidfd_open, pipe, pipe2, readahead, signalfd,
    signalfd4, socketpair, statfs, getpeername, getsockname,
];

/// Another thread, or whoever looks at the files afterwards, can notice these.
#[rustfmt::skip]
const SEEN: &[Sysno] = &[
    access, chdir, chmod, chown, copy_file_range, creat, faccessat, faccessat2, fallocate, fchdir,
    fchmod, fchmodat, fchown, fchownat, fgetxattr, flistxattr, flock, fsetxattr, fstat, ftruncate,
    getdents64, getxattr, lchown, lgetxattr, link, linkat, listxattr, llistxattr, lseek, lstat, mkdir,
    mkdirat, mknod, mknodat, newfstatat, open, openat, openat2, pread64, preadv, pwrite64, pwritev,
    readlink, readlinkat, rename, renameat, renameat2, rmdir, sendfile, setxattr, splice, stat, statx,
    symlink, symlinkat, sync_file_range, truncate, unlink, unlinkat, utimensat,
    dup2, dup3, epoll_ctl, inotify_add_watch, inotify_rm_watch, pidfd_send_signal, bind, connect,
    listen, shutdown, exit_group,
];

pub(crate) fn unseen() -> CallSet {
    set(UNSEEN)
}

pub(crate) fn seen() -> CallSet {
    set(SEEN)
}

fn set(calls: &[Sysno]) -> CallSet {
    let mut set = CallSet::EMPTY;
    calls.iter().for_each(|call| set.insert(call.id() as usize));
    set
}

pub(crate) fn name(number: u64) -> String {
    Sysno::new(number as usize).map_or(format!("system call {number}"), |call| call.name().into())
}
