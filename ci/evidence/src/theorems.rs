//! The theorems whose comments start with rule ids.

use std::path::{Path, PathBuf};

use curfew_spec::Rule;

use crate::sources::{Result, files};

/// The model's memory is sequentially consistent, so there it could not be false.
const UNPROVABLE: Rule = Rule::HappensBefore;

pub struct Theorem {
    pub path: PathBuf,
    pub rules: Vec<Rule>,
}

/// Those of the Lean file at `place`, or of the files under it.
pub fn theorems(place: impl AsRef<Path>) -> Result<Vec<Theorem>> {
    let mut found = Vec::new();
    for (path, text) in files(place, "lean")? {
        let shown = path.display();
        for item in text.split("\n/-- `").skip(1) {
            let malformed = || format!("{shown}: expected rule ids, a colon and a theorem: {item}");
            let (comment, statement) = item.split_once("-/\n").ok_or_else(malformed)?;
            let (ids, _) = comment.split_once("`:").ok_or_else(malformed)?;
            if !statement.starts_with("theorem ") {
                return Err(malformed().into());
            }
            let rules = ids.split_whitespace().map(|id| {
                id.trim_matches('`').parse().map_err(|error| format!("{shown}: {error}").into())
            });
            let rules = rules.collect::<Result<_>>()?;
            found.push(Theorem { path: path.clone(), rules });
        }
    }
    Ok(found)
}

pub fn cover_every_rule(folder: &Path) -> Result<bool> {
    let theorems = theorems(folder)?;
    let is_proved = |rule: &Rule| theorems.iter().any(|theorem| theorem.rules.contains(rule));
    let bare =
        Vec::from_iter(Rule::ALL.iter().filter(|&rule| *rule != UNPROVABLE && !is_proved(rule)));
    for rule in &bare {
        println!("no theorem in {} starts with the rule `{rule}`", folder.display());
    }
    if bare.is_empty() {
        println!("every rule but `{UNPROVABLE}` heads one of {} theorems", theorems.len());
    }
    Ok(bare.is_empty())
}
