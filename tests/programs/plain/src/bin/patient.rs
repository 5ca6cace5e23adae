//! Sound: it sleeps, spins, yields, watches the clock and waits with limits, and none is a hang.
//! Options: --after ready --check 'grep -q finished'

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Barrier, RwLock, mpsc};
use std::time::{Duration, Instant};
use std::{hint, thread};

static STOP: AtomicBool = AtomicBool::new(false);
static TURN: AtomicU32 = AtomicU32::new(0);

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        TURN.fetch_add(1, SeqCst);
    }
}

thread_local!(static FAREWELL: Farewell = const { Farewell });

fn main() {
    ctrlc::set_handler(|| STOP.store(true, SeqCst)).unwrap();
    println!("ready");
    while !STOP.load(SeqCst) {
        thread::park_timeout(Duration::from_secs(5));
    }
    let (barrier, table) = (Barrier::new(3), RwLock::new(0));
    thread::scope(|scope| {
        scope.spawn(|| {
            barrier.wait();
            while TURN.load(SeqCst) < 1 {
                hint::spin_loop();
            }
            *table.write().unwrap() += 1;
            TURN.store(2, SeqCst);
        });
        scope.spawn(|| {
            barrier.wait();
            TURN.store(1, SeqCst);
            while *table.read().unwrap() == 0 {
                thread::yield_now();
            }
        });
        barrier.wait();
    });
    thread::spawn(|| FAREWELL.with(|_| ())).join().unwrap();
    assert_eq!(TURN.load(SeqCst), 3, "a join comes after the thread's destructors");
    let started = Instant::now();
    while started.elapsed() < Duration::from_micros(200) {}
    let (_sender, never) = mpsc::channel::<()>();
    never.recv_timeout(Duration::from_secs(10)).unwrap_err();
    thread::sleep(Duration::from_secs(10));
    assert!(started.elapsed() >= Duration::from_secs(20));
    println!("finished");
}
