//! The requests of ptrace(2), for one thread.
//!
//! A thread can be killed at any moment, and each request then fails. Its death is reported by `wait`,
//! so no caller has to act on such a failure.

use std::fs;
use std::io::{IoSlice, IoSliceMut};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null_mut;

use curfew_process::proc;
use nix::errno::Errno;
use nix::libc::{self, c_int, c_long};
use nix::sys::ptrace::{self, Options};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

/// The results by which the kernel asks for a call to be made again. No program ever sees them.
pub(crate) const RESTARTS: [i64; 4] = [-512, -513, RESTART_UNLESS_HANDLED, -516];
pub(crate) const RESTART_UNLESS_HANDLED: i64 = -514;
pub(crate) const INTERRUPTED: i64 = -(libc::EINTR as i64);
const GET_SYSCALL_INFO: c_long = 0x420e;
const EXIT_STOP: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tracee(pub Pid);

/// A system call, as a thread has entered it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub number: c_long,
    pub arguments: [u64; 6],
    /// The address after its instruction.
    pub ip: u64,
    pub sp: u64,
}

pub(crate) enum Status {
    Ended(ExitStatus),
    Entering(Call),
    Leaving(i64),
    /// It has started this thread or process, and waits for it if that is by `vfork`.
    Cloned {
        child: Tracee,
        waits: bool,
    },
    VforkDone,
    /// It has run a new program, and had this id until then.
    Executed {
        former: Tracee,
    },
    /// A signal such as STOP has stopped its process.
    Stopped,
    /// It has just begun, or the tracer has interrupted it.
    Trapped,
    Signalled(c_int),
}

/// What `/proc` says of a thread's place and of its signals.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub process: Pid,
    pub parent: Pid,
    /// Its id as it knows that itself.
    pub own_id: i32,
    pub is_traced: bool,
    pub has_ended: bool,
    /// A thread that is ending has none.
    pub has_memory: bool,
    blocked: u64,
    ignored: u64,
    caught: u64,
}

/// The next change of any thread that this one traces. There is none if a signal has come first.
pub(crate) fn wait(blocks: bool) -> nix::Result<Option<(Tracee, Status)>> {
    let flags = libc::__WALL | libc::__WNOTHREAD | if blocks { 0 } else { libc::WNOHANG };
    let mut status = 0;
    // SAFETY: it writes only the status.
    match Errno::result(unsafe { libc::waitpid(-1, &mut status, flags) }) {
        Ok(0) | Err(Errno::EINTR) => Ok(None),
        Ok(id) => Ok(Some((Tracee(Pid::from_raw(id)), Tracee(Pid::from_raw(id)).decode(status)))),
        Err(error) => Err(error),
    }
}

impl Tracee {
    /// Traces it and all that it starts. They die with the calling thread.
    pub fn seize(self) -> nix::Result<()> {
        let events = Options::PTRACE_O_TRACECLONE
            | Options::PTRACE_O_TRACEFORK
            | Options::PTRACE_O_TRACEVFORK
            | Options::PTRACE_O_TRACEVFORKDONE
            | Options::PTRACE_O_TRACEEXEC
            | Options::PTRACE_O_TRACESECCOMP;
        ptrace::seize(self.0, events | Options::PTRACE_O_TRACESYSGOOD | Options::PTRACE_O_EXITKILL)
    }

    fn decode(self, status: c_int) -> Status {
        if !libc::WIFSTOPPED(status) {
            return Status::Ended(ExitStatus::from_raw(status));
        }
        let named = || ptrace::getevent(self.0).map(|id| Self(Pid::from_raw(id as i32))).ok();
        let decoded = match (libc::WSTOPSIG(status), status >> 16) {
            (signal, 0) if signal == libc::SIGTRAP | 0x80 => self.system_call(),
            (signal, 0) => Some(Status::Signalled(signal)),
            (_, libc::PTRACE_EVENT_SECCOMP) => self.system_call(),
            (_, libc::PTRACE_EVENT_EXEC) => named().map(|former| Status::Executed { former }),
            (_, libc::PTRACE_EVENT_VFORK_DONE) => Some(Status::VforkDone),
            (libc::SIGTRAP, libc::PTRACE_EVENT_STOP) => None,
            (_, libc::PTRACE_EVENT_STOP) => Some(Status::Stopped),
            (_, event) => named()
                .map(|child| Status::Cloned { child, waits: event == libc::PTRACE_EVENT_VFORK }),
        };
        decoded.unwrap_or(Status::Trapped)
    }

