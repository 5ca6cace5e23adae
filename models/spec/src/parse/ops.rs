//! Operations, and the checks on where they may stand.

use super::blocks::{Named, Reader, next_index};
use super::words::{Word, Words};
use super::{ParseError, Result, quote};
use crate::limits::{MAX_NAMES, MAX_OPS};
use crate::{Actor, Denial, End, FileId, FlagId, Handled, MonitorId, Op, Signal, ThreadId};

const FORMS: &[&str] = &[
    "add THREAD [stage N]",
    "remove THREAD",
    "start THREAD",
    "spawn THREAD",
    "join THREAD",
    "interrupt THREAD",
    "alive THREAD",
    "exit STATUS",
    "halt STATUS",
    "signal HUP|INT|TERM|QUIT|KILL",
    "throw",
    "mark",
    "sleep",
    "set FLAG",
    "await FLAG",
    "get FLAG",
    "lock MONITOR",
    "unlock MONITOR",
    "slot N ROUTINE [late]",
    "delete-on-exit FILE",
    "exists FILE",
    "handler THREAD|GROUP|default ROUTINE",
    "finalizer ROUTINE",
    "finalizers-on-exit on|off",
    "deny exit|hooks",
    "request-exit STATUS",
    "process-exit STATUS",
    "await-shutdown",
    "shutting-down",
    "starve",
];

const OTHER_KEYWORDS: [&str; 9] =
    ["thread", "routine", "group", "option", "always", "sometimes", "never", "rules", "dialects"];

/// The status by which an adapter says that it cannot express a scenario.
const CANNOT_EXPRESS: u8 = 77;

fn keyword(form: &str) -> &str {
    form.split_once(' ').map_or(form, |(keyword, _)| keyword)
}

/// How the operation that starts with this word is written.
pub(super) fn form(word: Word<'_>) -> Result<&'static str> {
    let keywords = FORMS.iter().map(|form| keyword(form)).chain(OTHER_KEYWORDS);
    let form = FORMS.iter().copied().find(|form| word.is(keyword(form)));
    form.ok_or_else(|| word.unknown("an operation or a declaration", keywords))
}

pub(super) fn status(word: Word<'_>) -> Result<i32> {
    let status = word.number("a status", i32::MIN..=i32::MAX)?;
    if End::exit(status) == End::Exit(CANNOT_EXPRESS) {
        let help = "adapters exit with 77 when they cannot express a scenario; choose another";
        return Err(word.error("would end the process with status 77, which is reserved", help));
    }
    Ok(status)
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
        let form = form(line.first())?;
        let op = match keyword(form) {
            "throw" => Op::Throw,
            "mark" => Op::Mark,
            "sleep" => Op::Sleep,
            "await-shutdown" => Op::AwaitShutdown,
            "shutting-down" => Op::ShuttingDown,
            "starve" => Op::Starve,
            _ => self.operation_with_argument(form, line)?,
        };
        line.finish(form)?;
        Ok(op)
    }

    fn operation_with_argument(&mut self, form: &str, line: &mut Words<'a>) -> Result<Op> {
        let word = line.need("an argument", form)?;
        Ok(match keyword(form) {
            "add" => {
                let stage =
                    line.eat("stage").then(|| line.need("a stage", form)?.number("a stage", 0..=9));
                Op::Add(self.thread(word)?, stage.transpose()?)
            }
            "remove" => Op::Remove(self.thread(word)?),
            "start" => Op::Start(self.thread(word)?),
            "spawn" => Op::Spawn(self.thread(word)?),
            "join" => Op::Join(self.thread(word)?),
            "interrupt" => Op::Interrupt(self.thread(word)?),
            "alive" => Op::Alive(self.thread(word)?),
            "exit" => Op::Exit(status(word)?),
            "halt" => Op::Halt(status(word)?),
            "request-exit" => Op::RequestExit(status(word)?),
            "process-exit" => Op::ProcessExit(status(word)?),
            "signal" => Op::Signal(signal(word)?),
            "set" => Op::Set(self.flag(word)?),
            "await" => Op::Await(self.flag(word)?),
            "get" => Op::Get(self.flag(word)?),
            "lock" => Op::Lock(self.monitor(word)?),
            "unlock" => Op::Unlock(self.monitor(word)?),
            "slot" => Op::Slot {
                slot: word.number("a slot", 0..=9)?,
                routine: self.routine(line.need("a routine", form)?)?,
                late: line.eat("late"),
            },
            "delete-on-exit" => Op::DeleteOnExit(self.file(word)?),
            "exists" => Op::Exists(self.file(word)?),
            "handler" => {
                Op::Handler(self.handled(word)?, self.routine(line.need("a routine", form)?)?)
            }
            "finalizer" => Op::Finalizer(self.routine(word)?),
            "finalizers-on-exit" => {
                Op::FinalizersOnExit(word.choice("a setting", &[("on", true), ("off", false)])?)
            }
            "deny" => {
                let choices = [("exit", Denial::Exit), ("hooks", Denial::Hooks)];
                Op::Deny(word.choice("something to deny", &choices)?)
            }
            other => unreachable!("`{other}` has a form but no reader"),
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

    fn check_nesting(&self, actor: Actor) -> Result<()> {
        let block = self.scenario.block(actor);
        let name = |monitor| quote(self.scenario.monitor(monitor));
        let mut held = Vec::new();
        for (&op, span) in block.ops.iter().zip(&block.op_spans) {
            match op {
                Op::Lock(monitor) => held.push(monitor),
                Op::Unlock(monitor) if held.last() == Some(&monitor) => _ = held.pop(),
                Op::Unlock(monitor) => {
                    let (fault, help) = match held.last().filter(|_| held.contains(&monitor)) {
                        Some(&inner) => ("out of order", format!("unlock {} first", name(inner))),
                        None => ("but not locked", "lock it earlier in the same block".into()),
                    };
                    let message = format!("{} is unlocked {fault}", name(monitor));
                    return Err(ParseError::new(span.clone(), message, help));
                }
                _ => {}
            }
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
                if let Some(thread) = op.thread() {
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
    let in_routine = "is not allowed in a routine";
    match (op, actor) {
        (Op::Spawn(_), Actor::Routine(_)) => Err(word.error(in_routine, "use `start`")),
        (Op::ProcessExit(_), Actor::Routine(_)) => Err(word.error(in_routine, "use `exit`")),
        (Op::Starve, _) if actor != Actor::Thread(ThreadId::MAIN) => {
            Err(word.error("is allowed only in `main`", "move it to `thread main`"))
        }
        _ => Ok(()),
    }
}
