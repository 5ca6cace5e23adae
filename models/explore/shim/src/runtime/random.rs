//! Random bytes that the seed decides. They seed hash maps, and so decide the order of their entries.

use super::call::Call;
use super::global::{Variable, variable};
use crate::Start;

static STATE: Variable<u64> = variable(0);

pub fn begin(start: &Start) {
    STATE.set(start.seed);
}

pub fn fill(call: Call) -> isize {
    let length = call.argument(1);
    for offset in 0..length {
        call.advanced(0, offset).write(0, next_byte());
    }
    length as isize
}

/// The top byte of Knuth's linear congruential generator for MMIX.
fn next_byte() -> u8 {
    let state = STATE.get().wrapping_mul(6_364_136_223_846_793_005);
    STATE.set(state.wrapping_add(1_442_695_040_888_963_407));
    (STATE.get() >> 56) as u8
}
