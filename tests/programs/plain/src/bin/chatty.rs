//! Sound: within minutes it prints more than curfew keeps, which only a look ahead gets to see.
//! Options: --after ready

use std::thread;
use std::time::Duration;

fn main() {
    println!("ready");
    loop {
        println!("{}", "x".repeat(30_000));
        thread::sleep(Duration::from_millis(100));
    }
}
