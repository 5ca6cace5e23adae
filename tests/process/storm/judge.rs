//! Holds one process's log and status to the rules.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use crate::harness::{Ended, Status};

/// What a storm has to have seen: each cause winning, both races with the registry's closing, and a
/// signal that came before the first hook.
pub const SIGHTS: [&str; 9] = [
    "natural end",
    "exit",
    "process exit",
    "C exit",
    "signal",
    "ran",
    "refused",
    "kept",
    "signal at the start",
];

/// Returns the [`SIGHTS`] of a good run, each as often as it was seen.
pub fn judge(ended: &Ended, sent: &[Signal]) -> Result<Vec<&'static str>, String> {
    if !ended.stderr.is_empty() {
        return Err(format!("the process complained: {}", ended.stderr));
    }
    let log = Vec::from_iter(ended.stdout.lines().map(|line| line.split_once(": ").unwrap()));
    let was_sent = |number| sent.iter().any(|&signal| signal as i32 == number);
    let status = match ended.status {
        Status::Code(status) => status,
        Status::Hung => return Err("the process hung".into()),
        Status::Killed(number)
            if was_sent(number) && log.iter().all(|(event, _)| *event == "installing") =>
        {
            return Ok(vec!["signal at the start"]);
        }
        Status::Killed(_) => return Err("the process was killed".into()),
    };
    let cause = judge_hooks(&log)?;
    // The one race that is the C library's: an `exit` that finds every handler gone ends the process.
    let is_c_status = log.contains(&("C exit", &status.to_string()));
    let is_torn_down = log.contains(&("torn down", "early"));
    if !is_c_status && !is_torn_down {
        return Err("an exit handler was skipped".into());
    }
    let Some(cause) = cause else {
        let is_early = log.contains(&("installing", "")) && was_sent(status - 128);
        return if is_early { Ok(vec!["signal at the start"]) } else { Err("no hook ran".into()) };
    };

    // The cause must have happened before the first hook ran.
    let before = Vec::from_iter(log.iter().copied().take_while(|(event, _)| *event != "ran"));
    let status_text = status.to_string();
    let winner = match cause {
        "natural end" => {
            let has_finished = |worker| before.contains(&("finished", worker));
            (status == 0 && details(&log, "holding").all(has_finished)).then_some("natural end")
        }
        "process exit" if before.contains(&("C exit", &status_text)) => Some("C exit"),
        "process exit" => before.contains(&(cause, &status_text)).then_some("process exit"),
        _ if cause == format!("exit({status})") => {
            before.contains(&("exit", &status_text)).then_some("exit")
        }
        _ => (sent.iter())
            .any(|&signal| signal.as_str() == cause && status == 128 + signal as i32)
            .then_some("signal"),
    };
    let winner = winner.or(is_c_status.then_some("C exit after the last exit handler"));
    let races = ["ran", "refused", "kept"].map(|event| details(&log, event).map(move |_| event));
    Ok(races.into_iter().flatten().chain([winner.ok_or("wrong status")?]).collect())
}

fn details<'a>(log: &[(&str, &'a str)], wanted: &str) -> impl Iterator<Item = &'a str> {
    log.iter().filter(move |(event, _)| *event == wanted).map(|(_, detail)| *detail)
}

/// Returns the cause that the hooks were told, if any ran.
fn judge_hooks<'a>(log: &[(&str, &'a str)]) -> Result<Option<&'a str>, String> {
    let mut from_teardown = log.iter().skip_while(|(event, _)| *event != "torn down");
    if from_teardown.any(|(event, _)| *event == "ran") {
        return Err("a library was torn down before a hook ran".into());
    }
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
    Ok(first_cause)
}
