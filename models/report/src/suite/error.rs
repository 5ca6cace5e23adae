//! Why a run could not be made at all.

use std::fmt::{self, Display};
use std::path::Path;

use anstream::adapter::strip_str;

use super::style::{BAD, BOLD};
use crate::{Report, Source, escape};

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Bad input or usage, or a failure of the environment. A command ends with status 2 after one.
#[derive(Clone)]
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

    /// The message, the place and the help, with ANSI colours.
    pub fn coloured(&self) -> String {
        let lines = |text: &str| text.lines().map(escape).collect::<Vec<_>>().join("\n  ");
        let mut text = format!("{BAD}error{BAD:#}: {}", lines(&self.message));
        if let Some(source) = &self.source {
            text += &Report::default().with_source((**source).clone()).coloured();
        }
        if let Some(help) = &self.help {
            text += &format!("\n{BOLD}help{BOLD:#}: {}", lines(help));
        }
        text
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The whole text, since this is what a test that unwraps the error shows.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", strip_str(&self.coloured()))
    }
}

impl std::error::Error for Error {}
