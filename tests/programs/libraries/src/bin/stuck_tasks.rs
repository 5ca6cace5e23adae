//! After TERM, one task blocks its thread with a lock in its hands, and `main` never returns. Its tests
//! find a line by the word in the comment at its end. The argument `current` gives it one thread.

use std::future::pending;
use std::hint::black_box;
use std::sync::Mutex;
use std::thread;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

static ORDERS: Mutex<u32> = Mutex::new(0);

async fn keep_lock(has_lock: oneshot::Sender<()>) {
    let _orders = ORDERS.lock().unwrap();
    has_lock.send(()).unwrap();
    loop {
        thread::park(); // park
    }
}

async fn run() {
    let mut term = signal(SignalKind::terminate()).unwrap();
    for _ in 0..100 {
        tokio::spawn(pending::<()>()); // crowd
    }
    println!("ready");
    term.recv().await;
    let (has_lock, hears_of_lock) = oneshot::channel();
    tokio::spawn(keep_lock(has_lock)); // keeper
    hears_of_lock.await.unwrap(); // hears
    tokio::spawn(async { *ORDERS.lock().unwrap() += 1 }); // lock
    pending::<()>().await; // pending
}

#[tokio::main(flavor = "current_thread")]
async fn on_one_thread() {
    run().await;
}

#[tokio::main(worker_threads = 2)]
async fn on_workers() {
    // Tokio puts so large a future in a box.
    let buffer = [0_u8; 1 << 15];
    run().await;
    black_box(&buffer);
}

fn main() {
    if std::env::args().any(|word| word == "current") { on_one_thread() } else { on_workers() }
}
