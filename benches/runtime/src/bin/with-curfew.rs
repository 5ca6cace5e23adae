//! The measured programs on curfew. `java/WithJvm.java` has the same ones.

use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::time::Instant;
use std::{env, fs, thread};

use curfew::Runtime;

fn main() {
    let args: Vec<String> = env::args().collect();
    let count = args[2].parse().expect("usage: with-curfew short|barrier|churn COUNT [THREADS]");
    curfew::run(|rt| match &*args[1] {
        "short" => add_hooks_and_wait(rt, count, None),
        "barrier" => add_hooks_and_wait(rt, count, Some(Arc::new(Barrier::new(count)))),
        "churn" => churn(rt, count, args[3].parse().expect("a number of threads")),
        other => panic!("no program is called {other}"),
    })
}

/// Ends on a signal, or exits when standard input closes. The last hook to finish says so.
fn add_hooks_and_wait(rt: &Runtime, count: usize, barrier: Option<Arc<Barrier>>) {
    static FINISHED: AtomicUsize = AtomicUsize::new(0);
    for _ in 0..count {
        let barrier = barrier.clone();
        let hook = move |_| {
            if let Some(barrier) = barrier {
                barrier.wait();
            }
            if FINISHED.fetch_add(1, Ordering::Relaxed) + 1 == count {
                println!("all ran");
            }
        };
        rt.add_hook("hook", hook).expect("shutdown has not begun");
    }
    println!("ready");
    _ = io::stdin().read(&mut [0]);
    rt.exit(0)
}

/// Prints the nanoseconds that one hook took, then the resident kilobytes before and after.
fn churn(rt: &Runtime, count: usize, threads: usize) {
    let round = |count: usize| {
        let start = Instant::now();
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    for number in 0..count / threads {
                        let hook = rt.add_hook("hook", move |_| println!("{number}"));
                        hook.expect("it is accepted").remove().expect("it is removed");
                    }
                });
            }
        });
        start.elapsed().as_nanos() as f64 / count as f64
    };
    round(1000);
    let before = resident_kilobytes();
    let nanoseconds = round(count);
    println!("{nanoseconds} {before} {}", resident_kilobytes());
}

fn resident_kilobytes() -> String {
    let status = fs::read_to_string("/proc/self/status").expect("this is Linux");
    let mut words = status.split_whitespace().skip_while(|word| *word != "VmRSS:");
    words.nth(1).expect("the status has a resident size").to_owned()
}
