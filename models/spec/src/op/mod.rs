//! The operations that blocks are made of. Each is declared once, in `table`.

mod access;
mod declare;
mod feature;
mod operand;
mod reply;
mod table;

pub(crate) use access::Access;
pub(crate) use declare::{AllowedIn, Layer};
pub use feature::Feature;
pub(crate) use operand::Operand;
pub use operand::{Denial, Handled};
pub use reply::Reply;
pub use table::Op;
