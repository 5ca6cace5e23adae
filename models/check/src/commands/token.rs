//! Replay tokens for executions of the spec.
//!
//! The spec's searches are deterministic, so a token names what was found and not each step:
//! `spec1.DIALECT.RULE` for a broken invariant, `spec1.DIALECT.HASH` for an outcome. `spec1` is the format
//! version, and its hash must never change.

use std::fmt;

use curfew_corpus::Case;
use curfew_spec::{Dialect, Outcome, Rule, Scenario};

use crate::commands::allowance::Allowance;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecToken {
    pub dialect: Dialect,
    pub sought: Sought,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sought {
    Breach(Rule),
    Outcome(u64),
}

impl Sought {
    /// FNV-1a over the outcome's text, so that comments and the order of blocks do not matter.
    pub fn outcome(scenario: &Scenario, outcome: &Outcome) -> Self {
        let text = format!("{}\nend {}", outcome.text_lines(scenario).join("\n"), outcome.end());
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self::Outcome(text.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
    }
}

impl SpecToken {
    const PREFIX: &str = "spec1.";

    pub fn parse(text: &str) -> Option<Self> {
        let (dialect, sought) = text.strip_prefix(Self::PREFIX)?.split_once('.')?;
        let hash = || u64::from_str_radix(sought, 16).ok().filter(|_| sought.len() == 16);
        let sought = Rule::from_id(sought).map(Sought::Breach).or(hash().map(Sought::Outcome))?;
        Some(Self { dialect: Dialect::from_name(dialect)?, sought })
    }
}

/// The command that replays a token, of the spec or of the core.
pub fn command(case: &Case, token: impl fmt::Display, allowance: &Allowance) -> String {
    case.file.command("replay", allowance.flags_after(&[&token.to_string()]))
}

impl fmt::Display for SpecToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}.", Self::PREFIX, self.dialect)?;
        match self.sought {
            Sought::Breach(rule) => write!(f, "{rule}"),
            Sought::Outcome(hash) => write!(f, "{hash:016x}"),
        }
    }
}
