//! How a runtime under test is named.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use curfew_report::suite::shell;

/// A runtime to test, and how long to wait for it. [`open`](Self::open) makes it ready to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Implementation {
    pub(crate) launcher: Launcher,
    /// The time limit of a run, 4 s by default. One that hits it is tried again with four times as
    /// long.
    pub timeout: Option<Duration>,
    /// The silence that counts as a hang where the spec allows one, 750 ms by default.
    pub hang_after: Option<Duration>,
    /// Whether to offer the adapter gates, at which its threads are steered. The default is true.
    pub gates: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Launcher {
    Adapter(Vec<String>),
    Jdk(PathBuf),
}

impl Implementation {
    /// The runtime behind an adapter: a command to which a scenario's file is appended.
    pub fn adapter(command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(Launcher::Adapter(command.into_iter().map(Into::into).collect()))
    }

    /// The JDK in the folder `home`, behind the built-in adapter.
    pub fn jdk(home: impl Into<PathBuf>) -> Self {
        Self::new(Launcher::Jdk(home.into()))
    }

    fn new(launcher: Launcher) -> Self {
        Self { launcher, timeout: None, hang_after: None, gates: true }
    }

    pub(crate) fn flags(&self) -> Vec<OsString> {
        let mut flags: Vec<OsString> = Vec::new();
        for (flag, time) in [("--timeout", self.timeout), ("--hang-after", self.hang_after)] {
            if let Some(time) = time {
                flags.extend([flag.into(), humantime::format_duration(time).to_string().into()]);
            }
        }
        if !self.gates {
            flags.push("--no-gates".into());
        }
        match &self.launcher {
            Launcher::Jdk(home) => flags.extend(["--java".into(), shell::path(home)]),
            Launcher::Adapter(command) => {
                flags.push("--".into());
                flags.extend(command.iter().map(OsString::from));
            }
        }
        flags
    }
}
