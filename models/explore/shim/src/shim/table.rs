//! What is done with each system call.
//!
//! A call that never waits for another thread or for a clock goes to the kernel. One that may wait has
//! a model, since the only thread that runs must not block. Any other is refused by name: passing it
//! on could hang an execution, or let real time into it.
//!
//! The compiler rejects a call that has two rows. A model's parameters after the [`Call`] say how the
//! registers are read, so they must be those of the call's page in section 2 of the manual.

use linux_raw_sys::general::*;

use super::call::{Call, Handler};
use super::dispatch;
use super::errno::{Errno, Result};
use super::models::processes::Resume;
use super::models::*;

/// The functions in it may be given only a call of the number that they were looked up for.
pub enum Policy {
    /// The kernel gets it. No other thread can notice it, so it is no step.
    Forward,
    /// The kernel gets it. Another thread, or whoever reads the files afterwards, can notice it.
    ForwardAsStep,
    /// It does nothing, and returns this.
    Answer(Result),
    /// A model answers it, and takes whatever steps it needs.
    Model(unsafe fn(Call) -> Result),
    /// A model answers it, as one step that others can notice.
    ModelAsStep(unsafe fn(Call) -> Result),
    /// It changes registers or stacks, so the thread has to make it again where it was trapped.
    Repeat(unsafe fn(Call) -> Resume),
    /// The execution is given up.
    Refuse,
}

/// Has a model take its arguments from the registers.
macro_rules! typed {
    ($model:path) => {
        // SAFETY: a policy gets only the calls of its row, whose types the model declares.
        |call| unsafe { Handler::apply($model, call) }
    };
}

