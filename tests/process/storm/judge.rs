//! Holds one process's log and status to the rules.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use crate::harness::{Ended, Status};

/// What a storm has to have seen: each cause winning, and both races with the registry's closing.
pub const SIGHTS: [&str; 7] =
    ["natural end", "exit", "process exit", "signal", "ran", "refused", "kept"];

/// Returns the [`SIGHTS`] of a good run, each as often as it was seen.
pub fn judge(ended: &Ended, sent: &[Signal]) -> Result<Vec<&'static str>, String> {
    let Status::Code(status) = ended.status else {
        let how = if ended.status == Status::Hung { "hung" } else { "was killed" };
        return Err(format!("the process {how}"));
    };
    if !ended.stderr.is_empty() {
        return Err(format!("the process complained: {}", ended.stderr));
    }
    let log = Vec::from_iter(ended.stdout.lines().map(|line| line.split_once(": ").unwrap()));
    let cause = judge_hooks(&log)?;

    // The cause must have happened before the first hook ran.
    let before = Vec::from_iter(log.iter().copied().take_while(|(event, _)| *event != "ran"));
    let status_text = status.to_string();
    let winner = match cause {
        "natural end" => {
            let has_finished = |worker| before.contains(&("finished", worker));
            (status == 0 && details(&log, "holding").all(has_finished)).then_some("natural end")
        }
        "process exit" => before.contains(&(cause, &status_text)).then_some("process exit"),
        _ if cause == format!("exit({status})") => {
            before.contains(&("exit", &status_text)).then_some("exit")
        }
        _ => (sent.iter())
            .any(|&signal| signal.as_str() == cause && status == 128 + signal as i32)
            .then_some("signal"),
    };
    let races = ["ran", "refused", "kept"].map(|event| details(&log, event).map(move |_| event));
    Ok(races.into_iter().flatten().chain([winner.ok_or("wrong status")?]).collect())
}

fn details<'a>(log: &[(&str, &'a str)], wanted: &str) -> impl Iterator<Item = &'a str> {
    log.iter().filter(move |(event, _)| *event == wanted).map(|(_, detail)| *detail)
}

/// Returns the cause that the hooks were told.
fn judge_hooks<'a>(log: &[(&str, &'a str)]) -> Result<&'a str, String> {
    let (mut ran, mut last_stage, mut first_cause) = (BTreeSet::new(), "0", None);
    for detail in details(log, "ran") {
        let [hook, stage, cause] = Vec::from_iter(detail.splitn(3, ' ')).try_into().unwrap();
        if !ran.insert(hook) {
            return Err(format!("hook {hook} ran twice"));
        }
        if stage < last_stage {
            return Err(format!("hook {hook} ran after a later stage"));
        }
        if *first_cause.get_or_insert(cause) != cause {
            return Err(format!("hook {hook} was told another cause"));
        }
        last_stage = stage;
    }
    for &(event, hook) in log {
        // The process may have ended between a removal and its line, so that can go either way.
        let must_run =
            event == "kept" || (event == "accepted" && !log.contains(&("removing", hook)));
        if must_run && !ran.contains(hook) {
            return Err(format!("hook {hook} was lost"));
        }
        if matches!(event, "removed" | "refused") && ran.contains(hook) {
            return Err(format!("hook {hook} ran, though it was {event}"));
        }
    }
    first_cause.filter(|_| ran.contains("0")).ok_or_else(|| "hook 0 was lost".into())
}
