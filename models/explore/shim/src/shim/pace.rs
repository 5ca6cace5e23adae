//! How much of the program's own time a system call takes.

use super::global::{Variable, variable};
use super::turns;

const STEPS_PER_CALL: u64 = 20;
/// A thread that only reads the clock or yields pays more and more steps for each call, up to this,
/// so that its seconds pass quickly.
const MAX_STEPS_PER_SPIN: u64 = 2000;

/// How often the clock has been read since the last other call or write to an atomic.
static CLOCK_READS: Variable<u64> = variable(0);
/// How often `sched_yield` has been called since the last other call.
static YIELDS: Variable<u64> = variable(0);

pub fn note_atomic_write() {
    CLOCK_READS.set(0);
}

pub fn count_call() {
    turns::count(STEPS_PER_CALL);
    CLOCK_READS.set(0);
    YIELDS.set(0);
}

pub fn count_clock_read() {
    count_spin(&CLOCK_READS);
}

pub fn count_yield() {
    count_spin(&YIELDS);
}

fn count_spin(spins: &Variable<u64>) {
    spins.set(spins.get() + 1);
    turns::count(MAX_STEPS_PER_SPIN.min(STEPS_PER_CALL + spins.get() / 16));
}
