//! An executable reference spec of JVM-style shutdown: scenarios, rules, dialects and a trace judge.

mod budget;
#[cfg(test)]
mod cancellation_tests;
mod dialect;
mod event;
mod execution;
mod expect;
pub mod generate;
mod heap;
mod invariants;
mod judge;
pub mod limits;
mod machine;
mod op;
mod parse;
mod print;
mod rule;
mod scenario;
mod search;
mod set;
mod spec;
mod trace;

pub use budget::{CutShort, Limits};
pub use dialect::{Deviation, Dialect, NotModelled, Switch};
pub use event::{Cause, Ending, Event, Phase, Starter, What, Who};
pub use execution::{Awaited, Execution, Wait};
pub use expect::{Condition, Expectation, Finding, Quantifier};
pub use invariants::{Breach, Invariants};
pub use judge::{Refusal, Verdict};
pub use machine::State;
pub use op::{Denial, Handled, Op, Signal};
pub use parse::{ParseError, Span};
pub use print::Show;
pub use rule::{Authority, Rule};
pub use scenario::{
    Block, FileId, FlagId, Group, GroupId, MonitorId, Options, RoutineId, Scenario, ThreadId,
};
pub use search::{Breached, Breaches, Outcomes};
pub use spec::Spec;
pub use trace::{Actor, End, Item, Line, Outcome, Reply, Trace};
