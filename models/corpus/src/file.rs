//! A file's text, and how a command can be given it again.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use curfew_report::Source;
use curfew_report::suite::{Error, Result, shell};
use curfew_spec::ParseError;
use curfew_spec::limits::MAX_BYTES;

/// The text of a scenario, a trace or a list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct File {
    /// The file's name without its folder or extension.
    pub name: String,
    /// What a report calls it: its path, or the bare name if it is built in.
    pub path: String,
    /// Its folder in the built-in corpus, if it comes from there.
    pub topic: Option<String>,
    /// All of it.
    pub text: String,
    /// `path`, with any bytes that are not UTF-8.
    pub(crate) exact_path: PathBuf,
    /// Whether it came through a pipe or the like, where no later command will find it.
    transient: bool,
}

impl File {
    /// Reads a file of at most 1 MiB. `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let is_descriptor = ["-", "/dev/stdin", "/dev/fd", "/proc/self"];
        Ok(Self {
            name: stem(path),
            path: path.display().to_string(),
            topic: None,
            text: read_text(path, MAX_BYTES as u64)?,
            exact_path: path.into(),
            transient: is_descriptor.iter().any(|start| path.starts_with(start)) || !path.is_file(),
        })
    }

    pub(crate) fn built_in(path: &Path, text: &str) -> Self {
        Self {
            name: stem(path),
            path: stem(path),
            topic: path.parent().map(|topic| topic.display().to_string()),
            text: text.into(),
            exact_path: stem(path).into(),
            transient: false,
        }
    }

    /// The argument that names it again, unless it came through a pipe.
    pub fn argument(&self) -> Option<OsString> {
        (!self.transient).then(|| shell::path(&self.exact_path))
    }

    /// `curfew COMMAND FILE ARGUMENTS...`, to paste into a shell. A text that came through a pipe
    /// is in the command, and is piped in again.
    pub fn command(
        &self,
        command: &str,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> String {
        let start = ["curfew".into(), command.into(), self.argument().unwrap_or("-".into())];
        let line = shell::command(start.into_iter().chain(arguments.into_iter().map(Into::into)));
        if self.transient { format!("{} | {line}", shell::printing(&self.text)) } else { line }
    }

    /// A fault in this file, with its line, an underline and a suggestion.
    pub fn error(&self, error: ParseError) -> Error {
        let source = Source::new(&self.path, &self.text).underline(error.span, "");
        Error::new(error.message).at(source).help(error.suggestion)
    }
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

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}
