//! An implementation that is ready to run, and how a scenario is tried on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use curfew_process::{Scratch, stopped};
use curfew_report::suite::{Error, Result, shell};
use curfew_spec::generate::Feature;
use curfew_spec::{Dialect, End, Judgement, Limits, Scenario, Spec, Trace};

use crate::attempt::{AdapterFault, AdapterRun, Attempt, Patience, Trial};
use crate::implementation::{Implementation, Kind};
use crate::java;
use crate::steer::{Controller, Gates, Ordinary, Pilot, Retrace, Setup, Uncontrolled};
use crate::vm::{IGNORED_VARIABLES, Vm};

const TIMEOUT: Duration = Duration::from_secs(4);
const HANG_AFTER: Duration = Duration::from_millis(750);
/// How much longer the second try of a time-out may take.
const RETRY_FACTOR: u32 = 4;
/// How many times its usual start-up an adapter may take over its first line.
const START_FACTOR: u32 = 3;
/// For one search of the spec, after which a trace is too large to judge.
const JUDGING_TIME: Duration = Duration::from_secs(120);
/// HotSpot's exit waits up to 300 ms for threads that are in native code.
const SHORTEST_JVM_HANG: Duration = Duration::from_millis(500);
const TRIVIAL: &str = "thread main\nmark\n";
const ADDS_A_HOOK: &str = "thread main\nadd h\nexit 0\nthread h\n";

impl Implementation {
    /// Makes it ready to run. For a JDK, that compiles the adapter.
    pub fn open(&self) -> Result<Target> {
        self.open_in(&Scratch::default())
    }

    /// As [`open`](Self::open), with its processes and files in a scratch of the caller's.
    pub fn open_in(&self, scratch: &Scratch) -> Result<Target> {
        scratch.folder()?;
        let (name, jdk, command) = match &self.kind {
            Kind::Adapter(words) if words.is_empty() => {
                return Err(Error::new("the adapter's command is empty"));
            }
            Kind::Adapter(_) if self.launcher.is_some() || !self.java_args.is_empty() => {
                return Err(Error::new("--launcher and --java-arg need --java"));
            }
            Kind::Adapter(words) => {
                // Campaign files hold this name, so it must keep its form.
                let name = shlex::try_join(words.iter().map(String::as_str)).map_err(Error::new)?;
                (name, None, words.iter().map(|word| anchored(word)).collect())
            }
            Kind::Jdk(home) => {
                let (vm, command) = java::build(home, self, scratch)?;
                let flags = shell::command(&self.java_args);
                (format!("{} {flags}", vm.name()).trim_end().into(), Some(vm), command)
            }
        };
        Ok(Target {
            name,
            flags: self.flags(),
            jdk,
            without: self.without.clone(),
            command,
            timeout: self.timeout.unwrap_or(TIMEOUT),
            hang_after: self.hang_after.unwrap_or(HANG_AFTER),
            has_gates: self.gates && cfg!(target_os = "linux"),
            probe: Mutex::default(),
            inside: Mutex::default(),
            scratch: scratch.clone(),
        })
    }
}

/// Adapters run in a scratch folder, so a word that names a file from here is made absolute.
fn anchored(word: &str) -> OsString {
    let is_path = word.contains(['/', '.']) && Path::new(word).exists();
    std::path::absolute(word).ok().filter(|_| is_path).map_or(word.into(), PathBuf::into_os_string)
}

/// What an adapter does with the simplest scenario.
#[derive(Clone, Copy, Debug)]
enum Probe {
    /// It answered within this time.
    Works(Duration),
    /// It neither printed nor ended.
    Mute,
    Broken,
}

/// Whether gates can be put inside the runtime, or else why not.
pub(crate) type GatesInside = std::result::Result<(), String>;

/// The gates of a run, and what gives the turns.
type Steering<'a> = Option<(Setup, &'a mut dyn Pilot)>;

/// An implementation, ready to run on many threads at once.
#[derive(Debug)]
pub struct Target {
    name: String,
    flags: Vec<OsString>,
    jdk: Option<Vm>,
    without: Vec<Feature>,
    command: Vec<OsString>,
    timeout: Duration,
    hang_after: Duration,
    has_gates: bool,
    probe: Mutex<Option<Probe>>,
    inside: Mutex<Option<GatesInside>>,
    pub(crate) scratch: Scratch,
}

impl Target {
    /// Such as `JDK 17`, or the adapter's command.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The flags that name it at the end of a `curfew` command.
    pub fn flags(&self) -> &[OsString] {
        &self.flags
    }

    /// The dialect to judge it by unless another is asked for: a JDK's own, or else `curfew`.
    pub fn dialect(&self) -> Dialect {
        self.vm().map(|vm| vm.version.dialect()).unwrap_or_default()
    }

    /// Whether it is a JDK on which no dialect was measured, so that another's stands in.
    pub fn is_unmeasured(&self) -> bool {
        self.vm().is_some_and(|vm| !vm.is_measured())
    }

