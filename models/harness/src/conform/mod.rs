//! Conformance: runs scenarios on an implementation and judges every trace.

mod aiming;
mod course;
mod fields;
mod fit;
mod histogram;
mod judged;
mod known;
mod record;
mod report;
mod run;
mod sample;
mod settings;
mod steering;

pub use known::KnownFailures;
pub use record::Recordings;
pub use settings::Conformance;
