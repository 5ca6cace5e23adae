//! What each release really wrote still opens. `tests/released/write` has a release write it.

use std::path::Path;

use serde_json::Value;

use crate::Folder;

const RELEASES: [&str; 2] = ["f781deb", "4f65c15"];
/// Fields whose values are promised, and not only their types.
const MEANINGS: [&str; 12] = [
    "version", "result", "status", "verdict", "name", "target", "id", "lines", "end", "total",
    "campaign", "reached",
];

/// For each release, a copy of its files beside the inputs that they came from.
fn releases() -> [Folder; RELEASES.len()] {
    RELEASES.map(|release| {
        let (folder, all) =
            (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released"));
        folder.run(&format!("cp -r '{0}'/inputs/* '{0}'/{release}/* .", all.display()), 0);
        folder
    })
}

fn json(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

/// The paths at which `new` has lost a field of `old`, or changed its type or its meaning.
fn losses(old: &Value, new: &Value, path: &str) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let field = |(key, old): (&String, &Value)| match new.get(key) {
                // A report's verdict is a sentence, which may be reworded.
                Some(new) if key == "verdict" && old.to_string().contains(' ') => {
                    losses(old, new, path)
                }
                Some(new) if MEANINGS.contains(&&**key) && !holds_all(old, new) => {
                    vec![format!("{path}.{key}")]
                }
                Some(new) => losses(old, new, &format!("{path}.{key}")),
                None => vec![format!("{path}.{key}")],
            };
            old.iter().flat_map(field).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.is_empty() || !new.is_empty() => old
            .iter()
            .zip(new)
            .flat_map(|(old, new)| losses(old, new, &format!("{path}[]")))
            .collect(),
        (Value::Null, _) | (Value::Bool(_), Value::Bool(_)) => Vec::new(),
        (Value::Number(_), Value::Number(_)) | (Value::String(_), Value::String(_)) => Vec::new(),
        _ => vec![path.into()],
    }
}

/// Whether the two are equal, but for fields that have been added.
fn holds_all(old: &Value, new: &Value) -> bool {
    match old.as_object() {
        Some(fields) => fields.iter().all(|(key, old)| holds_all(old, &new[key])),
        None => old == new,
    }
}

#[test]
fn canary_a_lost_field_or_a_changed_meaning_is_seen() {
    let old = serde_json::json!({"a": [{"b": 1, "verdict": "pass"}], "c": "x", "d": [1]});
    let new = serde_json::json!({"a": [{"verdict": "fail"}], "c": 1, "d": [], "added": 1});
    assert_eq!(losses(&old, &new, ""), [".a[].b", ".a[].verdict", ".c", ".d"]);
}

#[test]
fn json_has_every_field_that_it_had() {
    for folder in releases() {
        for (name, line) in folder.read("commands").lines().filter_map(|line| line.split_once(' '))
        {
            // Which outcomes a seed draws is no promise.
            if name == "tokens-shuttle" {
                continue;
            }
            let printed = folder.command(&format!("curfew {line}")).output().unwrap().stdout;
            let new = serde_json::from_slice(&printed).unwrap();
            assert_eq!(losses(&json(&folder, &format!("{name}.json")), &new, name), [""; 0]);
        }
    }
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")),
    ignore = "explore needs x86-64 Linux"
)]
fn the_json_of_explore_has_every_field_that_it_had() {
    let [_before_explore, folders @ ..] = releases();
    for folder in folders {
        let mut old = json(&folder, "explore.json");
        // Which steps a report shows is no promise, but it has to read back.
        let stored = old["entries"][0]["reports"][0].take();
        let report: curfew_report::Report = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(losses(&stored, &serde_json::to_value(report).unwrap(), ""), [""; 0]);
        assert_eq!(losses(&old, &folder.run("sh explore.sh", 1).json(), "explore"), [""; 0]);
    }
}

#[test]
fn a_stored_report_reads_back_whole() {
    for folder in releases() {
        let [check, conform, judge, replay] = ["check", "conform", "judge", "replay"]
            .map(|name| json(&folder, &format!("{name}.json")));
        let of_runs = [&check["entries"][1]["reports"][0], &conform["entries"][0]["reports"][0]];
        for stored in of_runs.into_iter().chain([&judge["report"], &replay["report"]]) {
            let report: curfew_report::Report = serde_json::from_value(stored.clone()).unwrap();
            let again = serde_json::to_value(&report).unwrap();
            assert!(losses(stored, &again, "").is_empty() && again["verdict"] == stored["verdict"]);
            let status = if stored == &replay["report"] { 0 } else { 1 };
            folder.run(&report.replay.unwrap(), status);
        }
    }
}

#[test]
fn a_token_names_the_outcome_that_it_named_and_only_one_of_the_core_may_be_refused() {
    for folder in releases() {
        for engine in ["spec", "exhaustive", "loom", "shuttle"] {
            let listed = json(&folder, &format!("tokens-{engine}.json"));
            let outcomes = listed["outcomes"].as_array().unwrap();
            assert_eq!(outcomes.len(), 4);
            for outcome in outcomes {
                let (token, lines, end) = (&outcome["token"], &outcome["lines"], &outcome["end"]);
                let line = format!("curfew replay race.litmus {token} --json");
                let said = folder.command(&line).output().unwrap().stderr;
                if engine != "spec" && String::from_utf8_lossy(&said).contains("fits the token") {
                    continue;
                }
                let replayed = folder.run(&line, 0).json();
                let seen = &replayed["report"]["comparison"]["seen"];
                assert_eq!((&seen["lines"], &seen["end"]), (lines, end), "{token}");
            }
        }
    }
}

#[test]
fn campaigns_resume_and_their_findings_replay() {
    let on_path = |line: &str| format!("chmod +x bin/sh; PATH=$PWD/bin:$PATH; {line}");
    for folder in releases() {
        let shell = folder.read("answers-probe.sh");
        let folder = folder.with("bin/sh", shell);
        let has_finding = |shard: &&str| folder.0.path().join(shard).join("findings").exists();
        let shard = ["shard1", "shard2"].into_iter().find(has_finding).unwrap();
        let adapter = "-- sh -c '\n\texit 0'";
        for (name, cases, rest) in [(shard, 4, ""), ("adapter", 1, adapter)] {
            let before = json(&folder, &format!("{name}/campaign.json"));
            let line =
                format!("curfew fuzz --out {name} --cases {cases} --shrink-time 0s --json {rest}");
            let report = folder.run(&on_path(&line), 1).json();
            assert_eq!(report["total"]["cases"], cases);
            folder.run(&on_path(report["entries"][1]["finding"]["replay"].as_str().unwrap()), 1);

            let after = json(&folder, &format!("{name}/campaign.json"));
            assert!(["plan", "reached"].iter().all(|key| holds_all(&before[key], &after[key])));
            let [old, new] = [&before, &after].map(|campaign| campaign["kept"].as_array().unwrap());
            assert!(!old.is_empty() && new.starts_with(old));
            folder.run(&format!("curfew list {name}/corpus {name}/findings"), 0);
        }
    }
}

#[test]
fn recorded_traces_are_kept_when_more_are_added() {
    for folder in releases() {
        let before = json(&folder, "traces/race.json");
        folder.run(
            "curfew conform race.litmus --runs 1 --record traces --label new -- sh loses.sh",
            1,
        );
        let after = json(&folder, "traces/race.json");
        assert!(holds_all(&before, &after) && after["traces"]["new"] == before["traces"]["old"]);
    }
}
