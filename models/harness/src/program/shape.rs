//! The shapes that an operation takes in Java, and the exceptions that give its results.

// A new result has to be met here. Only a lint can say so from outside its crate.
#![deny(clippy::wildcard_enum_match_arm)]

use curfew_spec::Reply;

/// What an operation is in Java.
pub(super) enum Java {
    /// Statements, a line each, after which the result is `ok`.
    Does(String),
    /// A `boolean` or a string that is the result.
    Asks(String),
    /// A statement after which nothing can come.
    Leaves(String),
    /// The head of a block that a later operation, or the end, closes.
    Opens(String),
    /// The same for a `ReentrantLock`, which stands in for a monitor that a timed lock names.
    Takes {
        lock: String,
        is_timed: bool,
    },
    Closes,
}

/// The exception by which an operation gives a result, if it is not by returning.
pub(super) fn exception(reply: Reply) -> Option<&'static str> {
    Some(match reply {
        Reply::Denied => "SecurityException",
        Reply::Interrupted => "InterruptedException",
        Reply::AlreadyStarted => "IllegalThreadStateException",
        Reply::InProgress => "IllegalStateException",
        Reply::Running | Reply::Duplicate => "IllegalArgumentException",
        Reply::Unsupported => "UnsupportedOperationException",
        Reply::Taken => "InternalError",
        Reply::InitFailed => "InternalError | LinkageError",
        Reply::Error => "Throwable",
        Reply::Ok | Reply::True | Reply::False | Reply::NoThread | Reply::Timeout => return None,
        _ => return None,
    })
}

/// The result as a Java expression, where only the exception `e` can tell it from another.
pub(super) fn result_by_message(reply: Reply) -> Option<&'static str> {
    matches!(reply, Reply::Running | Reply::Duplicate)
        .then_some(r#"(String.valueOf(e).contains("registered") ? "duplicate" : "running")"#)
}
