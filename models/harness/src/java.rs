//! The built-in adapter for JVMs: compiled with the JDK under test, and run with its flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use curfew_process::Scratch;
use curfew_report::suite::{Error, Result};

use crate::implementation::Implementation;
use crate::vm::{self, IDENTITY_CLASS, IDENTITY_SOURCE, IGNORED_VARIABLES, Vm};

const ADAPTER_CLASS: &str = "CurfewAdapter";
const SOURCES: [(&str, &str); 2] =
    [(ADAPTER_CLASS, include_str!("CurfewAdapter.java")), (IDENTITY_CLASS, IDENTITY_SOURCE)];
const QUICK_START: [&str; 3] = ["-Xshare:auto", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
/// A JVM that is killed would leave its `hsperfdata` file.
const NO_PERF_DATA: &str = "-XX:-UsePerfData";
const NEEDS_8: &str = "the adapter needs Java 8 or later";

/// Compiles the adapter into the scratch folder, and gives the VM and the adapter's command.
pub(crate) fn build(
    home: &Path,
    settings: &Implementation,
    scratch: &Scratch,
) -> Result<(Vm, Vec<OsString>)> {
    let launcher = match &settings.launcher {
        Some(launcher) if launcher.components().count() == 1 && !launcher.is_file() => {
            // A bare name, for `PATH` to find.
            launcher.clone()
        }
        Some(launcher) => std::path::absolute(launcher).map_err(Error::new)?,
        None => tool(home, "java")?,
    };
    let users_flags = vm::anchored(&settings.java_args).map_err(|path| {
        Error::new(format!("a flag for the VM names `{path}`, which does not exist"))
    })?;
    compile(home, settings.launcher.is_some(), scratch)?;

    let class_path: [OsString; 2] = ["-cp".into(), scratch.folder()?.into()];
    let mut identify = Command::new(&launcher);
    let printed = run(identify.args(&users_flags).args(&class_path).arg(IDENTITY_CLASS), scratch)?;
    let name = launcher.file_name().map(OsString::from);
    let as_typed = name.into_iter().chain(settings.java_args.iter().map(OsString::from));
    let vm = Vm::parse(&printed, as_typed.collect()).ok_or_else(|| {
        Error::new(format!("{} is not Java 8 or later; it says:\n{printed}", launcher.display()))
    })?;

    let mut command = vec![launcher.into()];
    // The user's flags choose the collector and the compilers, and a second choice is an error.
    if vm.is_hotspot() && users_flags.is_empty() {
        command.extend(QUICK_START.map(OsString::from));
    }
    command.extend(flags(&vm).into_iter().map(OsString::from));
    command.extend(users_flags);
    command.extend(class_path);
    command.push(ADAPTER_CLASS.into());
    Ok((vm, command))
}

fn tool(home: &Path, name: &str) -> Result<PathBuf> {
    let path = std::path::absolute(home.join("bin").join(name)).map_err(Error::new)?;
    let missing = format!("{} is no JDK: it has no bin/{name}", home.display());
    let help = "give --java the home folder of a JDK, as in $JAVA_HOME; a JRE cannot compile, and \
                --launcher names a VM that is not bin/java";
    if path.is_file() { Ok(path) } else { Err(Error::new(missing).help(help)) }
}

fn compile(home: &Path, for_another_vm: bool, scratch: &Scratch) -> Result<()> {
    let mut javac = Command::new(tool(home, "javac")?);
    javac.args(QUICK_START.iter().chain([&NO_PERF_DATA]).map(|flag| format!("-J{flag}")));
    // Concatenation through invokedynamic would slow every start.
    javac.arg("-XDstringConcat=inline");
    if for_another_vm {
        javac.args(["-source", "8", "-target", "8"]);
    }
    for (class, text) in SOURCES {
        let file = scratch.folder()?.join(format!("{class}.java"));
        scratch.while_open(|| std::fs::write(&file, text).map_err(Error::io("write", &file)))?;
        javac.arg(file);
    }
    run(&mut javac, scratch).map(drop).map_err(|error| error.help(NEEDS_8))
}

/// What the adapter needs of a VM.
fn flags(vm: &Vm) -> Vec<String> {
    let mut flags = Vec::new();
    if vm.is_hotspot() {
        flags.push(NO_PERF_DATA.into());
        // QUIT's thread dump must stay out of the trace.
        flags.extend(
            ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DisplayVMOutputToStderr"].map(String::from),
        );
        if vm.version.feature >= 9 {
            // Unified logging warns on standard output.
            flags.extend(["-Xlog:disable", "-Xlog:all=warning:stderr"].map(String::from));
        }
    }
    // So must the complaint of a spawn helper whose JVM has ended.
    flags.push("-Djdk.lang.Process.launchMechanism=FORK".into());
    flags.extend(vm.version.exports_flag());
    flags.extend(vm.version.security_flag());
    flags
}

/// Runs the VM or the compiler to its end, and gives all that it printed.
fn run(command: &mut Command, scratch: &Scratch) -> Result<String> {
    let program = Path::new(command.get_program()).to_owned();
    for variable in IGNORED_VARIABLES {
        command.env_remove(variable);
    }
    let (status, text) = scratch.run(command.current_dir(scratch.folder()?), &|| false)?;
    if !status.success() {
        return Err(Error::new(format!("{} failed ({status}):\n{text}", program.display())));
    }
    Ok(text)
}
