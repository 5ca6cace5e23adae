//! Fails if the modules of a crate import each other in a circle.
//!
//! With no arguments it reads every crate of the workspace. Otherwise each is a crate's root file.
//!
//! A name counts as an import of the module that defines it, whatever re-exports it came through.
//! A folder counts as one module to those outside it, so `a::x → b → a::y` is a circle too.

mod circles;
mod modules;
mod names;

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use serde_json::Value;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut roots: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if roots.is_empty() {
        roots = workspace_roots()?;
    }
    let (mut modules, mut found) = (0, 0);
    for root in &roots {
        let tree = modules::read(root)?;
        modules += tree.len();
        for circle in circles::among(&names::imports(&tree)) {
            println!("{}: {circle}", root.display());
            found += 1;
        }
    }
    println!("import circles: {found}, among {modules} modules of {} crates", roots.len());
    Ok(if found == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Of libraries, programs, tests, benchmarks and examples alike.
fn workspace_roots() -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).stderr(Stdio::inherit());
    let metadata: Value = serde_json::from_slice(&cargo.output()?.stdout)?;
    let mut roots = Vec::new();
    for package in metadata["packages"].as_array().ok_or("Cargo names no packages")? {
        for target in package["targets"].as_array().ok_or("a package has no targets")? {
            roots.push(target["src_path"].as_str().ok_or("a target has no source")?.into());
        }
    }
    Ok(roots)
}
