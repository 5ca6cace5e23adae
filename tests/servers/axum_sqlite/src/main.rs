//! Takes orders over HTTP, and leaves it to one thread to store them, as SQLite has one writer.

use std::error::Error;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{env, io, thread};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use rusqlite::Connection;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

fn main() -> Result<(), Box<dyn Error>> {
    let fixed = env::args().next_back().is_some_and(|last| last == "fixed");
    let database = Connection::open("orders.db")?;
    database.execute_batch("PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS orders (id)")?;

    let (queue, orders) = mpsc::channel();
    let writer = thread::spawn(move || store(&database, orders));
    serve(queue)?;
    if fixed {
        // Every sender went with the runtime, so the writer ends once the queue is empty.
        writer.join().expect("the writer panicked")?;
    }
    Ok(())
}

#[tokio::main(worker_threads = 2)]
async fn serve(queue: Sender<u32>) -> io::Result<()> {
    let mut term = signal(SignalKind::terminate())?;
    let app = Router::new().route("/{id}", post(take_order)).with_state(queue);
    let listener = TcpListener::bind("127.0.0.1:18080").await?;
    axum::serve(listener, app)
        .with_graceful_shutdown(async move {
            term.recv().await;
        })
        .await
}

async fn take_order(
    State(queue): State<Sender<u32>>,
    Path(id): Path<u32>,
) -> Result<String, StatusCode> {
    queue.send(id).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
    Ok(format!("ack {id}\n"))
}

fn store(database: &Connection, orders: Receiver<u32>) -> rusqlite::Result<()> {
    for id in orders {
        database.execute("INSERT INTO orders VALUES (?1)", [id])?;
    }
    Ok(())
}
