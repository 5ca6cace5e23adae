//! The places outside Rust that have to know an operation or a dialect, where no compiler looks.

use std::collections::BTreeSet;

use curfew_spec::{Dialect, Limits, Op, Reply, Spec};

/// The text of the one file of this name below a path of the repository.
fn text_of(root: &str, name: &str) -> String {
    let mut paths = crate::paths(root);
    paths.retain(|path| path.ends_with(name));
    assert_eq!(paths.len(), 1, "{name} below {root}");
    std::fs::read_to_string(&paths[0]).unwrap()
}

/// Its keyword, and any other word that is always written as it stands.
fn fixed_words(op: Op) -> Vec<String> {
    let is_fixed = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    op.syntax().split(' ').filter(is_fixed).map(String::from).collect()
}

#[test]
fn every_reader_of_scenarios_has_every_operation() {
    // Each with the dialect whose operations it needs. Python has the additions, to decline them.
    let readers = [
        ("models", "CurfewAdapter.java", Dialect::Jdk17),
        ("examples/python", "adapter.py", Dialect::Curfew),
        ("proofs/Outcomes", "Parse.lean", Dialect::Curfew),
        ("tests/fuzz/words.dict", "words.dict", Dialect::Curfew),
    ];
    let mut lacking = Vec::new();
    for (root, name, dialect) in readers {
        let text = text_of(root, name);
        let needed = Op::ALL.iter().filter(|&&op| dialect.models_op(op));
        let words = needed.flat_map(|&op| fixed_words(op));
        let unknown = words.filter(|word| !text.contains(&format!("\"{word}\"")));
        lacking.extend(unknown.map(|word| format!("{name} lacks `{word}`")));
    }
    assert!(lacking.is_empty(), "{lacking:#?}");
}

/// Whether the text has the operation in backquotes, with or without operands.
fn cites(text: &str, op: Op) -> bool {
    let words = fixed_words(op);
    text.split('`').any(|quoted| {
        let quoted: Vec<_> = quoted.split(' ').collect();
        quoted[0] == words[0] && words.iter().all(|word| quoted.contains(&word.as_str()))
    })
}

#[test]
fn the_manual_has_every_operation_with_its_results_and_its_steps() {
    let (format, spec) = (text_of("docs", "format.md"), text_of("docs", "spec.md"));
    let steps = spec.split_once("## Atomic steps").unwrap().1;
    let rows = format.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
    let mut lacking = Vec::new();
    for &op in Op::ALL {
        let syntax = op.syntax();
        match rows.clone().find(|(form, _)| cites(form, op)) {
            None => lacking.push(format!("format.md has no row for `{syntax}`")),
            Some((_, row)) => {
                // The row of `starve` says which operations give `no-thread`.
                let replies = op.replies().iter().filter(|&&reply| reply != Reply::NoThread);
                let unlisted = replies.filter(|reply| !row.contains(&format!("`{reply}`")));
                lacking.extend(unlisted.map(|r| format!("format.md lacks `{r}` for `{syntax}`")));
            }
        }
        if !cites(steps, op) {
            lacking.push(format!("spec.md has no steps for `{syntax}`"));
        }
    }
    assert!(lacking.is_empty(), "{lacking:#?}");
}

#[test]
fn no_two_operations_are_written_alike() {
    let distinct: BTreeSet<_> = Op::ALL.iter().map(|&op| fixed_words(op)).collect();
    assert_eq!(distinct.len(), Op::ALL.len());
}

#[test]
fn the_manual_has_every_dialect() {
    let mut lacking = Vec::new();
    for page in ["format.md", "spec.md"] {
        let text = text_of("docs", page);
        let names = Dialect::ALL.iter().flat_map(|d| d.aliases().iter().copied().chain([d.name()]));
        let unknown = names.filter(|name| !text.contains(&format!("`{name}`")));
        lacking.extend(unknown.map(|name| format!("{page} lacks `{name}`")));
    }
    assert!(lacking.is_empty(), "{lacking:#?}");
}

/// The corpus is what every adapter, the core and Lean are held to.
#[test]
fn the_corpus_has_every_operation_and_gets_from_each_only_the_results_declared() {
    let mut unused: BTreeSet<_> = Op::ALL.iter().map(|op| op.syntax()).collect();
    for (name, scenario) in crate::litmus() {
        for op in scenario.ops() {
            unused.remove(&op.syntax());
        }
        for dialect in scenario.dialects() {
            let outcomes = Spec::new(&scenario, dialect).unwrap().outcomes(&Limits::default());
            for &line in outcomes.set.iter().flat_map(|outcome| outcome.lines()) {
                let declared = scenario.op(line).unwrap().replies();
                assert!(declared.contains(&line.reply), "{name}: {}", scenario.show(&line));
            }
        }
    }
    assert!(unused.is_empty(), "no scenario in tests/litmus has {unused:?}");
}
