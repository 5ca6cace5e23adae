//! Spin, with its own partial-order reduction, on `race.pml`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use curfew_spec::{Outcome, Scenario, Trace};

use crate::Question;

fn run(folder: &Path, words: &str) -> Result<String> {
    let (program, arguments) = words.split_once(' ').expect("each command has arguments");
    let output =
        Command::new(program).args(arguments.split_whitespace()).current_dir(folder).output();
    let output = output.with_context(|| format!("cannot run {program}"))?;
    let text = String::from_utf8([output.stdout, output.stderr].concat())?;
    let last = text.lines().last().unwrap_or_default();
    ensure!(output.status.success(), "`{words}` ends with {}: {last}", output.status);
    Ok(text)
}

/// Generates, compiles and runs the verifier, and returns its report.
fn verify(adders: usize, defines: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    std::fs::write(folder.join("race.pml"), include_str!("race.pml"))?;
    run(folder, &format!("spin -DN={adders} {defines} -a race.pml"))?;
    run(folder, "cc -O2 -w -DSAFETY -DNOFAIR -DNOBOUNDCHECK -o pan pan.c")?;
    let report = run(folder, &format!("{} -n", folder.join("pan").display()))?;
    let is_whole = !report.contains("not completed") && !report.contains("depth too small");
    ensure!(
        report.contains("errors: 0") && is_whole,
        "Spin has no verdict, or a bad one:\n{report}"
    );
    Ok(report)
}

/// The number of states.
pub fn search(adders: usize, question: Question) -> Result<usize> {
    let report = verify(adders, if question == Question::Verdict { "-DLINES" } else { "" })?;
    let states = report.lines().find_map(|line| line.split_once(" states, stored"));
    Ok(states.context("Spin does not count its states")?.0.trim().parse::<f64>()? as usize)
}

pub fn outcomes(adders: usize, scenario: &Scenario) -> Result<BTreeSet<Outcome>> {
    let report = verify(adders, "-DLINES -DLIST")?;
    let rows: BTreeSet<_> =
        report.lines().filter_map(|line| line.strip_prefix("outcome ")).collect();
    rows.into_iter().map(|row| outcome(row, adders, scenario)).collect()
}

/// A row has the lines of each changer and of its hook, then `main`'s count of lines and the status.
fn outcome(row: &str, adders: usize, scenario: &Scenario) -> Result<Outcome> {
    let numbers = row.split(' ').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
    let (pairs, &[main_lines, status]) = numbers.split_last_chunk().context("the row is short")?;
    let mut text: String = (1..=main_lines).map(|step| format!("main {step} ok\n")).collect();
    for (n, pair) in pairs.chunks(2).enumerate() {
        let (changer, hook, done) = match n < adders {
            true => (format!("a{n}"), format!("h{n}"), "ok"),
            false => ("remover".into(), "old".into(), "true"),
        };
        if pair[0] > 0 {
            text += &format!("{changer} 1 {}\n", if pair[0] == 1 { done } else { "in-progress" });
        }
        if pair[1] > 0 {
            text += &format!("{hook} 1 ok\n");
        }
    }
    Ok(Trace::parse(scenario, &format!("{text}end exit {status}"))?.outcome())
}
