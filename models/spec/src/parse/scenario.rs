//! The passes that put a scenario together.

use super::condition;
use super::reader::Reader;
use super::words;
use crate::error::ParseError;
use crate::scenario::Scenario;

impl Scenario {
    /// Reads a scenario.
    ///
    /// # Errors
    /// The first fault in the text, or the first of the [limits](crate::limits) that it passes.
    pub fn parse(text: &str) -> Result<Scenario, ParseError> {
        words::check_size("scenario", text)?;
        scenario_of_any_size(text)
    }
}

impl std::str::FromStr for Scenario {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Scenario::parse(text)
    }
}

pub(crate) fn scenario_of_any_size(text: &str) -> Result<Scenario, ParseError> {
    let mut reader = Reader::new(text);
    let deferred = reader.declarations(text)?;
    reader.require_main(text)?;
    for (thread, group) in deferred.groups {
        reader.scenario.threads[thread.index()].group = Some(reader.group(group)?);
    }
    reader.operations(deferred.ops)?;
    let mut scenario = reader.scenario;
    scenario.expectations = condition::expectations(&scenario, deferred.expectations)?;
    Ok(scenario)
}
