//! Everything that reaches the terminal. Use this in place of `println!`, which panics on a closed
//! pipe. Styles are dropped when the stream is no terminal or `NO_COLOR` is set.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{LazyLock, OnceLock};

use curfew_report::suite::{Error, Form, Result, Suite};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish};
use serde::Serialize;

/// The first failure to write to standard output.
static FAILURE: OnceLock<io::Error> = OnceLock::new();
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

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
    let _ = BARS.suspend(|| writeln!(anstream::stderr(), "{line}"));
}

/// A bar on standard error, which makes way for [`eprint`] and vanishes when dropped. It is hidden
/// if that is no terminal.
pub fn progress_bar() -> ProgressBar {
    BARS.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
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

/// Prints one form of a suite.
pub fn print_suite(suite: &Suite, form: Form) {
    let written = match form {
        Form::Json => suite.write(form, &mut io::stdout().lock()),
        _ => suite.write(form, &mut anstream::stdout().lock()),
    };
    if let Err(failure) = written {
        FAILURE.get_or_init(|| failure);
    }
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
