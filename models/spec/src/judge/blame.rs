//! Which rule a refused trace breaks.
//!
//! A trace does not show its cause, so this is a diagnosis. It asks first whether one switch of the
//! dialect explains the line, then what the spec had to do before it could print such a line.

use super::case::{Blame, Case, by, by_hotspot};
use crate::budget::Limits;
use crate::line::Item;
use crate::rule::Rule;
use crate::search::{Finish, Space};
use crate::switch::Switch;

/// These would explain any trace that loses its hooks, so they are only ever tried off.
const ANDROIDS_WAYS: [Switch; 3] =
    [Switch::UncaughtKills, Switch::BareNaturalEnd, Switch::SignalsKill];

impl Case<'_> {
    pub fn blame(&self, limits: &Limits) -> Blame {
        match self.diagnose(limits) {
            (rule @ Rule::SignalExits, _, reason) if !self.lets_interrupt_pass() => {
                by_hotspot(rule, reason)
            }
            blame => blame,
        }
    }

    fn diagnose(&self, limits: &Limits) -> Blame {
        if let Some(switch) = self.switch_that_explains(limits) {
            return self.by_switch(switch);
        }
        let only_lines_can_come = self.allowed.iter().all(|item| matches!(item, Item::Line(_)));
        let an_end_can_come = self.allowed.iter().any(|item| matches!(item, Item::End(_)));
        match self.item {
            Item::Line(line) => self.wrong_result(line).unwrap_or_else(|| self.untimely(line)),
            Item::Left(_) | Item::End(_) if only_lines_can_come => self.unfinished(),
            Item::Left(file) => {
                by(Rule::FilesDeleted, format!("file {} cannot be left", self.scenario.file(file)))
            }
            Item::End(end) if an_end_can_come => self.wrong_end(end),
            Item::End(_) => {
                let has_begun = self.state.shared.begun;
                let rule = if has_begun { Rule::FilesDeleted } else { Rule::HaltIsImmediate };
                by(rule, "a file that has to be left is gone")
            }
        }
    }

    /// The first switch that, if it were the other way, would allow the refused item.
    fn switch_that_explains(&self, limits: &Limits) -> Option<Switch> {
        let machine = &self.spec.space.machine;
        let (lines, finish) = match self.item {
            Item::Line(_) => (&self.trace.lines[..=self.before.len()], None),
            Item::Left(_) | Item::End(_) => (&self.trace.lines[..], Some(Finish::of(self.trace))),
        };
        for &switch in Switch::ALL {
            if ANDROIDS_WAYS.contains(&switch) && !machine.has(switch) {
                continue;
            }
            limits.check(0).ok()?;
            if Space::new(machine.flipped(switch)).prints(lines, finish, limits) == Ok(true) {
                return Some(switch);
            }
        }
        None
    }

    fn by_switch(&self, switch: Switch) -> Blame {
        let (dialect, shown) = (self.spec.dialect(), self.scenario.show(&self.item));
        let is_on = dialect.has(switch);
        let holds = if is_on { "holds" } else { "does not hold" };
        let text = switch.text().trim_end_matches('.');
        let reason = format!("`{shown}` is ruled out because \"{text}\" {holds} in {dialect}");
        // Of the JDK's switches, only the lack of these two breaks a promise of Java SE.
        let is_promised = is_on && matches!(switch, Switch::JoinRetried | Switch::EntryCloses);
        if is_promised || ANDROIDS_WAYS.contains(&switch) {
            by(switch.rule(), reason)
        } else {
            by_hotspot(switch.rule(), reason)
        }
    }
}
