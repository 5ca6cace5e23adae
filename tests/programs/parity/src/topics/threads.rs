//! Futexes, the end of a thread, and what a thread may ask of the machine.

use std::ptr;

use libc::*;

use crate::support::*;

pub fn run() {
    futexes();
    extern "C" fn leave(_: *mut c_void) -> *mut c_void {
        call!(SYS_exit);
        unreachable!()
    }
    let (mut thread, null) = (0, ptr::null_mut());
    // SAFETY: the thread uses nothing, and is joined once.
    show!(unsafe { pthread_create(&mut thread, ptr::null(), leave, null) });
    // SAFETY: the thread has been started.
    show!(unsafe { pthread_join(thread, ptr::null_mut()) }, call!(SYS_sched_yield));

    let (mut set, mut random) = ([0_u64; 128], [0_u8; 33]);
    show!(call!(SYS_sched_getaffinity, 0, 1024, &raw mut set) % 8, set != [0; 128]);
    show!(call!(SYS_sched_getaffinity, 0, 4, &raw mut set));
    show!(call!(SYS_sched_setaffinity, 0, 1024, &raw const set));
    show!(call!(SYS_getrandom, &raw mut random, 32), random != [0; 33], random[32]);
}

fn futexes() {
    let (value, timeout) = (7_u32, MILLISECOND);
    let (word, timeout) = (&raw const value as usize, &raw const timeout);
    show!(call!(SYS_futex, word, FUTEX_WAIT, 8), call!(SYS_futex, word, FUTEX_WAIT, 7, timeout));
    show!(call!(SYS_futex, word, FUTEX_WAKE, 1));
    let mut woken = [0; 2];
    let wake =
        || woken = [1, 2].map(|bits| call!(SYS_futex, word, FUTEX_WAKE_BITSET, 9, 0, 0, bits));
    show!(when_blocked(|| call!(SYS_futex, word, FUTEX_WAIT_BITSET, 7, 0, 0, 2), wake), woken);
    on_usr1(count, 0);
    show!(interrupted(|| call!(SYS_futex, word, FUTEX_WAIT, 7)), handled());
}
