//! What std's locks and parking_lot's have in common.

pub(crate) mod condvar;
pub(crate) mod lock;
