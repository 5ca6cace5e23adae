//! `curfew fuzz`. The core is no JDK 17, so judging it by that dialect is a bug to find on demand.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::{Folder, Run};

const QUICK: &str = "curfew fuzz --seed 1 --runs 2 --json";
const CANARY: &str = "curfew fuzz --seed 1 --runs 10 --dialect jdk17";

fn fields(run: &Run, name: &str) -> Vec<Value> {
    let json = run.json();
    json["entries"].as_array().unwrap().iter().filter_map(|e| e.get(name).cloned()).collect()
}

fn files(folder: &Folder, path: &str, extension: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(folder.0.path().join(path)).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(extension)).collect()
}

/// Starts `curfew ARGUMENTS`, and sends it `signal` once `ready` holds.
fn stop(folder: &Folder, arguments: &str, signal: Signal, ready: impl Fn() -> bool) {
    let mut command = folder.command(&format!("exec \"$CURFEW\" {arguments}"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while !ready() {
        assert!(child.try_wait().unwrap().is_none(), "the campaign ended by itself");
        std::thread::sleep(Duration::from_millis(2));
    }
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
}

#[test]
fn canary_a_campaign_fails_and_leaves_a_small_scenario_that_replays() {
    let folder = Folder::new();
    let run = folder.run(&format!("{CANARY} --cases 500 --fail-fast --json --out c"), 1);
    let [finding] = &fields(&run, "finding")[..] else { panic!("{}", run.stdout) };
    assert_eq!(finding["case"], run.json()["total"]["cases"], "it stops at the first");
    assert!(finding["operations"].as_u64().unwrap() <= 4, "{finding}");
    assert!(finding["shrunk"] == true && finding["reproduced"] == true, "{finding}");
    folder.run(finding["replay"].as_str().unwrap(), 1);

    let file = finding["file"].as_str().unwrap();
    let trace = file.replace(".litmus", ".trace");
    folder.run(&format!("curfew judge {file} {trace} --dialect jdk17"), 1);
    folder.run(&format!("curfew judge {file} {trace}"), 0);
    folder.run(&format!("curfew check {file} --dialect jdk17"), 0);
}

#[test]
fn canary_an_adapter_that_loses_its_status_is_found_out() {
    let folder = Folder::new()
        .with("adapter.sh", "\"$CURFEW\" adapter \"$1\"\nexit 0\n")
        .with("start/a.litmus", "thread main\nmark\nstart t\nexit 7\nthread t\nmark\n");
    let flags = "--seed 1 --cases 1 --corpus start --json --out c";
    let run = folder.run(&format!("curfew fuzz {flags} -- sh adapter.sh"), 1);
    let finding = &fields(&run, "finding")[0];
    assert!(finding["operations"] == 1 && finding["reproduced"] == true, "{finding}");

    // As a regression test it fails the faulty adapter, and passes the sound one.
    let file = finding["file"].as_str().unwrap();
    assert!(folder.read(file).contains("never end exit 0"), "{}", folder.read(file));
    folder.run(&format!("curfew conform {file} --runs 1 -- sh adapter.sh"), 1);
    folder.run(&format!("curfew conform {file} --runs 1 -- \"$CURFEW\" adapter"), 0);
}

#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
#[test]
fn by_default_some_cases_are_pairs_that_get_more_runs() {
    let folder = Folder::new();
    let runs = |flags: &str| {
        let line = format!("curfew fuzz --seed 1 {flags} --json -- \"$CURFEW\" adapter");
        folder.run(&line, 0).json()["total"]["runs"].as_u64().unwrap()
    };
    assert_eq!(runs("--cases 4 --runs 2"), 8);
    assert_eq!(runs("--cases 3 --out resumed"), 6);
    assert!(runs("--cases 4 --out resumed") >= 6 + 8);
}

#[test]
fn the_cases_depend_on_the_seed_and_not_on_cores_or_on_a_kill() {
    let folder = Folder::new();
    let result = |run: Run| (fields(&run, "campaign"), run.json()["reached"].clone());
    // Past case 256, kept scenarios are mutated.
    let whole = result(folder.run(&format!("{QUICK} --cases 300 -j 1 --out whole"), 0));

    let has_begun = || files(&folder, "cut/corpus", ".litmus").len() > 5;
    stop(&folder, "fuzz --seed 1 --runs 2 --time 1h --out cut", Signal::SIGKILL, has_begun);
    folder.run("curfew fuzz merge cut", 3).says("has not finished");
    folder.run("curfew fuzz --cases 270 -j 3 --out cut", 0);
    assert_eq!(result(folder.run("curfew fuzz --cases 300 -j 5 --json --out cut", 0)), whole);

    let fingerprint = |seed| {
        let run = folder.run(&format!("curfew fuzz --seed {seed} --cases 3 --json"), 0);
        fields(&run, "campaign")[0]["fingerprint"].clone()
    };
    assert_ne!(fingerprint(1), fingerprint(2));
}

#[test]
fn a_finding_outlives_a_kill_or_an_interrupt_and_is_then_shrunk() {
    for signal in [Signal::SIGKILL, Signal::SIGINT] {
        let folder = Folder::new();
        let found = || !files(&folder, "c/findings", ".json").is_empty();
        stop(&folder, &format!("{} --time 1h --out c", &CANARY[7..]), signal, found);
        let saved = folder.run("curfew fuzz merge c --json", 1);
        folder.run(fields(&saved, "finding")[0]["replay"].as_str().unwrap(), 1);
        let resumed = folder.run("curfew fuzz --cases 500 --fail-fast --json --out c", 1);
        assert_eq!(fields(&resumed, "finding")[0]["reproduced"], true);
    }
}

#[test]
fn shards_share_no_scenario_and_merge_into_one_report() {
    let folder = Folder::new();
    for shard in [1, 2] {
        folder.run(&format!("{QUICK} --cases 20 --shard {shard}/2 --out {shard}"), 0);
    }
    let [one, two] = ["1/corpus", "2/corpus"].map(|path| files(&folder, path, ".litmus"));
    assert!(!one.is_empty() && !two.is_empty() && one.is_disjoint(&two));

    let outputs = "--json --junit r.xml --markdown r.md --html r.html";
    let merged = folder.run(&format!("curfew fuzz merge 1 2 --out all {outputs}"), 0).json();
    assert!(merged["total"]["cases"] == 40 && merged["total"]["runs"] == 80);
    assert!(!merged["never_reached"].as_array().unwrap().is_empty());
    assert_eq!(files(&folder, "all/corpus", ".litmus"), &one | &two);
    assert!(folder.read("r.xml").contains("shard 2/2"));
    assert!(folder.read("r.md").contains("### Races never reached"));
    assert!(folder.read("r.html").contains("steps and races reached"));

    folder.run("curfew fuzz merge 1", 3).says("shard 2/2");
    folder.run("curfew fuzz merge 1 1", 2).says("both hold shard 1/2");
    folder.run("curfew fuzz merge 1 nowhere", 2).says("no campaign in nowhere");
}

#[test]
fn merging_makes_one_finding_of_duplicates() {
    let scenario = "thread main\nfinalizers-on-exit on\n";
    let folder = Folder::new().with("start.litmus", scenario);
    for seed in [1, 2] {
        let flags = format!("--seed {seed} --out {seed} --cases 1 --corpus start.litmus");
        folder.run(&format!("curfew fuzz --dialect jdk17 {flags}"), 1);
    }
    let run = folder.run("curfew fuzz merge 1 2 --out all --json", 1);
    let [finding] = &fields(&run, "finding")[..] else { panic!("{}", run.stdout) };
    assert_eq!(finding["cases"], 2);
    folder.run(&format!("rm -r 1 2; {}", finding["replay"].as_str().unwrap()), 1);
}

#[test]
fn a_folder_that_cannot_be_resumed_is_refused_and_left_alone() {
    let folder = Folder::new()
        .with("cut/campaign.json", "{\"version\": 1, \"pl")
        .with("new/campaign.json", "{\"version\": 2}");
    folder.run("curfew fuzz --cases 1 --out cut", 2).says("not a campaign file");
    folder.run("curfew fuzz --cases 1 --out new", 2).says("format version 2");
    assert_eq!(folder.read("new/campaign.json"), "{\"version\": 2}");

    folder.run(&format!("{QUICK} --cases 1 --out c"), 0);
    folder.run("curfew fuzz --seed 2 --out c", 2).says("--seed 1, not with --seed 2");
    folder.run("curfew fuzz --shard 3/2", 2).says("no shard 3 of 2");
}

/// A folder whose campaign `c` has had one case, which failed.
fn with_a_finding() -> Folder {
    let folder = Folder::new().with("start.litmus", "thread main\nfinalizers-on-exit on\n");
    folder.run(&format!("{CANARY} --cases 1 --corpus start.litmus --out c"), 1);
    folder
}

#[test]
fn one_finding_is_counted_once_in_every_form() {
    let folder = with_a_finding();
    let run = folder.run("curfew fuzz --cases 1 --out c --junit r.xml --html r.html", 1);
    run.says("violation: 0 passed, 1 failed");
    assert!(folder.read("r.xml").contains("failures=\"1\""));
    assert!(folder.read("r.html").contains("0 passed, 1 failed"));
    assert_eq!(folder.run("curfew fuzz merge c --json", 1).json()["counts"]["fail"], 1);

    // With its finding gone, the campaign itself has to stand for the failure.
    folder.run("rm -r c/findings; curfew fuzz merge c --junit r.xml", 1).says("0 passed, 1 failed");
    assert!(folder.read("r.xml").contains("failures=\"1\""));
}

#[test]
fn another_campaigns_findings_are_neither_counted_nor_left_beside_a_pass() {
    let folder = with_a_finding();
    folder.run(&format!("{QUICK} --cases 1 --out clean"), 0);
    for _ in 0..2 {
        folder.run("curfew fuzz merge c --out merged", 1);
    }
    folder.run("rm c/campaign.json", 0);
    for out in ["c", "merged"] {
        let before = files(&folder, &format!("{out}/findings"), "");
        for command in ["fuzz --cases 1", "fuzz merge clean"] {
            folder.run(&format!("curfew {command} --out {out}"), 2).says("findings of another");
        }
        assert_eq!(files(&folder, &format!("{out}/findings"), ""), before);
    }
}

/// The JSON pointer of one number under each key.
fn numbers(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::Number(_) => vec![pointer],
        Value::Array(items) => {
            items.iter().take(1).flat_map(|v| numbers(v, format!("{pointer}/0"))).collect()
        }
        Value::Object(fields) => {
            let most = if pointer == "/reached" { 1 } else { usize::MAX };
            fields
                .iter()
                .take(most)
                .flat_map(|(key, v)| numbers(v, format!("{pointer}/{key}")))
                .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn no_number_in_a_campaigns_files_causes_a_panic() {
    let folder = with_a_finding();
    let merge = "curfew fuzz merge c --junit r.xml --html r.html --markdown r.md";
    for file in ["c/campaign.json", "c/findings/finalizers-on-exit.json"] {
        let sound: Value = serde_json::from_str(&folder.read(file)).unwrap();
        let write = |value: &Value| std::fs::write(folder.0.path().join(file), value.to_string());
        for pointer in numbers(&sound, String::new()) {
            for number in [Value::from(-1), Value::from(u64::MAX), Value::from(1e308)] {
                let mut damaged = sound.clone();
                *damaged.pointer_mut(&pointer).unwrap() = number;
                write(&damaged).unwrap();
                let output = folder.command(merge).output().unwrap();
                let said = String::from_utf8_lossy(&output.stderr);
                let is_named = output.status.code() == Some(2) && said.contains(file);
                let is_harmless = output.status.code() == Some(1) && pointer != "/seconds";
                assert!(is_named || is_harmless, "{pointer} in {file}: {said}");
            }
        }
        write(&sound).unwrap();
    }
}

#[test]
fn a_campaign_of_format_version_1_still_opens() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/campaign-v1");
    let folder = Folder::new();
    folder.run(&format!("cp -r '{fixture}' c"), 0);
    let run = folder.run("curfew fuzz --cases 2 --shrink-time 0s --json --out c", 1);
    assert_eq!(run.json()["total"]["cases"], 2);
    folder.run(fields(&run, "finding")[0]["replay"].as_str().unwrap(), 1);
}
