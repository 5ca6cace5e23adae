//! Sound: it drains for a number of the processor's ticks, as programs on `quanta` do.
//! Options: --after ready

use std::arch::x86_64::_rdtsc;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn ticks() -> u64 {
    // SAFETY: reading the counter has no effect.
    unsafe { _rdtsc() }
}

fn main() {
    let (stop, stopped) = mpsc::channel();
    ctrlc::set_handler(move || _ = stop.send(())).unwrap();
    println!("ready");
    stopped.recv().unwrap();
    let start = ticks();
    while ticks() - start < 2_000_000_000 {
        thread::sleep(Duration::from_millis(500));
    }
}
