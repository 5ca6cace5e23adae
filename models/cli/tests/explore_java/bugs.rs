//! Each bug is found, explained and replayed, and its fix passes.

use std::fs;

use tempfile::TempDir;

use crate::support::{Bug, LIBRARIES, OTHERS, SHOP, explore, java, passes, run_tool, source};

/// A count that `ci/explore-java` raises for its long run.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |count| count.parse().unwrap())
}

pub fn is_found_and_replayed(bug: &Bug) {
    let java = java(bug.class, bug.argument);
    let found = bug.find(&[], &java);
    println!("{} {}: found in {} executions", bug.class, bug.argument, found.count("executions"));
    let token = found.entry["token"].as_str().unwrap();
    for _ in 0..setting("REPLAYS", 2) {
        let again = bug.find(&["--replay", token], &java);
        for part in ["verdict", "interleaving", "hang"] {
            assert_eq!(again.entry["reports"][0][part], found.entry["reports"][0][part]);
        }
    }
}

pub fn fix_passes(bug: &Bug) {
    let runs = setting("RUNS", 30);
    let passed = passes(runs, bug.options, &java(bug.class, "fixed"));
    let [executions, strays] = ["executions", "not_repeated"].map(|name| passed.count(name));
    assert!(executions >= runs);
    println!("{} fixed: {executions} executions, {strays} not repeated", bug.class);
}

#[test]
#[ignore = "needs a JDK"]
fn one_bug_and_its_fix() {
    is_found_and_replayed(&SHOP[0]);
    fix_passes(&SHOP[0]);
}

#[test]
#[ignore = "needs a JDK"]
fn both_bugs_of_the_shop_are_found_with_every_seed() {
    for bug in &SHOP {
        let java = java(bug.class, bug.argument);
        // That is a minute on one core.
        let find = |seed: u64| {
            bug.find(&["--runs", "240", "--jobs", "1", "--seed", &seed.to_string()], &java)
        };
        let counts: Vec<_> =
            (1..=setting("SEEDS", 2)).map(|seed| find(seed).count("executions")).collect();
        println!("{} {}: found in {counts:?} executions", bug.class, bug.argument);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn every_bug_is_found_and_replayed() {
    SHOP[1..].iter().chain(&OTHERS).for_each(is_found_and_replayed);
}

#[test]
#[ignore = "needs a JDK"]
fn every_fix_passes() {
    OTHERS.iter().for_each(fix_passes);
}

#[test]
#[ignore = "needs a JDK"]
fn a_hook_that_spins_for_good_is_late() {
    let options = ["--grace", "1s", "--jobs", "1"];
    explore(&options, &java("bugs.Slow", "spins"))
        .expect(1, &["still running 1s later", "it computes"]);
}

#[test]
#[ignore = "needs a JDK"]
fn too_few_runs_are_no_pass() {
    explore(&["--runs", "3", "--jobs", "1"], &java("bugs.Shop", "fixed"))
        .expect(3, &["it tried 1 of"]);
}

#[test]
#[ignore = "needs a JDK"]
fn narrowing_leaves_fewer_points() {
    let java = java("bugs.Shop", "fixed");
    let points = |options: &[&str]| {
        let options = [&["--runs", "4", "--jobs", "1"], options].concat();
        explore(&options, &java).expect(3, &["ended too soon"]).count("points")
    };
    assert!(points(&["--switch-in", "bugs.Shop$Store"]) < points(&[]));
    explore(&["--switch-in", "bugs,bgus"], &java).expect(2, &["no class in bgus"]);
}

#[test]
#[ignore = "needs a JDK and Debian's jars"]
fn libraries_have_their_bugs_found_and_their_fixes_pass() {
    LIBRARIES.iter().for_each(is_found_and_replayed);
    LIBRARIES.iter().for_each(fix_passes);
    let runs = setting("RUNS", 30).to_string();
    let jetty = explore(&["--runs", &runs], &java("libraries.WithJetty", "fixed"));
    // It has far more sites than that.
    let jetty = jetty.expect(3, &["ended too soon"]);
    println!("Jetty: {runs} executions, {} not repeated", jetty.count("not_repeated"));
}

#[test]
#[ignore = "needs a JDK"]
fn two_versions_of_a_library_each_get_their_own_points() {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(source("libraries.Gauge")).unwrap();
    // The second has the same constants, and its writes at other offsets.
    let moved = text.replace("busy = true;", "int a = 1, b = 2, c = 3, d = 4; busy = true;");
    let jars = [("old.jar", text), ("new.jar", moved)].map(|(jar, text)| {
        fs::write(folder.path().join("Gauge.java"), text).unwrap();
        run_tool("javac", &["-d", ".", "Gauge.java"], folder.path());
        run_tool("jar", &["cf", jar, "libraries"], folder.path());
        folder.path().join(jar).display().to_string()
    });
    let mut java = java("bugs.TwoVersions", &jars[0]);
    java.push(jars[1].clone());
    explore(&["--jobs", "1", "--check", "! grep -q busy"], &java)
        .expect(1, &["the check fails", "Gauge.java:10"]);
}
