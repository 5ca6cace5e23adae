//! Finding and reading the files that the user names.

use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::error::{Error, Result, did_you_mean};

/// No scenario or trace is read beyond this many bytes.
pub const MAX_BYTES: u64 = 1 << 20;

static CORPUS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/litmus");

/// The text of a scenario.
#[derive(Clone, Debug)]
pub struct File {
    /// The file's name without its folder or extension.
    pub name: String,
    /// What to type to name it again: its path, or the bare name if it is built in.
    pub path: String,
    /// Its folder in the built-in corpus, if it comes from there.
    pub topic: Option<String>,
    pub text: String,
}

/// Reads UTF-8 text of at most `limit` bytes. `-` is standard input.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let reader: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(Error::io("read", path))?),
    };
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    if bytes.len() as u64 > limit {
        return Err(Error::new(format!("{} is over the limit of {limit} bytes", path.display())));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        Error::new(format!("{}:{line}: this is not UTF-8 text", path.display()))
            .help("save the file as UTF-8")
    })
}

/// The built-in corpus, by topic and name.
pub fn built_in() -> Vec<File> {
    let files = CORPUS.dirs().flat_map(Dir::files).chain(CORPUS.files());
    let mut files: Vec<_> = files.filter(|file| is_scenario(file.path())).collect();
    files.sort_by_key(|file| file.path());
    let read = |file: &include_dir::File<'_>| File {
        name: stem(file.path()),
        path: stem(file.path()),
        topic: file.path().parent().map(|topic| topic.display().to_string()),
        text: file.contents_utf8().expect("the corpus is UTF-8").into(),
    };
    files.into_iter().map(read).collect()
}

/// The scenarios that `path` names: a file, those under a folder, or, if there is nothing at that
/// path, a built-in scenario or topic.
pub fn find(path: &Path) -> Result<Vec<File>> {
    if path.is_dir() {
        return under(path)?.iter().map(|path| read(path)).collect();
    }
    if path == Path::new("-") || path.try_exists().map_err(Error::io("read", path))? {
        return Ok(vec![read(path)?]);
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

fn read(path: &Path) -> Result<File> {
    let text = read_text(path, MAX_BYTES)?;
    Ok(File { name: stem(path), path: path.display().to_string(), topic: None, text })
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

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}
