//! The choosers that pick the next thread in curfew's searches, and their replay tokens.
//!
//! A thread is only a number here, so the same choosers serve a model and a real process. This is
//! the inside of curfew's checkers, and its API may change in any release.

mod chooser;
mod delays;
mod dfs;
mod pct;
mod replay;
mod shard;
mod token;

pub use chooser::{Chooser, Diverged};
pub use delays::Delays;
pub use dfs::Dfs;
pub use pct::Pct;
pub use replay::Replay;
pub use shard::Shard;
pub use token::{Format, LoomRun, Token, TokenError};
