//! Every outcome of a case on the shipped core.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use curfew::StartError;
use curfew::platform::{Monitor, Platform};
use curfew_sim::{Model, Runtime, Sim, SimMonitor, Thread, record};

use super::cases::{Case, FLAGS, Op};
use crate::lean::Outcomes;
use crate::sources::Result;

const MAIN: usize = 0;
/// The first that runs after the hooks and the files.
const FREE_SLOT: u8 = 3;

curfew_sim::thread_local! {
    /// The body that this thread ran last. `main` stays, as the mark of the runner.
    static LAST_BODY: Cell<Option<usize>> = Cell::new(None);
}

struct Process {
    case: Case,
    flags: [SimMonitor<bool>; FLAGS],
    hooks: OnceLock<Vec<Thread>>,
}

pub fn outcomes(case: Case) -> Result<Outcomes> {
    let model = Model::exhaustive().allow_hangs();
    let model = if case.faults { model.thread_faults() } else { model };
    let verdict = model.explore(move |runtime| run_main(runtime, case));
    if !verdict.passed() || !verdict.strength().is_exhaustive() {
        return Err(format!("{}: {verdict}", case.name).into());
    }
    let sorted = verdict.endings().iter().map(|ending| {
        let mut lines = ending.lines().to_vec();
        lines.sort();
        lines.join("; ")
    });
    Ok(sorted.collect())
}

fn run_main(runtime: &Runtime, case: Case) {
    let flags = std::array::from_fn(|_| Monitor::new(false));
    let process = Arc::new(Process { case, flags, hooks: OnceLock::new() });
    let build = |hook: usize| {
        let process = Arc::clone(&process);
        runtime.thread(hook.to_string()).build(move || process.run_hook(hook))
    };
    process.hooks.get_or_init(|| (1..case.bodies.len()).map(build).collect());
    for (number, stage) in (0..).zip(case.stages) {
        for &hook in stage.hooks {
            process.hook(hook).register_in_stage(number).expect("shutdown has not begun");
        }
        if stage.limited {
            runtime.set_stage_limit(number, Duration::ZERO).expect("shutdown has not begun");
        }
    }
    // The process never ends, so the hooks that were left behind run as far as they can.
    let after_hooks = || {
        record("done");
        Sim::stall()
    };
    runtime.set_slot(FREE_SLOT, after_hooks).expect("it is free");
    LAST_BODY.set(Some(MAIN));
    process.run(MAIN);
    runtime.exit(0)
}

impl Process {
    fn hook(&self, hook: usize) -> &Thread {
        &self.hooks.get().expect("`main` has built them")[hook - 1]
    }

    fn run_hook(&self, hook: usize) {
        match LAST_BODY.get() {
            Some(MAIN) => record(format!("{hook} on the runner")),
            Some(last) => record(format!("{hook} on the thread of {last}")),
            None => record(format!("{hook} on a new thread")),
        }
        if LAST_BODY.get() != Some(MAIN) {
            LAST_BODY.set(Some(hook));
        }
        self.run(hook);
    }

    fn run(&self, body: usize) {
        for (step, &op) in (1..).zip(self.case.bodies[body]) {
            record(format!("{body} {step} {}", self.perform(op)));
        }
    }

    fn perform(&self, op: Op) -> &'static str {
        match op {
            Op::Set(flag) => self.flags[flag].lock(|is_set| {
                **is_set = true;
                is_set.notify_all();
                "ok"
            }),
            Op::Await(flag) => self.flags[flag].wait(|is_set| is_set.then_some("ok")),
            Op::Get(flag) => {
                self.flags[flag].lock(|is_set| if **is_set { "true" } else { "false" })
            }
            Op::Start(hook) => match self.hook(hook).start() {
                Ok(()) => "ok",
                Err(StartError::AlreadyStarted) => "already-started",
                Err(_) => "no-thread",
            },
        }
    }
}