#[rustfmt::skip]
#[deny(unreachable_patterns)]
pub fn policy(number: u32) -> Policy {
    use Policy::*;
    match number {
        // Memory.
        __NR_brk | __NR_get_mempolicy | __NR_madvise | __NR_mbind | __NR_membarrier
        | __NR_mincore | __NR_mlock | __NR_mlockall | __NR_mprotect | __NR_mremap | __NR_msync
        | __NR_munlock | __NR_munlockall | __NR_munmap => Forward,
        __NR_mmap => Model(typed!(files::mmap)),

        // Facts about the process and the machine.
        __NR_capget | __NR_getcpu | __NR_getcwd | __NR_getegid | __NR_geteuid | __NR_getgid
        | __NR_getgroups | __NR_getpgid | __NR_getpgrp | __NR_getpid | __NR_getppid
        | __NR_getpriority | __NR_getresgid | __NR_getresuid | __NR_getrlimit | __NR_getrusage
        | __NR_getsid | __NR_gettid | __NR_getuid | __NR_sched_get_priority_max
        | __NR_sched_get_priority_min | __NR_sched_getparam | __NR_sched_getscheduler
        | __NR_sysinfo | __NR_times | __NR_uname => Forward,
        __NR_sched_getaffinity => Model(typed!(processors::sched_getaffinity)),
        __NR_getrandom => Model(typed!(random::getrandom)),

        // Settings of the process or the thread.
        __NR_arch_prctl | __NR_prctl | __NR_prlimit64 | __NR_rseq | __NR_sched_setparam
        | __NR_sched_setscheduler | __NR_set_robust_list | __NR_set_tid_address | __NR_setpgid
        | __NR_setpriority | __NR_setrlimit | __NR_setsid | __NR_umask => Forward,
        __NR_sched_setaffinity => Answer(Ok(0)),

        // Files.
        __NR_fadvise64 | __NR_fstatfs | __NR_readahead | __NR_statfs => Forward,
        __NR_access | __NR_chdir | __NR_chmod | __NR_chown | __NR_copy_file_range | __NR_faccessat
        | __NR_faccessat2 | __NR_fallocate | __NR_fchdir | __NR_fchmod | __NR_fchmodat | __NR_fchown
        | __NR_fchownat | __NR_fgetxattr | __NR_flistxattr | __NR_fsetxattr | __NR_fstat
        | __NR_ftruncate | __NR_getdents64 | __NR_getxattr | __NR_lchown | __NR_lgetxattr
        | __NR_link | __NR_linkat | __NR_listxattr | __NR_llistxattr | __NR_lseek | __NR_lstat
        | __NR_mkdir | __NR_mkdirat | __NR_mknod | __NR_mknodat | __NR_newfstatat | __NR_openat2
        | __NR_pread64 | __NR_preadv | __NR_pwritev | __NR_readlink
        | __NR_readlinkat | __NR_rename | __NR_renameat | __NR_renameat2 | __NR_rmdir
        | __NR_setxattr | __NR_stat | __NR_statx | __NR_symlink | __NR_symlinkat
        | __NR_sync_file_range | __NR_truncate | __NR_unlink | __NR_unlinkat | __NR_utimensat
        => ForwardAsStep,
        __NR_pwrite64 => ModelAsStep(typed!(files::pwrite64)),
        __NR_creat => ModelAsStep(typed!(open::creat)),
        __NR_open => ModelAsStep(typed!(open::open)),
        __NR_openat => ModelAsStep(typed!(open::openat)),
        __NR_flock => ModelAsStep(typed!(locks::flock)),
        __NR_fcntl => Model(typed!(locks::fcntl)),
        // The files are thrown away, and what was written is there to read either way.
        __NR_fsync | __NR_fdatasync => Answer(Ok(0)),

        // Descriptors. No other thread has a new one yet.
        __NR_dup | __NR_epoll_create | __NR_epoll_create1 | __NR_eventfd | __NR_eventfd2
        | __NR_inotify_init | __NR_inotify_init1 | __NR_ioctl | __NR_memfd_create
        | __NR_pidfd_open | __NR_pipe | __NR_pipe2 | __NR_signalfd | __NR_signalfd4 => Forward,
        __NR_dup2 | __NR_dup3 | __NR_epoll_ctl | __NR_inotify_add_watch
        | __NR_inotify_rm_watch => ForwardAsStep,
        __NR_read | __NR_readv => ModelAsStep(typed!(io::read)),
        __NR_write | __NR_writev => ModelAsStep(typed!(io::write)),
        __NR_sendfile => ModelAsStep(typed!(splice::sendfile)),
        __NR_splice => ModelAsStep(typed!(splice::splice)),
        __NR_tee => ModelAsStep(typed!(splice::tee)),
        __NR_close => ModelAsStep(typed!(close::close)),
        __NR_poll => ModelAsStep(typed!(polling::poll)),
        __NR_ppoll => ModelAsStep(typed!(polling::ppoll)),
        __NR_select => ModelAsStep(typed!(polling::select)),
        __NR_pselect6 => ModelAsStep(typed!(polling::pselect6)),
        __NR_epoll_wait => ModelAsStep(typed!(polling::epoll_wait)),
        __NR_epoll_pwait => ModelAsStep(typed!(polling::epoll_pwait)),

        // Sockets.
        __NR_getpeername | __NR_getsockname | __NR_getsockopt | __NR_socketpair => Forward,
        __NR_bind | __NR_connect | __NR_listen | __NR_shutdown => ForwardAsStep,
        __NR_socket => Model(typed!(network::socket)),
        __NR_setsockopt => Model(typed!(network::setsockopt)),
        __NR_accept | __NR_accept4 => ModelAsStep(typed!(network::accept)),
        __NR_sendto => ModelAsStep(typed!(network::sendto)),
        __NR_sendmsg => ModelAsStep(typed!(network::sendmsg)),
        __NR_recvfrom => ModelAsStep(typed!(network::recvfrom)),
        __NR_recvmsg => ModelAsStep(typed!(network::recvmsg)),

        // Time.
        __NR_clock_getres => Forward,
        __NR_clock_gettime => Model(typed!(clock::clock_gettime)),
        __NR_gettimeofday => Model(typed!(clock::gettimeofday)),
        __NR_time => Model(typed!(clock::time)),
        __NR_nanosleep => ModelAsStep(typed!(clock::nanosleep)),
        __NR_clock_nanosleep => ModelAsStep(typed!(clock::clock_nanosleep)),
        __NR_timerfd_create => Model(typed!(timers::timerfd_create)),
        __NR_timerfd_gettime => ModelAsStep(typed!(timers::timerfd_gettime)),
        __NR_timerfd_settime => ModelAsStep(typed!(timers::timerfd_settime)),
        __NR_alarm => ModelAsStep(typed!(alarm::alarm)),
        __NR_getitimer => ModelAsStep(typed!(alarm::getitimer)),
        __NR_setitimer => ModelAsStep(typed!(alarm::setitimer)),

        // Signals.
        __NR_rt_sigpending => Forward,
        __NR_pidfd_send_signal => ForwardAsStep,
        __NR_rt_sigreturn | __NR_sigaltstack => Repeat(|_| dispatch::repeat),
        __NR_rt_sigprocmask => Model(typed!(signals::sigprocmask)),
        __NR_rt_sigaction => ModelAsStep(typed!(signals::sigaction)),
        __NR_kill => ModelAsStep(signals::kill),
        __NR_tgkill => ModelAsStep(typed!(signals::tgkill)),
        __NR_pause => ModelAsStep(signals::pause),
        __NR_rt_sigsuspend => ModelAsStep(typed!(signals::sigsuspend)),
        __NR_rt_sigtimedwait => ModelAsStep(typed!(signals::sigtimedwait)),

        // Threads and processes.
        __NR_futex => Model(typed!(futex::futex)),
        __NR_sched_yield => Model(pthreads::sched_yield),
        __NR_clone => Repeat(typed!(processes::clone)),
        // The C library then uses `clone`, whose arguments are in registers.
        __NR_clone3 => Answer(Err(Errno::ENOSYS)),
        __NR_fork | __NR_vfork => Repeat(processes::fork),
        __NR_wait4 => ModelAsStep(typed!(processes::wait4)),
        __NR_waitid => ModelAsStep(typed!(processes::waitid)),
        __NR_exit => ModelAsStep(pthreads::exit),
        __NR_exit_group => ModelAsStep(processes::exit_group),

        _ => Refuse,
    }
}
