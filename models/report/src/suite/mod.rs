//! The report on a whole run of `check`, `conform` or `fuzz`, in every form.
//!
//! A checker fills in a [`Suite`], counts its [`Progress`] meanwhile, and gives an [`Error`] if it
//! cannot run at all.
//!
//! ```
//! use curfew_report::suite::{Entry, Form, Grade, Suite};
//!
//! let mut suite = Suite::new("conform", "my runtime", []);
//! suite.entries.push(Entry::new("two-exits", "my runtime", Grade::Pass));
//! suite.assert_holds();
//!
//! let mut xml = Vec::new();
//! suite.write(Form::Junit, &mut xml)?;
//! assert!(String::from_utf8_lossy(&xml).contains("two-exits"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod brief;
mod causes;
mod class;
mod error;
mod forms;
mod html;
mod json;
mod junit;
mod markdown;
mod progress;
mod results;
mod rules;
pub mod shell;
pub mod style;
mod text;

pub use causes::Cause;
pub use error::{Error, Result};
pub use forms::{Form, create_file};
pub use json::Fields;
pub use json::JSON_VERSION;
pub use progress::Progress;
pub use results::{Coverage, Entry, Flaw, Grade, OutcomeRow, Section, Status, Suite};
