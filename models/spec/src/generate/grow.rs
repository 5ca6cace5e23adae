//! Growing a program from random genes, whether from nothing or from a parent.

use proptest::collection::vec;
use proptest::prelude::*;

use super::forms::{ENDINGS, Features, OPERATIONS, ROLES};
use super::program::{DraftBlock, Phrase, Program, example, phrase};
use super::settings::Settings;
use crate::dialect::Dialect;
use crate::op::{AllowedIn, Feature};
use crate::switch::Switch;

/// The random choices behind one edit.
#[derive(Clone, Copy, Debug)]
struct Gene {
    form: u16,
    block: u8,
    place: u8,
    first: u8,
    second: u8,
}

const GENE_BYTES: usize = 6;

impl From<[u8; GENE_BYTES]> for Gene {
    fn from([low, high, block, place, first, second]: [u8; GENE_BYTES]) -> Self {
        Self { form: u16::from_le_bytes([low, high]), block, place, first, second }
    }
}

fn gene() -> impl Strategy<Value = Gene> {
    any::<[u8; GENE_BYTES]>().prop_map(Gene::from)
}

fn choose<T>(items: &[T], die: u8) -> Option<&T> {
    items.get(usize::from(die).checked_rem(items.len())?)
}

/// New programs: first the blocks, so that operations have something to name.
pub(super) fn programs(settings: Settings) -> impl Strategy<Value = Program> {
    let most = settings.size.ceilings();
    let blocks = vec(gene(), most.blocks / 2..most.blocks);
    let operations = vec(gene(), 1..=most.operations - most.blocks);
    let endings = vec(gene(), 0..=most.blocks / 2 + 1);
    (settings.features.subsets(), gene(), blocks, operations, endings).prop_map(
        move |(features, setup, blocks, operations, endings)| {
            let mut grower = Grower { program: Program::empty(), features };
            for gene in blocks {
                grower.add_block(gene);
            }
            for gene in operations {
                grower.add_operation(gene);
            }
            for gene in endings {
                grower.add_ending(gene);
            }
            grower.set_up(setup);
            fit(grower.program, settings, setup)
        },
    )
}

/// Programs a few edits away from `parent`.
pub(super) fn mutants(settings: Settings, parent: Program) -> impl Strategy<Value = Program> {
    let edits = vec((any::<u8>(), gene()), 1..=4);
    (settings.features.subsets(), edits, gene()).prop_map(move |(features, edits, cut)| {
        let mut grower = Grower { program: parent.clone(), features };
        for (kind, gene) in edits {
            grower.edit(kind, gene);
        }
        fit(grower.program, settings, cut)
    })
}

/// The program that results from reading `bytes` as a list of edits.
pub(super) fn spelled(settings: Settings, bytes: &[u8]) -> Program {
    let mut grower = Grower { program: Program::empty(), features: settings.features };
    let (edits, _) = bytes.as_chunks::<{ GENE_BYTES + 1 }>();
    for &[kind, gene @ ..] in edits.iter().take(2 * settings.size.ceilings().operations) {
        grower.edit(kind, gene.into());
    }
    fit(grower.program, settings, [0; GENE_BYTES].into())
}

struct Grower {
    program: Program,
    features: Features,
}

impl Grower {
    fn edit(&mut self, kind: u8, gene: Gene) {
        match kind % 16 {
            0..6 => self.add_operation(gene),
            6..9 => self.add_block(gene),
            9..12 => self.add_ending(gene),
            12 => {
                self.take_operation(gene.first);
            }
            13 => {
                let moved = self.take_operation(gene.first);
                self.insert(gene, moved);
            }
            14 => self.toggle_daemon(gene),
            _ => self.set_up(gene),
        }
    }

    /// Declares a block, and has `main` or, less often, another block make it run.
    fn add_block(&mut self, gene: Gene) {
        let Some((declaration, activation)) = self.features.pick(ROLES, gene.form) else { return };
        let mut block = DraftBlock::declared(declaration);
        let mut names = (1..).map(|number| format!("{}{number}", block.name));
        block.name = names.find(|name| !self.is_declared(name)).expect("numbers do not run out");
        if block.kind == "thread" && self.features.has(Feature::Exceptions) {
            block.group =
                choose(&self.groups(), gene.second).filter(|_| gene.second >= 96).cloned();
        }
        let activation = self.expand(&activation.replace('@', &block.name), gene);
        let block_die = if gene.block < 160 { 0 } else { gene.block };
        let place = if gene.place < 128 { 0 } else { gene.place };
        self.insert(Gene { block: block_die, place, ..gene }, activation);
        self.program.blocks.push(block);
    }

