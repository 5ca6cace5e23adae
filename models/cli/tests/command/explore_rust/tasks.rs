//! Reports on programs that use Tokio speak of tasks, and of the lines at which those wait.

use std::fs;

use serde_json::Value;

use super::{catalogue, in_programs};

/// Who waits, on which line, and for what.
type Wait = (String, Option<usize>, String);

/// A program in `tests/programs/libraries`, whose lines are known by the comments at their ends.
struct Program(&'static str);

const WAITING: Program = Program("waiting_tasks");
const STUCK: Program = Program("stuck_tasks");

impl Program {
    fn line(&self, word: &str) -> usize {
        let path = catalogue::workspace().join(format!("libraries/src/bin/{}.rs", self.0));
        let text = fs::read_to_string(path).unwrap();
        1 + text.lines().position(|line| line.ends_with(&format!("// {word}"))).unwrap()
    }

    fn task(&self, word: &str) -> String {
        format!("task {}.rs:{}", self.0, self.line(word))
    }

    fn wait(&self, who: &str, word: &str, what: &str) -> Wait {
        (who.into(), Some(self.line(word)), what.into())
    }

    fn report(&self, options: &str) -> Value {
        let explore = format!("curfew explore -j 1 --json --after-idle --bin {} {options}", self.0);
        in_programs(&explore, 1).json()["entries"][0]["reports"][0].take()
    }
}

fn texts<'a>(list: &'a Value, field: &'a str) -> impl Iterator<Item = &'a str> {
    list.as_array().unwrap().iter().map(move |item| item[field].as_str().unwrap_or_default())
}

#[track_caller]
fn assert_waits(report: &Value, mut expected: Vec<Wait>) {
    let waits = &report["hang"]["waits"];
    let lines = texts(waits, "location").map(|at| at.rsplit_once(':')?.1.parse().ok());
    let all = texts(waits, "thread").zip(lines).zip(texts(waits, "waits_for"));
    let mut all: Vec<Wait> = all.map(|((who, at), what)| (who.into(), at, what.into())).collect();
    all.sort();
    expected.sort();
    assert_eq!(all, expected);
}

/// Neither the task that has finished nor those that were aborted are among them.
fn every_way_of_waiting() -> Vec<Wait> {
    let task = |word| WAITING.task(word);
    let (notified, acquire) = ("`Notified` to be ready", "`Semaphore::acquire` to return");
    let blocking = format!("blocking {}", task("blocking"));
    vec![
        WAITING.wait("main", "join", &format!("{} to end", task("nested"))),
        WAITING.wait(&task("nested"), "inner", notified),
        WAITING.wait(&task("count"), "pending", "`Pending` to be ready"),
        WAITING.wait(&task("choose"), "select", "`select!` to be ready"),
        WAITING.wait(&task("choose"), "inner", notified),
        WAITING.wait(&(task("set") + " #1"), "set", acquire),
        WAITING.wait(&(task("set") + " #2"), "set", acquire),
        WAITING.wait(&blocking, "blocking", "`Receiver::recv` to return"),
        WAITING.wait(&task("local"), "local", "`Receiver` to be ready"),
        WAITING.wait(&format!("axum {}", task("serve")), "handler", notified),
        (task("serve"), None, "`ServeFuture` to be ready".into()),
        (task("unpolled"), None, "its first poll".into()),
    ]
}

fn finds_waiting_tasks(profile: &str) {
    for runtime in ["workers", "current"] {
        assert_waits(&WAITING.report(&format!("{profile} -- {runtime}")), every_way_of_waiting());
    }
}

fn finds_stuck_tasks(profile: &str) {
    let keeper = STUCK.task("keeper");
    let in_crowd =
        |n| (format!("{} #{n}", STUCK.task("crowd")), None, "`Pending` to be ready".into());
    let with_crowd = |waits: &[Wait]| {
        let parks = STUCK.wait(&keeper, "park", "`thread::park` to return");
        (1..=8).map(in_crowd).chain([parks]).chain(waits.iter().cloned()).collect()
    };
    let is_held = |report: &Value| texts(&report["hang"]["waits"], "holder").any(|it| it == keeper);

    let report = STUCK.report(profile);
    let locks = STUCK.wait(&STUCK.task("lock"), "lock", "the lock of `Mutex::lock`");
    assert_waits(
        &report,
        with_crowd(&[STUCK.wait("main", "pending", "`Pending` to be ready"), locks]),
    );
    assert!(
        is_held(&report) && report["notes"].to_string().contains("In all, 100 tasks"),
        "{report}"
    );

    let report = STUCK.report(&format!("{profile} -- current"));
    assert_waits(&report, with_crowd(&[STUCK.wait("main", "hears", "a thread to run on")]));
    assert!(is_held(&report), "{report}");
}

#[test]
#[ignore = "builds Tokio and axum: `ci/explore --all` runs it"]
fn a_hang_names_each_waiting_task_and_no_other() {
    finds_waiting_tasks("");
}

#[test]
#[ignore = "builds Tokio and axum: `ci/explore --all` runs it"]
fn a_task_that_blocks_its_thread_holds_others_up() {
    finds_stuck_tasks("");
}

#[test]
#[ignore = "builds Tokio and axum: `ci/explore --all` runs it"]
fn an_optimised_build_has_the_same_waits() {
    finds_waiting_tasks("--release");
    finds_stuck_tasks("--release");
}

#[test]
#[ignore = "builds Tokio and axum: `ci/explore --all` runs it"]
fn lanes_are_tasks_and_the_executor_has_none() {
    let run = in_programs("curfew explore -j 1 --after-idle --bin waiting_tasks --json", 1).json();
    let steps = &run["entries"][0]["reports"][0]["interleaving"]["steps"];
    let mut steps: Vec<_> = texts(steps, "thread").zip(texts(steps, "action")).collect();
    steps.retain(|(_, action)| *action != "TERM arrives");
    let has = |lane: String, op| steps.iter().any(|step| step.0 == lane && step.1.starts_with(op));
    assert!(has(format!("axum {}", WAITING.task("serve")), "Notify::notified"), "{steps:#?}");
    assert!(has(WAITING.task("aborted"), "is cancelled"), "{steps:#?}");
    for (lane, op) in &steps {
        assert!(lane.contains("task ") || ["main", "TERM handler"].contains(lane), "{lane}");
        assert!(!op.contains("inside tokio") && !op.contains("block_on"), "{op}");
    }
}

#[test]
#[ignore = "builds Tokio and axum: `ci/explore --all` runs it"]
fn tasks_are_shown_though_the_level_processes_has_found_the_hang() {
    let explore = r#""$CURFEW" explore -j 1 --json --after-idle --bin waiting_tasks"#;
    let entries = in_programs(explore, 1).json()["entries"].take();
    assert!(entries[0]["reports"][0]["hang"].is_object(), "{entries}");
    assert!(entries[0]["reports"][0]["summary"].to_string().contains("and not its tasks"));
    assert_waits(&entries[1]["reports"][0], every_way_of_waiting());
}
