//! The core's own adapter: a scenario on real threads, with real signals and files.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fs::File;
use std::hash::Hash;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{process, thread};

use curfew::Runtime;
use curfew::platform::Native;
use curfew_sim::engine::fingerprint;
use curfew_spec::{Actor, Line, Op, Reply, Scenario, Signal, ThreadId};
use thiserror::Error;

use crate::gates::Gates;
use crate::interpreter::{self, Host};

/// Why a scenario was not run.
#[derive(Debug, Error)]
pub enum AdapterError {
    /// It needs a fault that cannot be injected here. An adapter says so with status 77.
    #[error("a real process cannot starve a single thread")]
    CannotExpress,
    /// A file's name would reach outside the working folder.
    #[error("the file name `{0}` is a path, and an adapter deletes only in its working folder")]
    FileIsPath(String),
    /// Standard output is not there.
    #[error("cannot write the trace: {0}")]
    Output(#[from] io::Error),
    /// `CURFEW_GATES` names no folder with the two pipes.
    #[error("cannot open the gates in CURFEW_GATES: {0}")]
    Gates(io::Error),
}

/// Unbuffered, and with no lock for a stalled thread to hold.
static OUTPUT: OnceLock<File> = OnceLock::new();
static SEED: OnceLock<u64> = OnceLock::new();
/// Set if the harness steers. Then it also sends the signals.
static GATES: OnceLock<Gates> = OnceLock::new();

/// Runs `scenario` as this process's whole life. Between its steps it waits at the gates in the
/// folder `gates`, or else for random times that `seed` decides.
pub fn run_native(
    scenario: &Scenario,
    seed: Option<u64>,
    gates: Option<&Path>,
) -> Result<Infallible, AdapterError> {
    if scenario.ops().any(|op| op == Op::Starve) {
        return Err(AdapterError::CannotExpress);
    }
    let mut names = scenario.files().map(|file| scenario.file(file));
    if let Some(name) = names.find(|name| Path::new(name).file_name() != Some(name.as_ref())) {
        return Err(AdapterError::FileIsPath(name.into()));
    }
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    OUTPUT.get_or_init(|| output);
    if let Some(folder) = gates {
        let gates = Gates::open(folder).map_err(AdapterError::Gates)?;
        GATES.get_or_init(|| gates);
    } else if let Some(seed) = seed {
        SEED.get_or_init(|| seed);
    }
    interpreter::run(&Arc::new(scenario.clone()), |options| {
        options.install().expect("an adapter is a fresh process").clone()
    })
}

fn wait_at(place: &str) {
    match GATES.get() {
        Some(gates) => gates.wait(place),
        None => dawdle(),
    }
}

/// Half the steps are delayed, by up to a length that the seed picks for the whole run.
fn dawdle() {
    const LONGEST_MICROSECONDS: [u64; 4] = [50, 500, 2_000, 10_000];
    static DRAWS: AtomicU64 = AtomicU64::new(0);
    let Some(seed) = SEED.get() else { return };
    let longest = LONGEST_MICROSECONDS[fingerprint(seed) as usize % LONGEST_MICROSECONDS.len()];
    let draw = fingerprint(&(seed, DRAWS.fetch_add(1, Ordering::Relaxed))) as u64 % (2 * longest);
    thread::sleep(Duration::from_micros(draw.saturating_sub(longest)));
}

impl Host for Native {
    fn thread_name(scenario: &Scenario, thread: ThreadId) -> Cow<'static, str> {
        scenario.thread(thread).name.clone().into()
    }

    fn perform<R: Hash>(operation: impl FnOnce() -> R) -> R {
        operation()
    }

    fn gate(scenario: &Scenario, actor: Actor, step: Option<u16>) {
        let step = step.map_or("end".into(), |step| step.to_string());
        wait_at(&format!("{} {step}", scenario.show(&actor)));
    }

    fn write_line(scenario: &Scenario, line: Line) {
        let line = scenario.show(&line);
        wait_at(&line);
        let mut output = OUTPUT.get().expect("it is set before the scenario runs");
        // With nobody reading, there is nobody to tell.
        _ = output.write_all(format!("{line}\n").as_bytes());
    }

    fn send(_runtime: &Runtime, signal: Signal) {
        if GATES.get().is_none() {
            signal_hook::low_level::raise(signal.number()).expect("every Unix has these signals");
        }
    }

    fn exists(file: &str, _was_there_at_start: bool) -> bool {
        Path::new(file).exists()
    }

    fn create(file: &str) -> Reply {
        File::create(file).map_or(Reply::Error, |_| Reply::Ok)
    }

    fn process_exit(_runtime: &Runtime, status: i32) -> ! {
        process::exit(status)
    }

    fn starve() {
        unreachable!("run_native refuses a scenario that starves")
    }
}
