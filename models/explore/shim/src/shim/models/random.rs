//! Random bytes that the seed decides. They seed hash maps, and so decide the order of their entries.

use super::*;

static STATE: Variable<u64> = variable(0);
/// Only then does a read have to ask what its descriptor is.
static HAS_OPENED_DEVICE: Variable<bool> = variable(false);

pub fn init(seed: u64) {
    STATE.set(seed);
}

pub fn getrandom(_: Call, buffer: OutArray<u8>) -> Result {
    buffer.elements().for_each(|byte| byte.write(next_byte()));
    Ok(buffer.len())
}

pub fn note_opened(fd: i32) {
    HAS_OPENED_DEVICE.set(HAS_OPENED_DEVICE.get() || sys::is_random_device(fd));
}

/// Replaces what a call has read, if that was from `/dev/urandom` or `/dev/random`.
pub fn note_read(call: Call, fd: i32, count: usize) {
    if HAS_OPENED_DEVICE.get() && sys::is_random_device(fd) {
        call.replace_input(count, next_byte);
    }
}

/// The top byte of Knuth's linear congruential generator for MMIX.
fn next_byte() -> u8 {
    let state = STATE.get().wrapping_mul(6_364_136_223_846_793_005);
    STATE.set(state.wrapping_add(1_442_695_040_888_963_407));
    (STATE.get() >> 56) as u8
}
