//! What an execution of a large Java server costs at the level `threads`, against its plain start.
//!
//! `cargo bench --bench java_servers -- NAME...` takes only those of `tests/java-servers`.

#[allow(dead_code, reason = "the programs with bugs are not measured")]
#[path = "../tests/explore_java/support.rs"]
mod support;

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use support::{Explored, command, java_with, timed};
use tempfile::TempDir;

const STARTS: usize = 5;
const RUNS: &str = "20";

/// Runs the server in a copy of its folder until it is ready, and kills it.
fn start(folder: &Path, java: &[String], ready: &str) {
    let copy = TempDir::new().unwrap();
    let mut cp = Command::new("cp");
    assert!(cp.arg("-R").arg(folder.join(".")).arg(copy.path()).status().unwrap().success());
    let (reader, writer) = io::pipe().unwrap();
    let mut jvm = (Command::new(&java[0]).args(&java[1..]).current_dir(&copy))
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let is_ready = BufReader::new(reader).lines().any(|line| line.unwrap().contains(ready));
    jvm.kill().and_then(|()| jvm.wait()).unwrap();
    assert!(is_ready, "{} has ended before it was ready", folder.display());
}

fn main() {
    let servers = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/java-servers");
    let mut names: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if names.is_empty() {
        let entries = fs::read_dir(&servers).unwrap().map(Result::unwrap);
        let folders = entries.filter(|entry| entry.path().is_dir());
        names = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
        names.sort();
    }
    let java = java_with(&["@arguments"]);
    println!("| server | CPU time of a plain start | of an execution | ratio | sites |");
    println!("|---|--:|--:|--:|--:|");
    for name in names {
        let folder = servers.join(&name);
        let ready = fs::read_to_string(folder.join("ready")).unwrap();
        let ready = ready.trim_end();
        let ((), plain) = timed(|| (0..STARTS).for_each(|_| start(&folder, &java, ready)));
        let options = ["--after", ready, "--allow", "idle", "--runs", RUNS, "--jobs", "1"];
        let mut search = command(&options, &java);
        search.current_dir(&folder);
        // The time includes the executions that are run a second time, which are not counted.
        let (explored, time) = timed(|| Explored::by(search).expect(3, &["ended too soon"]));
        let (plain, each) = (plain / STARTS as f64, time / explored.count("executions") as f64);
        let (ratio, sites) = (each / plain, explored.count("sites"));
        println!("| {name} | {plain:.2} s | {each:.2} s | {ratio:.1} | {sites} |");
    }
}
