//! The threads that no Java code started.

use std::collections::HashSet;

use curfew_jdwp::{Result, Thread, Vm};

/// The JVM's own threads run freely, but their parks are the runner's to end.
#[derive(Default)]
pub(crate) struct Services {
    parked: HashSet<Thread>,
    permits: HashSet<Thread>,
}

impl Services {
    pub fn park(&mut self, vm: &mut Vm, thread: Thread) -> Result<()> {
        if self.permits.remove(&thread) {
            vm.release(thread)?;
        } else {
            self.parked.insert(thread);
        }
        Ok(())
    }

    pub fn unpark(&mut self, vm: &mut Vm, thread: Thread) -> Result<()> {
        if self.parked.remove(&thread) {
            vm.release(thread)?;
        } else {
            self.permits.insert(thread);
        }
        Ok(())
    }
}
