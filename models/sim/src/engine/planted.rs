//! Faults that this crate's own tests can switch on, to show that they would catch each.

/// Whether a test has planted this fault. Outside the tests it is a constant `false`.
macro_rules! planted {
    ($fault:ident) => {{
        #[cfg(test)]
        let is_planted = $crate::engine::planted::is_on($crate::engine::planted::Fault::$fault);
        #[cfg(not(test))]
        let is_planted = false;
        is_planted
    }};
}

#[cfg(test)]
pub(crate) use switch::{Fault, is_on, plant};

#[cfg(test)]
mod switch {
    use parking_lot::Mutex;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) enum Fault {
        /// A pick is left out of its thread's history.
        PicksAreForgotten,
        /// A step's result is left out of its thread's history.
        ResultsAreForgotten,
        /// An id is hashed without what it stands for.
        IdsMeanNothing,
        /// Steps commute unless they are both next.
        OnlyNextStepsConflict,
        /// A thread's future leaves out those of the threads that it will start.
        ChildrenHaveNoFuture,
        /// The end of the process commutes with writing a line.
        TheEndReadsNoLines,
        /// What could wake a blocked thread is not followed.
        BlockedThreadsNeedNobody,
        /// The walk is not repeated when a thread turns out to use another object.
        OnePassIsEnough,
        /// A state's identity leaves out the objects.
        ObjectsAreNotState,
        /// A lock takes its value for unchanged.
        LocksKeepTheirVersion,
        /// A search that rests on an assumption counts as exhaustive.
        AssumptionsAreFacts,
    }

    impl Fault {
        pub const ALL: [Self; 11] = [
            Self::PicksAreForgotten,
            Self::ResultsAreForgotten,
            Self::IdsMeanNothing,
            Self::OnlyNextStepsConflict,
            Self::ChildrenHaveNoFuture,
            Self::TheEndReadsNoLines,
            Self::BlockedThreadsNeedNobody,
            Self::OnePassIsEnough,
            Self::ObjectsAreNotState,
            Self::LocksKeepTheirVersion,
            Self::AssumptionsAreFacts,
        ];
    }

    static PLANTED: Mutex<Option<Fault>> = Mutex::new(None);

    pub(crate) fn is_on(fault: Fault) -> bool {
        *PLANTED.lock() == Some(fault)
    }

    /// It holds for the whole process.
    pub(crate) fn plant(fault: Option<Fault>) {
        *PLANTED.lock() = fault;
    }
}
