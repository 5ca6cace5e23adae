//! Bug: a job on rayon's pool counts itself only when it starts, so the drain can see none.
//! Options: --after ready --check ./nothing-lost.sh
//! Verdict: the check fails

use std::thread;
use std::time::Duration;

use crossbeam_channel::{bounded, select, tick};
use parking_lot::{Condvar, Mutex};
use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

static RUNNING: Mutex<u32> = Mutex::new(0);
static FINISHED: Condvar = Condvar::new();

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let (stop, stopped) = bounded(1);
    let mut signals = Signals::new([SIGTERM]).unwrap();
    thread::spawn(move || stop.send(signals.forever().next()));
    let ticks = tick(Duration::from_millis(100));
    println!("ready");
    for job in 0.. {
        select! {
            recv(stopped) -> _ => break,
            recv(ticks) -> _ => println!("accepted {job}"),
        }
        if is_fixed {
            *RUNNING.lock() += 1;
        }
        rayon::spawn(move || {
            if !is_fixed {
                *RUNNING.lock() += 1;
            }
            println!("done {job}");
            *RUNNING.lock() -= 1;
            FINISHED.notify_all();
        });
    }
    FINISHED.wait_while(&mut RUNNING.lock(), |running| *running > 0);
}
