//! Notes whether a client calls each address before or after that is open.

use std::collections::HashSet;

use crate::sandbox::observed::Observed;
use crate::sandbox::protocol::Role;

/// An address is known by its name in a report.
#[derive(Default)]
pub(super) struct Openings {
    open: HashSet<String>,
    /// Most of these are never the program's.
    called_in_vain: HashSet<String>,
}

impl Openings {
    pub fn note_open(&mut self, address: String, role: Role, seen: &mut Observed) {
        if role == Role::Program {
            seen.called_early.extend(self.called_in_vain.take(&address));
        }
        self.open.insert(address);
    }

    pub fn note_call(&mut self, address: String, seen: &mut Observed) {
        if self.open.contains(&address) {
            seen.called_in_time.insert(address);
        } else {
            self.called_in_vain.insert(address);
        }
    }
}
