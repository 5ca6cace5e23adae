//! One measurement of one process.

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{array, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use wait4::Wait4;

/// Lets the process's threads go to sleep, as they would have in a program that had been running.
const SETTLE: Duration = Duration::from_millis(10);

pub struct Program {
    path: PathBuf,
    args: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Term,
    Exit,
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub time: f64,
    /// The peak resident size.
    pub megabytes: f64,
}

impl Program {
    pub fn new<'a>(path: PathBuf, args: impl IntoIterator<Item = &'a str>) -> Self {
        Self { path, args: args.into_iter().map(String::from).collect() }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.args).stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// The milliseconds from the request to end until the process is reaped.
    pub fn end(&self, ending: Ending) -> Sample {
        let mut child = self.command().spawn().expect("the program starts");
        let (mut stdin, stdout) = (child.stdin.take(), child.stdout.take());
        let mut stdout = BufReader::new(stdout.expect("it is piped"));
        stdout.read_line(&mut String::new()).expect("the program says that it is ready");
        thread::sleep(SETTLE);

        let start = Instant::now();
        match ending {
            Ending::Term => {
                kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGTERM).expect("it lives");
            }
            Ending::Exit => drop(stdin.take()),
        }
        let used = child.wait4().expect("it is a child");
        let time = start.elapsed().as_secs_f64() * 1e3;

        assert_eq!(used.status.code(), Some(if ending == Ending::Term { 143 } else { 0 }));
        let has_hooks = self.args.last().is_some_and(|count| count != "0");
        let rest = io::read_to_string(stdout).expect("it prints text");
        assert_eq!(rest, if has_hooks { "all ran\n" } else { "" });
        Sample { time, megabytes: used.rusage.maxrss as f64 / 1e6 }
    }

    /// The numbers that the program prints.
    pub fn figures(&self) -> Vec<f64> {
        let output = self.command().output().expect("the program starts");
        assert!(output.status.success(), "{output:?}");
        let text = String::from_utf8_lossy(&output.stdout);
        text.split_whitespace().map(|word| word.parse().expect("it prints numbers")).collect()
    }

    /// The time that the program measured by itself.
    pub fn own_time(&self) -> Sample {
        Sample { time: self.figures()[0], ..Sample::default() }
    }
}

/// The programs take turns, so that a change in the machine's load meets them all.
pub fn medians<const N: usize>(
    programs: [Program; N],
    rounds: usize,
    measure: impl Fn(&Program) -> Sample,
) -> [Sample; N] {
    let rounds = Vec::from_iter((0..rounds).map(|_| programs.each_ref().map(&measure)));
    array::from_fn(|index| {
        let median = |field: fn(Sample) -> f64| {
            let mut values = Vec::from_iter(rounds.iter().map(|round| field(round[index])));
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Sample { time: median(|sample| sample.time), megabytes: median(|sample| sample.megabytes) }
    })
}
