//! The library in real processes with the crates that services use, and beside its peers.

#[macro_use]
#[allow(dead_code)]
#[path = "../process/harness/mod.rs"]
mod harness;

mod abort;
mod drain;
mod entry;
mod peers;
mod tls;

fn main() -> std::process::ExitCode {
    harness::main(&[
        ("abort", abort::TESTS),
        ("drain", drain::TESTS),
        ("entry", entry::TESTS),
        ("peers", peers::TESTS),
        ("tls", tls::TESTS),
    ])
}

/// `text` names the flavour among other things.
fn executor(text: &str) -> tokio::runtime::Runtime {
    let mut builder = if text.contains("current") {
        tokio::runtime::Builder::new_current_thread()
    } else {
        tokio::runtime::Builder::new_multi_thread()
    };
    let workers = if text.contains("one worker") { 1 } else { 2 };
    builder.worker_threads(workers).enable_all().build().unwrap()
}

const FLAVOURS: [&str; 2] = ["current", "multi"];
