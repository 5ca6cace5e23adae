//! What a JVM says of itself.

use std::ffi::OsString;

use super::version::Version;

pub(crate) const IDENTITY_CLASS: &str = "CurfewIdentity";
pub(crate) const IDENTITY_SOURCE: &str = include_str!("CurfewIdentity.java");

#[derive(Clone, Debug)]
pub(crate) struct Vm {
    /// That of its class library.
    pub version: Version,
    /// Such as `OpenJDK 64-Bit Server VM` or `JamVM`.
    own_name: String,
    own_version: String,
    /// Its launcher and its user's flags, as the user would type them.
    pub command: Vec<OsString>,
}

impl Vm {
    /// Reads what [`IDENTITY_CLASS`] printed, among whatever else the VM did.
    pub fn parse(printed: &str, command: Vec<OsString>) -> Option<Self> {
        let property = |name: &str| {
            let mut lines = printed.lines();
            lines.find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(str::trim)
        };
        Some(Self {
            version: Version::parse(property("java.version")?)?,
            own_name: property("java.vm.name")?.into(),
            own_version: property("java.vm.version")?.into(),
            command,
        })
    }

    /// Whether it is OpenJDK's own VM, Zero included, and so takes the `-XX` flags.
    pub fn is_hotspot(&self) -> bool {
        self.own_name.starts_with("OpenJDK ") || self.own_name.contains("HotSpot")
    }

    /// Whether its dialect was measured, and is not only that of a JDK like it.
    pub fn is_measured(&self) -> bool {
        self.is_hotspot() && self.version.is_measured()
    }

    /// `JDK 17` for the VM that a JDK usually has, and otherwise such as `JamVM for Java 8u112`.
    /// Campaign files and JUnit reports hold it, so it leaves out what changes with each build.
    pub fn name(&self) -> String {
        if self.is_hotspot() && self.own_name.ends_with(" Server VM") {
            format!("JDK {}", self.version.label())
        } else {
            format!("{} for Java {}", self.own_name, self.version.label())
        }
    }

    /// The key of its recorded traces, which for HotSpot has to name a dialect.
    pub fn label(&self) -> String {
        if self.is_hotspot() { self.version.label() } else { self.name() }
    }

    /// The exact build, for a bug report.
    pub fn build(&self) -> String {
        format!("{} {} (Java {})", self.own_name, self.own_version, self.version.label())
    }
}
