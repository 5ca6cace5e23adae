//! The pieces of a seccomp filter, and the filter that stops a traced process.

use nix::errno::Errno;
use nix::libc::{self, BPF_JEQ, BPF_JGT, sock_filter};

use super::protocol::{Condition, TracedCall};

pub(super) const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;
// Offsets in `seccomp_data`.
pub(super) const NUMBER: u32 = 0;
pub(super) const ARCHITECTURE: u32 = 4;
pub(super) const ARGUMENTS: u32 = 16;
pub(super) const ALLOW: sock_filter = instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW);
const TRACE: sock_filter = instruction(libc::BPF_RET, libc::SECCOMP_RET_TRACE);

/// The guard's filter outranks this one, so a call that the guard sees never stops by it.
pub(super) fn for_tracer(stops: &[TracedCall]) -> Vec<sock_filter> {
    let mut program =
        vec![load(ARCHITECTURE), jump(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0), ALLOW, load(NUMBER)];
    for stop in stops {
        let body = match stop.condition {
            Condition::Always => vec![TRACE],
            Condition::OnStandardStream => {
                vec![load(ARGUMENTS), jump(BPF_JGT, libc::STDERR_FILENO as u32, 1, 0), TRACE, ALLOW]
            }
            Condition::Given(position) => {
                let [low, high] = [0, 4].map(|half| load(ARGUMENTS + 8 * position + half));
                vec![low, jump(BPF_JEQ, 0, 0, 2), high, jump(BPF_JEQ, 0, 1, 0), TRACE, ALLOW]
            }
        };
        program.push(jump(BPF_JEQ, stop.number, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(ALLOW);
    program
}

/// Filters this thread, and whatever it starts.
pub(super) fn install(program: &mut [sock_filter], flags: libc::c_ulong) -> nix::Result<i32> {
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // Older kernels would otherwise switch speculation off, and slow the program down.
    let (mode, flags) =
        (libc::SECCOMP_SET_MODE_FILTER, flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW);
    // SAFETY: the kernel only reads the program, which outlives the call.
    let result = unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) };
    Errno::result(result as i32)
}

pub(super) const fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

pub(super) const fn load(offset: u32) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset)
}

/// Skips `jt` instructions if the test holds, and `jf` if not.
pub(super) const fn jump(test: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { jt, jf, ..instruction(libc::BPF_JMP | test, k) }
}
