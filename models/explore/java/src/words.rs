//! Hands out the words of a command as the launcher sees them, with each `@file` expanded.

use std::path::Path;
use std::{fs, vec};

use curfew_report::suite::{Error, Result};

use crate::argument_file;

pub(crate) struct Words {
    given: vec::IntoIter<String>,
    /// What is left of a file. It cannot name another file.
    from_file: vec::IntoIter<String>,
    expands: bool,
    pub has_expanded: bool,
}

impl Words {
    pub fn new(given: Vec<String>) -> Self {
        let (given, from_file) = (given.into_iter(), Default::default());
        Self { given, from_file, expands: true, has_expanded: false }
    }

    pub fn next(&mut self) -> Result<Option<String>> {
        let word = loop {
            if let Some(word) = self.from_file.next() {
                break word;
            }
            let Some(word) = self.given.next() else { return Ok(None) };
            let name = word.strip_prefix('@').filter(|name| self.expands && !name.is_empty());
            let Some(name) = name else { break word };
            self.has_expanded = true;
            if name.starts_with('@') {
                break name.to_owned();
            }
            let bytes = fs::read(name).map_err(Error::io("read", Path::new(name)))?;
            let words = argument_file::split(&String::from_utf8_lossy(&bytes));
            // A comment may be in any encoding.
            let is_damaged = |word: &String| word.contains(char::REPLACEMENT_CHARACTER);
            if str::from_utf8(&bytes).is_err() && words.iter().any(is_damaged) {
                return Err(Error::io("read", Path::new(name))("an argument is not UTF-8"));
            }
            self.from_file = words.into_iter();
        };
        self.expands &= word != "--disable-@files";
        Ok(Some(word))
    }

    /// The program's own arguments, in which `@` means nothing.
    pub fn rest(self) -> Vec<String> {
        self.from_file.chain(self.given).collect()
    }
}
