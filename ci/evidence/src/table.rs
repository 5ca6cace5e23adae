//! Writes proofs/evidence.md from the rule ids that theorems, scenarios and the core cite.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use curfew_spec::{Dialect, Invariants, Rule, Scenario};

use crate::sources::{Result, files, stem};
use crate::theorems::{Theorem, theorems};

const THEOREMS: &str = "proofs/Curfew/Theorems";
const COUNTEREXAMPLES: &str = "proofs/Curfew/Counterexamples.lean";

const HEAD: &str = "# Evidence for each rule

[verification.md](../docs/verification.md) says what each kind of evidence is worth, and **none** marks a gap.
`ci/proofs --write` generates this page.

- **Theorems** are counted for each file. Search it for the rule's id, and read each statement, since a
  theorem may cover only part of a rule. A *counterexample* shows that one of their conditions is needed.
- **Scenarios** counts those of the `curfew` dialect. `curfew explain RULE` names a rule's scenarios.
- **Invariant** says whether `curfew check` [tests each execution](../models/spec/src/invariants.rs)
  against the rule.
- **Core** names the files in which a comment cites the rule.

| rule | theorems | scenarios | invariant | core |
|---|---|--:|---|---|
";

fn link(text: &str, path: impl AsRef<Path>) -> String {
    format!("[{text}](../{})", path.as_ref().display())
}

fn theorem_links(theorems: &[Theorem], rule: Rule) -> Vec<String> {
    let cited = Vec::from_iter(theorems.iter().filter(|theorem| theorem.rules.contains(&rule)));
    let by_file = cited.chunk_by(|one, next| one.path == next.path);
    by_file
        .map(|of_file| {
            let path = &of_file[0].path;
            format!("{} ({})", link(&stem(path), path), of_file.len())
        })
        .collect()
}

fn scenario_count(corpus: &[(PathBuf, Scenario)], rule: Rule) -> usize {
    let shows_it = |case: &Scenario| case.rules().contains(&rule) && case.is_for(Dialect::Curfew);
    corpus.iter().filter(|(_, case)| shows_it(case)).count()
}

fn core_links(core: &[(PathBuf, String)], rule: Rule) -> Vec<String> {
    let id = format!("`{rule}`");
    // The crate's front page names a rule only as an example.
    let citing = core.iter().filter(|(path, text)| text.contains(&id) && !path.ends_with("lib.rs"));
    citing.map(|(path, _)| link(path.to_string_lossy().trim_start_matches("src/"), path)).collect()
}

pub fn page() -> Result<String> {
    let (proved, refuted) = (theorems(THEOREMS)?, theorems(COUNTEREXAMPLES)?);
    let (corpus, core) = (crate::sources::corpus()?, files("src", "rs")?);

    let mut page = HEAD.to_owned();
    for &rule in Rule::ALL {
        let scenarios = scenario_count(&corpus, rule);
        let mut cells = [
            theorem_links(&proved, rule).join(", "),
            if scenarios == 0 { String::new() } else { scenarios.to_string() },
            if Invariants::RULES.contains(&rule) { "yes".into() } else { String::new() },
            core_links(&core, rule).join(", "),
        ];
        for gap in cells.iter_mut().filter(|cell| cell.is_empty()) {
            *gap = "**none**".into();
        }
        if refuted.iter().any(|theorem| theorem.rules.contains(&rule)) {
            write!(cells[0], "; {}", link("counterexample", COUNTEREXAMPLES))?;
        }
        writeln!(page, "| `{rule}` | {} |", cells.join(" | "))?;
    }
    Ok(page)
}
