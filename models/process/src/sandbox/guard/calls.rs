//! The table of the system calls that the guard sees, on x86-64. The filter is made from it too.

use nix::libc::{self, AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, W_OK, c_long};

/// Newer than the `libc` crate's list for this architecture.
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;
const WRITING: u32 = (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) as u32;

/// A file as a call names it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub folder: i32,
    /// The address of a C string. If it is null or empty, `folder` is the file.
    pub path: u64,
    pub follows_link: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Call {
    File(FileCall),
    Network(NetworkCall),
    Kill {
        process: i32,
        signal: i32,
    },
    /// It would leave something on the machine, but for namespaces. The words can follow "it".
    Unconfined(&'static str),
    /// It would get round the guard, and programs do without it on an older kernel.
    Unavailable,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FileCall {
    Open {
        target: Target,
        flags: i32,
    },
    /// `how` is the address of its flags.
    OpenWith {
        target: Target,
        how: u64,
    },
    Access {
        target: Target,
        mode: i32,
    },
    /// Only `statx` has a mask.
    Stat {
        target: Target,
        buffer: u64,
        mask: Option<u32>,
    },
    Create(Target),
    Remove(Target),
    /// Of a mode, an owner, a time or an extended attribute.
    Change(Target),
    Rename {
        from: Target,
        to: Target,
        flags: u32,
    },
    Link {
        from: Target,
        to: Target,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum NetworkCall {
    Bind {
        socket: i32,
        address: u64,
        length: u64,
    },
    Listen {
        socket: i32,
    },
    /// A connection, or a datagram with an address.
    Reach {
        socket: i32,
        address: u64,
        length: u64,
    },
    /// The same, with the address and its length at the start of this header.
    ReachWith {
        socket: i32,
        header: u64,
    },
}

/// When the filter hands a call to the guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Always,
    /// If this argument has any of these bits, or if reading is watched.
    Writing(usize, u32),
    /// If this argument is not 0.
    Given(usize),
    /// Unless there is no sandbox.
    Confined,
    /// Only under Landlock, as namespaces make it harmless.
    Landlocked,
}

type Arguments = [u64; 6];
type Row = (c_long, When, fn(Arguments) -> Call);

const fn at(folder: u64, path: u64, follows_link: bool) -> Target {
    Target { folder: folder as i32, path, follows_link }
}

const fn path(path: u64) -> Target {
    at(AT_FDCWD as u64, path, true)
}

/// The entry of a folder, even if it is a link.
const fn entry(path: u64) -> Target {
    at(AT_FDCWD as u64, path, false)
}

const fn flagged(folder: u64, path: u64, flags: u64) -> Target {
    at(folder, path, flags as i32 & AT_SYMLINK_NOFOLLOW == 0)
}

const fn descriptor(number: u64) -> Target {
    at(number, 0, true)
}

fn open(target: Target, flags: u64) -> Call {
    Call::File(FileCall::Open { target, flags: flags as i32 })
}

fn access(target: Target, mode: u64) -> Call {
    Call::File(FileCall::Access { target, mode: mode as i32 })
}

fn stat(target: Target, buffer: u64, mask: Option<u32>) -> Call {
    Call::File(FileCall::Stat { target, buffer, mask })
}

fn create(target: Target) -> Call {
    Call::File(FileCall::Create(target))
}

fn remove(target: Target) -> Call {
    Call::File(FileCall::Remove(target))
}

fn change(target: Target) -> Call {
    Call::File(FileCall::Change(target))
}

fn rename(from: Target, to: Target, flags: u64) -> Call {
    Call::File(FileCall::Rename { from, to, flags: flags as u32 })
}

fn link(from: Target, to: Target) -> Call {
    Call::File(FileCall::Link { from, to })
}

fn reach(socket: u64, address: u64, length: u64) -> Call {
    Call::Network(NetworkCall::Reach { socket: socket as i32, address, length })
}

const SHARES: Call = Call::Unconfined("uses the machine's shared memory, semaphores or queues");

#[rustfmt::skip]
pub(super) const TABLE: &[Row] = {
    use When::*;
    &[
        (libc::SYS_open, Writing(1, WRITING), |a| open(path(a[0]), a[1])),
        (libc::SYS_openat, Writing(2, WRITING), |a| open(at(a[0], a[1], true), a[2])),
        (libc::SYS_openat2, Always, |a| Call::File(FileCall::OpenWith { target: at(a[0], a[1], true), how: a[2] })),
        (libc::SYS_creat, Always, |a| open(path(a[0]), (libc::O_WRONLY | libc::O_CREAT) as u64)),
        (libc::SYS_truncate, Always, |a| open(path(a[0]), libc::O_WRONLY as u64)),
        (libc::SYS_access, Writing(1, W_OK as u32), |a| access(path(a[0]), a[1])),
        (libc::SYS_faccessat, Writing(2, W_OK as u32), |a| access(at(a[0], a[1], true), a[2])),
        (libc::SYS_faccessat2, Writing(2, W_OK as u32), |a| access(flagged(a[0], a[1], a[3]), a[2])),
        (libc::SYS_stat, Always, |a| stat(path(a[0]), a[1], None)),
        (libc::SYS_lstat, Always, |a| stat(entry(a[0]), a[1], None)),
        (libc::SYS_fstat, Always, |a| stat(descriptor(a[0]), a[1], None)),
        (libc::SYS_newfstatat, Always, |a| stat(flagged(a[0], a[1], a[3]), a[2], None)),
        (libc::SYS_statx, Always, |a| stat(flagged(a[0], a[1], a[2]), a[4], Some(a[3] as u32))),
        (libc::SYS_mkdir, Always, |a| create(entry(a[0]))),
        (libc::SYS_mkdirat, Always, |a| create(at(a[0], a[1], false))),
        (libc::SYS_mknod, Always, |a| create(entry(a[0]))),
        (libc::SYS_mknodat, Always, |a| create(at(a[0], a[1], false))),
        (libc::SYS_symlink, Always, |a| create(entry(a[1]))),
        (libc::SYS_symlinkat, Always, |a| create(at(a[1], a[2], false))),
        (libc::SYS_unlink, Always, |a| remove(entry(a[0]))),
        (libc::SYS_unlinkat, Always, |a| remove(at(a[0], a[1], false))),
        (libc::SYS_rmdir, Always, |a| remove(entry(a[0]))),
        (libc::SYS_rename, Always, |a| rename(entry(a[0]), entry(a[1]), 0)),
        (libc::SYS_renameat, Always, |a| rename(at(a[0], a[1], false), at(a[2], a[3], false), 0)),
        (libc::SYS_renameat2, Always, |a| rename(at(a[0], a[1], false), at(a[2], a[3], false), a[4])),
        (libc::SYS_link, Always, |a| link(entry(a[0]), entry(a[1]))),
        (libc::SYS_linkat, Always, |a| link(at(a[0], a[1], a[4] as i32 & AT_SYMLINK_FOLLOW != 0), at(a[2], a[3], false))),
        (libc::SYS_chmod, Always, |a| change(path(a[0]))),
        (libc::SYS_fchmod, Always, |a| change(descriptor(a[0]))),
        (libc::SYS_fchmodat, Always, |a| change(at(a[0], a[1], true))),
        (libc::SYS_fchmodat2, Always, |a| change(flagged(a[0], a[1], a[3]))),
        (libc::SYS_chown, Always, |a| change(path(a[0]))),
        (libc::SYS_lchown, Always, |a| change(entry(a[0]))),
        (libc::SYS_fchown, Always, |a| change(descriptor(a[0]))),
        (libc::SYS_fchownat, Always, |a| change(flagged(a[0], a[1], a[4]))),
        (libc::SYS_utime, Always, |a| change(path(a[0]))),
        (libc::SYS_utimes, Always, |a| change(path(a[0]))),
        (libc::SYS_futimesat, Always, |a| change(at(a[0], a[1], true))),
        (libc::SYS_utimensat, Always, |a| change(flagged(a[0], a[1], a[3]))),
        (libc::SYS_setxattr, Always, |a| change(path(a[0]))),
        (libc::SYS_lsetxattr, Always, |a| change(entry(a[0]))),
        (libc::SYS_fsetxattr, Always, |a| change(descriptor(a[0]))),
        (SYS_SETXATTRAT, Always, |a| change(flagged(a[0], a[1], a[2]))),
        (libc::SYS_removexattr, Always, |a| change(path(a[0]))),
        (libc::SYS_lremovexattr, Always, |a| change(entry(a[0]))),
        (libc::SYS_fremovexattr, Always, |a| change(descriptor(a[0]))),
        (SYS_REMOVEXATTRAT, Always, |a| change(flagged(a[0], a[1], a[2]))),
        (SYS_FILE_SETATTR, Always, |a| change(flagged(a[0], a[1], a[4]))),
        (libc::SYS_bind, Always, |a| Call::Network(NetworkCall::Bind { socket: a[0] as i32, address: a[1], length: a[2] })),
        (libc::SYS_listen, Always, |a| Call::Network(NetworkCall::Listen { socket: a[0] as i32 })),
        (libc::SYS_connect, Always, |a| reach(a[0], a[1], a[2])),
        (libc::SYS_sendto, Given(5), |a| reach(a[0], a[4], a[5])),
        (libc::SYS_sendmsg, Confined, |a| Call::Network(NetworkCall::ReachWith { socket: a[0] as i32, header: a[1] })),
        (libc::SYS_sendmmsg, Confined, |a| Call::Network(NetworkCall::ReachWith { socket: a[0] as i32, header: a[1] })),
        (libc::SYS_io_uring_setup, Confined, |_| Call::Unavailable),
        (libc::SYS_kill, Landlocked, |a| Call::Kill { process: a[0] as i32, signal: a[1] as i32 }),
        (libc::SYS_shmget, Confined, |_| SHARES),
        (libc::SYS_semget, Confined, |_| SHARES),
        (libc::SYS_msgget, Confined, |_| SHARES),
        (libc::SYS_mq_open, Confined, |_| SHARES),
        (libc::SYS_mq_unlink, Confined, |_| SHARES),
    ]
};

impl Call {
    /// The filter hands over no other call of x86-64, so any other is of another architecture.
    pub fn decode(is_x86_64: bool, number: c_long, arguments: Arguments) -> Self {
        let row = TABLE.iter().find(|row| is_x86_64 && row.0 == number);
        row.map_or(Self::Unconfined("runs a 32-bit program"), |(.., decode)| decode(arguments))
    }
}
