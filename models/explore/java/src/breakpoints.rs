//! Puts a breakpoint before each instruction of the program through which one thread can affect another.

use std::collections::{HashMap, HashSet};

use curfew_jdwp::{Class, ClassId, Instruction, Location, Member, Method, Op, Result, Vm};

use crate::scope::{self, Depth, Scope};

/// A breakpoint is taken away once it has been passed so often, so that a long loop runs at full speed.
const MAX_VISITS: u32 = 5000;

/// Classes whose methods share nothing between threads.
const UNSHARED: &str = "Object String StringBuilder CharSequence Boolean Byte Character Short \
    Integer Long Float Double Number Math Enum Class Throwable";
const UNSHARED_IN_UTIL: &str = "Objects Optional Arrays concurrent.TimeUnit";
/// Outside the user's own code, the calls that write out or end something.
const WRITES: &str = "write flush force close delete move renameTo print println";

/// A member's name and descriptor. The class is left out, since an instruction may name a subclass or
/// an interface of the one that declares it.
type Signature = (String, String);

pub(crate) struct Breakpoint {
    /// `None` at the entry of a synchronized method.
    pub op: Option<Op>,
    visits: u32,
}

#[derive(Default)]
pub(crate) struct Breakpoints {
    breakpoints: HashMap<Location, Breakpoint>,
    /// Synchronized methods and volatile fields.
    shared: HashSet<Signature>,
    /// Final fields, and the user's own methods, which have their breakpoints inside.
    harmless: HashSet<Member>,
    /// Instructions that need a breakpoint if a class that is not yet loaded makes their member shared.
    undecided: HashMap<Signature, Vec<Instruction>>,
    /// The names of the user's own classes.
    pub own_classes: Vec<String>,
}

impl Breakpoints {
    /// Sets the breakpoints of classes that have been loaded.
    pub fn add(&mut self, vm: &mut Vm, scope: &Scope, classes: &[Class]) -> Result<()> {
        let classes = classes.iter().map(|class| (class, scope.depth(&class.name)));
        let classes: Vec<_> = classes.filter(|(_, depth)| *depth != Depth::Blocking).collect();
        let mut new = Vec::new();
        for &(class, depth) in &classes {
            if depth == Depth::Full {
                self.own_classes.push(class.name.clone());
            }
            for signature in self.learn_members(vm, class, depth)? {
                let waiting = self.undecided.remove(&signature).into_iter().flatten();
                new.extend(waiting.map(|instruction| (instruction.at, Some(instruction.op))));
                self.shared.insert(signature);
            }
        }
        for (class, depth) in classes {
            for code in vm.code(class.id, |method| method.name != "<clinit>")? {
                let before = new.len();
                for instruction in code.instructions {
                    if self.needs_breakpoint(&instruction.op, depth, class, &code.method) {
                        new.push((instruction.at, Some(instruction.op)));
                    } else if let Some(signature) = signature(&instruction.op) {
                        self.undecided.entry(signature).or_default().push(instruction);
                    }
                }
                // A method reference reaches it through no call that has a breakpoint.
                if new.len() == before && depth == Depth::Full && code.method.is_synchronized() {
                    new.push((code.method.entry(), None));
                }
            }
        }
        vm.set_gates(new.iter().map(|(at, _)| *at))?;
        self.breakpoints.extend(new.into_iter().map(|(at, op)| (at, Breakpoint { op, visits: 0 })));
        Ok(())
    }

    /// Drops what it knows of the instructions of a class.
    pub fn forget(&mut self, class: ClassId) {
        self.breakpoints.retain(|at, _| at.class != class);
        for waiting in self.undecided.values_mut() {
            waiting.retain(|instruction| instruction.at.class != class);
        }
    }

    pub fn get(&self, at: Location) -> Option<&Breakpoint> {
        self.breakpoints.get(&at)
    }

    /// Notes that a thread has come to a breakpoint.
    pub fn visit(&mut self, vm: &mut Vm, at: Location) -> Result<()> {
        let Some(breakpoint) = self.breakpoints.get_mut(&at) else { return Ok(()) };
        breakpoint.visits += 1;
        if breakpoint.visits == MAX_VISITS { vm.clear_gate(at) } else { Ok(()) }
    }

