//! Holds the spec against stateright and Spin. `ci/bench` runs it.
//!
//! Each run is a process with one thread. Its time is CPU time, user and system, and its memory is
//! the peak resident size. The spec's few milliseconds are mostly the start of that process.
//!
//! stateright searches breadth first on `Spec::successors`, the step function with no reduction, so
//! it checks the spec's search. Spin checks the step function, against the separate model in
//! `race.pml`. It uses its own partial-order reduction and asserts only the four invariants about
//! hooks. Its time includes generating and compiling the verifier (`-O2 -DSAFETY`), about 2 s.
//!
//! The cross-check compares all three at N = 1 and 2. It also compares stateright and the spec on
//! generated scenarios of every dialect, except those that meet a stated deviation, at which
//! stateright stops.

mod on_spin;
mod on_stateright;

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use curfew_peers::race;
use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, Finding, Limits, Spec};
use wait4::Wait4;

const MINUTE: Duration = Duration::from_secs(60);
const MEMORY: usize = 6 << 30;
/// With `main`, the remover and `old`, the most threads that a scenario may have.
const MAX_ADDERS: usize = (curfew_spec::limits::MAX_THREADS - 3) / 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Question {
    /// What `curfew check` asks of the spec: every outcome, the expectations and the invariants.
    Verdict,
    /// The invariants alone, for which no search has to remember the lines.
    Invariants,
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cross-check"] => cross_check(),
        ["measure"] => [Question::Verdict, Question::Invariants].into_iter().try_for_each(measure),
        ["run", engine, "Verdict", adders] => run(engine, Question::Verdict, adders.parse()?),
        ["run", engine, "Invariants", adders] => run(engine, Question::Invariants, adders.parse()?),
        _ => bail!("usage: curfew-peers cross-check | measure | run ENGINE Verdict|Invariants N"),
    }
}

fn cross_check() -> Result<()> {
    let limits = Limits::default();
    for adders in 1..=2 {
        let spec = race(adders, Dialect::Curfew);
        let ours = spec.outcomes(&limits).set;
        ensure!(
            on_spin::outcomes(adders, spec.scenario())? == ours,
            "Spin differs at N = {adders}"
        );
        ensure!(
            on_stateright::search(&spec, Question::Verdict)?.0 == ours,
            "stateright differs at N = {adders}"
        );
        println!(
            "N = {adders}: Spin, stateright and the spec have the same {} outcomes",
            ours.len()
        );
    }
    let mut compared = 0;
    for (seed, &dialect) in (0..1000).zip(Dialect::ALL.iter().cycle()) {
        let spec = Spec::new(&Settings::new(dialect, Size::Small).scenario(seed), dialect)?;
        // stateright stops at a breach, so it cannot list the outcomes of a stated deviation.
        if spec.breaches(&limits).found.is_empty() {
            let theirs = on_stateright::search(&spec, Question::Verdict)?.0;
            ensure!(
                theirs == spec.outcomes(&limits).set,
                "stateright differs in {dialect} on\n{}",
                spec.scenario()
            );
            compared += 1;
        }
    }
    println!("stateright and the spec have the same outcomes on {compared} generated scenarios");
    Ok(())
}

/// Answers the question, and prints the number of states.
fn run(engine: &str, question: Question, adders: usize) -> Result<()> {
    let spec = race(adders, Dialect::Curfew);
    let states = match engine {
        "curfew" => search(&spec, question)?,
        "unreduced" => search(&spec.unreduced(), question)?,
        "stateright" => on_stateright::search(&spec, question)?.1,
        "spin" => on_spin::search(adders, question)?,
        _ => bail!("no engine is called {engine}"),
    };
    println!("{states}");
    Ok(())
}

fn search(spec: &Spec, question: Question) -> Result<usize> {
    let limits = Limits::default().with_memory(MEMORY);
    let breaches = spec.breaches(&limits);
    ensure!(breaches.cut_short.is_none() && breaches.found.is_empty(), "{breaches:?}");
    if question == Question::Invariants {
        return Ok(breaches.states);
    }
    let outcomes = spec.outcomes(&limits);
    outcomes.cut_short.map_or(Ok(()), Err)?;
    let mut findings =
        spec.scenario().expectations().iter().map(|e| e.evaluate(&outcomes.set, true));
    ensure!(findings.all(|finding| finding == Finding::Holds), "an expectation fails");
    Ok(breaches.states + outcomes.states)
}

/// Prints one row for each engine and N, until the engine needs more than a minute of CPU time,
/// or its last growth says that it would need more than two.
fn measure(question: Question) -> Result<()> {
    println!("\n| {question:?} | N | states | CPU s | peak MB |\n|---|--:|--:|--:|--:|");
    for engine in ["stateright", "spin", "unreduced", "curfew"] {
        let mut before = MINUTE;
        for adders in (1..=MAX_ADDERS).filter(|&n| n <= 12 || n % 10 == 0 || n == MAX_ADDERS) {
            let mut child = Command::new("prlimit")
                .args([
                    format!("--cpu={}", MINUTE.as_secs() + 15),
                    format!("--as={MEMORY}"),
                    "--core=0".into(),
                ])
                .arg(std::env::current_exe()?)
                .args(["run", engine, &format!("{question:?}"), &adders.to_string()])
                .stdout(Stdio::piped())
                .spawn()?;
            let mut states = String::new();
            child.stdout.take().expect("it is piped").read_to_string(&mut states)?;
            let used = child.wait4()?;
            let (time, megabytes) =
                (used.rusage.utime + used.rusage.stime, used.rusage.maxrss as f64 / 1e6);
            let is_finished = used.status.success() && time <= MINUTE;
            let states = if is_finished { states.trim() } else { "unfinished" };
            println!(
                "| {engine} | {adders} | {states} | {:.3} | {megabytes:.1} |",
                time.as_secs_f64()
            );
            if !is_finished {
                ensure!(adders > 1, "{engine} does not work");
                break;
            }
            let next = time.mul_f64(time.div_duration_f64(before));
            if adders < 12 && next > 2 * MINUTE {
                println!("| {engine} | {} | not tried | about {} | |", adders + 1, next.as_secs());
                break;
            }
            before = time;
        }
    }
    Ok(())
}
