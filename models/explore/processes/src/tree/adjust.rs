//! The calls whose effects or results the tracer changes, and the list of all that stop.

use std::time::Duration;

use curfew_process::sandbox::{Condition, Role, TracedCall, descriptor_of};
use curfew_process::{proc, sockets};
use nix::libc::{self, c_long};
use nix::sys::socket::{setsockopt, sockopt};
use rustc_hash::FxHashMap;

use super::clock::{Clock, MICROS, NANOS, from_words, is_shifted, to_words};
use super::timeouts::{self, Timeout};
use super::tracee::{Call, Tracee};
use super::{Tree, timers};

const ADJUSTED: [c_long; 11] = [
    libc::SYS_io_uring_setup,
    libc::SYS_restart_syscall,
    libc::SYS_clock_gettime,
    libc::SYS_gettimeofday,
    libc::SYS_time,
    libc::SYS_sched_getaffinity,
    libc::SYS_sched_setaffinity,
    libc::SYS_socket,
    libc::SYS_setsockopt,
    libc::SYS_accept,
    libc::SYS_accept4,
];
/// By these a program says that it is ready, or shows that it cares about its input.
const ON_STANDARD_STREAMS: [c_long; 5] =
    [libc::SYS_write, libc::SYS_writev, libc::SYS_read, libc::SYS_readv, libc::SYS_ioctl];
const RECEIVING: [c_long; 7] = [
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_recvmmsg,
    libc::SYS_accept,
    libc::SYS_accept4,
];
const SENDING: [c_long; 5] =
    [libc::SYS_write, libc::SYS_writev, libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_sendfile];

pub(super) struct Adjustments {
    processors: u8,
    pub has_counted_processors: bool,
    /// The limits of sockets on receiving and on sending, by inode.
    limits: FxHashMap<u64, [Duration; 2]>,
}

/// The calls at which a process stops even if it is not watched.
pub(super) fn stops(role: Role) -> Vec<TracedCall> {
    let waits = timeouts::calls()
        .map(|(number, given)| (number, given.map_or(Condition::Always, Condition::Given)));
    let always =
        ADJUSTED.into_iter().chain(timers::CALLS).map(|number| (number, Condition::Always));
    let streams = ON_STANDARD_STREAMS.map(|number| (number, Condition::OnStandardStream));
    let all = waits.chain(always).chain(streams.into_iter().filter(|_| role == Role::Program));
    all.map(|(number, condition)| TracedCall { number: number as u32, condition }).collect()
}

/// The result of a call that the kernel is not to make.
pub(super) fn result_of(call: &Call) -> Option<i64> {
    match call.number {
        // No thread may leave the tree's processor.
        libc::SYS_sched_setaffinity => Some(0),
        // A ring's timers could not be seen, and programs do without one on an older kernel.
        libc::SYS_io_uring_setup => Some((-libc::ENOSYS).into()),
        _ => None,
    }
}

fn inode(tracee: Tracee, descriptor: u64) -> Option<u64> {
    sockets::inode(
        &proc::folder(tracee.0).join(format!("fd/{}", descriptor as i32)).read_link().ok()?,
    )
}

impl Adjustments {
    pub fn new(processors: u8) -> Self {
        Self { processors, has_counted_processors: false, limits: FxHashMap::default() }
    }

    pub fn socket_timeout(&self, tracee: Tracee, call: &Call, clock: Clock) -> Option<Timeout> {
        let direction =
            [&RECEIVING[..], &SENDING].iter().position(|calls| calls.contains(&call.number));
        let direction = direction.filter(|_| !self.limits.is_empty())?;
        Timeout::of_socket(self.limits.get(&inode(tracee, call.arguments[0])?)?[direction], clock)
    }

    /// Says whether the call has set a limit.
    fn note_option(
        &mut self,
        tracee: Tracee,
        [socket, level, name, value, ..]: [u64; 6],
    ) -> Option<()> {
        let names = [libc::SO_RCVTIMEO, libc::SO_SNDTIMEO];
        let direction =
            names.iter().position(|it| (libc::SOL_SOCKET, *it) == (level as i32, name as i32))?;
        let limit = from_words(tracee.words(value)?, MICROS)?;
        self.limits.entry(inode(tracee, socket)?).or_default()[direction] = limit;
        (!limit.is_zero()).then_some(())
    }

    /// A connection has the limits of its listener.
    fn note_accepted(&mut self, tracee: Tracee, listener: u64, connection: u64) -> Option<()> {
        let listener = (!self.limits.is_empty()).then(|| inode(tracee, listener))??;
        self.limits.insert(inode(tracee, connection)?, *self.limits.get(&listener)?).map(drop)
    }
}

impl Tree<'_> {
    /// Changes a call that has succeeded.
    pub(super) fn adjust(&mut self, tracee: Tracee, call: &Call, result: i64) {
        let (a, id, clock) = (call.arguments, self.threads[&tracee].process, self.time.clock);
        let process = self.processes.get_mut(&id).expect("each thread has its process");
        // The vDSO may make the call itself, and then adds the lead.
        let is_direct = !process.vdso.as_ref().is_some_and(|vdso| vdso.code.contains(&call.ip));
        let put_ahead = |address, unit| {
            let time = tracee.words(address).and_then(|words| from_words(words, unit));
            time.map(|time| tracee.write_words(address, &to_words(time + clock.lead, unit)))
        };
        match call.number {
            libc::SYS_clock_gettime if is_direct && is_shifted(a[0] as i32) => {
                _ = put_ahead(a[1], NANOS)
            }
            libc::SYS_gettimeofday if is_direct => _ = put_ahead(a[0], MICROS),
            libc::SYS_time if is_direct => {
                let seconds = result.cast_unsigned() + clock.lead.as_secs();
                tracee.write_words(a[0], &[seconds]);
                tracee.set(libc::RAX, seconds.cast_signed());
            }
            libc::SYS_sched_getaffinity => {
                let is_program = process.party.role == Role::Program;
                self.adjustments.has_counted_processors |= is_program;
                let count = if is_program { self.adjustments.processors } else { 1 };
                let mut mask = vec![0; result as usize / 8];
                mask[0] = u64::MAX >> (64 - count);
                tracee.write_words(a[2], &mask);
            }
            // Linux would hold a small write back for 40 ms of real time, in which all looks quiet.
            libc::SYS_socket if matches!(a[0] as i32, libc::AF_INET | libc::AF_INET6) => {
                let _ = descriptor_of(id, result as i32)
                    .map(|it| setsockopt(&it, sockopt::TcpNoDelay, &true));
            }
            libc::SYS_accept | libc::SYS_accept4 => {
                self.adjustments.note_accepted(tracee, a[0], result.cast_unsigned());
            }
            libc::SYS_setsockopt => {
                if self.adjustments.note_option(tracee, a).is_some() && !process.has_socket_limits {
                    process.has_socket_limits = true;
                    self.interrupt_unseen(|process| process.has_socket_limits);
                }
            }
            _ => process.timers.leave(id, tracee, call, clock),
        }
    }
}
