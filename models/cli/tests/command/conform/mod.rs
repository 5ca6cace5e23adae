//! `curfew conform`, `explain` and `export`. The adapters here are shell scripts.

mod adapters;
mod causes;
mod dialects;
mod gates;
mod gates_inside;
mod judging;
mod jvms;
mod manual;
mod options;
mod real_jvms;

use std::path::{Path, PathBuf};

use curfew_spec::Scenario;

use crate::Folder;

/// It has one trace: `main 1 ok`, `h 1 ok`, `end exit 3`.
const HOOK: &str = "\
rules accepted-hook-runs
thread main
  add h
  exit 3
thread h
  mark
";
const RUNS_THE_HOOK: &str = "echo main 1 ok; echo h 1 ok; exit 3";
const LOSES_THE_HOOK: &str = "echo main 1 ok; exit 3";

/// A folder with `hook.litmus`, an empty `tmp`, and `mock.sh`, in which `$HERE` is the folder.
fn mock(script: &str) -> Folder {
    let folder = Folder::new().with("hook.litmus", HOOK);
    std::fs::create_dir(folder.0.path().join("tmp")).unwrap();
    folder.with("mock.sh", format!("HERE=$(dirname \"$0\")\n{script}\n"))
}

/// As `mock`, but it runs the harness's trivial scenario properly, so that it counts as started.
fn working_mock(script: &str) -> Folder {
    mock(&format!("if [ $(grep -c . \"$1\") = 2 ]; then echo main 1 ok; exit; fi\n{script}"))
}

fn conform(arguments: &str) -> String {
    format!("TMPDIR=tmp curfew conform {arguments} -- sh mock.sh")
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A scenario of the corpus.
struct Litmus {
    name: String,
    /// From the top of the repository.
    path: String,
    scenario: Scenario,
}

/// By name.
fn corpus() -> Vec<Litmus> {
    let root = in_repository("");
    let entries = walkdir::WalkDir::new(root.join("tests/litmus")).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| Litmus {
        name: path.file_stem().unwrap().display().to_string(),
        path: path.strip_prefix(&root).unwrap().display().to_string(),
        scenario: Scenario::parse(&std::fs::read_to_string(&path).unwrap()).unwrap(),
    };
    let scenarios = paths.filter(|path| path.extension().is_some_and(|e| e == "litmus"));
    let mut corpus: Vec<_> = scenarios.map(read).collect();
    corpus.sort_by(|a, b| a.name.cmp(&b.name));
    corpus
}
