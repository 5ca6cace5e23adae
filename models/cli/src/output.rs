//! Everything that reaches the terminal. Use this in place of `println!`, which panics on a closed
//! pipe. Styles are dropped when the stream is no terminal or `NO_COLOR` is set.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::error::{Error, Result};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// The first failure to write to standard output.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Prints a line. Users' text in it must have been through `curfew_report::escape`.
///
/// After a failure the command carries on in silence, so that its status is still the verdict.
pub fn print(line: impl Display) {
    if FAILURE.get().is_none()
        && let Err(failure) = writeln!(anstream::stdout(), "{line}")
    {
        FAILURE.get_or_init(|| failure);
    }
}

/// Prints a line on standard error.
pub fn eprint(line: impl Display) {
    // There is nowhere left to report that standard error failed.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Prints a value as JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let written = match serde_json::to_writer_pretty(&mut stdout, value) {
        Err(error) if !error.is_io() => return Err(Error::new(error)),
        written => written.map_err(io::Error::from),
    };
    if let Err(failure) = written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()) {
        FAILURE.get_or_init(|| failure);
    }
    Ok(())
}

/// Fails if output was lost, unless its reader had only stopped listening.
pub fn finish() -> Result<()> {
    match FAILURE.get() {
        Some(failure) if failure.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {failure}")))
        }
        _ => Ok(()),
    }
}

/// Writes a report file, making its folder if need be.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    }
    std::fs::write(path, text).map_err(Error::io("write", path))
}

/// A bar on standard error, or a spinner if `total` is `None`. It is hidden when that is no
/// terminal, and vanishes when dropped.
pub fn progress(verb: &'static str, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => {
            (ProgressBar::new(total), "{prefix} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}")
        }
        None => (ProgressBar::new_spinner(), "{prefix} {spinner} {elapsed} {wide_msg}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bar.with_style(style.progress_chars("=> ")).with_prefix(verb);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar.with_finish(ProgressFinish::AndClear)
}

/// A command to paste into a shell.
pub fn shell_command(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let quote = |word: &str| quoter.quote(word).expect("only NUL is ever refused").into_owned();
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// "1 scenario", "2 scenarios".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}
