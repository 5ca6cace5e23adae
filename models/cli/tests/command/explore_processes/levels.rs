//! A Cargo target is explored at both levels, and the report has an entry for each.

use serde_json::Value;

use crate::Folder;

/// A race with no system call in it, a call that the level `threads` refuses, or a hang.
const MAIN: &str = r#"
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
static COUNT: AtomicU8 = AtomicU8::new(0);
fn add() { COUNT.store(COUNT.load(SeqCst) + 1, SeqCst) }
fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("races") => {
            let other = std::thread::spawn(add);
            add();
            other.join().unwrap();
            // A processor is seldom lost between two instructions, but that must not decide a test.
            assert!(COUNT.load(SeqCst) == 2 || !is_instrumented());
        }
        Some("replaces-itself") => _ = std::os::unix::process::CommandExt::exec(&mut std::process::Command::new("true")),
        Some("hangs") => loop { std::thread::park() },
        _ => println!("done"),
    }
}
fn is_instrumented() -> bool { std::env::args().next().unwrap().contains("curfew-explore") }
"#;

#[test]
fn threads_can_add_a_failure_and_cannot_take_a_verdict_away() {
    let folder = Folder::new()
        .with("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\"\n[workspace]\n")
        .with("src/main.rs", MAIN);
    let explore = |argument: &str, status| {
        let options =
            "--bin shop --signal none --runs 60 --json --junit report.xml --html report.html";
        let json = folder
            .run(&format!("unset CARGO_TARGET_DIR; curfew explore {options} -- {argument}"), status)
            .json();
        let of =
            |entry: &Value| format!("{} {}", entry["level"], entry["verdict"]).replace('"', "");
        json["entries"].as_array().unwrap().iter().map(of).collect::<Vec<_>>()
    };
    assert_eq!(explore("ends", 0), ["processes pass", "threads pass"]);
    assert_eq!(explore("races", 1), ["processes pass", "threads fail"]);
    assert_eq!(explore("hangs", 1), ["processes fail", "threads skipped"]);
    assert_eq!(explore("replaces-itself", 0), ["processes pass", "threads skipped"]);
    for form in ["report.xml", "report.html"] {
        assert!(folder.read(form).contains("could not be controlled"), "{form}");
    }
    assert!(folder.read("report.xml").contains("<skipped"));
}
