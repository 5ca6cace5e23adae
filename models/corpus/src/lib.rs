//! The built-in scenarios, and the reading of users' own.
//!
//! ```
//! let everything = curfew_corpus::built_in();
//! let some = curfew_corpus::load(&["signals", "two-exits"])?;
//! assert!(some.len() < everything.len());
//! # Ok::<(), curfew_report::suite::Error>(())
//! ```

mod case;
mod file;
mod find;

pub use case::{Case, built_in, load, load_one, require_distinct_names};
pub use file::{File, read_text};
pub use find::did_you_mean;
