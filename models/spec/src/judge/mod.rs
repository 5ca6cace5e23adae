//! Holding an ordered trace against the spec, and saying which rule a refused one breaks.

mod blame;
mod case;
mod ends;
mod judgement;
mod lines;

pub use judgement::{Judgement, Refusal};
