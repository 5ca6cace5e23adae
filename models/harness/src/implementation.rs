//! How a runtime under test is named.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use curfew_report::suite::shell;
use curfew_spec::generate::Feature;

/// A runtime to test, and how long to wait for it. [`open`](Self::open) makes it ready to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Implementation {
    pub(crate) kind: Kind,
    /// The time limit of a run, 4 s by default. One that hits it is tried again with four times as
    /// long.
    pub timeout: Option<Duration>,
    /// The silence that counts as a hang where the spec allows one, 750 ms by default.
    pub hang_after: Option<Duration>,
    /// Whether to offer the adapter gates, at which its threads are steered. The default is true.
    pub gates: bool,
    /// What the runtime does not claim to have. A scenario that uses any of it is skipped.
    pub without: Vec<Feature>,
    /// For a [JDK](Self::jdk): flags for its VM.
    pub java_args: Vec<String>,
    /// For a [JDK](Self::jdk): the VM to run in place of its `bin/java`.
    pub launcher: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Adapter(Vec<String>),
    Jdk(PathBuf),
}

impl Implementation {
    /// The runtime behind an adapter: a command to which a scenario's file is appended.
    pub fn adapter(command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(Kind::Adapter(command.into_iter().map(Into::into).collect()))
    }

    /// The JDK in the folder `home`, behind the built-in adapter.
    pub fn jdk(home: impl Into<PathBuf>) -> Self {
        Self::new(Kind::Jdk(home.into()))
    }

    fn new(kind: Kind) -> Self {
        let (without, java_args) = Default::default();
        Self {
            kind,
            timeout: None,
            hang_after: None,
            gates: true,
            without,
            java_args,
            launcher: None,
        }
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
        for feature in &self.without {
            flags.extend(["--without".into(), feature.name().into()]);
        }
        match &self.kind {
            Kind::Jdk(home) => {
                flags.extend(["--java".into(), shell::path(home)]);
                if let Some(launcher) = &self.launcher {
                    flags.extend(["--launcher".into(), shell::path(launcher)]);
                }
                flags.extend(self.java_args.iter().map(|flag| format!("--java-arg={flag}").into()));
            }
            Kind::Adapter(command) => {
                flags.push("--".into());
                flags.extend(command.iter().map(OsString::from));
            }
        }
        flags
    }
}