    fn add_operation(&mut self, gene: Gene) {
        let Some(form) = self.features.pick(&OPERATIONS, gene.form) else { return };
        if form.starts_with("stop-if") {
            return self.add_stop(gene);
        }
        let operations = self.expand(form, gene);
        let is_for_main = operations.iter().any(|new| example(new).place() == AllowedIn::InMain);
        let block = if is_for_main { 0 } else { gene.block };
        self.insert(Gene { block, ..gene }, operations);
    }

    /// Tests the result of an operation that has several, and leaves something to skip.
    fn add_stop(&mut self, gene: Gene) {
        let results = |(block, at): (usize, usize)| {
            example(&self.program.blocks[block].operations[at]).replies()
        };
        let mut places = self.program.places();
        places.retain(|&place| results(place).len() > 1);
        let Some(&(block, at)) = choose(&places, gene.place) else { return };
        let result = choose(results((block, at)), gene.first).expect("it has several");
        let operations = &mut self.program.blocks[block].operations;
        if at + 1 == operations.len() {
            operations.push(phrase("mark"));
        }
        operations.insert(at + 1, phrase(&format!("stop-if {result}")));
    }

    /// Ends a block, most often `main`. Now and then operations follow, which a denied exit reaches.
    fn add_ending(&mut self, gene: Gene) {
        let Some(form) = self.features.pick(&ENDINGS, gene.form) else { return };
        let ending = self.expand(form, gene);
        if gene.place >= 240 {
            return self.insert(gene, ending);
        }
        let die = if gene.block < 64 { 0 } else { usize::from(gene.block) };
        let count = self.program.blocks.len();
        let operations = &mut self.program.blocks[die % count].operations;
        let ends = |last: &Phrase| example(last).never_returns();
        if !operations.last().is_some_and(ends) {
            operations.extend(ending);
        }
    }

    /// Sets the options, and adds the operations without which some features do nothing.
    fn set_up(&mut self, gene: Gene) {
        let options = ["deadline 9", "second-signal-halts", "hook-failure-status 5", "kept-main"];
        let options = options.map(|option| phrase(&format!("option {option}")));
        self.program.options = options.into_iter().filter(|o| self.features.allows(o)).collect();
        if self.features.has(Feature::Finalizers) && !gene.form.is_multiple_of(8) {
            self.program.blocks[0].operations.insert(0, phrase("finalizers-on-exit on"));
        }
        if self.features.has(Feature::StageLimits) && !gene.first.is_multiple_of(8) {
            self.program.blocks[0].operations.insert(0, phrase("limit-stage 0"));
        }
        if self.features.has(Feature::FailureStatus) {
            let hook = self.fill("$hook", gene);
            let mut blocks = self.program.blocks.iter_mut();
            if let Some(block) = blocks.find(|block| Some(&block.name) == hook.as_ref()) {
                block.operations.push(phrase("throw"));
            }
        }
    }

    fn toggle_daemon(&mut self, gene: Gene) {
        let index = usize::from(gene.block) % self.program.blocks.len();
        let block = &mut self.program.blocks[index];
        block.daemon = !block.daemon && index > 0 && block.kind == "thread";
    }

    fn take_operation(&mut self, die: u8) -> Vec<Phrase> {
        let place = choose(&self.program.places(), die).copied();
        Vec::from_iter(place.map(|(block, at)| self.program.blocks[block].operations.remove(at)))
    }

    fn insert(&mut self, gene: Gene, new: Vec<Phrase>) {
        let count = self.program.blocks.len();
        let operations = &mut self.program.blocks[usize::from(gene.block) % count].operations;
        let at = usize::from(gene.place) % (operations.len() + 1);
        operations.splice(at..at, new);
    }

    fn is_declared(&self, name: &str) -> bool {
        self.program.blocks.iter().chain(&self.program.groups).any(|block| block.name == name)
    }

    /// The names of the groups, after declaring two nested ones if there are none.
    fn groups(&mut self) -> Vec<String> {
        if self.program.groups.is_empty()
            && !self.is_declared("outer")
            && !self.is_declared("inner")
        {
            self.program.groups =
                ["group outer", "group inner in outer"].map(DraftBlock::declared).into();
        }
        self.program.groups.iter().map(|group| group.name.clone()).collect()
    }

    fn names(&self, kind: &str) -> Vec<String> {
        let blocks = self.program.blocks.iter().filter(|block| block.kind == kind);
        blocks.map(|block| block.name.clone()).collect()
    }

