//! A signal for one thread stays with it while it blocks the signal, though `main` would take it.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use libc::*;

use crate::support::*;

static TAKER: AtomicI64 = AtomicI64::new(0);

extern "C" fn note_taker(_signal: c_int) {
    TAKER.store(call!(SYS_gettid), SeqCst);
}

pub fn run() {
    on_usr1(note_taker, 0);
    let ((tell, told), (resume, resumed)) = (mpsc::channel(), mpsc::channel());
    let worker = thread::spawn(move || {
        let open = mask(SIG_BLOCK, USR1);
        tell.send(call!(SYS_gettid)).unwrap();
        resumed.recv().unwrap();
        thread::sleep(Duration::from_millis(1));
        (TAKER.load(SeqCst), call!(SYS_ppoll, 0, 0, 0, &raw const open, 8))
    });
    let id = told.recv().unwrap();
    send_signal(id, SIGUSR1);
    resume.send(()).unwrap();
    show!(worker.join().unwrap(), TAKER.load(SeqCst) == id);
}
