//! A scenario as a Java class.

use std::cell::RefCell;
use std::collections::BTreeSet;

use curfew_spec::{Actor, GroupId, Line, MonitorId, Op, Reply, RoutineId, Scenario, ThreadId};

use super::helper::Helper;
use super::names::{Names, literal};
use super::shape::{Java, exception, result_by_message};
use crate::vm::Version;

/// The text, or the form that Java has no counterpart for.
type Written = Result<String, String>;

pub(super) struct Class<'a> {
    pub scenario: &'a Scenario,
    pub names: Names,
    /// The package of `SharedSecrets`.
    pub internals: &'static str,
    /// The lines that it has to be able to print, or `None` for all. A `catch` for every result of
    /// every operation would triple its length.
    lines: Option<BTreeSet<Line>>,
    helpers: RefCell<BTreeSet<Helper>>,
}

impl<'a> Class<'a> {
    /// With no `version`, it is for a recent JDK.
    pub fn new(
        scenario: &'a Scenario,
        lines: Option<BTreeSet<Line>>,
        version: Option<Version>,
    ) -> Self {
        let internals = version.unwrap_or(Version::RECENT).internals();
        Self { scenario, names: Names::of(scenario), internals, lines, helpers: RefCell::default() }
    }

    pub fn write(&self, name: &str) -> Written {
        let scenario = self.scenario;
        if scenario.options() != Default::default() {
            return Err("option".into());
        }
        let mut members = vec![self.carriers(), self.fields()];
        for id in scenario.threads().filter(|&id| id != ThreadId::MAIN) {
            members.push(self.thread(id)?);
        }
        for id in scenario.routines() {
            members.push(self.routine(id)?);
        }
        members.push(self.main()?);
        members.extend(self.helpers.borrow().iter().map(|helper| helper.source().trim().into()));
        members.retain(|member| !member.is_empty());

        let is_dated = |helper| self.helpers.borrow().contains(&helper);
        let annotation = if is_dated(Helper::Reachable) || is_dated(Helper::Policy) {
            "@SuppressWarnings({\"deprecation\", \"removal\"})\n"
        } else {
            ""
        };
        Ok(format!(
            "{annotation}{}\n",
            braced(&format!("public class {name}"), &members.join("\n\n"))
        ))
    }

    pub fn need(&self, helper: Helper) {
        self.helpers.borrow_mut().insert(helper);
    }

    /// The statement that runs a routine: as the handler of the thread so named, if one is given.
    pub fn call(&self, id: RoutineId, thread: Option<&str>) -> String {
        let (method, name) = (&self.names.routines[id.index()], &self.scenario.routine(id).name);
        match thread {
            Some(thread) => format!("{method}({} + {thread});", literal(&format!("{name}@"))),
            None => format!("{method}({});", literal(name)),
        }
    }

    pub fn is_ever_timed(&self, monitor: MonitorId) -> bool {
        self.scenario.ops().any(|op| op == Op::LockTimed(monitor))
    }

    fn carriers(&self) -> String {
        let count =
            self.scenario.threads().filter(|&id| self.scenario.thread(id).is_virtual).count();
        if count == 0 {
            return String::new();
        }
        format!(
            "// JDK 21 keeps a carrier for a thread that blocks under a monitor.\n\
             static {{ System.setProperty(\"jdk.virtualThreadScheduler.parallelism\", \"{count}\"); }}"
        )
    }

