//! The harness as a user meets it.

mod classic_bugs;
mod verdicts;
