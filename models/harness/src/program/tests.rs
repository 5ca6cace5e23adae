use std::path::{Path, PathBuf};
use std::process::Command;

use curfew_spec::{Dialect, Limits, Op, Spec};

use super::*;
use crate::{Conformance, Implementation};

const ODD_NAMES: &str = "\
group class
thread main
  handler class \"é\"
  start a\\u000a*/
  join a\\u000a*/
  lock new
  lock New
  throw
  mark
thread a\\u000a*/ in class
  throw
routine \"é\"
  set int
";

fn parsed(text: &str) -> Scenario {
    Scenario::parse(&text.replace(';', "\n")).unwrap()
}

#[test]
fn every_operation_of_a_jdk_is_written() {
    let mut unwritten: BTreeSet<_> = (Op::ALL.iter())
        .filter(|&&op| Dialect::Jdk21.models_op(op))
        .map(|op| op.syntax())
        .collect();
    for case in curfew_corpus::built_in() {
        let class = Class::new(&case.scenario, None, None);
        for op in case.scenario.ops().filter(|&op| class.java(op).is_some()) {
            unwritten.remove(&op.syntax());
        }
    }
    assert_eq!(unwritten, BTreeSet::new());
}

#[test]
fn what_java_lacks_is_named() {
    let write = |text| Class::new(&parsed(text), None, None).write("Bug");
    assert_eq!(write("thread main; request-exit 3"), Err("request-exit 3".into()));
    assert_eq!(write("option deadline 1; thread main"), Err("option".into()));
}

#[test]
fn only_the_results_that_can_come_are_caught() {
    let scenario = parsed("thread main; add h; thread h; add h");
    let lines = ["main 1 ok", "h 1 in-progress"].map(|text| Line::parse(&scenario, text).unwrap());
    let java = Class::new(&scenario, Some(lines.into()), None).write("Bug").unwrap();
    assert_eq!(java.matches("catch").count(), 1, "{java}");
    assert!(java.contains("catch (IllegalStateException e)"), "{java}");
}

fn jdk_home() -> PathBuf {
    std::env::var_os("CURFEW_TEST_JDK").expect("CURFEW_TEST_JDK names a JDK's home").into()
}

/// Runs its arguments, but answers the harness's probes by itself.
const AS_ADAPTER: &str = r#"
for scenario; do :; done
case $(tr '\n' ' ' <"$scenario") in
'thread main mark ' | 'thread main mark stop-if ok mark ') echo main 1 ok ;;
*) exec "$@" ;;
esac
"#;

/// The program of each scenario stands in for the adapter, and the spec judges what it prints.
#[test]
#[ignore = "needs a JDK; `ci/runtimes --all` runs it"]
fn the_program_of_every_scenario_compiles_and_does_what_the_scenario_does() {
    let (home, folder) = (jdk_home(), tempfile::tempdir().unwrap());
    let jdk = Implementation::jdk(&home).open().unwrap();
    let (version, dialect) = (jdk.vm().unwrap().version, jdk.dialect());
    let mut cases = curfew_corpus::built_in();
    cases.retain(|case| case.scenario.is_for(dialect) && case.scenario.threads().len() <= 6);

    let mut javac = Command::new(home.join("bin/javac"));
    javac.current_dir(&folder).args(version.exports_flag()).args(["-encoding", "US-ASCII"]);
    let mut write = |name: String, scenario: &Scenario, lines| {
        let text = Class::new(scenario, lines, Some(version)).write(&name).unwrap();
        std::fs::write(folder.path().join(format!("{name}.java")), text).unwrap();
        javac.arg(format!("{name}.java"));
    };
    write("OddNames".into(), &parsed(ODD_NAMES), None);
    for case in &cases {
        let (scenario, name) = (case.scenario.normalised(), names::class(&case.file.name));
        let outcomes = Spec::new(&scenario, dialect).unwrap().outcomes(&Limits::default());
        let lines = outcomes.set.iter().flat_map(|outcome| outcome.lines()).copied().collect();
        write(format!("{name}CatchingAll"), &scenario, None);
        write(name, &scenario, Some(lines));
    }
    // Java 8 warns of `sun.misc`, and has no way to be told not to.
    javac.args(if version.feature > 8 { ["-Xlint:all", "-Werror"] } else { ["-nowarn"; 2] });
    let compiled = javac.output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));

    let conformance = Conformance { dialect: Some(dialect), runs: 1, ..Conformance::default() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    pool.scope(|scope| {
        for case in &cases {
            scope.spawn(|_| {
                let text = |path: &Path| path.display().to_string();
                let mut command = Vec::from(["sh", "-c", AS_ADAPTER, "sh"].map(String::from));
                command.push(text(&home.join("bin/java")));
                command.extend(version.exports_flag().into_iter().chain(version.security_flag()));
                let flags = "-Xshare:auto -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
                    -XX:+UnlockDiagnosticVMOptions -XX:+DisplayVMOutputToStderr \
                    -Djdk.lang.Process.launchMechanism=FORK -cp";
                command.extend(flags.split(' ').map(String::from));
                command.extend([text(folder.path()), names::class(&case.file.name)]);
                let program = Implementation::adapter(command).open().unwrap();
                conformance.run(&program, std::slice::from_ref(case)).unwrap().assert_holds();
            });
        }
    });
}