    fn fields(&self) -> String {
        let (scenario, names, mut fields) = (self.scenario, &self.names, Vec::new());
        let main = &names.threads[ThreadId::MAIN.index()];
        fields.push(format!("Thread {main} = Thread.currentThread()"));
        for (id, field) in scenario.groups().zip(&names.groups) {
            self.need(Helper::Groups);
            let (parent, name) = (self.group(scenario.group(id).parent), &scenario.group(id).name);
            fields.push(format!("Group {field} = new Group({parent}, {})", literal(name)));
        }
        let future = "java.util.concurrent.CompletableFuture";
        fields.extend(
            names.flags.iter().map(|flag| format!("{future}<Void> {flag} =\n    new {future}<>()")),
        );
        let lock = "java.util.concurrent.locks.ReentrantLock";
        for (id, name) in scenario.monitors().zip(&names.monitors) {
            fields.push(if self.is_ever_timed(id) {
                format!("{lock} {name} =\n    new {lock}()")
            } else {
                format!("Object {name} = new Object()")
            });
        }
        let declarations = fields.iter().map(|field| format!("static final {field};"));
        declarations.collect::<Vec<_>>().join("\n")
    }

    fn group(&self, id: Option<GroupId>) -> String {
        let of_main = || format!("{}.getThreadGroup()", self.names.threads[ThreadId::MAIN.index()]);
        id.map_or_else(of_main, |id| self.names.groups[id.index()].clone())
    }

    /// A field, or a method for a thread that takes its attributes from the one that makes it.
    fn thread(&self, id: ThreadId) -> Written {
        let (block, name) = (self.scenario.thread(id), &self.names.threads[id.index()]);
        let group = block.group.map_or(String::new(), |id| self.group(Some(id)) + ", ");
        let daemon = if block.daemon { "{ setDaemon(true); }\n" } else { "" };
        let run = braced("@Override public void run()", &self.block(Actor::Thread(id))?);
        let object = if block.is_virtual {
            let body = braced("new Runnable()", &run);
            format!("Thread.ofVirtual().name({}).unstarted({body})", literal(&block.name))
        } else {
            let head = format!("new Thread({group}{})", literal(&block.name));
            braced(&head, &format!("{daemon}{run}"))
        };
        Ok(if block.spawner.is_some() {
            braced(&format!("static Thread {name}()"), &format!("return {object};"))
        } else {
            format!("static final Thread {name} = {object};")
        })
    }

    fn routine(&self, id: RoutineId) -> Written {
        let head = format!("static void {}(String name)", self.names.routines[id.index()]);
        Ok(braced(&head, &self.block(Actor::Routine(id))?))
    }

    fn main(&self) -> Written {
        let file = |id| literal(self.scenario.file(id));
        let create = |id| format!("new java.io.File({}).createNewFile();\n", file(id));
        let files: String = self.scenario.files_at_start().into_iter().map(create).collect();
        let throws = if files.is_empty() { "" } else { " throws java.io.IOException" };
        let head = format!("public static void main(String[] args){throws}");
        Ok(braced(&head, &(files + &self.block(Actor::Thread(ThreadId::MAIN))?)))
    }

    fn block(&self, actor: Actor) -> Written {
        let mut body = Vec::new();
        let ops = &self.scenario.block(actor).ops;
        if ops.iter().any(is_stop) {
            body.push("String result = null;".into());
        }
        let mut enclosing: Vec<Open> = Vec::new();
        for (&op, step) in ops.iter().zip(1..) {
            let line = |reply| Line { actor, step, reply };
            let ok = self.print(line(Reply::Ok), None);
            match self.java(op).ok_or_else(|| self.scenario.show(&op))? {
                Java::Does(code) => {
                    let returns = !op.never_returns() || self.is_listed(line(Reply::Ok));
                    let code = if returns { format!("{code}\n{ok}") } else { code };
                    body.push(self.with_catches(code.trim_start(), op, line));
                }
                Java::Asks(answer) => {
                    body.push(self.with_catches(
                        &self.print(line(Reply::Ok), Some(&answer)),
                        op,
                        line,
                    ));
                }
                Java::Leaves(code) => {
                    // Java refuses a statement that cannot be reached.
                    body.push(code);
                    break;
                }
                Java::Opens(head) => {
                    let before = std::mem::replace(&mut body, vec![ok]);
                    enclosing.push(Open { before, head, tail: String::new() });
                }
                Java::Takes { lock, is_timed } => {
                    let take = if is_timed {
                        self.print(line(Reply::Ok), Some(&format!("lockTimed({lock})")))
                    } else {
                        format!("{lock}.lock();\n{ok}")
                    };
                    let release = format!("if ({lock}.isHeldByCurrentThread()) {lock}.unlock();");
                    let before = std::mem::replace(&mut body, vec![take]);
                    let tail = braced(" finally", &release);
                    enclosing.push(Open { before, head: "try".into(), tail });
                }
                Java::Closes => {
                    body = enclosing.pop().expect("the parser checks that locks nest").close(&body);
                    body.push(ok);
                }
            }
        }
        Ok(enclosing.into_iter().rev().fold(body, |inner, outer| outer.close(&inner)).join("\n"))
    }

