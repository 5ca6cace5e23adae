//! Bug: the notification can come between the task's look at the flag and its wait.
//! Options: --after ready
//! Verdict: never ends

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

static STOP: AtomicBool = AtomicBool::new(false);
static WOKEN: Notify = Notify::const_new();

#[tokio::main(worker_threads = 2)]
async fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let mut term = signal(SignalKind::terminate()).unwrap();
    println!("ready");
    let flusher = tokio::spawn(async {
        if !STOP.load(SeqCst) {
            WOKEN.notified().await;
        }
        println!("flushed");
    });
    term.recv().await;
    STOP.store(true, SeqCst);
    if is_fixed {
        WOKEN.notify_one();
    } else {
        WOKEN.notify_waiters();
    }
    flusher.await.unwrap();
}
