//! Expectations and their conditions.

use super::dialects;
use super::trace;
use super::words::{Word, Words};
use crate::error::Result;
use crate::expect::{Condition, Expectation, Quantifier};
use crate::limits::MAX_NESTING;
use crate::scenario::Scenario;

const PARENTHESES: [char; 2] = ['(', ')'];

pub(super) fn expectations(scenario: &Scenario, lines: Vec<Words<'_>>) -> Result<Vec<Expectation>> {
    let blocks = scenario.threads.iter().chain(&scenario.routines).map(|block| &block.name);
    let names = blocks.chain(&scenario.files).map(String::as_str);
    let mut awkward: Vec<_> = names.filter(|name| name.contains(PARENTHESES)).collect();
    awkward.sort_unstable();
    let read = |mut words: Words<'_>| {
        words.split_rest(|word| split_parentheses(word, &awkward));
        expectation(scenario, &mut words)
    };
    lines.into_iter().map(read).collect()
}

/// Makes each parenthesis a word of its own, unless it is part of one of the sorted `names`.
fn split_parentheses<'a>(mut word: Word<'a>, names: &[&str]) -> Vec<Word<'a>> {
    let name_length = |text: &str| {
        let plain = text.find(['(', ')', '@']).unwrap_or(text.len());
        plain.max(longest_prefix(text, names))
    };
    let mut parts = Vec::new();
    while !word.text.is_empty() {
        let mut length = name_length(word.text);
        if let Some(thread) = word.text[length..].strip_prefix('@') {
            length += 1 + name_length(thread);
        }
        let (part, rest) = word.split_at(length.max(1));
        parts.push(part);
        word = rest;
    }
    parts
}

/// The length of the longest of the sorted names that `text` starts with, or 0.
fn longest_prefix(text: &str, mut names: &[&str]) -> usize {
    let mut longest = 0;
    for (at, byte) in text.bytes().enumerate() {
        // Those that are left agree with the text up to here.
        let byte_of = |name: &str| name.as_bytes().get(at).copied();
        names = &names[names.partition_point(|name| byte_of(name) < Some(byte))..];
        names = &names[..names.partition_point(|name| byte_of(name) == Some(byte))];
        let Some(shortest) = names.first() else { break };
        if shortest.len() == at + 1 {
            longest = shortest.len();
        }
    }
    longest
}

fn expectation(scenario: &Scenario, words: &mut Words<'_>) -> Result<Expectation> {
    let quantifiers = [
        ("always", Quantifier::Always),
        ("sometimes", Quantifier::Sometimes),
        ("never", Quantifier::Never),
    ];
    let quantifier = words.first().choice("an expectation", &quantifiers)?;
    let condition = disjunction(scenario, words, 0)?;
    let mut dialects = Vec::new();
    if words.eat("in") {
        dialects::read(words, "in DIALECT...", &mut dialects)?;
    }
    match words.next() {
        Some(word) if word.is(")") => Err(word.error("closes nothing", "remove it, or add a `(`")),
        Some(word) => Err(word.unknown("a way to go on with a condition", ["and", "or", "in"])),
        None => Ok(Expectation { quantifier, condition, dialects, span: words.span() }),
    }
}

fn disjunction(scenario: &Scenario, words: &mut Words<'_>, depth: usize) -> Result<Condition> {
    joined(words, "or", Condition::Or, |words| {
        joined(words, "and", Condition::And, |words| operand(scenario, words, depth))
    })
}

fn joined<'a>(
    words: &mut Words<'a>,
    keyword: &str,
    join: fn(Vec<Condition>) -> Condition,
    part: impl Fn(&mut Words<'a>) -> Result<Condition>,
) -> Result<Condition> {
    let mut parts = vec![part(words)?];
    while words.eat(keyword) {
        parts.push(part(words)?);
    }
    Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
}

fn operand(scenario: &Scenario, words: &mut Words<'_>, depth: usize) -> Result<Condition> {
    let first = match *words.rest() {
        // A block may be called `not`.
        [_, step, result, ..]
            if step.text.parse::<u16>().is_ok() && trace::reply(result).is_some() =>
        {
            None
        }
        [first, ..] if first.is("not") || first.is("(") => words.next(),
        _ => None,
    };
    let Some(first) = first else { return trace::item(scenario, words).map(Condition::Has) };
    if depth == MAX_NESTING {
        let help = format!("the limit is {MAX_NESTING} levels; split the expectation");
        return Err(first.error("is nested too deeply", help));
    }
    if first.is("not") {
        return Ok(Condition::Not(Box::new(operand(scenario, words, depth + 1)?)));
    }
    let inner = disjunction(scenario, words, depth + 1)?;
    if !words.eat(")") {
        return Err(first.error("is never closed", "add a `)` after the condition"));
    }
    Ok(inner)
}
