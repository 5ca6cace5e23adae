//! Sound: it needs no handler. When it dies, its child reads the end of the pipe and finishes the file.
//! Options: --after ready --check 'gzip -t log.gz'

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

fn main() {
    let log = File::create("log.gz").unwrap();
    #[expect(clippy::zombie_processes, reason = "the child is meant to outlive it")]
    let gzip = Command::new("gzip").stdin(Stdio::piped()).stdout(log).spawn().unwrap();
    let mut pipe = gzip.stdin.unwrap();
    println!("ready");
    loop {
        writeln!(pipe, "a line").unwrap();
        thread::sleep(Duration::from_millis(20));
    }
}
