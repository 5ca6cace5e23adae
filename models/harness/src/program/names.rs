//! A scenario's names, as Java identifiers and strings.

use std::collections::HashSet;

use curfew_report::escape;
use curfew_spec::Scenario;

/// The identifier of each thing, by its index. Each starts with its kind, so none is a keyword.
pub(super) struct Names {
    pub threads: Vec<String>,
    pub routines: Vec<String>,
    pub groups: Vec<String>,
    pub flags: Vec<String>,
    pub monitors: Vec<String>,
}

impl Names {
    pub fn of(scenario: &Scenario) -> Self {
        let mut taken = HashSet::new();
        let mut name =
            |kind: &str, name: &str| unique(format!("{kind}{}", camel(name)), &mut taken);
        Self {
            threads: scenario
                .threads()
                .map(|id| name("thread", &scenario.thread(id).name))
                .collect(),
            routines: scenario
                .routines()
                .map(|id| name("run", &scenario.routine(id).name))
                .collect(),
            groups: scenario.groups().map(|id| name("group", &scenario.group(id).name)).collect(),
            flags: scenario.flags().map(|id| name("flag", scenario.flag(id))).collect(),
            monitors: scenario.monitors().map(|id| name("monitor", scenario.monitor(id))).collect(),
        }
    }
}

/// The class of a scenario's program. The prefix keeps it from hiding one of Java's, such as `Thread`.
pub(super) fn class(scenario: &str) -> String {
    format!("Bug{}", camel(scenario))
}

/// `name`, or else with the first number that makes it new. Some file systems ignore letter case.
pub(super) fn unique(name: String, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    let mut candidates = std::iter::once(name.clone()).chain(numbered);
    candidates.find(|name| taken.insert(name.to_lowercase())).expect("the numbers never run out")
}

/// `two-exits` gives `TwoExits`.
fn camel(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// A string literal.
pub(super) fn literal(text: &str) -> String {
    format!("\"{}\"", plain(text).replace('"', "\\\""))
}

/// Text that stays text in a literal or after `//`, in any encoding. Java reads `\u000a` as a line
/// break even in a comment.
pub(super) fn plain(text: &str) -> String {
    let doubled = escape(text).replace('\\', "\\\\");
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    doubled.encode_utf16().map(spell).collect()
}
