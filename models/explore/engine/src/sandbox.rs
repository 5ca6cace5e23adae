//! Chooses the strongest sandbox that this machine allows, and words what the user is told of it.

use std::fmt;
use std::num::NonZero;
use std::time::Duration;

use curfew_process::sandbox::{Confinement, Denial, Policy, Sandbox};
use curfew_report::suite::{Error, Result};

use crate::settings::Settings;

const TO_GET_NAMESPACES: &str = "\
For the full sandbox, allow user namespaces. In Docker, give `--security-opt seccomp=unconfined \
--security-opt apparmor=unconfined --security-opt systempaths=unconfined`. On Ubuntu and its GitHub \
runners, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.";

#[derive(Debug)]
pub(crate) struct Choice {
    pub confinement: Confinement,
    has_host_network: bool,
    /// Why there are no namespaces, if Landlock stands in for them.
    cause: String,
    /// How many executions run at once.
    pub jobs: usize,
}

impl Choice {
    pub fn make(settings: &Settings) -> Result<Self> {
        let choice = |confinement| Self::with(confinement, settings);
        let tried = |confinement| {
            let mut sandbox =
                Sandbox::open(&choice(confinement).policy(settings, "trial")?, &settings.scratch)?;
            sandbox.begin(Duration::ZERO, None).map(|_| choice(confinement))
        };
        if !settings.is_sandboxed {
            return Ok(choice(Confinement::None));
        }
        settings.scratch.folder()?;
        tried(Confinement::Namespaces).or_else(|no_namespaces| {
            let fallback = tried(Confinement::Landlock);
            fallback.map(|choice| Self { cause: no_namespaces.to_string(), ..choice }).map_err(|no_landlock| {
                let why = format!("this machine allows no sandbox\n{no_namespaces}\n{no_landlock}");
                Error::new(why).help(format!(
                    "{TO_GET_NAMESPACES}\nWith `--no-sandbox`, every execution changes your real files \
                     and calls your real services."
                ))
            })
        })
    }

    fn with(confinement: Confinement, settings: &Settings) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let jobs = match confinement {
            _ if settings.replay.is_some() => 1,
            Confinement::Landlock => 1,
            Confinement::Namespaces if !settings.has_host_network => {
                settings.jobs.unwrap_or_else(cores)
            }
            Confinement::Namespaces | Confinement::None => settings.jobs.unwrap_or(1),
        };
        Self {
            confinement,
            has_host_network: settings.has_host_network,
            cause: String::new(),
            jobs,
        }
    }

    /// That of a sandbox whose folder has this name.
    pub fn policy(&self, settings: &Settings, name: &str) -> Result<Policy> {
        let folder = settings.scratch.folder()?;
        let folder = folder.canonicalize().map_err(Error::io("find", &folder))?.join(name);
        let Self { confinement, has_host_network, jobs, .. } = *self;
        Ok(Policy { confinement, has_host_network, folder, jobs })
    }

    /// What to do about a limit of the sandbox's.
    pub fn advice(&self) -> String {
        match self.confinement {
            Confinement::Landlock => format!(
                "This machine forbids namespaces, so executions run in a scratch folder and can write \
                 only there and to TMPDIR. {TO_GET_NAMESPACES}"
            ),
            Confinement::Namespaces | Confinement::None => {
                "With `--no-sandbox` that would be let through, and so would every change to your real \
                 files."
                    .into()
            }
        }
    }

    pub fn advice_on(&self, denial: &Denial) -> String {
        let advice = match denial {
            Denial::Connection(_) => {
                "Give `--allow offline` to explore the program with that call failing, or \
                 `--network host` if every execution may really make it."
            }
            Denial::Listening(_)
                if self.has_host_network || self.confinement != Confinement::Namespaces =>
            {
                "Another process has that port."
            }
            Denial::Listening(_) => {
                "The sandbox has only loopback. Listen there, or give `--network host`."
            }
            Denial::Write(_) | Denial::Other(_) => {
                return format!("That is no fault of the program's. {}", self.advice());
            }
        };
        let more =
            if self.confinement == Confinement::Landlock { self.advice() } else { String::new() };
        format!("That is no fault of the program's. {advice} {more}").trim_end().into()
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.confinement {
            Confinement::Namespaces => f.write_str("copy-on-write files")?,
            Confinement::Landlock => write!(f, "a scratch folder under Landlock ({})", self.cause)?,
            Confinement::None => return f.write_str("none"),
        }
        f.write_str(match (self.has_host_network, self.confinement) {
            (true, _) => " and the machine's network",
            (false, Confinement::Namespaces) => " and a network of its own",
            (false, _) => "",
        })
    }
}
