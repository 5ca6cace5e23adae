//! The scenarios that are one step simpler than a given one.

use super::program::{Phrase, Program, phrase};
use crate::scenario::Scenario;

/// Valid scenarios that are one step simpler than `scenario`, boldest first, with no expectations.
///
/// To shrink a failure, take the first that still fails and repeat: every such chain ends.
pub fn simpler(scenario: &Scenario) -> impl Iterator<Item = Scenario> + use<> {
    let program = Program::of(scenario);
    let passes = [without_a_block, without_an_operation, merged, without_an_attribute, plainer];
    let pairs = without_a_pair(program.clone());
    passes.into_iter().flat_map(move |pass| pass(&program)).chain(pairs).map(|mut candidate| {
        candidate.repair();
        candidate.to_scenario()
    })
}

fn edited(program: &Program, edit: impl FnOnce(&mut Program)) -> Program {
    let mut copy = program.clone();
    edit(&mut copy);
    copy
}

fn without_a_block(program: &Program) -> Vec<Program> {
    let blocks = 1..program.blocks.len();
    blocks.map(|block| edited(program, |copy| drop(copy.blocks.remove(block)))).collect()
}

fn without_an_operation(program: &Program) -> Vec<Program> {
    let remove = |(block, at): (usize, usize)| {
        edited(program, |copy| drop(copy.blocks[block].operations.remove(at)))
    };
    program.places().into_iter().rev().map(remove).collect()
}

/// Operations that only go together, such as a `set` and its `await`.
/// There are as many as the square of the operations, so they are made one at a time.
fn without_a_pair(program: Program) -> impl Iterator<Item = Program> {
    let places = program.places();
    let pairs = (0..places.len()).flat_map(|later| (0..later).map(move |earlier| [later, earlier]));
    pairs.map(move |pair| {
        edited(&program, |copy| {
            for (block, at) in pair.map(|index| places[index]) {
                copy.blocks[block].operations.remove(at);
            }
        })
    })
}

/// A block's operations, done by the thread that would have made it run, in place of doing so.
fn merged(program: &Program) -> Vec<Program> {
    let merge = |(host, at): (usize, usize)| {
        let operation = &program.blocks[host].operations[at];
        let activates = ["start", "spawn", "add", "slot", "finalizer"].contains(&&*operation[0]);
        let name = operation.get(if operation[0] == "slot" { 2 } else { 1 })?;
        let guest = program.blocks.iter().position(|block| block.name == *name)?;
        (activates && guest != host && guest > 0 && program.blocks[host].kind == "thread").then(
            || {
                edited(program, |copy| {
                    let operations = std::mem::take(&mut copy.blocks[guest].operations);
                    copy.blocks[host].operations.splice(at..=at, operations);
                })
            },
        )
    };
    program.places().into_iter().filter_map(merge).collect()
}

fn without_an_attribute(program: &Program) -> Vec<Program> {
    let options = 0..program.options.len();
    let mut candidates: Vec<_> =
        options.map(|option| edited(program, |copy| drop(copy.options.remove(option)))).collect();
    for block in 0..program.blocks.len() {
        candidates.push(edited(program, |copy| copy.blocks[block].daemon = false));
        candidates.push(edited(program, |copy| copy.blocks[block].is_virtual = false));
        candidates.push(edited(program, |copy| copy.blocks[block].group = None));
    }
    candidates.retain(|candidate| candidate != program);
    candidates
}

/// One operation replaced by a plainer one, so that failures with one cause come to look alike.
fn plainer(program: &Program) -> Vec<Program> {
    let mut candidates = Vec::new();
    for (block, at) in program.places() {
        let in_thread = program.blocks[block].kind == "thread";
        for plain in plainer_operations(&program.blocks[block].operations[at], in_thread) {
            candidates.push(edited(program, |copy| copy.blocks[block].operations[at] = plain));
        }
    }
    candidates
}

fn plainer_operations(operation: &Phrase, in_thread: bool) -> Vec<Phrase> {
    let parts: Vec<&str> = operation.iter().map(String::as_str).collect();
    let specific = match parts[..] {
        ["mark"] => return Vec::new(),
        ["spawn", thread] => vec![format!("start {thread}")],
        ["add", thread, "stage", _] => vec![format!("add {thread}")],
        [verb @ ("join" | "await" | "lock"), name, "timed"] => vec![format!("{verb} {name}")],
        ["slot", slot, routine, "late"] => vec![format!("slot {slot} {routine}")],
        ["exit" | "halt", "0"] => Vec::new(),
        [verb @ ("exit" | "halt"), "3"] => vec![format!("{verb} 0")],
        [verb @ ("exit" | "halt"), _] => vec![format!("{verb} 0"), format!("{verb} 3")],
        // In a routine, a new `exit` could make a JDK's search infinite.
        ["request-exit" | "process-exit", status] if in_thread => vec![format!("exit {status}")],
        ["signal", "TERM"] if in_thread => vec!["exit 3".to_owned()],
        ["signal", name] if name != "TERM" => vec!["signal TERM".to_owned()],
        _ => Vec::new(),
    };
    ["mark".to_owned()].iter().chain(&specific).map(|line| phrase(line)).collect()
}
