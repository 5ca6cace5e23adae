//! A model of what curfew needs of a C library and a kernel, on the simulated platform.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use curfew::platform::{
    Departure, End, Event, Exits, Identity, Installer, Monitor, Platform, System,
};
use curfew::{InstallError, Options, Runtime, Signal};
use curfew_sim::{Sim, record};

/// The simulated platform, with the process's ending in place of its own.
pub struct Posix;

#[derive(Clone, Copy)]
pub struct Variant {
    /// As glibc from 2.41 on. Otherwise threads in `exit` share the stack of handlers.
    pub exit_admits_one: bool,
    pub checkpoints: usize,
    /// As signal-hook does, which swallows a signal between the two.
    pub catches_in_two_steps: bool,
    /// Which creation of a thread fails, counted from 1. The count is not in the hash of the state, so
    /// this suits only a model in which it follows from the state.
    pub failing_spawn: Option<usize>,
}

struct Process {
    variant: Variant,
    spawns: AtomicUsize,
    state: <Sim as Platform>::Monitor<State>,
    installer: Installer<Posix>,
    exits: Exits<Posix>,
}

#[derive(Default, Hash)]
struct State {
    handlers: Vec<Handler>,
    /// A thread has found no handler left, and `atexit` fails from then on.
    handlers_done: bool,
    /// The thread that the C library, and the one that Rust's standard library, has let into `exit`.
    in_c_exit: Option<u64>,
    in_rust_exit: Option<u64>,
    /// Until then a checkpoint does nothing.
    is_watched: bool,
    term: Disposition,
    queued: usize,
}

#[derive(Clone, Copy, Hash)]
enum Handler {
    /// One that was registered before the runtime was installed.
    Library,
    Checkpoint,
}

#[derive(Clone, Copy, Default, Hash)]
enum Disposition {
    #[default]
    Default,
    Swallowed,
    Queued,
}

/// By execution. A primitive of the model's would make each use of the process a step.
static PROCESSES: Mutex<BTreeMap<usize, &'static Process>> = Mutex::new(BTreeMap::new());

/// Each execution has a runtime of its own, which is never freed.
fn execution() -> usize {
    std::ptr::from_ref(curfew_sim::runtime()).addr()
}

fn process() -> &'static Process {
    PROCESSES.lock().unwrap()[&execution()]
}

/// Has to come first in an execution.
pub fn launch(variant: Variant) {
    let state = State { handlers: vec![Handler::Checkpoint, Handler::Library], ..State::default() };
    let (installer, exits) = (Installer::default(), Exits::default());
    let process = Process {
        variant,
        spawns: AtomicUsize::new(0),
        state: Monitor::new(state),
        installer,
        exits,
    };
    PROCESSES.lock().unwrap().insert(execution(), Box::leak(Box::new(process)));
}

pub fn install(options: Options) -> Result<&'static Runtime<Posix>, InstallError> {
    process().installer.install(options)
}

/// What `kill` does.
pub fn send_term() {
    let disposition = process().state.lock(|s| {
        if let Disposition::Queued = s.term {
            s.queued += 1;
            s.notify_all();
        }
        s.term
    });
    if let Disposition::Default = disposition {
        Sim::halt(End::Killed(Signal::TERM));
    }
}

/// `std::process::exit`, or the return of `main`.
pub fn rust_exit(status: i32) -> ! {
    let me = Posix::os_thread();
    if !process().state.lock(|s| *s.in_rust_exit.get_or_insert(me) == me) {
        Sim::stall();
    }
    c_exit(status)
}

/// It records "met no checkpoint" if that is how it comes to end the process.
pub fn c_exit(mut status: i32) -> ! {
    let (process, me) = (process(), Posix::os_thread());
    if process.variant.exit_admits_one
        && !process.state.lock(|s| *s.in_c_exit.get_or_insert(me) == me)
    {
        Sim::stall();
    }
    let take_handler = || {
        process.state.lock(|s| {
            if s.handlers.is_empty() {
                s.handlers_done = true;
            }
            s.handlers.pop()
        })
    };
    let mut has_met_curfew = false;
    while let Some(handler) = take_handler() {
        match handler {
            Handler::Library => record("teardown"),
            Handler::Checkpoint if !process.state.lock(|s| s.is_watched) => {}
            Handler::Checkpoint => {
                has_met_curfew = true;
                if let Some(End::Status(other)) = process.exits.arrive(&process.installer) {
                    status = other;
                }
            }
        }
    }
    if !has_met_curfew {
        record("met no checkpoint");
    }
    Sim::exit(End::Status(status))
}

impl System for Posix {
    fn os_thread() -> u64 {
        // No thread of these models changes its identity on its way out.
        Sim::current().id()
    }

    fn add_checkpoint() -> io::Result<()> {
        let is_added = process().state.lock(|s| {
            if !s.handlers_done {
                s.handlers.push(Handler::Checkpoint);
            }
            !s.handlers_done
        });
        if is_added { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
    }

    fn watch_exits() -> io::Result<()> {
        process().state.lock(|s| s.is_watched = true);
        (0..process().variant.checkpoints).try_for_each(|_| Self::add_checkpoint())
    }

    fn prepare_signals(options: &Options) -> Result<Vec<Signal>, InstallError> {
        let is_caught = options.reaction(Signal::TERM) == curfew::platform::Reaction::ShutDown;
        Ok(if is_caught { vec![Signal::TERM] } else { Vec::new() })
    }

    fn catch(_signal: Signal) -> io::Result<()> {
        if process().variant.catches_in_two_steps {
            process().state.lock(|s| s.term = Disposition::Swallowed);
        }
        process().state.lock(|s| s.term = Disposition::Queued);
        Ok(())
    }

    fn unblock(_signals: &[Signal]) {}

    fn next_signal() -> Option<Signal> {
        Some(process().state.wait(|s| {
            s.queued = s.queued.checked_sub(1)?;
            Some(Signal::TERM)
        }))
    }
}

impl Platform for Posix {
    type Monitor<T: Hash + Send + 'static> = <Sim as Platform>::Monitor<T>;

    fn exit(end: End) -> ! {
        let End::Status(status) = end else { Sim::exit(end) };
        match process().exits.depart(end) {
            Departure::Enter => rust_exit(status),
            Departure::FromInside => c_exit(status),
            Departure::Stay => Sim::stall(),
        }
    }

    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let process = process();
        let count = process.spawns.fetch_add(1, Ordering::Relaxed) + 1;
        if process.variant.failing_spawn == Some(count) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Sim::spawn(name, body)
    }

    fn halt(end: End) -> ! {
        Sim::halt(end)
    }

    fn stall() -> ! {
        Sim::stall()
    }

    fn sleep(duration: Duration) {
        Sim::sleep(duration);
    }

    fn pick(count: usize) -> usize {
        Sim::pick(count)
    }

    fn fresh_id() -> u64 {
        Sim::fresh_id()
    }

    fn current() -> Identity {
        Sim::current()
    }

    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R {
        Sim::act_as(thread, body)
    }

    fn delete(path: &Path) {
        Sim::delete(path);
    }

    fn warn(_message: impl FnOnce() -> String) {}

    fn stops_at_empty_slots() -> bool {
        false
    }

    fn summarised<R: Hash>(body: impl FnOnce() -> R) -> R {
        Sim::summarised(body)
    }

    fn observe(event: Event<'_>) {
        Sim::observe(event);
    }
}
