//! What all executions of one `java` command share.

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use curfew_explore::{MappedFiles, Settings};
use curfew_report::suite::{Error, Result};

use crate::clock::Agent;
use crate::command::JavaCommand;
use crate::outline_cache::OutlineCache;
use crate::own_code;
use crate::processors::Processors;
use crate::scope::{self, Scope};

/// About what a real switch between two threads takes.
pub(crate) const STEP_TIME: Duration = Duration::from_micros(10);

/// A `java` command, ready to be explored.
#[derive(Debug)]
pub struct Java {
    pub(crate) command: JavaCommand,
    pub(crate) agent: Agent,
    packages: Vec<String>,
    /// The packages in which no execution has loaded a class.
    unseen_packages: Mutex<Vec<String>>,
    pub(crate) grace: Duration,
    pub(crate) sends_signals: bool,
    /// It is known once a JVM has found the main class.
    pub(crate) scope: OnceLock<Scope>,
    pub(crate) processors: Processors,
    pub(crate) outline_cache: OutlineCache,
    pub(crate) mapped_files: MappedFiles,
    pub(crate) has_virtual_threads: AtomicBool,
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
        let command = JavaCommand::parse(words)?;
        Ok(Self {
            processors: Processors::new(command.sets_processors(), settings.has_peers()),
            command,
            agent: Agent::new().map_err(Error::new)?,
            packages,
            unseen_packages: Mutex::new(unseen),
            grace: settings.rules.grace,
            sends_signals: !settings.rules.signals.is_empty(),
            scope: OnceLock::new(),
            outline_cache: OutlineCache::default(),
            mapped_files: MappedFiles::default(),
            has_virtual_threads: AtomicBool::new(false),
        })
    }

    /// The first call decides it for all executions.
    pub(crate) fn find_scope(&self, main_class: &str) -> &Scope {
        self.scope.get_or_init(|| match &self.packages[..] {
            [] => Scope::whole(own_code::find(&self.command, main_class)),
            packages => Scope::narrowed(packages),
        })
    }

    /// A mistyped package would leave its code unexplored, and so pass.
    pub(crate) fn refuse_unseen_packages(&self, loaded: &[String]) -> Result<()> {
        let mut unseen = self.unseen_packages.lock().unwrap_or_else(PoisonError::into_inner);
        unseen.retain(|package| !loaded.iter().any(|class| own_code::is_in(class, package)));
        if unseen.is_empty() {
            return Ok(());
        }
        let message = format!("the program has loaded no class in {}", unseen.join(", "));
        Err(Error::new(message).help("correct `--switch-in`, or leave it out"))
    }
}
