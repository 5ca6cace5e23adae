//! The dialects. Each is declared once, in `table`, by how it differs from its neighbour.

mod deviation;
mod table;

pub use deviation::Deviation;
pub use table::Dialect;