    fn with_catches(&self, code: &str, op: Op, line: impl Fn(Reply) -> Line) -> String {
        let can_give = |reply: &&Reply| {
            // Java wants an `InterruptedException` caught even where none can come.
            let is_needed = self.lines.is_none() || **reply == Reply::Interrupted;
            self.is_listed(line(**reply)) || (is_needed && op.replies().contains(reply))
        };
        let (mut caught, mut catches) = (BTreeSet::new(), String::new());
        // A subclass has to be caught before its superclass.
        let mut replies: Vec<_> = Reply::ALL.iter().filter(can_give).copied().collect();
        replies.sort_by_key(|&reply| (reply == Reply::Error, reply != Reply::AlreadyStarted));
        for reply in replies {
            let Some(class) = exception(reply).filter(|&class| caught.insert(class)) else {
                continue;
            };
            let trace = if reply == Reply::Error { "e.printStackTrace();\n" } else { "" };
            let print = self.print(line(reply), result_by_message(reply));
            catches += &braced(&format!(" catch ({class} e)"), &format!("{trace}{print}"));
        }
        if catches.is_empty() { code.into() } else { braced("try", code) + &catches }
    }

    /// A routine's lines count as its own, whichever thread it handles an exception for.
    fn is_listed(&self, line: Line) -> bool {
        let block =
            |actor| if let Actor::Handler(id, _) = actor { Actor::Routine(id) } else { actor };
        self.lines
            .iter()
            .flatten()
            .any(|other| Line { actor: block(other.actor), ..*other } == line)
    }

    /// The statement that prints a line, with an expression in place of its result if one is given.
    fn print(&self, Line { actor, step, reply }: Line, result: Option<&str>) -> String {
        let (variable, name) = match actor {
            Actor::Thread(id) => ("", self.scenario.thread(id).name.as_str()),
            Actor::Routine(_) | Actor::Handler(..) => ("name + ", ""),
        };
        let start = literal(&format!("{name} {step} "));
        let from_here = &self.scenario.block(actor).ops[usize::from(step) - 1..];
        if !is_stop(&from_here[0]) && from_here.get(1).is_some_and(is_stop) {
            let value = result.map_or(literal(reply.word()), |it| format!("String.valueOf({it})"));
            return format!("result = {value};\nSystem.out.println({variable}{start} + result);");
        }
        let text = match result {
            Some(result) => format!("{start} + {result}"),
            None => literal(&format!("{name} {step} {reply}")),
        };
        format!("System.out.println({variable}{text});")
    }
}

fn is_stop(op: &Op) -> bool {
    matches!(op, Op::StopIf(_))
}

/// A Java block that has been begun.
struct Open {
    /// The statements before it.
    before: Vec<String>,
    head: String,
    /// What follows its closing brace.
    tail: String,
}

impl Open {
    fn close(mut self, body: &[String]) -> Vec<String> {
        self.before.push(braced(&self.head, &body.join("\n")) + &self.tail);
        self.before
    }
}

/// `head { body }`, with the body indented.
fn braced(head: &str, body: &str) -> String {
    let indent = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    format!("{head} {{\n{}}}", body.lines().map(indent).collect::<String>())
}
