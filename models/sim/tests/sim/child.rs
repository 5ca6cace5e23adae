//! What can be seen only from another process. Each test runs itself again, as that process.

use std::io::Read;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use curfew_sim::{Model, Signal, record, thread};

use crate::support::{assert_inconclusive, describe, engines};

const PART: &str = "CURFEW_SIM_TEST_PART";

fn part() -> Option<usize> {
    std::env::var(PART).ok()?.parse().ok()
}

fn this_test(part: usize) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let name = std::thread::current().name().unwrap().to_owned();
    command.args([&name, "--exact", "--nocapture"]).env(PART, part.to_string());
    command
}

#[test]
fn a_real_exit_fails_the_test() {
    if let Some(part) = part() {
        let model = engines().into_iter().cycle().nth(part).unwrap();
        _ = model.explore(move |rt| match part {
            0..3 => _ = rt.spawn("quitter", || std::process::exit(0)),
            _ => _ = std::thread::spawn(|| std::process::exit(0)).join(),
        });
        return;
    }
    for part in 0..if cfg!(target_os = "linux") { 4 } else { 3 } {
        let Output { status, stderr, .. } = this_test(part).output().unwrap();
        let who = if part < 3 { "thread \"quitter\"" } else { "a foreign thread" };
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(stderr.contains(&format!("{who} called the real std::process::exit")), "{stderr}");
        assert_eq!(status.code(), Some(101));
    }
}

#[test]
fn the_variables_of_loom_and_shuttle_have_no_effect() {
    if part().is_some() {
        for model in [Model::pct(5, 7), Model::loom()] {
            let verdict =
                model.signal(Signal::TERM).check(|_| ["a", "b"].into_iter().for_each(record));
            let endings: Vec<String> = verdict.endings().iter().map(describe).collect();
            eprintln!("{} {endings:?}", verdict.executions());
        }
        return;
    }
    let plain = this_test(0).output().unwrap();
    assert!(plain.status.success() && !plain.stderr.is_empty());
    for (name, value) in [
        ("SHUTTLE_RANDOM_SEED", "1"),
        ("SHUTTLE_RANDOM_SEED", ""),
        ("LOOM_CHECKPOINT_INTERVAL", "0"),
        ("LOOM_MAX_PREEMPTIONS", ""),
        ("LOOM_MAX_PREEMPTIONS", "0"),
        ("LOOM_MAX_PERMUTATIONS", "x"),
    ] {
        let output = this_test(0).env(name, value).output().unwrap();
        assert_eq!(
            String::from_utf8(output.stderr),
            String::from_utf8(plain.stderr.clone()),
            "{name}"
        );
    }
}

#[test]
fn a_long_search_shows_progress_on_a_terminal() {
    if part().is_some() {
        _ = Model::exhaustive().max_time(Duration::from_secs(600)).explore(|_| {
            (0..12).for_each(|n| _ = thread::spawn(move || record(n.to_string())));
        });
        return;
    }
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut child = this_test(0).stdout(Stdio::null()).stderr(terminal.slave).spawn().unwrap();
    let mut shown = Vec::new();
    for byte in std::io::BufReader::new(std::fs::File::from(terminal.master)).bytes() {
        shown.push(byte.unwrap());
        if shown.ends_with(b" s\r") {
            break;
        }
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let shown = String::from_utf8(shown).unwrap();
    assert!(shown.contains("on_a_terminal: ") && shown.contains(" executions"), "{shown:?}");
}

#[test]
fn a_pool_that_was_there_before_the_model_is_no_pass_and_harms_no_other_model() {
    // Every search of the process comes under suspicion.
    if part().is_none() {
        let output = this_test(0).output().unwrap();
        return assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let (jobs, queue) = mpsc::channel::<mpsc::Sender<()>>();
    let pool = std::thread::Builder::new().name("pool".into()).spawn(move || {
        for done in queue {
            record("from the pool");
            done.send(()).unwrap();
        }
    });
    pool.unwrap();
    let (inside, has_entered) = mpsc::channel();
    let (go_on, may_go_on) = mpsc::channel::<()>();
    let may_go_on = std::sync::Mutex::new(may_go_on);
    let innocent = std::thread::spawn(move || {
        Model::pct(1, 0).max_time(Duration::from_secs(600)).explore(move |_| {
            _ = inside.send(());
            _ = may_go_on.lock().unwrap().recv();
        })
    });
    has_entered.recv().unwrap();
    let go_on = std::sync::Mutex::new(Some(go_on));
    let verdict = Model::exhaustive().explore(move |_| {
        let (done, is_done) = mpsc::channel();
        jobs.send(done).unwrap();
        is_done.recv().unwrap();
        go_on.lock().unwrap().take();
    });
    assert_inconclusive(&verdict, "named \"pool\", used `record`");
    assert!(innocent.join().unwrap().passed());
}
