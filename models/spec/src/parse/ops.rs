//! Operations, and the checks on where they may stand.

use super::reader::{Named, Reader, next_index};
use super::words::{Word, Words};
use crate::error::{ParseError, Result, quote};
use crate::ids::{Actor, FileId, FlagId, MonitorId, ThreadId};
use crate::limits::{MAX_NAMES, MAX_OPS};
use crate::line::End;
use crate::op::{AllowedIn, Denial, Handled, Op, Operand, Reply};
use crate::signal::Signal;

const OTHER_KEYWORDS: [&str; 9] =
    ["thread", "routine", "group", "option", "always", "sometimes", "never", "rules", "dialects"];

/// The status by which an adapter says that it cannot express a scenario.
const CANNOT_EXPRESS: u8 = 77;

/// The example of the operation that a line is meant for.
pub(super) fn example(line: &Words<'_>) -> Result<Op> {
    let plain = Op::ALL.iter().filter(|op| op.last_word().is_none());
    let keywords = plain.map(|op| op.keyword()).chain(OTHER_KEYWORDS);
    Op::spelled_by(line.all())
        .ok_or_else(|| line.first().unknown("an operation or a declaration", keywords))
}

pub(super) fn status(word: Word<'_>) -> Result<i32> {
    let status = word.number("a status", i32::MIN..=i32::MAX)?;
    if End::exit(status) == End::Exit(CANNOT_EXPRESS) {
        let help = "adapters exit with 77 when they cannot express a scenario; choose another";
        return Err(word.error("would end the process with status 77, which is reserved", help));
    }
    Ok(status)
}

fn stage(line: &mut Words<'_>, syntax: &str) -> Result<Option<u8>> {
    if !line.eat("stage") {
        return Ok(None);
    }
    line.need("a stage", syntax)?.number("a stage", 0..=9).map(Some)
}

fn reply(word: Word<'_>) -> Result<Reply> {
    let choices: Vec<_> = Reply::ALL.iter().map(|&reply| (reply.word(), reply)).collect();
    word.choice("a result", &choices)
}

fn signal(word: Word<'_>) -> Result<Signal> {
    let names = Signal::ALL.iter().map(|signal| signal.name());
    match End::killed(word.text) {
        Some(End::Killed(signal)) => Ok(signal),
        _ => Err(word.unknown("a signal that a scenario can send", names)),
    }
}

/// The index of a name that needs no declaration.
fn intern(names: &mut Vec<String>, kind: &str, word: Word<'_>) -> Result<u8> {
    let name = word.name()?;
    let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    });
    next_index(word, kind, index, MAX_NAMES)
}

