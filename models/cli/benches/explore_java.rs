//! `curfew explore -- java` against TERM at a random time, on the JDK in `JAVA_HOME`.

#[allow(dead_code, reason = "the libraries are not measured")]
#[path = "../tests/explore_java/support.rs"]
mod support;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use support::{Bug, OTHERS, SHOP, java, timed};

const TRIES: usize = 100;
const SEEDS: u64 = 5;
/// Each program has done all its work by then.
const LATEST_SIGNAL_MICROS: u64 = 20_000;
const HANG: Duration = Duration::from_secs(5);
/// The other programs fail whenever the signal comes.
const RACES: [&str; 6] = [
    "CancelledTimer",
    "LateJob",
    "LostNotification",
    "OpenConnections",
    "RemoveHook",
    "SwallowedInterrupt",
];

/// Whether the bug shows when TERM comes so long after `Started`.
fn fails_after(delay: Duration, bug: &Bug, java: &[String]) -> bool {
    let (reader, writer) = io::pipe().unwrap();
    let errors = writer.try_clone().unwrap();
    let mut jvm =
        Command::new(&java[0]).args(&java[1..]).stdout(writer).stderr(errors).spawn().unwrap();
    let (mut reader, mut output) = (BufReader::new(reader), String::new());
    while !output.contains("Started") {
        assert!(reader.read_line(&mut output).unwrap() > 0, "{output}");
    }
    sleep(delay);
    kill(Pid::from_raw(jvm.id().cast_signed()), Signal::SIGTERM).unwrap();
    let sent = Instant::now();
    while jvm.try_wait().unwrap().is_none() && sent.elapsed() < HANG {
        sleep(Duration::from_millis(2));
    }
    let hangs = jvm.try_wait().unwrap().is_none();
    jvm.kill().and_then(|()| jvm.wait()).unwrap();
    reader.read_to_string(&mut output).unwrap();
    hangs || output.contains("Exception in thread") || !passes_check(bug, &output)
}

fn passes_check(bug: &Bug, output: &str) -> bool {
    let ["--check", check] = bug.options else { return true };
    let mut shell = Command::new("sh").args(["-c", check]).stdin(Stdio::piped()).spawn().unwrap();
    shell.stdin.take().unwrap().write_all(output.as_bytes()).unwrap();
    shell.wait().unwrap().success()
}

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let fixed = java("bugs.Shop", "fixed");
    let (_, explored) =
        timed(|| SHOP[0].explore(&["--runs", "100", "--jobs", "1"], &fixed).expect(0, &[]));
    let (_, plain) =
        timed(|| (0..TRIES).filter(|_| fails_after(Duration::ZERO, &SHOP[0], &fixed)).count());
    println!(
        "Shop: {:.1} executions a CPU second, each {:.1} times the cost of a plain run\n",
        100.0 / explored,
        explored / plain
    );

    println!(
        "| bug | found by TERM at a random time, of {TRIES} | executions that `explore` needs |"
    );
    println!("|---|--:|--:|");
    let is_race = |bug: &&Bug| RACES.iter().any(|race| bug.class.ends_with(race));
    for bug in SHOP.iter().chain(OTHERS.iter().filter(is_race)) {
        let java = java(bug.class, bug.argument);
        let mut delay = || Duration::from_micros(random.u64(..LATEST_SIGNAL_MICROS));
        let found = (0..TRIES).filter(|_| fails_after(delay(), bug, &java)).count();
        let needs = |seed: u64| {
            let options = ["--runs", "2000", "--jobs", "1", "--seed", &seed.to_string()];
            bug.find(&options, &java).count("executions")
        };
        let mut counts: Vec<_> = (1..=SEEDS).map(needs).collect();
        counts.sort_unstable();
        let (fewest, most) = (counts[0], counts[counts.len() - 1]);
        println!("| {} {} | {found} | {fewest} to {most} |", bug.class, bug.argument);
    }
}
