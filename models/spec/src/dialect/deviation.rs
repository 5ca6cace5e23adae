//! The rules that dialects are known to break.

use super::table::Dialect;
use crate::rule::Rule;
use crate::switch::Switch;

/// A rule that a dialect is known to break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deviation {
    /// The rule.
    pub rule: Rule,
    /// When and how it is broken.
    pub text: &'static str,
}

impl Dialect {
    /// The rules that the dialect breaks, as the runtime that it describes does.
    pub fn deviations(self) -> Vec<Deviation> {
        let table = [
            (
                !self.has(Switch::EntryCloses),
                Rule::ClosedRegistry,
                "The registry closes only when slot 1 runs, so hooks can be added and removed \
                 between the beginning of shutdown and then, above all from slot 0.",
            ),
            (
                self.has(Switch::StartedHookAborts),
                Rule::AcceptedHookRuns,
                "A hook that was started by hand aborts slot 1, and the hooks after it never start.",
            ),
            (
                self.has(Switch::StartedHookAborts),
                Rule::HooksJoined,
                "A hook that was started by hand aborts slot 1, and no hook is joined.",
            ),
            (
                !self.has(Switch::JoinRetried),
                Rule::JoinSurvivesInterrupt,
                "An interrupt abandons the wait for one hook (JDK-8154017).",
            ),
            (
                self.is_jdk(),
                Rule::SlotOrder,
                "An exit in a slot routine starts the slots again from slot 0.",
            ),
        ];
        let stated = table.into_iter().filter(|&(applies, ..)| applies);
        stated.map(|(_, rule, text)| Deviation { rule, text }).collect()
    }
}
