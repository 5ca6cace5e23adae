//! It never ends after TERM, and has a task for each way of waiting. Its tests find a line by the
//! word in the comment at its end. The argument `current` gives it a runtime of one thread.

use std::future::pending;
use std::pin::Pin;
use std::sync::mpsc as std_mpsc;

use axum::{Router, routing::get};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, Semaphore, mpsc, oneshot};
use tokio::task::{JoinSet, LocalSet, spawn_blocking, spawn_local, yield_now};

static NEVER: Notify = Notify::const_new();
static PERMITS: Semaphore = Semaphore::const_new(0);
static HAS_REQUEST: Notify = Notify::const_new();

async fn outer() {
    yield_now().await;
    let boxed: Pin<Box<dyn Future<Output = ()> + Send>> = Box::pin(inner());
    boxed.await;
}

async fn inner() {
    NEVER.notified().await; // inner
}

/// It takes more steps than a trace keeps of one loop, and then waits with no step at all.
async fn count(mut numbers: mpsc::Receiver<u32>) {
    while numbers.recv().await.is_some() {}
    pending::<()>().await; // pending
}

async fn choose(mut numbers: mpsc::Receiver<u32>) {
    #[rustfmt::skip]
    tokio::select! { // select
        _ = numbers.recv() => {}
        () = inner() => {}
    };
}

async fn handle() {
    HAS_REQUEST.notify_one();
    NEVER.notified().await; // handler
}

async fn request() -> TcpStream {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let app = Router::new().route("/", get(handle));
    tokio::spawn(axum::serve(listener, app).into_future()); // serve
    client.write_all(b"GET / HTTP/1.1\r\nHost: here\r\n\r\n").await.unwrap();
    HAS_REQUEST.notified().await;
    client
}

async fn run() {
    let mut term = signal(SignalKind::terminate()).unwrap();
    let nested = tokio::spawn(outer()); // nested

    let (numbers, receiver) = mpsc::channel(1);
    tokio::spawn(count(receiver)); // count
    for number in 0..60 {
        numbers.send(number).await.unwrap();
    }
    drop(numbers);

    let (_silent, receiver) = mpsc::channel(1);
    tokio::spawn(choose(receiver)); // choose
    let mut set = JoinSet::new();
    for _ in 0..2 {
        set.spawn(async { drop(PERMITS.acquire().await) }); // set
    }
    let (_unused, blocked) = std_mpsc::channel::<()>();
    spawn_blocking(move || blocked.recv()); // blocking
    let (_unsent, answer) = oneshot::channel::<()>();
    spawn_local(async { answer.await.ok() }); // local
    let idle = LocalSet::new();
    idle.spawn_local(async { println!("polled") }); // unpolled
    idle.spawn_local(inner()).abort(); // gone
    tokio::spawn(async { println!("finished") }).await.unwrap(); // finished
    let aborted = tokio::spawn(inner()); // aborted
    let _client = request().await;

    println!("ready");
    term.recv().await;
    aborted.abort();
    nested.await.unwrap(); // join
}

fn main() {
    let mut builder = match std::env::args().nth(1).as_deref() {
        Some("current") => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    LocalSet::new().block_on(&builder.enable_all().build().unwrap(), run());
}
