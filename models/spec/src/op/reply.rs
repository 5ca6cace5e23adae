//! The results of operations.

use std::fmt;

macro_rules! replies {
    ($($reply:ident $word:literal,)*) => {
        /// The result of an operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Reply {
            $(#[doc = concat!("`", $word, "`.")] $reply,)*
        }

        impl Reply {
            /// Every result.
            pub const ALL: &[Reply] = &[$(Reply::$reply,)*];

            /// The word that a trace has for it.
            pub fn word(self) -> &'static str {
                match self {
                    $(Reply::$reply => $word,)*
                }
            }
        }
    };
}

replies! {
    Ok "ok",
    True "true",
    False "false",
    InProgress "in-progress",
    Running "running",
    Duplicate "duplicate",
    Denied "denied",
    InitFailed "init-failed",
    AlreadyStarted "already-started",
    Interrupted "interrupted",
    Taken "taken",
    Unsupported "unsupported",
    NoThread "no-thread",
    Error "error",
    Timeout "timeout",
}

impl From<bool> for Reply {
    fn from(answer: bool) -> Reply {
        if answer { Reply::True } else { Reply::False }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}
