//! `curfew explore` on the programs in `tests/servers`: what an execution costs against a plain run, and
//! how soon a bug is found against TERM at a random time. `ci/bench servers` builds them first.
//!
//! Each program's script runs `$CURFEW explore ...`. For the plain runs, this benchmark is that command:
//! it starts the same services, program, clients and check, with no sandbox and no tracer.

use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use curfew_process::{proc, sockets};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;
use serde_json::Value;
use wait4::Wait4;

/// Spring is left out, as a plain run would change its database for good.
const PROGRAMS: [&str; 13] = [
    "c_poll",
    "go_drain",
    "go_backoff",
    "go_redis",
    "axum_sqlite",
    "rust_lock",
    "py_torn",
    "py_redis",
    "py_prefork",
    "node_stream",
    "node_child",
    "sh_start",
    "java_http",
];
const RUNS: u32 = 100;
const PLAIN_RUNS: u32 = 10;
const TIME_AT_RANDOM: Duration = Duration::from_secs(15);
/// A plain run that takes longer counts as a hang, which favours it: curfew waits out 30 s.
const PATIENCE: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_micros(500);
const DELAY: &str = "MICROS_TO_SIGNAL";

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if arguments.first().is_some_and(|word| word == "explore") {
        return run_plainly(&arguments[1..]);
    }
    println!(
        "| program | plain run, ms | execution, ms | ratio | explore finds it in, s | at random, s |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for name in PROGRAMS {
        let plain: Vec<_> = (0..PLAIN_RUNS).map(|_| plainly(name, "fixed", None)).collect();
        assert!(plain.iter().all(|run| !run.has_failed), "{name}");
        let plain_cpu = plain.iter().map(|run| run.cpu).sum::<f64>() / f64::from(PLAIN_RUNS);
        let cpu = explore(name, "fixed", &format!("--runs {RUNS}")).cpu / f64::from(RUNS);
        let found = explore(name, "bug", "--seed 1").entry;
        assert_eq!(found["verdict"], "fail", "{name}");
        let seconds = found["coverage"]["seconds_to_failure"].as_f64().unwrap();
        let at_random =
            at_random(name, plain[0].busy).map_or("never".into(), |time| format!("{time:.1}"));
        let [plain_ms, ms] = [plain_cpu, cpu].map(|seconds| seconds * 1e3);
        println!(
            "| {name} | {plain_ms:.0} | {ms:.0} | {:.1} | {seconds:.1} | {at_random} |",
            cpu / plain_cpu
        );
    }
    for (name, grace) in [("node_stream", "30s"), ("node_stream", "1day"), ("go_backoff", "30s")] {
        let hang = explore(name, "bug", &format!("--grace {grace} --replay p1-e2")).entry;
        assert_eq!(hang["verdict"], "fail");
        println!(
            "{name} hangs, with a grace period of {grace}: {:.2} s",
            hang["seconds"].as_f64().unwrap()
        );
    }
    for name in ["c_poll", "axum_sqlite"] {
        let sweeps = [100, 150, 200, 300, 400]
            .map(|runs| move || explore(name, "fixed", &format!("--runs {runs}")));
        let is_whole = |it: &Explored| it.entry["coverage"]["whole_schedules"] == 1;
        match sweeps.into_iter().map(|sweep| sweep()).find(is_whole) {
            Some(it) => println!(
                "{name}: all {} points in {:.1} CPU s",
                it.entry["coverage"]["points"], it.cpu
            ),
            None => println!("{name}: not swept whole in 400 runs"),
        }
    }
    for runs in [500, 5000] {
        println!(
            "rust_lock, {runs} runs: {} MiB",
            explore("rust_lock", "fixed", &format!("--runs {runs}")).bytes >> 20
        );
    }
}

fn servers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/servers")
}