    fn system_call(self) -> Option<Status> {
        let mut info = [0_u64; 11];
        // SAFETY: the kernel writes no more than the size that it is given.
        let written = unsafe {
            libc::syscall(
                libc::SYS_ptrace,
                GET_SYSCALL_INFO,
                self.0.as_raw(),
                size_of_val(&info),
                &mut info,
            )
        };
        let [kind, ip, sp, first, arguments @ .., _] = info;
        (written > 0).then(|| match kind as u8 {
            EXIT_STOP => Status::Leaving(first.cast_signed()),
            _ => Status::Entering(Call { number: first.cast_signed(), arguments, ip, sp }),
        })
    }

    /// Lets it run, and has it take `signal` unless that is 0.
    pub fn resume(self, stops_at_calls: bool, signal: c_int) {
        let request = if stops_at_calls { libc::PTRACE_SYSCALL } else { libc::PTRACE_CONT };
        // SAFETY: these requests take no address. `nix` knows no real-time signals.
        unsafe { libc::ptrace(request, self.0.as_raw(), null_mut::<u8>(), c_long::from(signal)) };
    }

    /// Leaves it stopped until its process gets CONT.
    pub fn listen(self) {
        // SAFETY: this request takes no address.
        unsafe { libc::ptrace(libc::PTRACE_LISTEN, self.0.as_raw(), null_mut::<u8>(), 0_i64) };
    }

    pub fn interrupt(self) {
        let _ = ptrace::interrupt(self.0);
    }

    pub fn registers(self) -> Option<libc::user_regs_struct> {
        ptrace::getregs(self.0).ok()
    }

    /// `register` is one of the C library's constants, such as `RAX`.
    pub fn set(self, register: c_int, value: i64) {
        let _ = ptrace::write_user(self.0, (register as usize * 8) as ptrace::AddressType, value);
    }

    /// Has the signal that it is about to take look as if `kill` had sent it.
    pub fn disguise_signal(self) {
        if let Ok(mut info) = ptrace::getsiginfo(self.0) {
            info.si_code = libc::SI_USER;
            let _ = ptrace::setsiginfo(self.0, &info);
        }
    }

    /// Signals this thread alone.
    pub fn signal(self, process: Pid, signal: c_int) {
        // SAFETY: it passes no address.
        unsafe { libc::syscall(libc::SYS_tgkill, process.as_raw(), self.0.as_raw(), signal) };
    }

    /// Up to `length` bytes, or fewer where its memory ends.
    pub fn read(self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let remote = [RemoteIoVec { base: address as usize, len: length }];
        let read = process_vm_readv(self.0, &mut [IoSliceMut::new(&mut bytes)], &remote);
        bytes.truncate(read.unwrap_or(0));
        bytes
    }

    pub fn words<const N: usize>(self, address: u64) -> Option<[u64; N]> {
        let bytes = (address != 0).then(|| self.read(address, 8 * N))?;
        let words: &[[u8; 8]; N] = bytes.as_chunks().0.try_into().ok()?;
        Some(words.map(u64::from_ne_bytes))
    }

    /// It writes nothing to a null address.
    pub fn write(self, address: u64, bytes: &[u8]) {
        let remote = [RemoteIoVec { base: address as usize, len: bytes.len() }];
        if address != 0 {
            let _ = process_vm_writev(self.0, &[IoSlice::new(bytes)], &remote);
        }
    }

    pub fn write_words(self, address: u64, words: &[u64]) {
        self.write(address, &words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>());
    }

    pub fn standing(self) -> Option<Standing> {
        let text = fs::read(proc::folder(self.0).join("status")).ok()?;
        let text = String::from_utf8_lossy(&text);
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        let id = |name| field(name)?.split_whitespace().next_back()?.parse().ok();
        let mask = |name| u64::from_str_radix(field(name)?.trim(), 16).ok();
        Some(Standing {
            process: Pid::from_raw(id("Tgid:")?),
            parent: Pid::from_raw(id("PPid:")?),
            own_id: id("NSpid:")?,
            is_traced: id("TracerPid:")? != 0,
            has_ended: field("State:")?.trim().starts_with(['Z', 'X']),
            has_memory: field("VmSize:").is_some(),
            blocked: mask("SigBlk:")?,
            ignored: mask("SigIgn:")?,
            caught: mask("SigCgt:")?,
        })
    }
}

impl Standing {
    /// Whether the thread would take the signal now.
    pub fn accepts(self, signal: c_int) -> bool {
        !self.has_ended && self.blocked >> (signal - 1) & 1 == 0
    }

    pub fn catches(self, signal: c_int) -> bool {
        self.caught >> (signal - 1) & 1 == 1
    }

    pub fn dies_of(self, signal: c_int) -> bool {
        const HARMLESS: [c_int; 4] = [libc::SIGCHLD, libc::SIGCONT, libc::SIGURG, libc::SIGWINCH];
        let is_default = (self.caught | self.ignored) >> (signal - 1) & 1 == 0;
        self.accepts(signal) && is_default && !HARMLESS.contains(&signal)
    }
}
