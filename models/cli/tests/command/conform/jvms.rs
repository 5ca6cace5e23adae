//! How a JVM is named and started. Shell scripts stand in for the JDK.

use super::{RUNS_THE_HOOK, mock};
use crate::Folder;

const HOTSPOT: &str = "OpenJDK 64-Bit Server VM";

/// `jdk`, whose `bin/java` and `bin/other` are VMs that log their flags and their variables.
fn jdk(vm: &str, version: &str) -> Folder {
    let log = "env | grep -e OPTIONS= >> $(dirname $0)/../../variables";
    let java = format!(
        "#!/bin/sh\n{log}\necho \"$0 $*\" > $(dirname $0)/../../started
         case $* in *CurfewIdentity)
             echo Welcome; echo java.version={version}; echo java.vm.name={vm}
             echo java.vm.version=2.0.1; exit
         esac\n{RUNS_THE_HOOK}\n"
    );
    let folder = mock("").with("jdk/bin/java", &java).with("jdk/bin/other", &java);
    let folder = folder.with("jdk/bin/javac", format!("#!/bin/sh\n{log}\nexit 0\n"));
    folder.run("chmod +x jdk/bin/*", 0);
    folder
}

fn conform(flags: &str) -> String {
    format!("curfew conform hook.litmus --runs 1 --java jdk {flags}")
}

#[test]
fn a_vm_goes_by_its_own_name_and_only_hotspot_gets_hotspots_flags() {
    for (vm, version, subject) in [
        (HOTSPOT, "17.0.15", "JDK 17 against the jdk17"),
        (HOTSPOT, "1.8.0_412", "JDK 8u412 against the jdk11"),
        ("OpenJDK 64-Bit Zero VM", "17.0.15", "OpenJDK 64-Bit Zero VM for Java 17 against"),
        ("JamVM", "1.8.0_112", "JamVM for Java 8u112 against the jdk8u112"),
    ] {
        let folder = jdk(vm, version);
        let run = folder.run(&conform(""), 0);
        run.says(&format!("curfew conform: {subject}"));
        assert_eq!(folder.read("started").contains("-XX:"), vm != "JamVM");
        assert_eq!(run.stderr.contains("no dialect was measured"), vm == "JamVM");
    }
    jdk(HOTSPOT, "1.7.0_161").run(&conform(""), 2).says("is not Java 8 or later");
}

#[test]
fn the_launcher_and_the_flags_reach_the_vm_and_the_replay_command() {
    let folder = jdk(HOTSPOT, "17").with("wrong.litmus", "thread main\nadd h\nthread h\nmark\n");
    let flags = "--launcher jdk/bin/other --java-arg=-XX:+UseG1GC --java-arg '-Dnote=a b'";
    let run = folder.run(&conform(&format!("wrong.litmus {flags} --json")), 1);
    assert_eq!(run.json()["vm"], "OpenJDK 64-Bit Server VM 2.0.1 (Java 17)");
    let replay = run.json()["entries"][1]["reports"][0]["replay"].as_str().unwrap().to_owned();
    folder.run(&format!("rm started; {replay}"), 1);
    let started = folder.read("started");
    assert!(started.contains("/jdk/bin/other ") && !started.contains("SerialGC"), "{started}");
    assert!(started.contains(" -XX:+UseG1GC -Dnote=a b -cp "), "{started}");
}

#[test]
fn a_flag_or_a_launcher_that_cannot_work_is_an_error_of_set_up() {
    let folder = jdk(HOTSPOT, "17");
    folder.run(&conform("--launcher ./absent"), 2).says("cannot run").says("absent");
    folder.run(&conform("--java-arg=--patch-module=java.base=gone"), 2).says("`gone`");
    folder.run("curfew conform hook.litmus --java-arg=-Xint -- sh mock.sh", 2).says("--java");
}

#[test]
fn flags_in_the_environment_reach_an_adapter_but_no_part_of_a_jdk() {
    let variables = "JAVA_TOOL_OPTIONS=-Xrs _JAVA_OPTIONS=-Xlog:gc JDK_JAVA_OPTIONS=-Xrs";
    let folder = jdk(HOTSPOT, "17");
    folder.run(&format!("{variables} {}", conform("")), 0);
    assert!(!folder.read("variables").contains("JAVA"));
    folder.run(&format!("{variables} curfew conform hook.litmus -- jdk/bin/java"), 0);
    assert!(folder.read("variables").contains("JAVA_TOOL_OPTIONS=-Xrs"));
}
