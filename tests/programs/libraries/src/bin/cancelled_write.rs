//! Bug: `select!` drops a future that has taken a job and not yet written it.
//! Options: --after ready --check ./nothing-lost.sh
//! Verdict: the check fails

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

async fn store(job: u32) {
    println!("accepted {job}");
    tokio::fs::write("job", job.to_string()).await.unwrap();
    println!("done {job}");
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let mut term = signal(SignalKind::terminate()).unwrap();
    let mut ticks = tokio::time::interval(Duration::from_millis(200));
    println!("ready");
    for job in 0.. {
        let next = async {
            ticks.tick().await;
            if !is_fixed {
                store(job).await;
            }
        };
        tokio::select! {
            _ = term.recv() => break,
            () = next => {}
        }
        if is_fixed {
            store(job).await;
        }
    }
}
