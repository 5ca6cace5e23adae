//! A seccomp filter that makes system calls wait for the guard, and the descriptor at which they wait.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use nix::errno::Errno;
use nix::libc::{self, BPF_JEQ, BPF_JGE, BPF_JSET, sock_filter};
use nix::unistd::Pid;

use super::caller::Caller;
use super::calls::{Call, TABLE, When};
use crate::sandbox::failed;
use crate::sandbox::filter::{
    self, ALLOW, ARCHITECTURE, ARGUMENTS, AUDIT_ARCH_X86_64, NUMBER, instruction, jump, load,
};
use crate::sandbox::protocol::{Confinement, Role};

/// The calls of the x32 ABI have this added to their numbers.
const X32: u32 = 0x4000_0000;
const SYNC_WAKE_UP: libc::c_ulong = 1;
const NOTIFY: sock_filter = instruction(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF);

pub(in crate::sandbox) struct Listener {
    descriptor: OwnedFd,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    /// The kernel makes the call.
    Continue,
    /// The guard has made it, and it returns 0.
    Done,
    Fail(Errno),
}

impl Listener {
    /// Filters this thread, and whatever it starts.
    pub fn install(confinement: Confinement, role: Role) -> io::Result<Self> {
        let mut program = filter(confinement, role.is_watched_reading(confinement));
        let mut install =
            |more| filter::install(&mut program, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | more);
        // From Linux 5.19, no signal can restart a call that the guard has begun to make.
        let number = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0));
        let number = number.map_err(failed("watch system calls with seccomp"))?;
        // SAFETY: the call has just opened the descriptor. The request, which is only for speed and
        // fails before Linux 6.6, takes no address.
        let descriptor = unsafe {
            libc::ioctl(number, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP);
            OwnedFd::from_raw_fd(number)
        };
        Ok(Self { descriptor, role })
    }

    /// The call that waits, with the id to answer it by.
    pub(super) fn receive(&self) -> Option<(u64, Caller, Call)> {
        // SAFETY: the structure is plain numbers, and the request writes exactly one.
        let notice = unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            Errno::result(libc::ioctl(self.descriptor.as_raw_fd(), request, &mut notice)).ok()?;
            notice
        };
        let libc::seccomp_data { nr, arch, args, .. } = notice.data;
        let caller = Caller { thread: Pid::from_raw(notice.pid.cast_signed()), role: self.role };
        Some((notice.id, caller, Call::decode(arch == AUDIT_ARCH_X86_64, nr.into(), args)))
    }

    pub(super) fn send(&self, id: u64, answer: Answer) {
        let (error, flags) = match answer {
            Answer::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Done => (0, 0),
            Answer::Fail(error) => (-(error as i32), 0),
        };
        let response = libc::seccomp_notif_resp { id, val: 0, error, flags };
        // SAFETY: the request reads exactly this structure. It fails only if the thread has died.
        unsafe {
            libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response)
        };
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

impl Role {
    /// A check may read an old file, and under Landlock a program may miss one.
    pub(super) fn is_watched_reading(self, confinement: Confinement) -> bool {
        self == Self::Check || confinement == Confinement::Landlock
    }
}

fn filter(confinement: Confinement, watches_reading: bool) -> Vec<sock_filter> {
    let other = if confinement == Confinement::None { ALLOW } else { NOTIFY };
    let mut program = vec![load(ARCHITECTURE), jump(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0), other];
    program.extend([load(NUMBER), jump(BPF_JGE, X32, 0, 1), other]);
    for &(number, when, _) in TABLE {
        let if_any = |argument: usize, bits| {
            vec![load(ARGUMENTS + 8 * argument as u32), jump(BPF_JSET, bits, 0, 1), NOTIFY, ALLOW]
        };
        let body = match when {
            When::Confined if confinement == Confinement::None => continue,
            When::Landlocked if confinement != Confinement::Landlock => continue,
            When::Writing(argument, bits) if !watches_reading => if_any(argument, bits),
            When::Given(argument) => if_any(argument, u32::MAX),
            _ => vec![NOTIFY],
        };
        program.push(jump(BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(ALLOW);
    program
}
