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
        let unknown = needed.filter(|op| !text.contains(&format!("\"{}\"", op.keyword())));
        lacking.extend(unknown.map(|op| format!("{name} lacks `{}`", op.keyword())));
    }
    assert!(lacking.is_empty(), "{lacking:#?}");
}

/// Whether the text has the operation in backquotes, with or without operands.
fn cites(text: &str, op: Op) -> bool {
    [" ", "`"].iter().any(|after| text.contains(&format!("`{}{after}", op.keyword())))
}

#[test]
fn the_manual_has_every_operation_with_its_results_and_its_steps() {
    let (format, spec) = (text_of("docs", "format.md"), text_of("docs", "spec.md"));
    let steps = spec.split_once("## Atomic steps").unwrap().1;
    let rows = format.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
    let mut lacking = Vec::new();
    for &op in Op::ALL {
        let keyword = op.keyword();
        match rows.clone().find(|(form, _)| cites(form, op)) {
            None => lacking.push(format!("format.md has no row for `{keyword}`")),
            Some((_, row)) => {
                // The row of `starve` says which operations give `no-thread`.
                let replies = op.replies().iter().filter(|&&reply| reply != Reply::NoThread);
                let unlisted = replies.filter(|reply| !row.contains(&format!("`{reply}`")));
                lacking.extend(unlisted.map(|r| format!("format.md lacks `{r}` for `{keyword}`")));
            }
        }
        if !cites(steps, op) {
            lacking.push(format!("spec.md has no steps for `{keyword}`"));
        }
    }
    assert!(lacking.is_empty(), "{lacking:#?}");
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
    let mut unused: BTreeSet<_> = Op::ALL.iter().map(|op| op.keyword()).collect();
    for (name, scenario) in crate::litmus() {
        for op in scenario.ops() {
            unused.remove(op.keyword());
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
