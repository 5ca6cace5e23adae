//! An executable reference spec of JVM-style shutdown: scenarios, rules, dialects and a trace judge.

mod dialect;
mod event;
mod expect;
pub mod generate;
pub mod limits;
mod op;
mod parse;
mod print;
mod rule;
mod scenario;
mod trace;

pub use dialect::{Deviation, Dialect, NotModelled, Switch};
pub use event::{Cause, Ending, Event, Phase, Starter, What, Who};
pub use expect::{Condition, Expectation, Finding, Quantifier};
pub use op::{Denial, Handled, Op, Signal};
pub use parse::{ParseError, Span};
pub use print::Show;
pub use rule::{Authority, Rule};
pub use scenario::{
    Block, FileId, FlagId, Group, GroupId, MonitorId, Options, RoutineId, Scenario, ThreadId,
};
pub use trace::{Actor, End, Item, Line, Outcome, Reply, Trace};
