//! A scenario as plain words, which may be edited freely and then repaired.

use std::fmt;

use crate::Scenario;

/// An operation or an option, as its words.
pub(super) type Words = Vec<String>;

pub(super) fn words(line: &str) -> Words {
    line.split_whitespace().map(str::to_owned).collect()
}

/// The blocks that an operation names.
fn named_by(operation: &Words) -> &[String] {
    match operation[0].as_str() {
        "add" | "remove" | "start" | "spawn" | "join" | "interrupt" | "alive" | "finalizer" => {
            &operation[1..2]
        }
        "slot" => &operation[2..3],
        "handler" if operation[1] == "default" => &operation[2..],
        "handler" => &operation[1..],
        _ => &[],
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Block {
    /// `thread`, `routine` or `group`.
    pub kind: String,
    pub name: String,
    pub daemon: bool,
    pub group: Option<String>,
    pub operations: Vec<Words>,
}

impl Block {
    pub fn declared(line: &str) -> Self {
        let words = words(line);
        let attributes = &words[2..];
        Self {
            kind: words[0].clone(),
            name: words[1].clone(),
            daemon: attributes.first().is_some_and(|word| word == "daemon"),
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
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Program {
    pub options: Vec<Words>,
    /// Groups, parents first.
    pub groups: Vec<Block>,
    /// Threads and routines, `main` first.
    pub blocks: Vec<Block>,
}

impl Program {
    pub fn empty() -> Self {
        Self {
            options: Vec::new(),
            groups: Vec::new(),
            blocks: vec![Block::declared("thread main")],
        }
    }

    /// The blocks and options of `scenario`, without its expectations.
    pub fn of(scenario: &Scenario) -> Self {
        let mut program = Self { blocks: Vec::new(), ..Self::empty() };
        for line in scenario.to_string().lines() {
            match line.split_whitespace().next() {
                None | Some("#" | "always" | "sometimes" | "never" | "rules" | "dialects") => {}
                Some("option") => program.options.push(words(line)),
                Some("group") => program.groups.push(Block::declared(line)),
                Some("thread" | "routine") => program.blocks.push(Block::declared(line)),
                Some(_) => {
                    let block = program.blocks.last_mut().expect("an operation is in a block");
                    block.operations.push(words(line));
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

    pub fn operations(&self) -> impl Iterator<Item = &Words> {
        self.blocks.iter().flat_map(|block| &block.operations)
    }

    /// The place of each operation, as its block and its index there.
    pub fn places(&self) -> Vec<(usize, usize)> {
        let lengths = self.blocks.iter().map(|block| block.operations.len()).enumerate();
        lengths.flat_map(|(block, length)| (0..length).map(move |at| (block, at))).collect()
    }

    /// Keeps the operations for which `keep` holds. It sees each with its block, which is emptied.
    pub fn retain(&mut self, mut keep: impl FnMut(&Block, &Words) -> bool) {
        for block in &mut self.blocks {
            let mut operations = std::mem::take(&mut block.operations);
            operations.retain(|operation| keep(block, operation));
            block.operations = operations;
        }
    }

    /// Makes the program valid by dropping whatever is not, and then what nothing refers to.
    pub fn repair(&mut self) {
        let declared = self.blocks.iter().chain(&self.groups);
        let names: Vec<String> = declared.map(|block| block.name.clone()).collect();
        self.retain(|block, operation| {
            let in_place = match operation[0].as_str() {
                "starve" => block.name == "main",
                "process-exit" => block.kind == "thread",
                "spawn" => {
                    block.kind == "thread" && !["main", &block.name].contains(&&*operation[1])
                }
                _ => true,
            };
            in_place && named_by(operation).iter().all(|name| names.contains(name))
        });
        self.isolate_spawned();
        self.blocks.iter_mut().for_each(Block::nest_locks);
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
            !named_by(operation).iter().any(|name| spawned.contains(name))
        });
        for block in self.blocks.iter_mut().filter(|block| spawned.contains(&block.name)) {
            (block.daemon, block.group) = (false, None);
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
            write!(
                f,
                "{} {}{}",
                block.kind,
                block.name,
                if block.daemon { " daemon" } else { "" }
            )?;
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
