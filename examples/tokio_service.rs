//! Tokio keeps `main`. Its tasks await the shutdown, and a hook holds the process until they end.

use std::error::Error;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let rt = curfew::install()?;
    // Nothing is ever sent: the hook returns when the last sender is dropped.
    let (busy, mut all_done) = mpsc::channel::<()>(1);
    rt.add_hook("wait for the tasks", move |_| {
        all_done.blocking_recv();
        println!("all tasks are done");
    })?;

    let mut tasks = JoinSet::new();
    for number in 1..=2 {
        tasks.spawn(work(number, busy.clone()));
    }
    drop(busy);
    println!("serving until Ctrl-C");
    tasks.join_all().await;
    Ok(())
}

async fn work(number: u32, _busy: mpsc::Sender<()>) {
    let cause = loop {
        tokio::select! {
            cause = curfew::runtime().shutdown_begun() => break cause,
            () = tokio::time::sleep(Duration::from_secs(60)) => println!("task {number} ticks"),
        }
    };
    // Stands for asynchronous clean-up.
    tokio::time::sleep(Duration::from_millis(20)).await;
    println!("task {number} stopped for {cause}");
}
