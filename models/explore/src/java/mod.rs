//! Java programs. Each execution is a new JVM, whose threads are held and released through its debug
//! interface and whose clock is the director's.

mod command;
mod control;
mod gates;
mod hang;
mod landmarks;
mod outside;
mod process;
mod scope;
mod sockets;
mod step;
mod story;
mod threads;
mod watch;

use std::ffi::OsString;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use curfew_jvm::Agent;
use curfew_report::suite::{Error, Result, Section};

use self::command::JavaCommand;
use self::control::Control;
use self::process::Launch;
use self::scope::Scope;
use crate::{Director, End, Execution, Program, Runner, Settings, Workplace};

/// About what a real switch between two threads takes.
const STEP_TIME: Duration = Duration::from_micros(10);

/// A `java` command, ready to be explored.
#[derive(Debug)]
pub struct Java {
    command: JavaCommand,
    agent: Agent,
    packages: Vec<String>,
    /// Those of them in which no execution has loaded a class.
    unseen_packages: Mutex<Vec<String>>,
    grace: Duration,
    sends_signals: bool,
    /// It is known once a JVM has found the main class.
    scope: OnceLock<Scope>,
}

impl Java {
    /// Whether these words are a `java` command.
    pub fn is_command(words: &[OsString]) -> bool {
        JavaCommand::is_one(words)
    }

    /// Threads are switched in `packages`, or in all code outside the JDK if there are none.
    pub fn new(words: &[OsString], packages: &[String], settings: &Settings) -> Result<Self> {
        let packages: Vec<_> =
            packages.iter().map(|name| scope::package(name)).collect::<Result<_>>()?;
        // One execution need not come to every package.
        let unseen = if settings.replay.is_some() { Vec::new() } else { packages.clone() };
        Ok(Self {
            command: JavaCommand::parse(words)?,
            agent: Agent::new().map_err(Error::new)?,
            packages,
            unseen_packages: Mutex::new(unseen),
            grace: settings.grace,
            sends_signals: !settings.signals.is_empty(),
            scope: OnceLock::new(),
        })
    }

    /// A mistyped package would leave its code unexplored, and so pass.
    fn refuse_unseen_packages(&self, loaded: &[String]) -> Result<()> {
        let mut unseen = self.unseen_packages.lock().unwrap_or_else(PoisonError::into_inner);
        unseen.retain(|package| !loaded.iter().any(|class| scope::is_in(class, package)));
        if unseen.is_empty() {
            return Ok(());
        }
        let message = format!("the program has loaded no class in {}", unseen.join(", "));
        Err(Error::new(message).help("correct `--switch-in`, or leave it out"))
    }
}

impl Program for Java {
    fn name(&self) -> String {
        self.command.name.clone()
    }

    fn step_time(&self) -> Duration {
        STEP_TIME
    }

    fn arguments(&self) -> Vec<OsString> {
        self.command.possible_paths()
    }

    fn runner(&self, workplace: &Workplace) -> Result<Box<dyn Runner + '_>> {
        Ok(Box::new(JavaRunner { java: self, workplace: workplace.clone() }))
    }

    fn sections(&self) -> Vec<Section> {
        self.scope.get().map(Scope::section).into_iter().collect()
    }
}

struct JavaRunner<'a> {
    java: &'a Java,
    workplace: Workplace,
}

impl Runner for JavaRunner<'_> {
    fn run(&mut self, director: &mut Director) -> Result<Execution> {
        match process::launch(self.java, &self.workplace, director.seed())? {
            Launch::Held(jvm) => Control::run(self.java, *jvm, director),
            Launch::Refused { why, output } => Ok(Execution::new(End::Uncontrolled(why), output)),
        }
    }
}