fn script(folder: &Path, variant: &str, curfew: &Path) -> Command {
    let mut command = Command::new("./explore");
    command.current_dir(folder).env("VARIANT", variant).env("CURFEW", curfew);
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

struct Explored {
    entry: Value,
    cpu: f64,
    bytes: u64,
}

fn explore(name: &str, variant: &str, options: &str) -> Explored {
    let mut command = script(&servers().join(name), variant, env!("CARGO_BIN_EXE_curfew").as_ref());
    let mut child = command
        .args(["--json", "--jobs", "1", "--level", "processes"])
        .args(options.split(' '))
        .spawn()
        .unwrap();
    let mut json: Value = serde_json::from_reader(child.stdout.take().unwrap()).unwrap();
    let usage = child.wait4().unwrap().rusage;
    Explored {
        entry: json["entries"][0].take(),
        cpu: (usage.utime + usage.stime).as_secs_f64(),
        bytes: usage.maxrss,
    }
}

struct Plain {
    cpu: f64,
    /// From when it was ready until its clients were done, and its whole time.
    busy: f64,
    seconds: f64,
    has_failed: bool,
}

fn plainly(name: &str, variant: &str, delay: Option<f64>) -> Plain {
    let copy = tempfile::tempdir().unwrap();
    assert!(
        Command::new("cp")
            .arg("-r")
            .arg(servers().join("."))
            .arg(copy.path())
            .status()
            .unwrap()
            .success()
    );
    let mut command = script(&copy.path().join(name), variant, &env::current_exe().unwrap());
    command.envs(delay.map(|delay| (DELAY, format!("{:.0}", delay * 1e6))));
    let said = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let numbers: Vec<f64> = said.split_whitespace().map(|word| word.parse().unwrap()).collect();
    Plain { cpu: numbers[0], busy: numbers[1], seconds: numbers[2], has_failed: numbers[3] > 0.0 }
}

/// The signal comes while the clients are at work, or just after.
fn at_random(name: &str, busy: f64) -> Option<f64> {
    let (mut random, mut seconds) = (fastrand::Rng::with_seed(1), 0.0);
    while seconds < TIME_AT_RANDOM.as_secs_f64() {
        let run = plainly(name, "bug", Some(random.f64() * busy * 1.2));
        seconds += run.seconds;
        if run.has_failed {
            return Some(seconds);
        }
    }
    None
}

fn until(limit: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > limit {
            return false;
        }
        thread::sleep(LOOK_EVERY);
    }
    true
}

fn id(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

fn listens(child: &Child) -> bool {
    let own: Vec<_> = proc::family(id(child)).into_iter().flat_map(sockets::of).collect();
    let mut tables = sockets::tables(Path::new("/proc/self")).flat_map(std::io::read_to_string);
    let is_own = |socket: sockets::Socket| socket.peer == 0 && own.contains(&socket.inode);
    !own.is_empty()
        && tables.any(|table| table.lines().filter_map(sockets::Socket::parse).any(is_own))
}

/// Prints the fields of a [`Plain`].
fn run_plainly(arguments: &[String]) {
    let (options, program) =
        arguments.split_at(arguments.iter().position(|word| word == "--").unwrap());
    let values = |flag| options.chunks(2).filter(move |pair| pair[0] == flag).map(|pair| &pair[1]);
    let (started, log) = (Instant::now(), tempfile::NamedTempFile::new().unwrap());
    let start = |command: &mut Command| {
        let output = || File::options().append(true).open(log.path()).unwrap();
        command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(output())
            .stderr(output())
            .spawn()
            .unwrap()
    };
    let shell = |line: &String| start(Command::new("sh").args(["-c", line]));
    let mut services: Vec<_> =
        values("--with").map(|line| shell(&format!("exec {line}"))).collect();
    assert!(services.iter().all(|service| until(PATIENCE, || listens(service))));
    let mut program = start(Command::new(&program[1]).args(&program[2..]));
    let is_ready = || match values("--after").next() {
        Some(text) => fs::read_to_string(log.path()).unwrap().contains(text),
        None => values("--client").next().is_none() || listens(&program),
    };
    assert!(until(PATIENCE * 10, is_ready));
    let (ready, mut clients): (_, Vec<_>) =
        (Instant::now(), values("--client").map(shell).collect());
    match env::var(DELAY) {
        Ok(micros) => thread::sleep(Duration::from_micros(micros.parse().unwrap())),
        // Where there are two, the first never ends.
        Err(_) => {
            _ = until(PATIENCE * 10, || {
                clients.last_mut().unwrap_or(&mut program).try_wait().unwrap().is_some()
            })
        }
    }
    let busy = ready.elapsed().as_secs_f64();
    if program.try_wait().unwrap().is_none() {
        kill(id(&program), Signal::SIGTERM).unwrap();
    }
    let has_ended = until(PATIENCE, || {
        program.try_wait().unwrap().is_some() && killpg(id(&program), None).is_err()
    });
    let is_sound = has_ended
        && program
            .wait()
            .is_ok_and(|it| matches!(it.code(), Some(0 | 143)) || it.signal() == Some(15));
    until(PATIENCE, || clients.iter_mut().all(|client| client.try_wait().unwrap().is_some()));
    let passes = |check: &String| {
        let mut command = Command::new("sh");
        command
            .args(["-c", check])
            .stdin(File::open(log.path()).unwrap())
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    };
    let has_failed = !(is_sound && values("--check").all(passes));
    for child in services.iter_mut().chain(&mut clients).chain([&mut program]) {
        _ = killpg(id(child), Signal::SIGKILL);
        child.wait().unwrap();
    }
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let cpu = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    println!("{cpu} {busy} {} {}", started.elapsed().as_secs_f64(), u8::from(has_failed));
}
