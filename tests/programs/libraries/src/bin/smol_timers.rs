//! Sound: smol's reactor, which makes its system calls without the C library and waits on a timerfd.
//! Options: --after ready --check 'grep -q finished'

use std::time::{Duration, Instant};

use async_io::Timer;
use async_signal::{Signal, Signals};
use futures_lite::StreamExt;

fn main() {
    async_io::block_on(async {
        let mut signals = Signals::new([Signal::Term]).unwrap();
        println!("ready");
        signals.next().await;
        let started = Instant::now();
        Timer::after(Duration::from_secs(20)).await;
        assert!(started.elapsed() >= Duration::from_secs(20));
        println!("finished");
    });
}
