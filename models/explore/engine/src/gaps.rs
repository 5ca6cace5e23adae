//! What a search has left out, and when that is so much that finding nothing is no pass.

use curfew_report::Report;
use curfew_search::{Coverage, Shard};

use crate::exploration::Exploration;
use crate::inputs::advice_on_old_file;
use crate::settings::Level;
use crate::words::{count, last_lines, rough_time, signal_names};

/// Free threads come to some sites only by chance. A pass allows a few, or one in so many.
const FEW_MISSED: u64 = 3;
const MAX_MISSED_ONE_IN: u64 = 4;

/// Each says what to do next.
pub(crate) fn reasons_for_no_pass(exploration: &Exploration, coverage: &Coverage) -> Vec<Report> {
    let do_clients_miss = exploration.do_clients_miss();
    let (settings, around) = (exploration.settings, exploration.surroundings());
    let mut reasons = Vec::new();
    let mut add = |verdict: String, notes: Vec<String>| {
        let mut report = Report::new(verdict);
        report.notes = notes;
        reasons.push(report);
    };
    if settings.replay.is_none() {
        if let Some((verdict, advice)) =
            too_little(exploration, coverage).filter(|_| !do_clients_miss)
        {
            add(verdict, vec![advice]);
        }
        if let Some(address) = around.missed_address().filter(|_| !settings.allows_idle) {
            let advice = "Give `--after` a line that the program prints once it listens there, or have \
                          the client try again.";
            add(
                format!("The client called {address} before the program listened there"),
                vec![advice.into()],
            );
        } else if around.is_idle_server() && !settings.allows_idle {
            let (verdict, advice) = if settings.clients.is_empty() {
                (
                    "The program listened and had no client, so no request was at stake",
                    "Give `--client` a command that calls it. To explore only how it stops while idle, \
                     give `--allow idle`.",
                )
            } else {
                (
                    "The client never connected to the program, so no request was at stake",
                    "See that it calls the program's address and port, with no proxy. If that port opens \
                     late, give `--after`.",
                )
            };
            add(
                verdict.into(),
                around.last_output.iter().cloned().chain([advice.into()]).collect(),
            );
        } else if let Some(port) = around.vacant_port().filter(|_| !settings.allows_idle) {
            let advice = "Correct the port, or give `--after` if it opens late. If the client does without \
                          it, give `--allow idle`.";
            add(
                format!("The client called {port}, and nobody listened there"),
                vec![advice.into()],
            );
        }
    }
    if let Some(complaint) = around.complaint.as_ref().filter(|_| !around.has_passed_quietly) {
        let verdict = "The check wrote to standard error in every run, so it may be unable to fail";
        let advice = "Correct it. If those lines are harmless, end it with `2>/dev/null`.".into();
        add(
            verdict.into(),
            last_lines("The check", complaint).into_iter().chain([advice]).collect(),
        );
    }
    if let Some(path) =
        exploration.inputs.suspect(&around.old_files_checked, &around.old_files_written)
    {
        let verdict = format!(
            "The check read {}, which is older than the run and could hide a lost write",
            path.display()
        );
        add(verdict, vec![format!("Either {}.", advice_on_old_file(path))]);
    }
    reasons
}

