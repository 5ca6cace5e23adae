//! Puts the processor's own counter on the shared clock, for a program that tells the time by it.
//!
//! Linux can make `rdtsc` fault, and the tracer then answers for it. The vDSO uses it too, so every look
//! at the time becomes a stop. That is why it is done only to rule a false failure out.

use std::arch::x86_64::_rdtsc;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use nix::libc;

use super::Tree;
use super::tracee::Tracee;

const RDTSC: [u8; 2] = [0x0f, 0x31];
const RDTSCP: [u8; 3] = [0x0f, 0x01, 0xf9];
const TIME_TO_CALIBRATE: Duration = Duration::from_millis(20);

static TICKS_IN_A_SECOND: LazyLock<f64> = LazyLock::new(|| {
    let (started, first) = (Instant::now(), real_ticks());
    std::thread::sleep(TIME_TO_CALIBRATE);
    (real_ticks() - first) as f64 / started.elapsed().as_secs_f64()
});

fn real_ticks() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { _rdtsc() }
}

impl Tree<'_> {
    /// Says whether the thread's fault came of reading the counter, which it then has.
    pub(super) fn answer_for_ticks(&mut self, tracee: Tracee) -> bool {
        let Some(ip) = tracee.registers().map(|registers| registers.rip) else { return false };
        let code = tracee.read(ip, RDTSCP.len());
        let Some(instruction) = [&RDTSC[..], &RDTSCP].into_iter().find(|it| code.starts_with(it))
        else {
            return false;
        };
        let is_own =
            !self.process_of(tracee).vdso.as_ref().is_some_and(|vdso| vdso.code.contains(&ip));
        let lead =
            if is_own { self.time.clock.lead.as_secs_f64() * *TICKS_IN_A_SECOND } else { 0.0 };
        self.has_read_ticks |= lead > 0.0;
        let ticks = real_ticks() + lead as u64;
        tracee.set(libc::RAX, (ticks as u32).into());
        tracee.set(libc::RDX, (ticks >> 32).cast_signed());
        if instruction == RDTSCP {
            tracee.set(libc::RCX, 0);
        }
        tracee.set(libc::RIP, ip.cast_signed() + instruction.len() as i64);
        true
    }
}
