//! Writes docs/evidence.md from the rule ids that theorems, scenarios and the core cite.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use curfew_spec::{Dialect, Invariants, Rule, Scenario};

use crate::sources::{Result, files, stem};
use crate::theorems::{Theorem, theorems};

const THEOREMS: &str = "proofs/Curfew/Theorems";
const COUNTEREXAMPLES: &str = "proofs/Curfew/Counterexamples.lean";
const INVARIANTS: &str = "models/spec/src/invariants.rs";

const HEAD: &str = "# Evidence for each rule

`ci/proofs --write` generates this page, and `ci/proofs` fails if it is stale.
[verification.md](verification.md) says what each kind of evidence is worth. A theorem may cover
only part of a rule, so read its sentence. The last column lists where a comment in the core cites
the rule. **none** marks a gap.

| rule | theorems | scenarios of the `curfew` dialect | invariant check | core |
|---|---|---|---|---|
";

fn link(text: &str, path: impl AsRef<Path>) -> String {
    format!("[{text}](../{})", path.as_ref().display())
}

fn theorem_links(theorems: &[Theorem], rule: Rule) -> Vec<String> {
    let cited = theorems.iter().filter(|theorem| theorem.rules.contains(&rule));
    cited.map(|theorem| link(&format!("`{}`", theorem.name), &theorem.path)).collect()
}

fn scenario_links(corpus: &[(PathBuf, Scenario)], rule: Rule) -> Vec<String> {
    (corpus.iter())
        .filter(|(_, case)| case.rules().contains(&rule) && case.is_for(Dialect::Curfew))
        .map(|(path, _)| link(&stem(path), path))
        .collect()
}

fn function_name(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("fn ").filter(|_| !line.starts_with("//"))?;
    rest.split(['(', '<']).next()
}

/// The function that the comment on line `at` documents or stands in, if any.
fn commented_function<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    if lines[at].starts_with("///") {
        function_name(lines[at..].iter().find(|line| !line.starts_with(['/', '#']))?)
    } else {
        lines[..at].iter().rev().find_map(|line| function_name(line))
    }
}

/// Names functions and not lines, so that the page outlives most edits of the core.
fn core_links(core: &[(PathBuf, String)], rule: Rule) -> Vec<String> {
    let id = format!("`{rule}`");
    let mut links = Vec::new();
    // The crate's front page names a rule only as an example.
    for (path, text) in core.iter().filter(|(path, _)| !path.ends_with("src/lib.rs")) {
        let file = path.to_string_lossy();
        let file = file.trim_start_matches("src/");
        let lines: Vec<_> = text.lines().map(str::trim_start).collect();
        let citations = (0..lines.len()).filter(|&at| lines[at].contains(&id));
        links.extend(citations.map(|at| match commented_function(&lines, at) {
            Some(function) => link(&format!("{file} `{function}`"), path),
            None => link(file, path),
        }));
    }
    links.dedup();
    links
}

pub fn page() -> Result<String> {
    let (proved, refuted) = (theorems(THEOREMS)?, theorems(COUNTEREXAMPLES)?);
    let (corpus, core) = (crate::sources::corpus()?, files("src", "rs")?);
    std::fs::metadata(INVARIANTS).map_err(|error| format!("{INVARIANTS}: {error}"))?;

    let mut page = HEAD.to_owned();
    let mut gaps = ["theorem", "scenario", "invariant check", "citation in the core"]
        .map(|kind| (kind, Vec::new()));
    for &rule in Rule::ALL {
        let columns = [
            theorem_links(&proved, rule),
            scenario_links(&corpus, rule),
            Vec::from_iter(Invariants::RULES.contains(&rule).then(|| link("yes", INVARIANTS))),
            core_links(&core, rule),
        ];
        let mut cells = columns.map(|links| links.join(", "));
        for (cell, (_, rules)) in cells.iter_mut().zip(&mut gaps).filter(|(c, _)| c.is_empty()) {
            *cell = "**none**".into();
            rules.push(format!("`{rule}`"));
        }
        for counterexample in theorem_links(&refuted, rule) {
            write!(cells[0], "; counterexample {counterexample}")?;
        }
        writeln!(page, "| `{rule}` | {} |", cells.join(" | "))?;
    }

    let all = Rule::ALL.len();
    writeln!(page, "\n## Gaps\n\n| missing | of {all} rules | which |\n|---|---|---|")?;
    for (kind, rules) in gaps {
        writeln!(page, "| {kind} | {} | {} |", rules.len(), rules.join(", "))?;
    }
    Ok(page)
}
