//! The programs in `tests/programs`, and what their first lines say.

use std::fs;
use std::path::{Path, PathBuf};

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs")
}

pub struct Program {
    pub name: String,
    /// For `curfew explore`, as a shell reads them.
    pub options: String,
    /// A part of the verdict on its bug, if it has one.
    pub verdict: Option<String>,
}

/// Those of a package that say how they are explored.
pub fn programs(package: &str) -> Vec<Program> {
    let mut programs = Vec::new();
    for entry in fs::read_dir(workspace().join(package).join("src/bin")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let field =
            |start| text.lines().find_map(|line| line.strip_prefix(start)).map(String::from);
        if let Some(options) = field("//! Options: ") {
            let name = path.file_stem().unwrap().to_str().unwrap().into();
            programs.push(Program { name, options, verdict: field("//! Verdict: ") });
        }
    }
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    programs
}
