//! Splits a search among machines.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MAX_SHARDS: u32 = 256;

/// One of several parts of a search, counted from 1. It is parsed from text such as `2/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// Which part it is.
    pub index: u32,
    /// How many there are.
    pub count: u32,
}

impl Shard {
    /// The only part of a search that is not split.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// Each hash belongs to exactly one part.
    pub fn owns(self, hash: u64) -> bool {
        hash % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        match numbers.ok_or("write it as I/N, such as 2/8")? {
            (_, count) if !(1..=MAX_SHARDS).contains(&count) => {
                Err(format!("N must be 1 to {MAX_SHARDS}"))
            }
            (index, count) if index > count => Err(format!("there is no shard {index} of {count}")),
            // So that a matrix that counts from 0 covers every shard too.
            (0, count) => Ok(Self { index: count, count }),
            (index, count) => Ok(Self { index, count }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