    /// The operations of a form, with placeholders filled in; none if one has nothing to stand for.
    fn expand(&mut self, form: &str, gene: Gene) -> Vec<Phrase> {
        let operations = form.split(';').map(|operation| {
            operation.split(' ').map(|word| self.fill(word, gene)).collect::<Option<Phrase>>()
        });
        operations.collect::<Option<_>>().unwrap_or_default()
    }

    /// Arguments come from small pools, so that operations meet on the same thing.
    fn fill(&mut self, word: &str, gene: Gene) -> Option<String> {
        let pool = match word {
            "$routine" => return choose(&self.names("routine"), gene.second).cloned(),
            "$stage" => return choose(&phrase("0 1 1 2 9"), gene.second).cloned(),
            "$thread" => self.names("thread"),
            "$hook" => {
                let adds = self.program.operations().filter(|operation| operation[0] == "add");
                let hooks: Phrase = adds.map(|add| add[1].clone()).collect();
                if hooks.is_empty() { self.names("thread") } else { hooks }
            }
            "$target" => [phrase("default default"), self.names("thread"), self.groups()].concat(),
            "$status" => phrase("0 0 0 0 1 3 3 4 4 7 256 -1"),
            "$signal" => phrase("TERM TERM TERM INT INT INT HUP HUP HUP QUIT KILL"),
            "$slot" => phrase("0 0 0 1 2 3 3 3 5 9"),
            "$flag" => phrase("a b"),
            "$other-flag" => phrase("b a"),
            "$monitor" => phrase("m m m n"),
            "$setting" => phrase("on on off"),
            "$denial" => phrase("exit hooks"),
            "$file" => phrase("x x y"),
            _ => return Some(word.to_owned()),
        };
        choose(&pool, gene.first).cloned()
    }
}

/// Cuts a program down to the settings and repairs it.
fn fit(mut program: Program, settings: Settings, cut: Gene) -> Program {
    let (features, most) = (settings.features, settings.size.ceilings());
    program.blocks.truncate(most.blocks);
    for block in &mut program.blocks {
        block.daemon &= features.has(Feature::Daemons);
        block.is_virtual &= features.has(Feature::VirtualThreads);
    }
    program.options.retain(|option| features.allows(option));
    let mut signals = 0;
    program.retain(|_, operation| {
        if operation[0] == "signal" {
            signals += 1;
            if signals > most.signals {
                return false;
            }
        }
        features.allows(operation) && settings.dialect.models_op(example(operation))
    });
    keep_finite(&mut program, settings.dialect);
    program.repair();
    while program.operations().count() > most.operations {
        let places = program.places();
        let (block, at) = places[usize::from(cut.second) % places.len()];
        program.blocks[block].operations.remove(at);
        program.repair();
    }
    program
}

/// Drops the two ways to run for ever: finalizers that make each other, and, on a JDK, an exit in
/// a slot routine, which starts the slots again.
fn keep_finite(program: &mut Program, dialect: Dialect) {
    let order: Phrase = program.blocks.iter().map(|block| block.name.clone()).collect();
    let position = |name: &String| order.iter().position(|other| other == name);
    let slots = program.operations().filter(|operation| operation[0] == "slot");
    let in_slots: Phrase = slots.map(|slot| slot[2].clone()).collect();
    program.retain(|block, operation| match operation[0].as_str() {
        "finalizer" => block.kind == "thread" || position(&operation[1]) > position(&block.name),
        "exit" => dialect.has(Switch::FirstCauseWins) || !in_slots.contains(&block.name),
        _ => true,
    });
}

#[cfg(test)]
mod tests {
    use super::super::forms::declared_form;
    use super::*;
    use crate::op::Op;
    use crate::scenario::Scenario;

    #[test]
    fn the_form_that_follows_from_a_declaration_is_valid() {
        for &op in Op::ALL.iter().filter(|op| !["unlock", "stop-if"].contains(&op.keyword())) {
            let parent = Scenario::parse("thread main\nthread t\nroutine r").unwrap();
            let features = Features::modelled_by(Dialect::Curfew);
            let mut grower = Grower { program: Program::of(&parent), features };
            let gene = Gene::from([0, 0, 0, 0, 1, 0]);
            let operations = grower.expand(&declared_form(op), gene);
            grower.insert(gene, operations);
            let made: Vec<_> = grower.program.to_scenario().ops().map(Op::syntax).collect();
            assert_eq!(made, [op.syntax()]);
        }
    }
}