    /// A JDK's version, such as `8u112` or `17`, or another JVM's name.
    pub(crate) fn version(&self) -> Option<String> {
        self.vm().map(Vm::label)
    }

    pub(crate) fn vm(&self) -> Option<&Vm> {
        self.jdk.as_ref()
    }

    /// A feature of the scenario that the implementation does not claim to have.
    pub(crate) fn lacks(&self, scenario: &Scenario) -> Option<Feature> {
        self.without.iter().copied().find(|&feature| scenario.uses(feature))
    }

    /// Runs a scenario once, and again with a longer limit if it times out where no hang is
    /// allowed. `specs` is the scenario in one dialect or more, and the caller judges the trace.
    ///
    /// It is an error if the adapter cannot run any scenario at all, once `stop` says so, or once the
    /// scratch is closed.
    pub fn trial(&self, specs: &[Spec], seed: u64, stop: &dyn Fn() -> bool) -> Result<Trial> {
        self.trial_with(specs, seed, None, stop)
    }

    /// As [`trial`](Self::trial), with gates on offer. A second try gets the turns of the first.
    pub(crate) fn steered(
        &self,
        specs: &[Spec],
        seed: u64,
        setup: Setup,
        pilot: &mut dyn Pilot,
        stop: &dyn Fn() -> bool,
    ) -> Result<Trial> {
        self.trial_with(specs, seed, self.has_gates.then_some((setup, pilot)), stop)
    }

    fn trial_with(
        &self,
        specs: &[Spec],
        seed: u64,
        steering: Steering,
        stop: &dyn Fn() -> bool,
    ) -> Result<Trial> {
        let scenario = scenario_of(specs)?;
        if self.lacks(scenario).is_some() {
            return Ok(Trial::Skipped);
        }
        let mut setup = steering.as_ref().map(|(setup, _)| setup.clone());
        let settled = |trace: &Trace| hang_is_final(specs, trace);
        let mut trial = self.attempt(scenario, seed, steering, self.timeout, &settled, stop)?;
        // JDK 25's agent crashes whenever an interrupted thread ends the VM.
        if matches!(trial, Trial::Uncontrolled(Uncontrolled::AgentCrashed)) {
            setup = setup.map(|setup| Setup { gates: Gates::Adapter, ..setup });
            let mut pilot = Ordinary;
            let steering: Steering = setup.clone().map(|setup| (setup, &mut pilot as _));
            trial = self.attempt(scenario, seed, steering, self.timeout, &settled, stop)?;
        }
        if let Trial::Ran(run) = &trial
            && run.trace.end == End::Hang
            && (run.elapsed >= self.timeout || !hang_is_final(specs, &run.trace))
        {
            let turns = run.steered.as_ref().map_or(Vec::new(), |it| it.schedule.turns.clone());
            let mut pilot = Retrace::new(&turns);
            let steering: Steering = setup.map(|setup| (setup, &mut pilot as _));
            let limit = self.timeout * RETRY_FACTOR;
            trial = match self.attempt(scenario, seed, steering, limit, &settled, stop) {
                Err(_) if stop() => Trial::Stuck,
                second => second?,
            };
            if let Trial::Ran(run) = &mut trial {
                run.retried = true;
            }
        }
        // A JVM that fails to start looks just like a scenario whose `main` throws, and a command
        // that is no adapter like one that ends or hangs before its first line.
        let is_allowed_hang = |trace: &Trace| trace.end == End::Hang && hang_is_final(specs, trace);
        if let Some(fault) = suspicion(&trial)
            && match self.probe(stop)? {
                Probe::Works(_) => false,
                Probe::Mute => matches!(&trial, Trial::Ran(run) if is_allowed_hang(&run.trace)),
                Probe::Broken => true,
            }
        {
            let help = "it fails even on `thread main` with one `mark`, which must print \
                        `main 1 ok` within --timeout";
            return Err(Error::new(fault.to_string()).help(help));
        }
        // A process that closing has killed would look like one that ended so.
        self.scratch.while_open(|| Ok(trial))
    }

    fn attempt(
        &self,
        scenario: &Scenario,
        seed: u64,
        steering: Steering,
        limit: Duration,
        settled: &dyn Fn(&Trace) -> bool,
        stop: &dyn Fn() -> bool,
    ) -> Result<Trial> {
        let start_up = || match self.probe(stop)? {
            Probe::Works(time) => Ok(time * START_FACTOR),
            Probe::Mute | Probe::Broken => Ok(limit),
        };
        let mut patience =
            Patience { limit, hang_after: self.hang_after, start_up: &start_up, settled, stop };
        let Some((setup, pilot)) = steering else {
            return self.start(scenario, seed, None)?.finish(&patience, None);
        };
        if self.jdk.is_some() {
            patience.hang_after = self.hang_after.max(SHORTEST_JVM_HANG);
            patience.limit = limit.max(SHORTEST_JVM_HANG);
        }
        let root = self.scratch.folder()?;
        let controller = || Ok(Controller::new(scenario, setup, self.jdk.is_some(), pilot, &root));
        match self.scratch.while_open(controller)? {
            Ok(gates) => self.start(scenario, seed, Some(&gates))?.finish(&patience, Some(gates)),
            Err(why) => Ok(Trial::Uncontrolled(why)),
        }
    }