impl<'a> Reader<'a> {
    pub fn operations(&mut self, lines: Vec<(Actor, Words<'a>)>) -> Result<()> {
        for (count, (actor, mut line)) in lines.into_iter().enumerate() {
            if count == MAX_OPS {
                let help = format!("the limit is {MAX_OPS} operations; split the scenario");
                return Err(line.first().error("is one operation too many", help));
            }
            let op = self.operation(&mut line)?;
            check_place(op, actor, line.first())?;
            self.check_stop(op, actor, &line)?;
            if self.scenario.options.kept_main && op.thread() == Some(ThreadId::MAIN) {
                let help = "a kept `main` is no thread of the runtime's; remove `option kept-main`";
                return Err(ParseError::new(line.span(), "no operation may name `main`", help));
            }
            let block = match actor {
                Actor::Thread(thread) => &mut self.scenario.threads[thread.index()],
                Actor::Routine(id) | Actor::Handler(id, _) => {
                    &mut self.scenario.routines[id.index()]
                }
            };
            block.ops.push(op);
            block.op_spans.push(line.span());
        }
        for actor in self.scenario.blocks() {
            self.check_nesting(actor)?;
        }
        self.check_spawns()
    }

    fn operation(&mut self, line: &mut Words<'a>) -> Result<Op> {
        let example = example(line)?;
        let (syntax, mut operands) = (example.syntax(), example.operands());
        for (index, operand) in operands.iter_mut().enumerate() {
            let is_later_routine = index > 0 && matches!(operand, Operand::Routine(_));
            let what = if is_later_routine { "a routine" } else { "an argument" };
            *operand = self.operand(*operand, line, what, &syntax)?;
        }
        if let Some(last_word) = example.last_word() {
            line.eat(last_word);
        }
        let alike = Op::ALL.iter().filter(|op| op.keyword() == example.keyword());
        line.finish(&alike.map(|op| op.syntax()).collect::<Vec<_>>().join("` or `"))?;
        Ok(example.with_operands(&operands))
    }

    /// Reads an operand of the same kind as `example`. `what` and `syntax` are for messages.
    fn operand(
        &mut self,
        example: Operand,
        line: &mut Words<'a>,
        what: &str,
        syntax: &str,
    ) -> Result<Operand> {
        let mut word = || line.need(what, syntax);
        Ok(match example {
            Operand::Thread(_) => Operand::Thread(self.thread(word()?)?),
            Operand::Routine(_) => Operand::Routine(self.routine(word()?)?),
            Operand::Flag(_) => Operand::Flag(self.flag(word()?)?),
            Operand::Monitor(_) => Operand::Monitor(self.monitor(word()?)?),
            Operand::File(_) => Operand::File(self.file(word()?)?),
            Operand::Whose(_) => Operand::Whose(self.handled(word()?)?),
            Operand::Status(_) => Operand::Status(status(word()?)?),
            Operand::SignalName(_) => Operand::SignalName(signal(word()?)?),
            Operand::SlotNumber(_) => Operand::SlotNumber(word()?.number("a slot", 0..=9)?),
            Operand::StageNumber(_) => Operand::StageNumber(word()?.number("a stage", 0..=9)?),
            Operand::Answer(_) => Operand::Answer(reply(word()?)?),
            Operand::Setting(_) => {
                Operand::Setting(word()?.choice("a setting", &[("on", true), ("off", false)])?)
            }
            Operand::Denied(_) => {
                let choices = [("exit", Denial::Exit), ("hooks", Denial::Hooks)];
                Operand::Denied(word()?.choice("something to deny", &choices)?)
            }
            Operand::Stage(_) => Operand::Stage(stage(line, syntax)?),
            Operand::Late(_) => Operand::Late(line.eat("late")),
        })
    }

    fn flag(&mut self, word: Word<'_>) -> Result<FlagId> {
        intern(&mut self.scenario.flags, "flag", word).map(FlagId)
    }

    fn monitor(&mut self, word: Word<'_>) -> Result<MonitorId> {
        intern(&mut self.scenario.monitors, "monitor", word).map(MonitorId)
    }

    fn file(&mut self, word: Word<'_>) -> Result<FileId> {
        // Adapters create and delete these files, so none may lie outside the scratch folder.
        if word.text.contains(['/', '\\']) || matches!(word.text, "." | "..") {
            return Err(word.error("is a path", "name a file with no folder, as in `scratch`"));
        }
        if word.text.starts_with(['(', ')']) {
            let help = "a file's name does not start with a parenthesis";
            return Err(word.error("would be ambiguous in a condition", help));
        }
        intern(&mut self.scenario.files, "file", word).map(FileId)
    }

    fn handled(&self, word: Word<'_>) -> Result<Handled> {
        match self.names.get(word.text) {
            Some(&Named::Group(group)) => Ok(Handled::Group(group)),
            Some(&Named::Block(Actor::Thread(thread))) => Ok(Handled::Thread(thread)),
            _ if word.is("default") => Ok(Handled::Default),
            _ => {
                let threads = self.scenario.threads.iter().map(|block| block.name.as_str());
                let groups = self.scenario.groups.iter().map(|group| group.name.as_str());
                let known = threads.chain(groups).chain(["default"]);
                Err(word.unknown("a thread, a group or `default`", known))
            }
        }
    }

    /// A `stop-if` that could never stop is a mistake, such as a `timed` that was left out.
    fn check_stop(&self, op: Op, actor: Actor, line: &Words<'_>) -> Result<()> {
        let Op::StopIf(result) = op else { return Ok(()) };
        let mut above = self.scenario.block(actor).ops.iter().rev();
        let Some(tested) = above.find(|op| !matches!(op, Op::StopIf(_))) else {
            let help = "put it after the operation whose result it tests";
            return Err(line.first().error("has no operation before it", help));
        };
        if tested.replies().contains(&result) {
            return Ok(());
        }
        let results: Vec<_> = tested.replies().iter().map(|reply| quote(reply.word())).collect();
        let help = if result == Reply::Timeout {
            "only `join`, `await` and `lock` with `timed` can time out".to_owned()
        } else if results.is_empty() {
            "it never returns; remove the `stop-if`".to_owned()
        } else {
            format!("it gives {}", results.join(" or "))
        };
        let complaint = format!("is no result of {}", quote(&self.scenario.show(tested)));
        Err(line.all()[1].error(&complaint, help))
    }

    fn check_nesting(&self, actor: Actor) -> Result<()> {
        let block = self.scenario.block(actor);
        let name = |monitor| quote(self.scenario.monitor(monitor));
        let mut held = Vec::new();
        for (&op, span) in block.ops.iter().zip(&block.op_spans) {
            if let Op::Lock(monitor) = op.untimed() {
                held.push(monitor);
            }
            let Op::Unlock(monitor) = op else { continue };
            let (fault, help) = match held.pop() {
                Some(innermost) if innermost == monitor => continue,
                Some(innermost) if held.contains(&monitor) => {
                    ("out of order", format!("unlock {} first", name(innermost)))
                }
                _ => ("but not locked", "lock it earlier in the same block".into()),
            };
            let message = format!("{} is unlocked {fault}", name(monitor));
            return Err(ParseError::new(span.clone(), message, help));
        }
        Ok(())
    }

    /// A spawned thread does not exist before its `spawn`, so nothing else may speak of it.
    fn check_spawns(&mut self) -> Result<()> {
        let scenario = &self.scenario;
        let mut uses = vec![Vec::new(); scenario.threads.len()];
        for actor in scenario.blocks() {
            let block = scenario.block(actor);
            for (&op, span) in block.ops.iter().zip(&block.op_spans) {
                for thread in op.threads() {
                    uses[thread.index()].push((actor, op, span.clone()));
                }
            }
        }
        for (block, mut uses) in self.scenario.threads.iter_mut().zip(uses) {
            let Some(at) = uses.iter().position(|(_, op, _)| matches!(op, Op::Spawn(_))) else {
                continue;
            };
            let (spawner, _, spawn) = uses.remove(at);
            let (span, fault, help) = if block.name == "main" {
                (spawn, "starts by itself", "spawn another thread")
            } else if block.daemon || block.group.is_some() {
                (
                    block.span.clone(),
                    "is spawned, so it inherits its attributes",
                    "remove them, or use `start`",
                )
            } else if let Some((.., span)) = uses.into_iter().next() {
                (
                    span,
                    "is spawned, so no other operation may name it",
                    "use `start` instead of `spawn`",
                )
            } else {
                if let Actor::Thread(spawner) = spawner {
                    block.spawner = Some(spawner);
                }
                continue;
            };
            return Err(ParseError::new(span, format!("{} {fault}", quote(&block.name)), help));
        }
        Ok(())
    }
}

fn check_place(op: Op, actor: Actor, word: Word<'_>) -> Result<()> {
    match op.place() {
        AllowedIn::InThreads { instead } if !matches!(actor, Actor::Thread(_)) => {
            Err(word.error("is not allowed in a routine", format!("use `{instead}`")))
        }
        AllowedIn::InMain if actor != Actor::Thread(ThreadId::MAIN) => {
            Err(word.error("is allowed only in `main`", "move it to `thread main`"))
        }
        AllowedIn::Anywhere | AllowedIn::InThreads { .. } | AllowedIn::InMain => Ok(()),
    }
}
