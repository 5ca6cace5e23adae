//! N workers each take one lock twice, a hook joins them, and TERM comes at any point: the exhaustive
//! engine against loom and against shuttle's own depth-first search. Each search is timed once, in a
//! process of its own, so that its memory can be read. The exhaustive engine's counts include 100
//! random executions that check what it has learnt.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use curfew_sim::{Lock, Model, Runtime, Signal};

const LIMIT: Duration = Duration::from_secs(120);
const SEARCHES: [&str; 3] = ["exhaustive", "loom", "shuttle"];

fn main() {
    if let [_, search, workers] = &Vec::from_iter(env::args())[..] {
        return measure(search, workers.parse().unwrap());
    }
    println!("| search | workers | executions | seconds | MB | |\n|---|--:|--:|--:|--:|---|");
    for search in SEARCHES {
        for workers in 1..=4 {
            let mut child = Command::new(env::current_exe().unwrap());
            if !child.args([search, &workers.to_string()]).status().unwrap().success() {
                break;
            }
        }
    }
}

/// Prints a row, and fails if the search did not finish.
fn measure(search: &str, workers: usize) {
    let started = Instant::now();
    let (executions, is_finished) = match search {
        "exhaustive" => in_model(Model::exhaustive(), workers),
        "loom" => in_model(Model::loom(), workers),
        _ => on_bare_shuttle(workers),
    };
    let seconds = started.elapsed().as_secs_f64();
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let megabytes = peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1000.0;
    let verdict = if is_finished { "exhaustive" } else { "unfinished" };
    println!("| {search} | {workers} | {executions} | {seconds:.2} | {megabytes:.0} | {verdict} |");
    std::process::exit(i32::from(!is_finished));
}

fn in_model(model: Model, workers: usize) -> (u64, bool) {
    let main = move |rt: &Runtime| {
        let count = std::sync::Arc::new(Lock::new("count", 0));
        let mut started = Vec::new();
        for _ in 0..workers {
            let count = count.clone();
            started
                .push(rt.spawn("worker", move || (0..2).for_each(|_| *count.lock() += 1)).unwrap());
        }
        _ = rt.add_hook("join", move |_| started.iter().for_each(|worker| worker.join().unwrap()));
    };
    let verdict =
        model.signal(Signal::TERM).max_time(LIMIT).max_executions(1_000_000).explore(main);
    assert!(verdict.report().is_none(), "{verdict}");
    (verdict.executions(), verdict.strength().is_exhaustive())
}

/// shuttle knows nothing of signals or exit, so this is the least that could stand for them: a
/// thread that closes a registry and joins the workers if they were registered in time.
fn on_bare_shuttle(workers: usize) -> (u64, bool) {
    use shuttle::sync::{Arc, Mutex};
    use shuttle::thread::{self, JoinHandle};

    let mut config = shuttle::Config::new();
    config.max_time = Some(LIMIT);
    let (started, scheduler) = (Instant::now(), shuttle::scheduler::DfsScheduler::new(None, false));
    let executions = shuttle::Runner::new(scheduler, config).run(move || {
        let registry = Arc::new(Mutex::new(Some(Vec::<JoinHandle<()>>::new())));
        let closing = Arc::clone(&registry);
        thread::spawn(move || {
            let hook = closing.lock().unwrap().take();
            hook.into_iter().flatten().for_each(|worker| worker.join().unwrap());
        });
        let count = Arc::new(Mutex::new(0));
        let start = |count: Arc<Mutex<u32>>| {
            thread::spawn(move || (0..2).for_each(|_| *count.lock().unwrap() += 1))
        };
        let started = Vec::from_iter((0..workers).map(|_| start(Arc::clone(&count))));
        if let Some(hook) = &mut *registry.lock().unwrap() {
            *hook = started;
        }
    });
    (executions as u64, started.elapsed() < LIMIT)
}
