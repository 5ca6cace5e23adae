//! A whole service: axum on the loopback interface, tracing-appender, and OpenTelemetry's batch
//! exporter, which runs on the executor and sends OTLP to a collector in the test.
//!
//! It is ended with eight requests in flight, in each way and on both kinds of executor. Every answer,
//! log line and span has to arrive, where none does after a plain `block_on`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, future, thread};

use axum::Router;
use axum::extract::Path;
use axum::routing::{get, post};
use curfew::tokio::DRAIN_STAGE;
use nix::sys::signal::Signal::SIGTERM;
use opentelemetry::global;
use opentelemetry::trace::Tracer;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig};
use opentelemetry_sdk::trace::SdkTracerProvider;
use opentelemetry_sdk::trace::span_processor_with_async_runtime::BatchSpanProcessor;
use tokio::net::TcpListener;

use crate::harness::{Child, Program, pause, program};
use crate::{FLAVOURS, executor};

tests![
    nothing_is_lost_at_a_signal,
    nothing_is_lost_at_a_signal_with_the_server_in_main,
    nothing_is_lost_at_an_exit_request,
    nothing_is_lost_when_main_returns,
    nothing_is_lost_when_main_panics,
    under_tokios_own_main_the_spans_are_lost,
];

const RUNS: usize = 20;
const REQUESTS: usize = 8;

fn start_telemetry() {
    let rt = curfew::runtime();
    let (writer, guard) = tracing_appender::non_blocking(File::create("log").unwrap());
    tracing_subscriber::fmt().with_writer(writer).init();
    rt.add_hook_in_stage(1, "log", |_| drop(guard)).unwrap();

    let exporter = SpanExporter::builder().with_http().with_protocol(Protocol::HttpJson);
    let exporter = exporter.with_endpoint(env::var("COLLECTOR").unwrap()).build().unwrap();
    let batches = BatchSpanProcessor::builder(exporter, opentelemetry_sdk::runtime::Tokio).build();
    let provider = SdkTracerProvider::builder().with_span_processor(batches).build();
    global::set_tracer_provider(provider.clone());
    rt.add_fallible_hook("spans", move |_| provider.shutdown()).unwrap();
}

/// Each request is still in flight when shutdown begins.
async fn answer(Path(number): Path<usize>) -> String {
    let _span = global::tracer("service").start(format!("span {number}."));
    println!("accepted");
    curfew::runtime().shutdown_begun().await;
    tokio::time::sleep(Duration::from_millis(10)).await;
    tracing::info!("line {number}.");
    format!("answer {number}.")
}

async fn serve(how: &str) -> io::Result<()> {
    start_telemetry();
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let router = Router::new().route("/{number}", get(answer));
    let server = axum::serve(listener, router).with_graceful_shutdown(curfew::tokio::shutdown());
    if how.starts_with("inline") {
        println!("{address}");
        return server.await;
    }
    let server = tokio::spawn(server.into_future());
    curfew::runtime()
        .add_async_hook_in_stage(DRAIN_STAGE, "server", async |_| server.await)
        .unwrap();
    println!("{address}");
    if !how.starts_with("signal") {
        tokio::task::spawn_blocking(pause).await?;
    }
    match how.split(' ').next().unwrap() {
        "return" => return Ok(()),
        "panic" => panic!("on purpose"),
        "request" => curfew::runtime().request_exit(4).unwrap(),
        _ => {}
    }
    curfew::tokio::shutdown().await;
    Ok(())
}

/// Gives the address for spans, and the bodies that arrive there.
fn start_collector() -> (String, mpsc::Receiver<String>) {
    let (executor, (sender, bodies)) = (executor("current"), mpsc::channel());
    let listener = executor.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/v1/traces", listener.local_addr().unwrap());
    let collect = move |body: String| {
        sender.send(body).unwrap();
        future::ready("{}")
    };
    let server = axum::serve(listener, Router::new().route("/v1/traces", post(collect)));
    thread::spawn(move || executor.block_on(server.into_future()));
    (url, bodies)
}

/// How many of the requests have their answer, their line and their span.
fn run_once(
    program: &Program,
    how: &str,
    status: i32,
    collector: &(String, mpsc::Receiver<String>),
) -> [usize; 3] {
    let folder = tempfile::tempdir().unwrap();
    let mut command = program.command(how);
    let mut child = Child::spawn(command.current_dir(&folder).env("COLLECTOR", &collector.0));
    let address = child.line();
    let clients = Vec::from_iter((0..REQUESTS).map(|number| {
        let mut client = TcpStream::connect(&address).unwrap();
        write!(client, "GET /{number} HTTP/1.1\r\nHost: test\r\n\r\n").unwrap();
        child.expect("accepted");
        client
    }));
    if status == 143 {
        child.signal(SIGTERM);
    } else {
        child.proceed();
    }
    child.end().is(status, "");
    let answers: String =
        clients.iter().filter_map(|client| io::read_to_string(client).ok()).collect();
    let lines = fs::read_to_string(folder.path().join("log")).unwrap();
    let spans: String = collector.1.try_iter().collect();
    [("answer", answers), ("line", lines), ("span", spans)].map(|(kind, text)| {
        (0..REQUESTS)
            .filter(|number| text.matches(&format!("{kind} {number}.")).count() == 1)
            .count()
    })
}

fn assert_nothing_is_lost(how: &str, status: i32) {
    let program = program(|how| curfew::tokio::run(executor(how), serve(how)));
    let collector = start_collector();
    for flavour in FLAVOURS {
        for run in 1..=RUNS {
            let counts = run_once(&program, &format!("{how} {flavour}"), status, &collector);
            assert_eq!(counts, [REQUESTS; 3], "{flavour}, run {run}");
        }
    }
}

fn nothing_is_lost_at_a_signal() {
    assert_nothing_is_lost("signal", 143);
}

fn nothing_is_lost_at_a_signal_with_the_server_in_main() {
    assert_nothing_is_lost("inline", 143);
}

fn nothing_is_lost_at_an_exit_request() {
    assert_nothing_is_lost("request", 4);
}

fn nothing_is_lost_when_main_returns() {
    assert_nothing_is_lost("return", 0);
}

fn nothing_is_lost_when_main_panics() {
    assert_nothing_is_lost("panic", 101);
}

/// The same service, to show that the count can fall short. Its hooks fail, and the status says so.
fn under_tokios_own_main_the_spans_are_lost() {
    let program = program(|how| executor(how).block_on(serve(how)).unwrap());
    assert_eq!(run_once(&program, "return multi", 1, &start_collector()), [0; 3]);
}
