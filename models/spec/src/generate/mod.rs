//! Random scenarios for property tests and fuzzing campaigns.
//!
//! Every scenario made here is valid, uses only what its dialect models, and has a finite search.
//! Each draws on its own random subset of the [`Feature`]s: with most of them left out, the few
//! that remain meet often enough to race.
//!
//! ```
//! use curfew_spec::Dialect;
//! use curfew_spec::generate::{Settings, Size};
//!
//! let settings = Settings::new(Dialect::Jdk17, Size::Small);
//! assert_eq!(settings.scenario(7).to_string(), settings.scenario(7).to_string());
//! ```

mod draw;
mod forms;
mod grow;
mod program;
mod settings;
mod shrink;

pub use settings::{Settings, Size};
pub use shrink::simpler;

pub use crate::op::Feature;
