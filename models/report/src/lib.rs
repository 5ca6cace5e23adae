//! The failure report that every curfew checker prints.
//!
//! A [`Report`] is plain data. Its text form, and the JSON, JUnit and HTML forms of the `curfew`
//! command, all come from the same value. Every part but the verdict is optional.
//!
//! ```
//! use curfew_report::{Hang, Report, Strength, Wait};
//!
//! let report = Report::new("the process never ends")
//!     .with_hang(Hang::deadlock([
//!         Wait::new("main", "hook `flush` to end").held_by("flush"),
//!         Wait::new("flush", "the log's lock").held_by("main"),
//!     ]))
//!     .with_strength(Strength::Exhaustive, "12 executions");
//! assert!(report.to_string().contains("cycle: main → flush → main"));
//! ```
//!
//! The feature `suite` adds the report on a whole run of scenarios, as text, JSON, JUnit, HTML and
//! Markdown, and what the libraries that make one have in common.

mod hang;
mod interleaving;
mod outcome;
mod report;
mod source;
mod strength;
#[cfg(feature = "suite")]
pub mod suite;
mod text;

pub use hang::{Hang, Wait};
pub use interleaving::{Interleaving, Step};
pub use outcome::{Comparison, Outcome, Unexplained};
pub use report::{Report, Rule};
pub use source::{Mark, Source, SourceLine};
pub use strength::{Evidence, Strength};
pub use text::escape;
