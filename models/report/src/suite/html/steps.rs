//! The steps of a page's timelines. Thousands of timelines share a few steps, so each is stored once.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{Interleaving, Step, escape};

#[derive(Default)]
pub struct StepTable<'a> {
    numbers: RefCell<HashMap<&'a Step, usize>>,
}

impl<'a> StepTable<'a> {
    /// The numbers of a timeline's steps.
    pub fn numbers(&self, timeline: &'a Interleaving) -> String {
        let mut known = self.numbers.borrow_mut();
        let numbers = timeline.steps.iter().map(|step| {
            let next = known.len();
            known.entry(step).or_insert(next).to_string()
        });
        numbers.collect::<Vec<_>>().join(" ")
    }

    /// The steps that have been numbered so far, as a JSON array.
    pub fn json(&self) -> String {
        let known = self.numbers.borrow();
        let mut steps: Vec<_> = known.keys().collect();
        steps.sort_by_key(|step| known[*step]);
        let rows: Vec<_> = steps.into_iter().map(|step| fields(step).to_string()).collect();
        format!("[{}]", rows.join(","))
    }
}

/// In the order in which `timeline.js` reads them.
fn fields(step: &Step) -> Value {
    let Step { thread, action, phase, registry, culprit, blocked, source } = step;
    let source = source.as_ref().map(|line| {
        let text = line.text.trim().replace('\t', " ");
        json!({"place": escape(&format!("{}:{}", line.path, line.number)), "text": escape(&text)})
    });
    let registry = registry.join(", ");
    let [thread, action, phase, registry] = [thread, action, phase, &registry].map(|it| escape(it));
    json!([thread, action, phase, registry, culprit, blocked, source])
}
