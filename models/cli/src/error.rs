//! How a command ends: with a status, or with an error that becomes status 2.

use std::fmt::Display;
use std::path::Path;

use curfew_report::{Report, Source, escape};

use crate::output::{BAD, BOLD};

pub type Result<T> = std::result::Result<T, Error>;

/// The exit statuses of every command but `adapter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Holds = 0,
    Violation = 1,
    BadInput = 2,
    Inconclusive = 3,
}

/// Bad input or usage, or a failure of the environment.
#[derive(Debug)]
pub struct Error {
    message: String,
    source: Option<Box<Source>>,
    help: Option<String>,
}

impl Error {
    /// `message` starts in lower case, has no full stop, and may have several lines.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), source: None, help: None }
    }

    /// For `map_err`: "cannot `verb` `path`: cause".
    pub fn io<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::new(format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Shows the place at fault.
    pub fn at(self, source: Source) -> Self {
        Self { source: Some(Box::new(source.excerpt())), ..self }
    }

    /// Says what to do about it.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The message alone.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn print(&self) {
        let lines = |text: &str| text.lines().map(escape).collect::<Vec<_>>().join("\n  ");
        let mut text = format!("{BAD}error{BAD:#}: {}", lines(&self.message));
        if let Some(source) = &self.source {
            text += &Report::default().with_source((**source).clone()).coloured();
        }
        if let Some(help) = &self.help {
            text += &format!("\n{BOLD}help{BOLD:#}: {}", lines(help));
        }
        crate::output::eprint(text);
    }
}

/// "did you mean `x`?", if one of `names` is close to `typed`.
pub fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let typed = typed.to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::jaro(&typed, &name.to_lowercase()), name));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("did you mean `{name}`?"))
}