    /// Whether a thread at this breakpoint offers its turn to another.
    pub fn yields(&self, at: Location) -> bool {
        let op = self.get(at).and_then(|breakpoint| breakpoint.op.as_ref());
        matches!(op, Some(Op::Call(call))
            if call.class == "java.lang.Thread" && ["yield", "onSpinWait"].contains(&&*call.name))
    }

    /// Notes the harmless members of a class, and gives its shared ones.
    fn learn_members(
        &mut self,
        vm: &mut Vm,
        class: &Class,
        depth: Depth,
    ) -> Result<Vec<Signature>> {
        let mut shared = Vec::new();
        let mut sort = |name: &String, descriptor: &String, is_shared, is_harmless| {
            let (name, descriptor) = (name.clone(), descriptor.clone());
            if is_shared {
                shared.push((name, descriptor));
            } else if is_harmless && depth == Depth::Full {
                self.harmless.insert(Member { class: class.name.clone(), name, descriptor });
            }
        };
        for field in vm.fields(class.id)?.iter() {
            sort(&field.name, &field.descriptor, field.is_volatile(), field.is_final());
        }
        for method in vm.methods(class.id)?.iter() {
            sort(&method.name, &method.descriptor, method.is_synchronized(), method.has_code());
        }
        Ok(shared)
    }

    fn needs_breakpoint(&self, op: &Op, depth: Depth, class: &Class, method: &Method) -> bool {
        let is_shared = signature(op).is_some_and(|signature| self.shared.contains(&signature));
        match op {
            Op::MonitorEnter => true,
            Op::MonitorExit | Op::Return => false,
            Op::Read(field) | Op::Write(field) => {
                let is_being_made = method.name == "<init>" && field.class == class.name;
                let is_plain = !scope::is_jdk(&field.class) && !self.harmless.contains(field);
                !is_being_made && (is_shared || depth == Depth::Full && is_plain)
            }
            Op::Call(call) if depth == Depth::Full => {
                is_shared || !is_unshared(call) && !self.harmless.contains(call)
            }
            Op::Call(call) => is_shared || synchronises(call),
        }
    }
}

/// That of the member which an instruction uses, if the program could declare it shared.
fn signature(op: &Op) -> Option<Signature> {
    let (Op::Call(member) | Op::Read(member) | Op::Write(member)) = op else { return None };
    (!is_unshared(member)).then(|| (member.name.clone(), member.descriptor.clone()))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn is_unshared(member: &Member) -> bool {
    let is_in =
        |package, list| member.class.strip_prefix(package).is_some_and(|c| is_listed(list, c));
    let is_of_a_monitor = is_listed("wait notify notifyAll", &member.name);
    // A constructor can open a file or a socket.
    let only_makes = member.name == "<init>" && !is_input_or_output(&member.class);
    let is_sleep = member.class == "java.util.concurrent.TimeUnit" && member.name == "sleep";
    let is_plain = is_in("java.lang.", UNSHARED) || is_in("java.util.", UNSHARED_IN_UTIL);
    only_makes
        || member.class.starts_with('[')
        || member.name == "currentThread"
        || is_plain && !is_of_a_monitor && !is_sleep
}

fn is_input_or_output(class: &str) -> bool {
    ["java.io.", "java.nio.", "java.net."].iter().any(|package| class.starts_with(package))
}

fn synchronises(call: &Member) -> bool {
    let classes = "java.lang.Thread java.lang.Runtime java.util.Timer java.util.Queue \
        java.util.Deque java.lang.invoke.VarHandle";
    let is_atomic = call.class == "sun.misc.Unsafe"
        && ["Volatile", "compareAndSwap", "getAnd", "Ordered"]
            .iter()
            .any(|s| call.name.contains(s));
    let is_concurrent = call.class.starts_with("java.util.concurrent.");
    !is_unshared(call)
        && (is_concurrent
            || is_atomic
            || is_listed(classes, &call.class)
            || call.class == "java.lang.System" && call.name == "exit"
            || is_input_or_output(&call.class) && is_listed(WRITES, &call.name))
}
