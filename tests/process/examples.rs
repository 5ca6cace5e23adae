//! The programs in `examples/`.

use std::env;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use nix::sys::signal::Signal::{SIGINT, SIGTERM};

use crate::hangs::without_positions;
use crate::harness::{Child, command};

tests![
    first_hook,
    first_hook_with_its_reader_gone,
    exit_or_halt,
    panic_in_main,
    tcp_server,
    deadline,
];

/// Builds the examples with the profile and the folder of this test, and gives their folder.
fn build() -> PathBuf {
    let this = env::current_exe().unwrap();
    let folder = this.ancestors().nth(2).unwrap();
    let profile = folder.file_name().unwrap().to_str().unwrap().replace("debug", "dev");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--examples", "--profile", &profile]);
    // `ci/targets` builds this package alone, a level further down, and has named the folder.
    if env::var_os("CARGO_BUILD_TARGET").is_some() {
        cargo.args(["--package", "curfew"]);
    } else {
        cargo.arg("--target-dir").arg(folder.parent().unwrap());
    }
    assert!(cargo.status().unwrap().success());
    folder.join("examples")
}

fn path_of(example: &str) -> PathBuf {
    // A plain `cargo test` has built them, but one that names this test has not.
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(build);
    FOLDER.join(example)
}

fn example(name: &str, arguments: &[&str]) -> Child {
    Child::spawn(command(path_of(name)).args(arguments))
}

fn first_hook() {
    let start = || {
        let mut child = example("first_hook", &[]);
        child.expect("press Enter or Ctrl-C");
        child
    };
    start().end_by(SIGINT).is(130, "stopping: SIGINT\n");
    let mut child = start();
    child.proceed();
    child.end().is(0, "stopping: process exit\n");
}

/// As when Ctrl-C has ended the `cat` of `first_hook | cat`.
fn first_hook_with_its_reader_gone() {
    let child = Child::spawn_and_stop_reading(&mut command(path_of("first_hook")));
    assert_eq!(child.end_by(SIGINT).is(130, ""), "");
}

fn exit_or_halt() {
    example("exit_or_halt", &[]).end().is(3, "saved\n");
    example("exit_or_halt", &["halt"]).end().is(4, "");
}

fn panic_in_main() {
    let expected = "main is gone, and the worker finishes its job\n\
                    stopping: natural end after a panic\n";
    assert!(example("panic_in_main", &[]).end().is(1, expected).contains("main gives up"));
}

fn tcp_server() {
    let mut server = example("tcp_server", &[]);
    let address = server.line().replace("listening on ", "");
    let mut client = TcpStream::connect(&address).unwrap();
    let mut echo = |text: &[u8; 5]| {
        let mut answer = [0; 5];
        client.write_all(text).unwrap();
        client.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, text);
    };
    echo(b"early");
    server.signal(SIGTERM);
    server.expect("draining");
    assert!(TcpStream::connect(&address).is_err());
    echo(b"later");
    drop(client);
    server.end().is(143, "drained\nclosing the log\n");
}

fn deadline() {
    let report = without_positions(&example("deadline", &[]).end().is(70, ""));
    let expected = r#"curfew: shutdown took over 200ms; halting with status 70
phase Hooks, slot 1, begun by exit(2) on "main"
  hook "save" waits for lock "config" at examples/deadline.rs, which "main" took at examples/deadline.rs
    "main" waits for the hooks at examples/deadline.rs
    which leads back to "save": a deadlock
"#;
    assert!(report.contains(expected), "{report}");
}
