//! Steering: the threads of a real process wait at gates, and go on one at a time.
//!
//! The adapter's gates (`pipes`) and those inside a JVM (`inside`) meet in the `controller`, which
//! asks a pilot whose turn it is. A pilot follows an execution of the spec (`aim`, or `stepwise`
//! inside a JVM), a search strategy (`strategies`), or a `token`.

mod aim;
mod controller;
mod gate;
mod inside;
mod lost;
mod observed;
mod pilot;
mod pipes;
mod script;
mod sites;
mod step_sites;
mod stepwise;
mod strategies;
mod token;

pub(crate) use aim::Aim;
pub(crate) use controller::{Controller, Pace};
pub(crate) use lost::Lost;
pub use lost::Uncontrolled;
pub use observed::Steered;
pub(crate) use pilot::{Ordinary, Pilot, Retrace};
pub(crate) use script::{needs_gates_inside, order_hooks};
pub(crate) use stepwise::Stepwise;
pub(crate) use strategies::{Strategy, StrategyKind};
pub use token::Schedule;
pub(crate) use token::{Gates, Setup};
