//! The forms of a suite. A new one is a variant of [`Form`], a module that writes it, and a flag in
//! the command's `flags.rs`.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstream::adapter::strip_str;

use super::{Error, Result, Status, Suite, html, json, junit, markdown, text};

/// A way to write a [`Suite`]. Its `Display` is the text without colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Text with ANSI colours. Of a long run, it lists only what did not pass.
    Text,
    /// The same, with every entry and its outcomes.
    VerboseText,
    /// JSON, of version [`JSON_VERSION`](super::JSON_VERSION).
    Json,
    /// JUnit XML.
    Junit,
    /// One self-contained page.
    Html,
    /// Markdown, for the summary of a CI job.
    Markdown,
}

impl Suite {
    /// Writes one form.
    pub fn write(&self, form: Form, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match form {
            Form::Text => text::write(self, false, &mut out)?,
            Form::VerboseText => text::write(self, true, &mut out)?,
            Form::Json => json::write(self, &mut out)?,
            Form::Junit => junit::write(self, &mut out)?,
            Form::Html => html::write(self, &mut out)?,
            Form::Markdown => out.write_all(markdown::render(self).as_bytes())?,
        }
        out.flush()
    }

    /// Writes one form to a file, making its folder if need be.
    pub fn save(&self, form: Form, path: &Path) -> Result<()> {
        self.write(form, &mut create_file(path)?).map_err(Error::io("write", path))
    }

    /// Ends a test, with the report as its message, unless something was checked and all held.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(self.status() == Status::Holds, "{self}");
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut coloured = Vec::new();
        self.write(Form::Text, &mut coloured).map_err(|_| fmt::Error)?;
        write!(f, "{}", strip_str(String::from_utf8_lossy(&coloured).trim_end()))
    }
}

/// Creates or empties a file for a report, making its folder if need be.
pub fn create_file(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    }
    File::create(path).map_err(Error::io("write", path))
}
