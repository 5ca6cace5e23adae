//! Families of threads.

use std::borrow::Cow;
use std::sync::{Arc, Weak};

/// A family of threads that share a panic handler, from [`Runtime::group`](crate::Runtime::group).
#[derive(Clone, Debug)]
pub struct Group(Arc<GroupRecord>);

#[derive(Debug)]
struct GroupRecord {
    id: u64,
    name: Cow<'static, str>,
    parent: Option<Group>,
}

impl Group {
    pub(crate) fn new(id: u64, name: Cow<'static, str>, parent: Option<Group>) -> Self {
        Self(Arc::new(GroupRecord { id, name, parent }))
    }

    /// The group's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The group whose handler comes next.
    pub fn parent(&self) -> Option<&Group> {
        self.0.parent.as_ref()
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn downgrade(&self) -> Weak<dyn Send + Sync> {
        Arc::<GroupRecord>::downgrade(&self.0)
    }
}
