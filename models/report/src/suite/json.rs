//! A suite as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::rules::{Matrix, RuleRow};
use super::{Cause, Grade, Suite};

/// The version of every JSON document that a command prints. Adding a field does not change it.
pub const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    result: &'static str,
    status: u8,
    counts: BTreeMap<Grade, usize>,
    #[serde(flatten)]
    suite: &'a Suite,
    rules: Vec<RuleRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause<'a>>,
}

pub fn write(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    let document = Document {
        version: JSON_VERSION,
        result: suite.result(),
        status: suite.status() as u8,
        counts: Grade::ALL.into_iter().map(|grade| (grade, suite.count(grade))).collect(),
        suite,
        rules: Matrix::of(suite).rows,
        causes: suite.causes(),
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

/// Fields of the JSON that one command has. They come only from types, so each command's source says
/// in one place what it writes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fields(serde_json::Map<String, serde_json::Value>);

impl Fields {
    /// Adds those of a struct.
    ///
    /// # Panics
    /// If it is anything else.
    pub fn add(&mut self, fields: impl Serialize) {
        let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(fields) else {
            panic!("only a struct has fields");
        };
        self.0.extend(fields);
    }
}
