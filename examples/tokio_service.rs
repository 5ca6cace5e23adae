//! Tasks that stop when shutdown begins, and an asynchronous hook that runs after them.

use std::error::Error;
use std::io;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

fn main() -> io::Result<()> {
    curfew::tokio::run(tokio::runtime::Runtime::new()?, serve())
}

async fn serve() -> Result<(), Box<dyn Error>> {
    curfew::runtime().add_async_hook("flush", async |cause| {
        // Stands for asynchronous clean-up.
        tokio::time::sleep(Duration::from_millis(20)).await;
        println!("flushed after {cause}");
    })?;
    let mut tasks = JoinSet::new();
    for number in 1..=2 {
        tasks.spawn(work(number, curfew::tokio::token()));
    }
    println!("serving until Ctrl-C");
    tasks.join_all().await;
    Ok(())
}

async fn work(number: u32, stop: CancellationToken) {
    while stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(60))).await.is_some() {
        println!("task {number} ticks");
    }
    println!("task {number} stopped");
}
