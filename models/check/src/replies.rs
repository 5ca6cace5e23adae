//! What the core's results are called in a trace.

use curfew::{AddError, JoinTimeoutError, RemoveError, RequestError, SlotError, StartError};
use curfew_spec::Reply;

pub(crate) trait Replies {
    fn reply(self) -> Reply;
}

macro_rules! replies {
    ($($type:ty { $($pattern:pat => $reply:ident),* })*) => {$(
        impl Replies for $type {
            #[allow(unreachable_patterns, reason = "only some of the types are non-exhaustive")]
            fn reply(self) -> Reply {
                match self {
                    $($pattern => Reply::$reply,)*
                    _ => Reply::Error,
                }
            }
        }
    )*};
}

replies! {
    () { () => Ok }
    bool { true => True, false => False }
    curfew::Denied { _ => Denied }
    curfew::InProgress { _ => InProgress }
    curfew::Interrupted { _ => Interrupted }
    JoinTimeoutError { Self::Interrupted => Interrupted, Self::TimedOut => Timeout }
    AddError {
        Self::Denied => Denied, Self::InProgress => InProgress,
        Self::Running => Running, Self::Duplicate => Duplicate
    }
    RemoveError { Self::Denied => Denied, Self::InProgress => InProgress }
    SlotError { Self::Taken => Taken, Self::InProgress => InProgress }
    StartError { Self::AlreadyStarted => AlreadyStarted, Self::NoThread(_) => NoThread }
    RequestError { Self::Denied(_) => Denied, Self::NoThread(_) => NoThread }
}

impl<T: Replies, E: Replies> Replies for Result<T, E> {
    fn reply(self) -> Reply {
        self.map_or_else(E::reply, T::reply)
    }
}
