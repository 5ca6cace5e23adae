//! The names of processes, threads and places in the code. They are the same in every run of a token,
//! which the kernel's ids and addresses are not.

/// A process of an execution, by the position of its runner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId(pub usize);

impl ProcessId {
    /// The program under test. Its end is the execution's.
    pub const MAIN: Self = Self(0);

    /// Its thread of this number.
    pub fn thread(self, number: usize) -> ThreadId {
        ThreadId { process: self, number }
    }
}

/// A thread of an execution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    /// Its process.
    pub process: ProcessId,
    /// A process's threads are numbered from 0, in the order of their starts.
    pub number: usize,
}

/// A hash of a place in the code, and of the calls that led there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site(pub u64);

impl Site {
    /// The same place, with the thread blocked there.
    pub(crate) fn blocked(self) -> Self {
        Self(self.0.rotate_left(32) ^ 0x9e37_79b9_7f4a_7c15)
    }
}
