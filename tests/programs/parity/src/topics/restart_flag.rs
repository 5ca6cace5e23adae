//! Whether a call is restarted depends on the action at delivery, whatever the handler then sets.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use libc::*;

use crate::support::*;

static WRITING_END: AtomicI32 = AtomicI32::new(0);

/// It gives a restarted read something to return.
extern "C" fn set_flags<const FLAGS: c_int>(_signal: c_int) {
    on_usr1(count, FLAGS);
    put(WRITING_END.load(SeqCst), b"a");
}

pub fn run() {
    show!(read_under(set_flags::<SA_RESTART>, 0), read_under(set_flags::<0>, SA_RESTART));
}

fn read_under(handler: extern "C" fn(c_int), flags: c_int) -> i64 {
    let ([from, to], mut byte) = (new_pipe(), 0_u8);
    WRITING_END.store(to, SeqCst);
    on_usr1(handler, flags);
    interrupted(|| call!(SYS_read, from, &raw mut byte, 1))
}
