//! Random bytes that the seed decides. They seed hash maps, and so decide the order of their entries.

use super::*;

static STATE: Variable<u64> = variable(0);

pub fn init(seed: u64) {
    STATE.set(seed);
}

pub fn getrandom(_: Call, buffer: OutArray<u8>) -> Result {
    buffer.elements().for_each(|byte| byte.write(next_byte()));
    Ok(buffer.len())
}

/// The top byte of Knuth's linear congruential generator for MMIX.
fn next_byte() -> u8 {
    let state = STATE.get().wrapping_mul(6_364_136_223_846_793_005);
    STATE.set(state.wrapping_add(1_442_695_040_888_963_407));
    (STATE.get() >> 56) as u8
}
