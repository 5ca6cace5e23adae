//! Faults that come at one exact call of the C library.
//!
//! These functions take the place of glibc's in this whole binary, and pass each call on unless a child
//! has armed them.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use nix::errno::Errno;

use crate::harness::{Status, idle, program};

tests![
    a_signal_after_any_sigaction_of_install_ends_the_process,
    two_hooks_meet_though_one_worker_cannot_be_created,
    an_interrupted_report_is_still_written,
];

/// Fires at the call that brings it to zero.
struct Fuse(AtomicUsize);

impl Fuse {
    fn arm(&self, calls: &str) {
        self.0.store(calls.parse().unwrap(), SeqCst);
    }

    fn fires(&self) -> bool {
        self.0.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) == Ok(1)
    }
}

static TERM_AFTER_SIGACTION: Fuse = Fuse(AtomicUsize::new(0));
static FAILED_PTHREAD_CREATE: Fuse = Fuse(AtomicUsize::new(0));
static INTERRUPTED_POLL: Fuse = Fuse(AtomicUsize::new(0));

unsafe extern "C" {
    fn __sigaction(signal: c_int, new: *const c_void, old: *mut c_void) -> c_int;
    fn __poll(files: *mut c_void, count: libc::nfds_t, milliseconds: c_int) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: *const c_void, old: *mut c_void) -> c_int {
    // SAFETY: the arguments are the caller's.
    let status = unsafe { __sigaction(signal, new, old) };
    if TERM_AFTER_SIGACTION.fires() {
        signal_hook::low_level::raise(libc::SIGTERM).unwrap();
    }
    status
}

#[unsafe(no_mangle)]
unsafe extern "C" fn poll(files: *mut c_void, count: libc::nfds_t, milliseconds: c_int) -> c_int {
    if INTERRUPTED_POLL.fires() {
        Errno::EINTR.set();
        return -1;
    }
    // SAFETY: the arguments are the caller's.
    unsafe { __poll(files, count, milliseconds) }
}

type Pointer = *mut c_void;

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: Pointer,
    options: Pointer,
    body: Pointer,
    argument: Pointer,
) -> c_int {
    type Create = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> c_int;
    if FAILED_PTHREAD_CREATE.fires() {
        return libc::EAGAIN;
    }
    // SAFETY: the next function of this name is glibc's, and the arguments are the caller's.
    unsafe {
        let create = libc::dlsym(libc::RTLD_NEXT, c"pthread_create".as_ptr());
        mem::transmute::<Pointer, Create>(create)(thread, options, body, argument)
    }
}

fn a_signal_after_any_sigaction_of_install_ends_the_process() {
    let program = program(|calls| {
        TERM_AFTER_SIGACTION.arm(calls);
        curfew::install().unwrap();
        if TERM_AFTER_SIGACTION.0.swap(0, SeqCst) == 0 {
            idle()
        }
    });
    // Status 0 means that `install` made fewer calls.
    let ends = (1..).map(|calls| program.run(&calls.to_string()).status);
    let mut ends = Vec::from_iter(ends.take_while(|status| *status != Status::Code(0)));
    ends.dedup();
    assert_eq!(ends, [Status::Killed(libc::SIGTERM), Status::Code(143)]);
}

fn two_hooks_meet_though_one_worker_cannot_be_created() {
    let program = program(|calls| {
        let barrier = Arc::new(Barrier::new(2));
        for barrier in [Arc::clone(&barrier), barrier] {
            let meet = move |_| {
                barrier.wait();
                println!("met");
            };
            curfew::runtime().add_hook("meet", meet).unwrap();
        }
        FAILED_PTHREAD_CREATE.arm(calls);
    });
    for calls in ["1", "2"] {
        program.run(calls).is(0, "met\nmet\n");
    }
}

fn an_interrupted_report_is_still_written() {
    let program = program(|_| {
        let rt = curfew::runtime();
        rt.set_deadline(Duration::from_millis(1), 70).unwrap();
        rt.add_hook("stuck", |_| idle()).unwrap();
        INTERRUPTED_POLL.arm("1");
    });
    assert!(program.run("").is(70, "").starts_with("curfew: shutdown took over 1ms"));
}