    fn start(&self, scenario: &Scenario, seed: u64, gates: Option<&Controller>) -> Result<Attempt> {
        let mut adapter = Command::new(&self.command[0]);
        adapter.env_remove("CURFEW_GATES");
        if self.jdk.is_some() {
            for variable in IGNORED_VARIABLES {
                adapter.env_remove(variable);
            }
        }
        if let Some(gates) = gates {
            gates.offer(&mut adapter);
        }
        adapter.args(&self.command[1..]);
        Attempt::start(adapter, &self.scratch, scenario, seed)
    }

    /// Finds out, by one run, whether a JVM can be debugged.
    pub(crate) fn gates_inside(&self, stop: &dyn Fn() -> bool) -> Result<GatesInside> {
        if self.jdk.is_none() || !self.has_gates {
            return Ok(Err("only a JVM behind --java has them".into()));
        }
        let mut known = self.inside.lock().expect("no probe panics");
        if let Some(known) = &*known {
            return Ok(known.clone());
        }
        let scenario = Scenario::parse(ADDS_A_HOOK).expect("the scenario is valid");
        let steering: Steering =
            Some((Setup { gates: Gates::Races, hooks: Vec::new() }, &mut Ordinary));
        let limit = self.timeout * RETRY_FACTOR;
        let found = match self.attempt(&scenario, 0, steering, limit, &|_| false, stop)? {
            Trial::Ran(AdapterRun { steered: Some(steered), .. }) if steered.went_inside() => {
                Ok(())
            }
            Trial::Stuck => return Err(stopped()),
            Trial::Uncontrolled(why) => Err(why.to_string()),
            Trial::Fault(fault) => Err(format!("under the debugger, {}", fault.message)),
            _ => Err("no thread came to a breakpoint in the VM's own classes".into()),
        };
        self.scratch.while_open(|| Ok(known.insert(found).clone()))
    }

    /// What [`gates_inside`](Self::gates_inside) found, if it has had to try a JVM.
    pub(crate) fn known_gates_inside(&self) -> Option<GatesInside> {
        self.inside.lock().expect("no probe panics").clone()
    }

    /// Only a run that prints nothing or faults needs the probe, so it runs at most once, and late.
    fn probe(&self, stop: &dyn Fn() -> bool) -> Result<Probe> {
        let mut known = self.probe.lock().expect("no probe panics");
        if let Some(probe) = *known {
            return Ok(probe);
        }
        let scenario = Scenario::parse(TRIVIAL).expect("the trivial scenario is valid");
        let patience = Patience {
            limit: self.timeout,
            hang_after: self.hang_after,
            start_up: &|| Ok(Duration::ZERO),
            settled: &|trace| !trace.lines.is_empty(),
            stop,
        };
        let attempt = self.start(&scenario, 0, None)?;
        let start = Instant::now();
        let probe = match attempt.finish(&patience, None)? {
            Trial::Stuck => return Err(stopped()),
            Trial::Ran(run) if run.trace.lines.is_empty() && run.trace.end == End::Hang => {
                Probe::Mute
            }
            trial if suspicion(&trial).is_some() => Probe::Broken,
            _ => Probe::Works(start.elapsed()),
        };
        Ok(*known.insert(probe))
    }
}

pub(crate) fn scenario_of(specs: &[Spec]) -> Result<&Scenario> {
    specs.first().map(Spec::scenario).ok_or_else(|| Error::new("a trial needs a spec"))
}

/// What to say if this trial turns out to come from an adapter that never works.
fn suspicion(trial: &Trial) -> Option<AdapterFault> {
    match trial {
        Trial::Fault(fault) => Some(fault.clone()),
        Trial::Ran(AdapterRun { trace, stderr_note, .. }) if trace.lines.is_empty() => {
            let end = trace.end;
            let message =
                format!("the adapter does not start: it printed no line, then `end {end}`");
            Some(AdapterFault { message, stderr_note: stderr_note.clone() })
        }
        Trial::Ran(_) | Trial::Skipped | Trial::Stuck | Trial::Uncontrolled(_) => None,
    }
}

/// Whether waiting longer is pointless: the hang is allowed, or a line before it is wrong already.
pub(crate) fn hang_is_final(specs: &[Spec], trace: &Trace) -> bool {
    let verdicts: Vec<_> = specs.iter().map(|spec| spec.judge(trace, &judge_limits())).collect();
    let wrong = |v: &Judgement| matches!(v, Judgement::Refused(at) if at.index < trace.lines.len());
    verdicts.iter().any(|verdict| matches!(verdict, Judgement::Allowed))
        || verdicts.iter().all(wrong)
}

/// Many traces are judged at once, so each gets a share of the memory.
pub(crate) fn judge_limits() -> Limits {
    Limits::default().with_memory(256 << 20).with_time(JUDGING_TIME)
}
