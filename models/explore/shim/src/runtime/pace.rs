//! How much of the program's own time a system call takes.

use super::global::{Variable, variable};
use super::turns;

/// A system call takes as long as so many steps.
const STEPS_OF_A_CALL: u64 = 20;
/// A thread that does nothing but look at the clock or yield takes up to so many steps for it, so
/// that its seconds pass quickly.
const MOST_STEPS_OF_A_SPIN: u64 = 2000;

static IDLE_READS: Variable<u64> = variable(0);
static IDLE_YIELDS: Variable<u64> = variable(0);

pub fn note_work() {
    IDLE_READS.set(0);
}

pub fn count_call() {
    turns::count(STEPS_OF_A_CALL);
    IDLE_READS.set(0);
    IDLE_YIELDS.set(0);
}

pub fn count_look_at_clock() {
    count_spin(&IDLE_READS);
}

pub fn count_yield() {
    count_spin(&IDLE_YIELDS);
}

fn count_spin(spins: &Variable<u64>) {
    spins.set(spins.get() + 1);
    turns::count(MOST_STEPS_OF_A_SPIN.min(STEPS_OF_A_CALL + spins.get() / 16));
}
