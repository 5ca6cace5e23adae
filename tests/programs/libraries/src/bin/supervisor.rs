//! Sound: Tokio passes the end on to a child process, and waits for it with a limit.
//! Options: --after ready --check 'grep -q finished'

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main]
async fn main() {
    let mut term = signal(SignalKind::terminate()).unwrap();
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    println!("ready");
    term.recv().await;
    drop(child.stdin.take());
    let status = tokio::time::timeout(Duration::from_secs(5), child.wait()).await;
    assert!(status.unwrap().unwrap().success());
    println!("finished");
}
