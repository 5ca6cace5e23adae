//! The time and memory of whole commands: how closely they keep to `--time`, `--memory` and a
//! signal, and how each reader and report grows at ten times its usual size. It fails if one does
//! not keep to its budget, or grows faster than its input.

#[path = "../tests/command/large.rs"]
mod large;

use std::fs;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use wait4::Wait4;

const BASE_MIB: f64 = 64.0;
/// The cap on every command's writable memory, past which it is killed.
const CAP_KIB: u32 = 1 << 20;
/// Ten times the input may cost this many times as much.
const MAX_GROWTH: f64 = 15.0;
/// Less CPU time than this is mostly noise.
const LEAST_SECONDS: f64 = 0.05;
const ALL_FORMS: &str = "--html out.html --junit out.xml";
const ADAPTER: &str = "-- \"$CURFEW\" adapter";

struct Folder(TempDir);

struct Cost {
    status: Option<i32>,
    seconds: f64,
    cpu_seconds: f64,
    mebibytes: f64,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn start(&self, arguments: &str) -> Child {
        let line = format!("ulimit -c 0; ulimit -d {CAP_KIB}; exec \"$CURFEW\" {arguments}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &line]).env("CURFEW", env!("CARGO_BIN_EXE_curfew")).current_dir(&self.0);
        shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    fn run(&self, arguments: &str) -> Cost {
        let started = Instant::now();
        let used = self.start(arguments).wait4().unwrap();
        Cost {
            status: used.status.code(),
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            mebibytes: used.rusage.maxrss as f64 / f64::from(1 << 20),
        }
    }
}

impl Cost {
    fn gave_a_verdict(&self) -> bool {
        matches!(self.status, Some(0 | 1 | 3))
    }
}

fn main() -> ExitCode {
    let folder = Folder::new();
    folder.write("marks", large::repeated("mark", 4096));
    folder.write("requests", large::repeated("request-exit 0", 4096));
    folder.write("stutter", large::stuttering_trace(104_000));
    folder.write("nevers", large::false_expectations(50_000));
    folder.write("daemons", large::daemons(127));
    for daemons in [5, 12, 40] {
        folder.write(&format!("ring{daemons}"), large::ring(daemons));
    }
    let kept = [budgets(&folder), signals(&folder), growth()];
    if kept.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn mark(is_kept: bool) -> &'static str {
    if is_kept { "" } else { " **too much**" }
}

fn budgets(folder: &Folder) -> bool {
    println!("| command | `--time` | took | `--memory` | peak MiB |\n|---|--:|--:|--:|--:|");
    let mut all_kept = true;
    for (command, seconds, mebibytes) in [
        ("judge marks stutter", 1, Some(64)),
        (&format!("check nevers {ALL_FORMS}"), 1, Some(64)),
        ("check daemons --engine spec", 5, Some(32)),
        ("check requests", 1, Some(64)),
        ("check ring5 ring12 ring40 --json", 5, Some(64)),
        (&format!("check --dialect all {ALL_FORMS}"), 5, Some(16)),
        ("outcomes ring12 --dialect all --tokens", 5, Some(256)),
        ("outcomes ring12 --engine exhaustive --json", 2, Some(16)),
        ("replay ring40 spec1.curfew.0000000000000000", 2, Some(256)),
        ("fuzz --runs 100000", 2, None),
        (&format!("fuzz --dialect jdk17 {ALL_FORMS}"), 2, None),
    ] {
        let memory =
            mebibytes.map(|mebibytes: u32| format!("--memory {mebibytes}")).unwrap_or_default();
        let cost = folder.run(&format!("{command} --time {seconds}s {memory}"));
        let is_kept = cost.gave_a_verdict()
            && cost.seconds <= f64::from(seconds + 1)
            && cost.mebibytes <= 1.25 * f64::from(mebibytes.unwrap_or(0)) + BASE_MIB;
        let (took, peak) = (cost.seconds, cost.mebibytes);
        let memory = mebibytes.map(|mebibytes| mebibytes.to_string()).unwrap_or_default();
        println!(
            "| `{command}` | {seconds} s | {took:.2} s | {memory} | {peak:.0}{} |",
            mark(is_kept)
        );
        all_kept &= is_kept;
    }
    all_kept
}

fn signals(folder: &Folder) -> bool {
    println!("\n| command | longest from INT, TERM or QUIT to its end |\n|---|--:|");
    let mut all_kept = true;
    for command in [
        "check ring40",
        "export out ring40",
        &format!("conform ring12 ring40 --runs 999 {ADAPTER}"),
        &format!("conform ring40 --runs 1 --fit {ALL_FORMS} {ADAPTER}"),
        "fuzz --dialect jdk17",
        &format!("fuzz {ADAPTER}"),
    ] {
        let delay = |signal| {
            let mut child = folder.start(command);
            std::thread::sleep(Duration::from_millis(700));
            let sent = Instant::now();
            kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
            assert_eq!(child.wait().unwrap().code(), None, "{command} ended by itself");
            sent.elapsed()
        };
        let delays = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGQUIT].map(delay);
        let longest = delays.into_iter().max().unwrap().as_secs_f64();
        println!("| `{command}` | {longest:.2} s{} |", mark(longest <= 1.0));
        all_kept &= longest <= 1.0;
    }
    all_kept
}

/// `scale` times the usual size of each input.
fn inputs(scale: usize) -> Folder {
    let folder = Folder::new();
    for copy in 0..scale {
        for case in curfew_corpus::built_in() {
            // Their searches would hide the cost of reading and reporting.
            if case.file.topic.as_deref() != Some("crowds") {
                folder.write(&format!("corpus/{}-{copy}.litmus", case.file.name), case.file.text);
            }
        }
        folder.run(&format!("fuzz --seed {copy} --cases 300 --runs 1 --dialect jdk17 --shrink-time 0s --out shards/{copy}"));
    }
    let lines = (1..=400 * scale).map(|step| format!("main {step} ok\n"));
    folder.write("marks", large::repeated("mark", 400 * scale));
    folder.write("trace", lines.collect::<String>() + "end exit 1\n");
    folder.write("nevers", large::false_expectations(10 * scale));
    folder.write("known", large::stale_failures(200 * scale));
    let traces: Vec<_> = (0..1000 * scale).map(|n| format!("main 1 ok\nend exit {n}\n")).collect();
    folder.write(
        "traces/two-exits.json",
        serde_json::json!({"version": 1, "traces": {"old": traces}}).to_string(),
    );
    folder
}

fn growth() -> bool {
    println!(
        "\n| what | usual size | CPU | peak MiB | ten times: CPU | peak MiB |\n|---|---|--:|--:|--:|--:|"
    );
    let (usual, tenfold) = (inputs(1), inputs(10));
    let check = "check corpus --engine spec";
    let mut all_kept = true;
    for (what, size, command) in [
        ("reading scenarios", "the corpus", "list corpus --json"),
        ("`check`, as text", "the corpus", &format!("{check} --verbose")),
        ("as JSON", "the corpus", &format!("{check} --json")),
        ("as JUnit", "the corpus", &format!("{check} --junit out.xml")),
        ("as HTML", "the corpus", &format!("{check} --html out.html")),
        ("`export`", "the corpus", "export out corpus"),
        (
            "`conform`, in every form",
            "the corpus",
            &format!("conform corpus --runs 1 --json {ALL_FORMS} -- sh -c 'echo main 1 ok'"),
        ),
        ("broken expectations", "10", &format!("check nevers --engine spec {ALL_FORMS}")),
        ("a trace that is refused", "400 lines", "judge marks trace"),
        (
            "known failures",
            "200 lines",
            &format!("conform two-exits --runs 1 --known-failures known {ALL_FORMS} {ADAPTER}"),
        ),
        (
            "recorded traces",
            "1,000",
            &format!("conform two-exits --runs 1 --record traces {ADAPTER}"),
        ),
        (
            "`fuzz merge`, in every form",
            "1 shard",
            &format!("fuzz merge shards/* --json --markdown out.md {ALL_FORMS}"),
        ),
    ] {
        let (small, large) = (usual.run(command), tenfold.run(command));
        let is_kept = small.gave_a_verdict()
            && large.gave_a_verdict()
            && large.cpu_seconds <= MAX_GROWTH * small.cpu_seconds.max(LEAST_SECONDS)
            && large.mebibytes <= MAX_GROWTH * small.mebibytes;
        let [small, large] =
            [small, large].map(|c| format!("{:.2} s | {:.0}", c.cpu_seconds, c.mebibytes));
        println!("| {what} | {size} | {small} | {large}{} |", mark(is_kept));
        all_kept &= is_kept;
    }
    all_kept
}
