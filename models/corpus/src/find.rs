//! Finding the scenarios that a path names, on disk or in the built-in corpus.

use std::path::{Path, PathBuf};

use curfew_report::suite::{Error, Result};
use include_dir::{Dir, include_dir};

use crate::file::{File, stem};

static CORPUS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/litmus");

/// The built-in corpus, by topic and name.
pub(crate) fn built_in() -> Vec<File> {
    let files = CORPUS.dirs().flat_map(Dir::files).chain(CORPUS.files());
    let mut files: Vec<_> = files.filter(|file| is_scenario(file.path())).collect();
    files.sort_by_key(|file| file.path());
    let read = |file: &include_dir::File<'_>| {
        File::built_in(file.path(), file.contents_utf8().expect("the corpus is UTF-8"))
    };
    files.into_iter().map(read).collect()
}

/// The scenarios that `path` names: a file, those under a folder, or, if there is nothing at that
/// path, a built-in scenario or topic.
pub(crate) fn find(path: &Path) -> Result<Vec<File>> {
    if path.is_dir() {
        return under(path)?.iter().map(|path| File::read(path)).collect();
    }
    if path == Path::new("-") || path.try_exists().map_err(Error::io("read", path))? {
        return Ok(vec![File::read(path)?]);
    }
    let name = path.to_string_lossy();
    let (named, others): (Vec<_>, Vec<_>) = built_in()
        .into_iter()
        .partition(|file| file.name == name || file.topic.as_deref() == Some(&name));
    if named.is_empty() {
        let help = did_you_mean(&stem(path), others.iter().map(|file| file.name.as_str()));
        let help = help.unwrap_or_else(|| "`curfew list` names the built-in scenarios".into());
        return Err(Error::new(format!("{name}: no such file or built-in scenario")).help(help));
    }
    // A scenario that has its topic's name wins, or it could not be named at all.
    let exact = named.iter().find(|file| file.name == name).cloned();
    Ok(exact.map_or(named, |file| vec![file]))
}

fn under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    // Hidden entries are editors' lock files, version control and the like.
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(visible)
    {
        let path = entry.map_err(Error::io("read", folder))?.into_path();
        if is_scenario(&path) && !path.is_dir() {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(Error::new(format!("there is no .litmus file under {}", folder.display())));
    }
    Ok(paths)
}

fn is_scenario(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("litmus"))
}

/// "did you mean `x`?", if one of `names` is close to `typed`.
pub fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed = typed.to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::jaro(&typed, &name.to_lowercase()), name));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("did you mean `{name}`?"))
}
