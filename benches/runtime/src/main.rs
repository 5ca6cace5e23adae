//! Times whole processes on curfew, on ctrlc and on JVMs, in turns, and prints Markdown tables.
//!
//!     curfew-bench-runtime CLASS_FOLDER JDK_17_HOME JDK_25_HOME
//!
//! It first times a lock against parking_lot's, and with no argument it stops there.
//!
//! A process adds its hooks, says that it is ready, and is left for 10 ms. The clock runs from
//! sending TERM, or closing the input on which it waits to exit, until `wait4` returns. Each run must
//! give the right status, and show that every hook ran. The rivals take turns, so that a change in
//! load meets them all, and a figure is the median of the rounds. Adding is timed inside the process,
//! as wall time divided by hooks, after the JVM has warmed up on as many.
//!
//! After TERM the time is the kernel's. Hooks add a worker to create and tear down, and from two
//! hooks on a spare one. Running them on the signal's own thread would save that, but that thread
//! has to stay free to report a hang. About half of an add and a remove is eight atomic
//! instructions, four of the lock and four of reference counts, and two allocations take a fifth.

mod lock;
mod measure;

use std::env;
use std::path::PathBuf;

use measure::{Ending, Program, Sample, medians};

/// The three runtimes that have hooks.
struct Rivals {
    classes: String,
    jdks: [String; 2],
}

fn sibling(name: &str) -> PathBuf {
    env::current_exe().expect("the program knows its path").with_file_name(name)
}

fn curfew(args: &str) -> Program {
    Program::new(sibling("with-curfew"), args.split(' '))
}

impl Rivals {
    fn row(
        &self,
        (what, unit): (&str, &str),
        (flags, args): (&[&str], &str),
        rounds: usize,
        measure: impl Fn(&Program) -> Sample,
    ) {
        let java = |home: &String| {
            let class = ["-cp", &self.classes, "WithJvm"];
            let args = flags.iter().copied().chain(class).chain(args.split(' '));
            Program::new(PathBuf::from(home).join("bin/java"), args)
        };
        let [jdk17, jdk25] = self.jdks.each_ref().map(java);
        let [ours, jdk17, jdk25] = medians([curfew(args), jdk17, jdk25], rounds, measure);
        let ratio = jdk17.time.min(jdk25.time) / ours.time;
        let [a, b, c] = [ours.time, jdk17.time, jdk25.time];
        println!("| {what} | {a:.2} {unit} | {b:.2} {unit} | {c:.2} {unit} | {ratio:.2} |");
    }

    fn table(&self) {
        println!("| | curfew | JDK 17 | JDK 25 | the faster JDK / curfew |\n|---|---|---|---|---|");
        let (term, exit) = (|p: &Program| p.end(Ending::Term), |p: &Program| p.end(Ending::Exit));
        self.row(("TERM to reaped, 1 hook", "ms"), (&["-Dsleep"], "short 1"), 31, term);
        self.row(("TERM to reaped, 100 hooks", "ms"), (&["-Dsleep"], "short 100"), 31, term);
        self.row(("exit, 10,000 short hooks", "ms"), (&[], "short 10000"), 7, exit);
        self.row(("exit, 1,000 hooks at a barrier", "ms"), (&[], "barrier 1000"), 11, exit);
        let own = Program::own_time;
        self.row(("make, add, remove, 1 thread", "ns"), (&[], "churn 2000000 1"), 5, own);
        self.row(("make, add, remove, 2 threads", "ns"), (&[], "churn 2000000 2"), 5, own);
    }
}

fn against_ctrlc() {
    let programs = [curfew("short 0"), Program::new(sibling("with-ctrlc"), [])];
    let [ours, ctrlc] = medians(programs, 501, |program| program.end(Ending::Term));
    let (ours, ctrlc) = (ours.time, ctrlc.time);
    println!("| | curfew | ctrlc | curfew / ctrlc |\n|---|---|---|---|");
    println!("| TERM to reaped, no hook | {ours:.3} ms | {ctrlc:.3} ms | {:.2} |", ours / ctrlc);
}

fn growth() {
    let counts = [1000, 10_000, 100_000];
    let programs = counts.map(|count| curfew(&format!("short {count}")));
    let samples = medians(programs, 31, |program| program.end(Ending::Exit));
    println!("| short hooks | exit to reaped | a hook | peak memory |\n|---|---|---|---|");
    for (count, Sample { time, megabytes }) in counts.into_iter().zip(samples) {
        let each = time * 1e6 / f64::from(count);
        println!("| {count} | {time:.2} ms | {each:.0} ns | {megabytes:.1} MB |");
    }
    let figures = curfew("churn 10000000 1").figures();
    let (before, after) = (figures[1], figures[2]);
    println!("\nResident: {before} kB before 10,000,000 adds and removes, {after} kB after.");
}

fn main() {
    lock::against_parking_lot();
    if env::args().len() == 1 {
        return;
    }
    println!();
    let [classes, jdk17, jdk25] = Vec::from_iter(env::args().skip(1))
        .try_into()
        .expect("usage: curfew-bench-runtime CLASS_FOLDER JDK_17_HOME JDK_25_HOME");
    against_ctrlc();
    println!();
    growth();
    println!();
    Rivals { classes, jdks: [jdk17, jdk25] }.table();
}
