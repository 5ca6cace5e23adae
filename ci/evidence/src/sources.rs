//! Reading the repository's files.

use std::path::{Path, PathBuf};

use curfew_spec::Scenario;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The path and text of each file under `folder` with this extension, sorted.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Result<Vec<(PathBuf, String)>> {
    let folder = folder.as_ref();
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|actual| actual == extension) {
            let text = std::fs::read_to_string(&path)?;
            found.push((path, text));
        }
    }
    if found.is_empty() {
        return Err(format!("{} has no .{extension} file", folder.display()).into());
    }
    Ok(found)
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn corpus() -> Result<Vec<(PathBuf, Scenario)>> {
    let parse = |(path, text): (PathBuf, String)| match Scenario::parse(&text) {
        Ok(scenario) => Ok((path, scenario)),
        Err(error) => Err(format!("{}: {error}", path.display()).into()),
    };
    files("tests/litmus", "litmus")?.into_iter().map(parse).collect()
}
