//! More threads, handlers and timers, one after another, than the shim has room for at once.

use std::{process, thread};

use libc::*;

use crate::support::*;

const MANY: i64 = 5000;

pub fn run() {
    show!((0..MANY).map(|number| thread::spawn(move || number).join().unwrap()).sum::<i64>());
    on_usr1(count, 0);
    show!((0..MANY).map(|_| call!(SYS_kill, process::id(), SIGUSR1)).sum::<i64>(), handled());
    let timer = |_| call!(SYS_close, call!(SYS_timerfd_create, CLOCK_MONOTONIC));
    show!((0..MANY).map(timer).sum::<i64>());
}
