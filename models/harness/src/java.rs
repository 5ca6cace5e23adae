//! The built-in adapter for JVMs: compiled with the JDK under test, and run with its flags.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use curfew_report::suite::{Error, Result};
use curfew_spec::Dialect;

use crate::scratch::Scratch;

const SOURCE: &str = include_str!("CurfewAdapter.java");
/// For a quick start, and no `hsperfdata` file left by a JVM that is killed.
const QUICK: [&str; 4] =
    ["-Xshare:auto", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    feature: u32,
    /// Only Java 8's updates differ in behaviour.
    update: u32,
}

impl Version {
    /// Finds `version "1.8.0_112"` or `version "17.0.15"` in what `java -version` printed.
    fn parse(banner: &str) -> Option<Self> {
        let quoted = banner.split_once(" version \"")?.1.split('"').next()?;
        let numbers = quoted.strip_prefix("1.").unwrap_or(quoted).split(['.', '_', '-', '+']);
        let numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
        Some(Self { feature: *numbers.first()?, update: numbers.get(2).copied().unwrap_or(0) })
    }

    /// `8u112` or `17`.
    pub fn label(self) -> String {
        match self.feature {
            8 => format!("8u{}", self.update),
            feature => feature.to_string(),
        }
    }

    /// The dialect of the newest measured release that is not newer than this one.
    pub fn dialect(self) -> Dialect {
        match (self.feature, self.update) {
            (..=8, ..192) => Dialect::Jdk8u112,
            (8, ..472) | (9 | 10, _) => Dialect::Jdk8u192,
            (..17, _) => Dialect::Jdk11,
            (..21, _) => Dialect::Jdk17,
            (..24, _) => Dialect::Jdk21,
            // 24 is where the security manager went.
            _ => Dialect::Jdk25,
        }
    }

    pub fn is_measured(self) -> bool {
        matches!((self.feature, self.update), (8, 112 | 192 | 472) | (11 | 17 | 21 | 25, _))
    }

    fn flags(self) -> Vec<String> {
        let internals = match self.feature {
            ..=8 => "sun.misc",
            9..=11 => "jdk.internal.misc",
            _ => "jdk.internal.access",
        };
        let mut flags = Vec::from(QUICK.map(String::from));
        // QUIT's thread dump must stay out of the trace.
        flags.extend(
            ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DisplayVMOutputToStderr"].map(String::from),
        );
        // So must the complaint of a spawn helper whose JVM has ended.
        flags.push("-Djdk.lang.Process.launchMechanism=FORK".into());
        flags.push(format!("-Dcurfew.internals={internals}"));
        if self.feature >= 9 {
            flags.push(format!("--add-exports=java.base/{internals}=ALL-UNNAMED"));
            // Unified logging warns on standard output.
            flags.extend(["-Xlog:disable", "-Xlog:all=warning:stderr"].map(String::from));
        }
        if (18..=23).contains(&self.feature) {
            flags.push("-Djava.security.manager=allow".into());
        }
        flags
    }
}

/// Compiles the adapter into the scratch folder, and gives the JDK's version and the adapter's command.
pub(crate) fn build(home: &Path, scratch: &Scratch) -> Result<(Version, Vec<OsString>)> {
    let folder = scratch.folder()?;
    let tool = |name: &str| {
        let path = std::path::absolute(home.join("bin").join(name)).map_err(Error::new)?;
        let missing = format!("{} is no JDK: it has no bin/{name}", home.display());
        let help = "give --java the home folder of a JDK, as in $JAVA_HOME; a JRE cannot compile";
        if path.is_file() { Ok(path) } else { Err(Error::new(missing).help(help)) }
    };
    let (java, javac) = (tool("java")?, tool("javac")?);

    let banner = run(Command::new(&java).args(["-XX:-UsePerfData", "-version"]), scratch)?;
    let version = Version::parse(&banner).filter(|version| version.feature >= 8);
    let version = version.ok_or_else(|| {
        Error::new(format!("{} is not Java 8 or later; it says:\n{banner}", java.display()))
    })?;

    let source = folder.join("CurfewAdapter.java");
    scratch.while_open(|| std::fs::write(&source, SOURCE).map_err(Error::io("write", &source)))?;
    let mut compile = Command::new(javac);
    // Concatenation through invokedynamic would slow every start.
    compile.args(QUICK.map(|flag| format!("-J{flag}"))).arg("-XDstringConcat=inline").arg(source);
    run(&mut compile, scratch)?;

    let mut command = vec![java.into()];
    command.extend(version.flags().into_iter().map(OsString::from));
    command.extend(["-cp".into(), folder.into(), "CurfewAdapter".into()]);
    Ok((version, command))
}

/// Runs one of the JDK's tools to its end, and gives all that it printed.
fn run(command: &mut Command, scratch: &Scratch) -> Result<String> {
    let program = Path::new(command.get_program()).to_owned();
    let (status, text) = scratch.run(command.current_dir(scratch.folder()?), &|| false)?;
    if !status.success() {
        return Err(Error::new(format!("{} failed ({status}):\n{text}", program.display())));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_picks_the_dialect_and_the_flags() {
        for (quoted, label, dialect, internals, opts_in) in [
            ("1.8.0_112", "8u112", Dialect::Jdk8u112, "sun.misc", false),
            ("1.8.0_192", "8u192", Dialect::Jdk8u192, "sun.misc", false),
            ("1.8.0_472-internal", "8u472", Dialect::Jdk11, "sun.misc", false),
            ("11.0.9.1", "11", Dialect::Jdk11, "jdk.internal.misc", false),
            ("17.0.15", "17", Dialect::Jdk17, "jdk.internal.access", false),
            ("21", "21", Dialect::Jdk21, "jdk.internal.access", true),
            ("26-ea", "26", Dialect::Jdk25, "jdk.internal.access", false),
        ] {
            let banner = format!("Picked up JAVA_TOOL_OPTIONS: -ea\nopenjdk version \"{quoted}\"");
            let version = Version::parse(&banner).unwrap();
            assert_eq!((version.label().as_str(), version.dialect()), (label, dialect));
            assert_eq!(version.is_measured(), label != "26");
            let flags = version.flags();
            assert!(flags.contains(&format!("-Dcurfew.internals={internals}")));
            assert_eq!(flags.contains(&"-Djava.security.manager=allow".into()), opts_in);
        }
        assert_eq!(Version::parse("no version here"), None);
    }
}
