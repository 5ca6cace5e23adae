//! The runs and the time to the first failure: `curfew explore`, against what people do without it,
//! which is to send the signal at a random time and try again. Both use one job, on `dev` builds.

#[path = "../tests/command/explore_rust/catalogue.rs"]
mod catalogue;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use catalogue::{Program, programs, workspace};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;
use serde_json::Value;

const SEEDS: u64 = 5;
/// The signal comes up to this long after the program is ready.
const LATEST_SIGNAL: Duration = Duration::from_millis(50);
/// A program that is still there after this counts as hung. No fixed one takes a tenth of it.
const HUNG_AFTER: Duration = Duration::from_secs(2);
const GIVE_UP_AFTER: Duration = Duration::from_secs(60);
const RUNS_FOR_SPEED: u32 = 3000;

fn main() {
    let all = ["plain", "libraries"].into_iter().flat_map(programs);
    let bugs: Vec<_> = all.filter(|program| program.verdict.is_some()).collect();
    let built = cargo_target().join("uninstrumented");
    let mut build = Command::new("cargo");
    build.args(["build", "--quiet", "--locked", "-p", "plain", "-p", "libraries", "--target-dir"]);
    assert!(build.arg(&built).current_dir(workspace()).status().unwrap().success());

    println!(
        "| bug | explore: runs | seconds | runs a CPU second | at random: runs | seconds | ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for bug in &bugs {
        let (runs, seconds) = first_failure(bug);
        let speed = speed(bug);
        let started = Instant::now();
        let (peer_runs, is_found) = at_random(bug, &built.join("debug").join(&bug.name));
        let (peer_seconds, over) =
            (started.elapsed().as_secs_f64(), if is_found { "" } else { "over " });
        println!(
            "| `{}` | {runs} | {seconds:.3} | {speed:.0} | {over}{peer_runs} | {over}{peer_seconds:.2} | {over}{:.0} |",
            bug.name,
            peer_seconds / seconds
        );
    }
}

fn cargo_target() -> PathBuf {
    env!("CARGO_TARGET_TMPDIR").into()
}

fn options(program: &Program) -> Vec<String> {
    shlex::split(&program.options).unwrap()
}

fn values<'a>(options: &'a [String], flag: &str) -> Vec<&'a str> {
    options.chunks(2).filter(|pair| pair[0] == flag).map(|pair| pair[1].as_str()).collect()
}

/// The report's entry.
fn explore(program: &Program, options: &[String], more: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew"));
    command.args([
        "explore",
        "--level",
        "threads",
        "--json",
        "--jobs",
        "1",
        "--bin",
        &program.name,
    ]);
    command.args(options).args(more.split(' '));
    let output = command.current_dir(workspace()).env("CARGO_TARGET_DIR", cargo_target()).output();
    serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["entries"][0].take()
}

/// The medians of the runs and the seconds.
fn first_failure(bug: &Program) -> (u64, f64) {
    let (mut runs, mut seconds) = (Vec::new(), Vec::new());
    for seed in 1..=SEEDS {
        let entry = explore(bug, &options(bug), &format!("--seed {seed}"));
        assert_eq!(entry["verdict"], "fail", "{}", bug.name);
        runs.push(entry["coverage"]["executions"].as_u64().unwrap());
        seconds.push(entry["coverage"]["seconds_to_failure"].as_f64().unwrap());
    }
    runs.sort();
    seconds.sort_by(f64::total_cmp);
    (runs[runs.len() / 2], seconds[seconds.len() / 2])
}

/// Of the fixed program with no check, over the CPU time of the whole command.
fn speed(bug: &Program) -> f64 {
    let cpu_seconds = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let options = options(bug);
    let unchecked = options.chunks(2).filter(|pair| pair[0] != "--check").flatten().cloned();
    let before = cpu_seconds();
    let entry =
        explore(bug, &Vec::from_iter(unchecked), &format!("--runs {RUNS_FOR_SPEED} -- fixed"));
    assert_eq!(entry["verdict"], "pass", "{}", bug.name);
    f64::from(RUNS_FOR_SPEED) / (cpu_seconds() - before)
}

/// How many runs it made, and whether the last one failed.
fn at_random(bug: &Program, executable: &Path) -> (u64, bool) {
    let (options, started) = (options(bug), Instant::now());
    let mut random = fastrand::Rng::with_seed(1);
    let mut runs = 0;
    while started.elapsed() < GIVE_UP_AFTER {
        runs += 1;
        if !survives(executable, &options, &mut random) {
            return (runs, true);
        }
    }
    (runs, false)
}

fn survives(executable: &Path, options: &[String], random: &mut fastrand::Rng) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(executable);
    command.current_dir(&folder).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let (mut pipe, mut output) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    for text in values(options, "--after") {
        while !output.contains(text) {
            assert!(pipe.read_line(&mut output).unwrap() > 0, "it never printed `{text}`");
        }
    }
    for _ in 0..values(options, "--signal").len().max(1) {
        thread::sleep(LATEST_SIGNAL.mul_f64(random.f64()));
        // The child is not reaped yet, so the id is still its own.
        kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGTERM).unwrap();
    }
    if !ends_without_panic(&mut child) {
        return false;
    }
    pipe.read_to_string(&mut output).unwrap();
    values(options, "--check").iter().all(|check| passes(check, folder.path(), &output))
}

fn ends_without_panic(child: &mut Child) -> bool {
    const PANICKED: i32 = 101;
    let started = Instant::now();
    while started.elapsed() < HUNG_AFTER {
        if let Some(status) = child.try_wait().unwrap() {
            return status.code() != Some(PANICKED)
                && status.signal() != Some(Signal::SIGABRT as i32);
        }
        thread::sleep(Duration::from_micros(200));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    false
}

fn passes(check: &str, folder: &Path, output: &str) -> bool {
    let (script, input) = ("nothing-lost.sh", folder.join("output"));
    fs::copy(workspace().join(script), folder.join(script)).unwrap();
    fs::write(&input, output).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", check]).current_dir(folder).stdin(File::open(input).unwrap());
    command.output().unwrap().status.success()
}
