//! Bug: axum's graceful shutdown waits for the response, and not for the task that a handler spawned.
//! Options: --after listening --check ./nothing-lost.sh
//! Verdict: the check fails

use std::time::Duration;

use axum::Router;
use axum::routing::post;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};

async fn client() -> std::io::Result<()> {
    loop {
        let mut stream = TcpStream::connect("127.0.0.1:3917").await?;
        stream
            .write_all(b"POST /orders HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n\r\n")
            .await?;
        stream.read_to_end(&mut Vec::new()).await?;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

#[tokio::main]
async fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let order = move || async move {
        let stored = tokio::spawn(async {
            // The write fails if the runtime is already stopping.
            if tokio::fs::write("order", "tea").await.is_ok() {
                println!("done");
            }
        });
        if is_fixed {
            stored.await.unwrap();
        }
        println!("accepted");
    };
    let mut term = signal(SignalKind::terminate()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:3917").await.unwrap();
    println!("listening");
    tokio::spawn(client());
    let server = axum::serve(listener, Router::new().route("/orders", post(order)));
    server.with_graceful_shutdown(async move { _ = term.recv().await }).await.unwrap();
}
