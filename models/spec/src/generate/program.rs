//! A scenario as plain words, which may be edited freely and then repaired.

use std::fmt;

use crate::op::{AllowedIn, Op, Operand, Reply};
use crate::scenario::Scenario;

/// An operation or an option, as its words.
pub(super) type Phrase = Vec<String>;

pub(super) fn phrase(line: &str) -> Phrase {
    line.split_whitespace().map(str::to_owned).collect()
}

/// The example of the operation that a phrase spells.
pub(super) fn example(operation: &Phrase) -> Op {
    Op::spelled_by(operation).expect("a block holds operations")
}

/// The blocks that an operation names.
fn named_by(operation: &Phrase) -> impl Iterator<Item = &String> {
    let names_block = |&(operand, word): &(Operand, &String)| match operand {
        Operand::Thread(_) | Operand::Routine(_) => true,
        Operand::Whose(_) => word != "default",
        Operand::Flag(_)
        | Operand::Monitor(_)
        | Operand::File(_)
        | Operand::Status(_)
        | Operand::SignalName(_)
        | Operand::SlotNumber(_)
        | Operand::StageNumber(_)
        | Operand::Answer(_)
        | Operand::Setting(_)
        | Operand::Denied(_)
        | Operand::Stage(_)
        | Operand::Late(_) => false,
    };
    let operands = example(operation).operands().into_iter().zip(&operation[1..]);
    operands.filter(names_block).map(|(_, word)| word)
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct DraftBlock {
    /// `thread`, `routine` or `group`.
    pub kind: String,
    pub name: String,
    pub daemon: bool,
    /// It counts only for a daemon.
    pub is_virtual: bool,
    pub group: Option<String>,
    pub operations: Vec<Phrase>,
}

impl DraftBlock {
    pub fn declared(line: &str) -> Self {
        let words = phrase(line);
        let attributes = &words[2..];
        let is_virtual = attributes == ["virtual"];
        Self {
            kind: words[0].clone(),
            name: words[1].clone(),
            daemon: is_virtual || attributes.first().is_some_and(|word| word == "daemon"),
            is_virtual,
            group: attributes.last().filter(|_| attributes.len() > 1).cloned(),
            operations: Vec::new(),
        }
    }

    /// Drops every `unlock` that does not close the innermost `lock`.
    fn nest_locks(&mut self) {
        let mut held = Vec::new();
        self.operations.retain(|operation| match operation[0].as_str() {
            "lock" => {
                held.push(operation[1].clone());
                true
            }
            "unlock" => held.pop_if(|monitor| *monitor == operation[1]).is_some(),
            _ => true,
        });
    }

    /// Drops every `stop-if` whose result the operation before it cannot give.
    fn drop_idle_stops(&mut self) {
        let mut results: &[Reply] = &[];
        self.operations.retain(|operation| {
            if operation[0] == "stop-if" {
                return results.iter().any(|result| result.word() == operation[1]);
            }
            results = example(operation).replies();
            true
        });
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Program {
    pub options: Vec<Phrase>,
    /// Groups, parents first.
    pub groups: Vec<DraftBlock>,
    /// Threads and routines, `main` first.
    pub blocks: Vec<DraftBlock>,
}

impl Program {
    pub fn empty() -> Self {
        Self {
            options: Vec::new(),
            groups: Vec::new(),
            blocks: vec![DraftBlock::declared("thread main")],
        }
    }

    /// The blocks and options of `scenario`, without its expectations.
    pub fn of(scenario: &Scenario) -> Self {
        let mut program = Self { blocks: Vec::new(), ..Self::empty() };
        for line in scenario.to_string().lines() {
            match line.split_whitespace().next() {
                None | Some("#" | "always" | "sometimes" | "never" | "rules" | "dialects") => {}
                Some("option") => program.options.push(phrase(line)),
                Some("group") => program.groups.push(DraftBlock::declared(line)),
                Some("thread" | "routine") => program.blocks.push(DraftBlock::declared(line)),
                Some(_) => {
                    let block = program.blocks.last_mut().expect("an operation is in a block");
                    block.operations.push(phrase(line));
                }
            }
        }
        program.blocks.sort_by_key(|block| block.name != "main");
        program
    }

    pub fn to_scenario(&self) -> Scenario {
        Scenario::parse(&self.to_string())
            .unwrap_or_else(|error| panic!("a repaired program is valid, but {error}:\n{self}"))
    }

    pub fn operations(&self) -> impl Iterator<Item = &Phrase> {
        self.blocks.iter().flat_map(|block| &block.operations)
    }

    /// The place of each operation, as its block and its index there.
    pub fn places(&self) -> Vec<(usize, usize)> {
        let lengths = self.blocks.iter().map(|block| block.operations.len()).enumerate();
        lengths.flat_map(|(block, length)| (0..length).map(move |at| (block, at))).collect()
    }

    /// Keeps the operations for which `keep` holds. It sees each with its block, which is emptied.
    pub fn retain(&mut self, mut keep: impl FnMut(&DraftBlock, &Phrase) -> bool) {
        for block in &mut self.blocks {
            let mut operations = std::mem::take(&mut block.operations);
            operations.retain(|operation| keep(block, operation));
            block.operations = operations;
        }
    }

    /// Makes the program valid by dropping whatever is not, and then what nothing refers to.
    pub fn repair(&mut self) {
        let declared = self.blocks.iter().chain(&self.groups);
        let mut names: Vec<String> = declared.map(|block| block.name.clone()).collect();
        if self.options.contains(&phrase("option kept-main")) {
            names.retain(|name| name != "main");
        }
        self.retain(|block, operation| {
            let in_place = match example(operation).place() {
                AllowedIn::Anywhere => true,
                AllowedIn::InThreads { .. } => block.kind == "thread",
                AllowedIn::InMain => block.name == "main",
            };
            let spawns_a_started_thread =
                operation[0] == "spawn" && ["main", &block.name].contains(&&*operation[1]);
            in_place
                && !spawns_a_started_thread
                && named_by(operation).all(|name| names.contains(name))
        });
        self.isolate_spawned();
        for block in &mut self.blocks {
            block.nest_locks();
            block.drop_idle_stops();
            block.is_virtual &= block.daemon;
            block.group.take_if(|_| block.is_virtual);
        }
        self.drop_unreachable();
    }

    /// A spawned thread has no attributes, and only one operation names it.
    fn isolate_spawned(&mut self) {
        let spawns = self.operations().filter(|operation| operation[0] == "spawn");
        let spawned: Vec<String> = spawns.map(|operation| operation[1].clone()).collect();
        let mut seen = Vec::new();
        self.retain(|_, operation| {
            if operation[0] == "spawn" && !seen.contains(&operation[1]) {
                seen.push(operation[1].clone());
                return true;
            }
            !named_by(operation).any(|name| spawned.contains(name))
        });
        for block in self.blocks.iter_mut().filter(|block| spawned.contains(&block.name)) {
            block.daemon = false;
            block.group = None;
        }
    }

    fn drop_unreachable(&mut self) {
        let mut reached = vec!["main".to_owned()];
        let mut next = 0;
        while let Some(name) = reached.get(next) {
            let mut declared = self.blocks.iter().chain(&self.groups);
            let block = declared.find(|block| block.name == *name).expect("names were checked");
            for name in block.operations.iter().flat_map(named_by).chain(&block.group) {
                if !reached.contains(name) {
                    reached.push(name.clone());
                }
            }
            next += 1;
        }
        self.blocks.retain(|block| reached.contains(&block.name));
        self.groups.retain(|group| reached.contains(&group.name));
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for option in &self.options {
            writeln!(f, "{}", option.join(" "))?;
        }
        for block in self.groups.iter().chain(&self.blocks) {
            write!(f, "{} {}", block.kind, block.name)?;
            if block.daemon {
                f.write_str(if block.is_virtual { " virtual" } else { " daemon" })?;
            }
            match &block.group {
                Some(group) => writeln!(f, " in {group}")?,
                None => writeln!(f)?,
            }
            for operation in &block.operations {
                writeln!(f, "  {}", operation.join(" "))?;
            }
        }
        Ok(())
    }
}
