//! What the sandbox of `curfew explore` costs: the CPU time of a whole execution of a program that does
//! next to nothing, against a plain run of it. The sandbox costs less than the difference.
//!
//! The kernel takes namespaces down in threads of its own, so the time is the whole machine's. Run it
//! on an idle one.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

const RUNS: u32 = 3000;
const CHORES: [(&str, &[&str]); 3] = [
    ("waits", &[]),
    ("writes a file", &["writes", "file"]),
    ("listens and connects", &["serves", "127.0.0.1:0"]),
];

fn main() {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs/Cargo.toml");
    let (target, folder) = (Path::new(env!("CARGO_TARGET_TMPDIR")), tempfile::tempdir().unwrap());
    let run = |command: &mut Command| {
        command.arg("--manifest-path").arg(&manifest).args(["--bin", "chores"]);
        command.env("CARGO_TARGET_DIR", target).env("CARGO_TERM_QUIET", "true");
        command.current_dir(&folder).stdout(Stdio::null());
    };
    let mut build = Command::new("cargo");
    run(build.args(["build", "--locked", "--package", "plain"]));
    assert!(build.status().unwrap().success());

    println!(
        "| the program | ms for a plain run | ms for an execution | difference |\n|---|--:|--:|--:|"
    );
    for (name, arguments) in CHORES {
        let explore = |runs: u32| {
            let mut curfew = Command::new(env!("CARGO_BIN_EXE_curfew"));
            run(curfew.args([
                "explore",
                "--level=threads",
                "--after",
                "ready",
                "--jobs",
                "1",
                &format!("--runs={runs}"),
            ]));
            assert!(curfew.arg("--").args(arguments).status().unwrap().success());
        };
        explore(100);
        let sandboxed = millis_for_each(|| explore(RUNS));
        let plain = millis_for_each(|| {
            (0..RUNS)
                .for_each(|_| run_plain(&target.join("debug/chores"), arguments, folder.path()));
        });
        println!("| {name} | {plain:.2} | {sandboxed:.2} | {:.2} |", sandboxed - plain);
    }
}

fn run_plain(program: &Path, arguments: &[&str], folder: &Path) {
    let mut command = Command::new(program);
    let mut child =
        command.args(arguments).current_dir(folder).stdout(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(said.unwrap().unwrap(), "ready");
    child.kill().unwrap();
    child.wait().unwrap();
    fs::read_dir(folder).unwrap().for_each(|file| fs::remove_file(file.unwrap().path()).unwrap());
}

fn millis_for_each(all_runs: impl FnOnce()) -> f64 {
    let before = busy_millis();
    all_runs();
    (busy_millis() - before) / f64::from(RUNS)
}

/// The time in user mode, in the kernel and in interrupts, over all processors.
fn busy_millis() -> f64 {
    let table = fs::read_to_string("/proc/stat").unwrap();
    let ticks: Vec<f64> =
        table.split_whitespace().skip(1).take(7).map(|n| n.parse().unwrap()).collect();
    [0, 1, 2, 5, 6].map(|column| ticks[column]).iter().sum::<f64>() * 10.0
}