fn too_little(exploration: &Exploration, coverage: &Coverage) -> Option<(String, String)> {
    const MORE: &str = "Give a larger `--time` or `--runs`, or neither.";
    let (signals, floor) = (&exploration.settings.rules.signals, &coverage.floor);
    let ended_first = |what| {
        let advice = "Give an earlier `--after`, or `--signal none` to explore its own ends.";
        Some((format!("No run got {what}: the program ended first each time"), advice.into()))
    };
    if coverage.executions == 0 {
        Some(("The time ran out before one run had ended".into(), MORE.into()))
    } else if coverage.schedules == 0 {
        Some(("The search ended before it had found where to send the signal".into(), MORE.into()))
    } else if floor.left() > 0 {
        let sites = count(floor.sites(), "place");
        let verdict = format!(
            "The search ended too soon: it tried {} of the {sites} where the signal can come",
            floor.tried
        );
        let runs = coverage.executions + floor.left();
        Some((
            verdict,
            format!(
                "A pass needs the signal at each place, which takes {runs} runs or more. {MORE}"
            ),
        ))
    } else if floor.surveys > 0 {
        let verdict = "The search ended too soon: it had not yet looked far ahead, or tried each kind of input";
        Some((verdict.into(), MORE.into()))
    } else if floor.missed > floor.tried.min(FEW_MISSED).max(floor.sites() / MAX_MISSED_ONE_IN) {
        let verdict = format!(
            "The program does not repeat itself: {} of its {} places did not come again",
            floor.missed,
            floor.sites()
        );
        Some((verdict, "Give it the same work in each run, or give a later `--after`.".into()))
    } else if coverage.signalled == 0 && !signals.is_empty() {
        ended_first("the signal")
    } else if coverage.fully_signalled == 0 {
        ended_first("all the signals")
    } else {
        None
    }
}

/// The rows of the report's section of that name.
pub(crate) fn not_covered(
    exploration: &Exploration,
    coverage: &Coverage,
) -> Vec<(&'static str, String)> {
    let (settings, around) = (exploration.settings, exploration.surroundings());
    let mut rows = Vec::new();
    if settings.check.is_none() {
        rows.push(("lost data", "give `--check` a command that looks for it".into()));
    }
    let orders = match exploration.level {
        Level::Processes => "a race with no system call in it shows only by chance",
        Level::Threads => "the threads can take turns in far more orders than were tried",
    };
    rows.push(("other races", orders.into()));
    if settings.replay.is_none() && coverage.floor.left() > 0 {
        rows.push(("other places", format!("{} had no signal", coverage.floor.left())));
    }
    if settings.replay.is_none()
        && !coverage.has_looked_all_the_way
        && !settings.rules.signals.is_empty()
    {
        let why = if coverage.obstacle_ahead.is_some() {
            "it could not be followed further"
        } else {
            "a longer search looks further"
        };
        let seen = rough_time(coverage.looked_ahead);
        rows.push(("later signals", format!("the program was followed for {seen}; {why}")));
    }
    if coverage.floor.beyond() > 0 {
        let places = count(coverage.floor.beyond(), "more place");
        rows.push((
            "late places",
            format!("{places} turned up too late in the search to get the signal"),
        ));
    }
    let missed = coverage.floor.missed + coverage.floor.missed_beyond();
    if missed > 0 {
        let places = count(missed, "place");
        rows.push((
            "rare places",
            format!("{places} came once, and not again when the signal was aimed there"),
        ));
    }
    if settings.shard != Shard::WHOLE {
        rows.push((
            "other shards",
            format!("this is shard {}, and the others have the other places", settings.shard),
        ));
    }
    if let Some(address) = around.missed_address() {
        rows.push(("requests", format!("those to {address} came before it was open")));
    } else if around.is_idle_server() {
        rows.push(("requests", "the program listened, and no client came".into()));
    } else if let Some(port) = around.vacant_port() {
        rows.push(("requests", format!("nobody listened for those to {port}")));
    }
    if !around.refused_calls.is_empty() {
        let addresses = Vec::from_iter(around.refused_calls.iter().cloned()).join(", ");
        rows.push(("other services", format!("its calls to {addresses} were refused")));
    }
    rows
}

/// The last row of that section, so that it does not look complete.
pub(crate) fn all_else(exploration: &Exploration) -> (&'static str, String) {
    let signals = &exploration.settings.rules.signals;
    let others = match signals[..] {
        [] => "any signal".into(),
        _ => format!("signals other than {}", signal_names(signals)),
    };
    ("and more", format!("code that these runs never reached, other inputs, {others}, a power cut"))
}
