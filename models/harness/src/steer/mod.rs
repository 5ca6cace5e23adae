//! Steering: the threads of a real process wait at gates, and go on one at a time.
//!
//! The adapter's gates (`pipes`) and those inside a JVM (`inside`) meet in the `controller`, which
//! asks a pilot whose turn it is. A pilot follows a witness of the spec (`aim`), a search strategy
//! (`strategies`), or a `token`.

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
mod strategies;
mod token;

pub(crate) use aim::{Aim, Lead};
pub(crate) use controller::{Controller, Pace};
pub(crate) use lost::Lost;
pub use lost::Uncontrolled;
pub use observed::Steered;
pub(crate) use pilot::{Ordinary, Pilot, Retrace};
pub(crate) use script::Script;
pub(crate) use strategies::{Strategy, Turnabout};
pub use token::Schedule;
pub(crate) use token::Setup;
