//! What the report says of a program that has taken other steps under the same decisions.

use curfew_report::suite::{Section, Suite};
use curfew_search::{Coverage, Difference};
use serde::Serialize;

use crate::words::count;

#[derive(Serialize)]
struct Fields<'a> {
    first_difference: DifferenceFields<'a>,
}

#[derive(Serialize)]
struct DifferenceFields<'a> {
    thread: &'a str,
    after: Option<&'a str>,
    lines: &'a [String],
}

/// Adds it to the report of the level `threads`, whatever its verdict.
pub(crate) fn add_to(suite: &mut Suite, coverage: &Coverage) {
    let Some(difference @ Difference { thread, after, lines }) = &coverage.difference else {
        return;
    };
    let first_difference = DifferenceFields { thread, after: after.as_deref(), lines };
    suite.entries[0].fields.add(Fields { first_difference });
    let mut rows = vec![("first difference", difference.to_string())];
    if coverage.varies {
        let how = "were found again by their place in the code and the number of their visit";
        rows.push(("points", how.into()));
    }
    let missed = coverage.floor.missed_beyond();
    if missed > 0 {
        let sites = count(missed, "further site");
        rows.push(("no signal", format!("{sites} came in a later schedule, and not again")));
    }
    suite.sections.push(Section::new("The program does not repeat its steps", rows));
}
