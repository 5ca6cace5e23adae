//! Scenarios, parsed.

/// A rule's authority and text.
pub fn describe_rule(_id: &str) -> (String, String) {
    Default::default()
}
