//! `curfew explore` on Rust programs, at the level `threads`.

mod bugs;
mod catalogue;
mod control;
mod pages;
mod parity;
mod peers;
mod projects;
mod reach;
mod tasks;

use crate::{Folder, Run};

/// Has `curfew explore` go straight to the level that these tests are about.
const AT_THREADS: &str = r#"curfew() { shift; "$CURFEW" explore --level threads "$@"; }"#;

/// Runs a shell line in `tests/programs`. All the tests build in one folder.
#[track_caller]
fn in_programs(line: &str, status: i32) -> Run {
    let (workspace, target) = (catalogue::workspace(), env!("CARGO_TARGET_TMPDIR"));
    let prelude = format!("cd '{}'; export CARGO_TARGET_DIR='{target}'", workspace.display());
    Folder::new().run(&format!("{AT_THREADS}; {prelude}; {line}"), status)
}
