//! What a reimplementer reads: docs/spec.md, `curfew explain` and `curfew export`.

use curfew_spec::{Dialect, Limits, Rule, Spec, Switch};
use serde_json::{Value, json};

use super::{HOOK, Litmus, corpus, in_repository};
use crate::Folder;

const NEIGHBOURS: [(Dialect, Dialect, &str); 7] = [
    (Dialect::Jdk8u112, Dialect::Jdk8u192, "interrupt-join-loop"),
    (Dialect::Jdk8u192, Dialect::Jdk11, "finalizers-natural"),
    (Dialect::Jdk11, Dialect::Jdk17, "interrupt-before-start"),
    (Dialect::Jdk17, Dialect::Jdk21, "hook-prestarted-alone"),
    (Dialect::Jdk21, Dialect::Jdk25, "deny-exit"),
    (Dialect::Jdk25, Dialect::Curfew, "add-from-slot0-warm"),
    (Dialect::Jdk21, Dialect::Android, "android-term"),
];

fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | ")));
    let head = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
    head + &rows.collect::<String>()
}

fn link(litmus: &Litmus) -> String {
    format!("[{}](../{})", litmus.name, litmus.path)
}

fn rules(corpus: &[Litmus]) -> String {
    let row = |rule: &Rule| {
        let is_shown = corpus.iter().any(|litmus| litmus.scenario.rules().contains(rule));
        assert!(is_shown, "no scenario shows {rule}");
        vec![format!("`{rule}`"), rule.authority().to_string(), rule.text().into()]
    };
    table(&["id", "authority", "rule"], Rule::ALL.iter().map(row))
}

fn switches() -> String {
    let row = |&switch: &Switch| {
        let dialects = Dialect::ALL.iter().filter(|dialect| dialect.has(switch));
        let names: Vec<_> = dialects.map(|dialect| dialect.name()).collect();
        vec![format!("`{}`", switch.id()), names.join(", "), switch.text().into()]
    };
    table(&["switch", "on in", "meaning"], Switch::ALL.iter().map(row))
}

fn deviations() -> String {
    let mut rows = Vec::new();
    for deviation in Dialect::ALL.iter().flat_map(|dialect| dialect.deviations()) {
        let dialects = Dialect::ALL.iter().filter(|d| d.deviations().contains(&deviation));
        let names: Vec<_> = dialects.map(|dialect| dialect.name()).collect();
        let row = vec![format!("`{}`", deviation.rule), names.join(", "), deviation.text.into()];
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    table(&["rule", "broken by", "how"], rows)
}

fn neighbours(corpus: &[Litmus]) -> String {
    let row = |(one, other, name): (Dialect, Dialect, &str)| {
        let litmus = corpus.iter().find(|litmus| litmus.name == name).unwrap();
        let [ours, theirs] = [one, other].map(|dialect| {
            let found = Spec::new(&litmus.scenario, dialect).unwrap().outcomes(&Limits::default());
            assert!(found.is_complete());
            found.set
        });
        assert!(ours.is_disjoint(&theirs), "one run of {name} cannot tell {one} from {other}");
        vec![format!("`{one}`, `{other}`"), link(litmus)]
    };
    table(&["dialects", "scenario"], NEIGHBOURS.map(row))
}

#[test]
fn the_tables_of_the_specification_are_those_of_the_code() {
    let (path, corpus) = (in_repository("docs/spec.md"), corpus());
    let written = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut fresh = written.clone();
    for (name, table) in [
        ("rules", rules(&corpus)),
        ("switches", switches()),
        ("deviations", deviations()),
        ("neighbours", neighbours(&corpus)),
    ] {
        let marker = format!("<!-- generated: {name} -->\n");
        let start = fresh.find(&marker).unwrap() + marker.len();
        let length = fresh[start..].find("<!-- end generated -->").unwrap();
        fresh.replace_range(start..start + length, &format!("\n{table}\n"));
    }
    if std::env::var_os("CURFEW_UPDATE_DOCS").is_some() {
        return std::fs::write(path, fresh).unwrap();
    }
    assert!(written == fresh, "docs/spec.md is stale: run this test with CURFEW_UPDATE_DOCS=1");
}

#[test]
fn explain_gives_a_source_for_exactly_the_java_se_rules() {
    let folder = Folder::new();
    for rule in Rule::ALL {
        let promised = rule.authority() == curfew_spec::Authority::JavaSe;
        let run = folder.run(&format!("curfew explain {rule}"), 0);
        assert_eq!(run.stdout.contains("Documented in"), promised, "{rule}");
    }
    folder.run("curfew explain files-deleted", 0).says("That deletion comes after the hooks.");
}

#[test]
fn explain_prints_a_rule_with_its_authority_dialects_and_scenarios() {
    let folder = Folder::new();
    let run = folder.run("curfew explain join-survives-interrupt", 0);
    run.says("(Java SE)").says("jdk8u112, android: An interrupt").says("interrupt-join-loop:");
    assert_eq!(folder.run("curfew explain", 0).stdout.lines().count(), Rule::ALL.len());
    folder.run("curfew explain closed-registy", 2).says("did you mean `closed-registry`");
}

#[test]
fn export_writes_what_a_runner_without_rust_needs() {
    let folder = Folder::new().with("hook.litmus", HOOK);
    folder.run("curfew export out hook.litmus deny-exit", 0).says("wrote 2 scenarios");
    let read = |name: &str| serde_json::from_str::<Value>(&folder.read(name)).unwrap();
    assert_eq!(read("out/index.json")["scenarios"], json!(["hook", "deny-exit"]));
    let only = json!([{"lines": ["h 1 ok", "main 1 ok"], "end": "exit 3"}]);
    let hook = read("out/scenarios/hook.json");
    assert_eq!(hook["dialects"]["jdk17"], json!({"complete": true, "outcomes": only}));
    let deny = &read("out/scenarios/deny-exit.json")["dialects"];
    assert_ne!(deny["jdk21"], deny["jdk25"]);
    let again = folder.run("curfew outcomes out/scenarios/hook.litmus --json", 0).json();
    assert_eq!(again["outcomes"][0]["lines"], only[0]["lines"]);
}

#[test]
fn export_tells_the_files_that_a_scenario_makes_from_those_that_it_needs() {
    let folder = Folder::new().with("files.litmus", "thread main\nexists old\ncreate new\n");
    folder.run("curfew export out files.litmus", 0);
    let exported: Value = serde_json::from_str(&folder.read("out/scenarios/files.json")).unwrap();
    assert_eq!(exported["files"], json!(["old"]));
    assert_eq!(exported["files_created"], json!(["new"]));
}

#[test]
fn export_does_not_overwrite_its_own_input() {
    let folder = Folder::new().with("scenarios/hook.litmus", HOOK);
    folder.run("curfew export . scenarios", 2).says("would overwrite");
    assert_eq!(folder.read("scenarios/hook.litmus"), HOOK);
}
