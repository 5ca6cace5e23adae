//! `curfew explore` on any command, at the level `processes`. `ci/servers` tries real servers.

mod input;
mod levels;
mod report;
mod services;
mod trees;

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::{Folder, Run, plain};

/// Explores a shell script that has printed `ready` by the time that it can take the signal.
#[track_caller]
fn script(options: &str, text: &str, status: i32) -> Run {
    let line = format!("curfew explore --after ready --runs 120 {options} -- sh start.sh");
    Folder::new().with("start.sh", text).run(&line, status)
}

/// Runs a shell line in which `shop` is the program of that name in `tests/programs`.
#[track_caller]
fn with_shop(folder: &Folder, line: &str, status: i32) -> Run {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| plain::build(&["shop"]));
    folder.run(&format!("PATH='{}':$PATH; {line}", BUILT.display()), status)
}
