//! An executable reference spec of JVM-style shutdown: scenarios, rules, dialects and a trace judge.

// A new operation, operand, access or step has to be met by every match that tells them apart.
#![warn(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod budget;
mod dialect;
mod error;
mod event;
mod execution;
mod expect;
pub mod generate;
mod heap;
mod ids;
mod invariants;
mod judge;
pub mod limits;
mod line;
mod machine;
mod normalise;
mod op;
mod outcome;
mod parse;
mod print;
mod rule;
mod run;
mod scenario;
mod search;
mod set;
mod signal;
mod spec;
mod step;
mod swap;
mod switch;
mod trace;
#[cfg(test)]
mod work_tests;

pub use budget::{CutShort, Limits};
pub use dialect::{Deviation, Dialect};
pub use error::{ParseError, Span};
pub use event::{Cause, Ending, Event, Phase, Starter, What, Who};
pub use execution::{Awaited, Blocked, Execution};
pub use expect::{Condition, Expectation, Finding, Quantifier};
pub use ids::{Actor, FileId, FlagId, GroupId, MonitorId, RoutineId, ThreadId};
pub use invariants::{Breach, Invariants};
pub use judge::{Judgement, Refusal};
pub use line::{End, Item, Line};
pub use machine::State;
pub use op::{Denial, Handled, Op, Reply};
pub use outcome::Outcome;
pub use print::Show;
pub use rule::{Authority, Rule};
pub use scenario::{Block, Group, NotModelled, Options, Scenario};
pub use search::{Breached, Breaches, Outcomes};
pub use signal::Signal;
pub use spec::Spec;
pub use step::{Action, Step};
pub use switch::Switch;
pub use trace::Trace;
