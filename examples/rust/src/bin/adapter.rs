//! Runs one scenario on the runtime, and prints a line after each operation.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use example_runtime::{Body, Refused, Runtime, Thread};

enum Op {
    Add(Thread),
    Remove(Thread),
    Start(Thread),
    Join(Thread),
    Alive(Thread),
    Exit(i32),
    Halt(i32),
    Mark,
}

struct Block {
    name: String,
    daemon: bool,
    ops: Vec<Op>,
}

fn main() {
    let file = std::env::args().next_back().expect("the last argument is the scenario");
    let text = std::fs::read_to_string(file).expect("the harness has written it");
    // Status 77 says that the runtime cannot express the scenario.
    let Some(blocks) = parse(&text) else { std::process::exit(77) };
    let main = blocks.iter().position(|block| block.name == "main").expect("it is required");
    Runtime::run(blocks.into_iter().map(body).collect(), main)
}

/// The scenario is normalised, so splitting it on spaces parses it.
fn parse(text: &str) -> Option<Vec<Block>> {
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    let names: Vec<_> = lines.iter().filter(|words| words[0] == "thread").map(|w| w[1]).collect();
    let thread = |name| names.iter().position(|&other| other == name);
    let mut blocks = Vec::new();
    for words in &lines {
        let op = match words[..] {
            ["thread", name] | ["thread", name, "daemon"] => {
                blocks.push(Block { name: name.into(), daemon: words.len() > 2, ops: Vec::new() });
                continue;
            }
            ["add", name] => Op::Add(thread(name)?),
            ["remove", name] => Op::Remove(thread(name)?),
            ["start", name] => Op::Start(thread(name)?),
            ["join", name] => Op::Join(thread(name)?),
            ["alive", name] => Op::Alive(thread(name)?),
            ["exit", status] => Op::Exit(status.parse().ok()?),
            ["halt", status] => Op::Halt(status.parse().ok()?),
            ["mark"] => Op::Mark,
            _ => return None,
        };
        blocks.last_mut()?.ops.push(op);
    }
    Some(blocks)
}

fn body(Block { name, daemon, ops }: Block) -> Body {
    let run = move |runtime: &'static Runtime| {
        for (step, op) in (1..).zip(&ops) {
            pause(&name, step);
            let result = match perform(runtime, op) {
                Ok(result) => result,
                Err(Refused::AlreadyStarted) => "already-started",
                Err(Refused::InProgress) => "in-progress",
                Err(Refused::Running) => "running",
                Err(Refused::Duplicate) => "duplicate",
            };
            // As one piece, so that the end of the process cannot cut the line in two.
            let line = format!("{name} {step} {result}\n");
            print!("{line}");
        }
    };
    Body { run: Box::new(run), daemon }
}

fn perform(runtime: &'static Runtime, op: &Op) -> Result<&'static str, Refused> {
    let truth = |value| Ok(if value { "true" } else { "false" });
    match *op {
        Op::Add(hook) => runtime.add(hook)?,
        Op::Remove(hook) => return truth(runtime.remove(hook)?),
        Op::Start(thread) => runtime.start(thread)?,
        Op::Join(thread) => runtime.join(thread),
        Op::Alive(thread) => return truth(runtime.is_alive(thread)),
        Op::Exit(status) => runtime.exit(status),
        Op::Halt(status) => runtime.halt(status),
        Op::Mark => {}
    }
    Ok("ok")
}

/// Without pauses that depend on the seed, each race would go the same way in every run.
fn pause(thread: &str, step: u32) {
    let mut hasher = DefaultHasher::new();
    (std::env::var_os("CURFEW_SEED"), thread, step).hash(&mut hasher);
    std::thread::sleep(Duration::from_micros(hasher.finish() % 1000));
}
