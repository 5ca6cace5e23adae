//! Where the gates go that a search for races uses inside a JVM: wherever threads may meet.
//!
//! Classes and methods are known by name and instructions by kind, so the same rules serve every
//! version, and a patched or foreign class library.

use curfew_jdwp::shutdown::{
    self, DELETE, HALT, JOIN, NATURAL_END, RUN_SLOT, RUNTIME, START, THREAD, UNCAUGHT,
};
use curfew_jdwp::{Code, Field, Location, Member, Op};

use super::gate::{Role, Site};

const RUNTIME_METHODS: [&str; 5] =
    ["addShutdownHook", "removeShutdownHook", "exit", "halt", "runFinalizersOnExit"];
const THREAD_METHODS: [&str; 4] = [START.1, JOIN.1, "exit", UNCAUGHT.1];

pub(super) fn has_gates(class: &str, method: &str) -> bool {
    match class {
        RUNTIME => RUNTIME_METHODS.contains(&method),
        THREAD => THREAD_METHODS.contains(&method),
        // These run before any other thread can see the object.
        _ => method != "<init>",
    }
}

pub(super) fn is_shutdown_class(class: &str) -> bool {
    shutdown::CLASSES.contains(&class.split('$').next().unwrap_or(class))
}

/// The gates of one method of `class`, which has these `fields`.
pub(super) fn sites(class: &str, fields: &[Field], code: &Code) -> Vec<(Location, Site)> {
    let mut sites = Vec::new();
    let mut add = |at, role, what: &str| sites.push((at, site(class, code, at, role, what)));
    if class == THREAD {
        if ["exit", UNCAUGHT.1].contains(&&*code.method.name) {
            add(code.method.entry(), Role::Threading, "the start of");
        }
        for instruction in &code.instructions {
            match &instruction.op {
                Op::MonitorEnter => add(instruction.at, Role::Threading, "the lock in"),
                Op::Call(callee) if matches!(callee.name.as_str(), "start0" | "wait") => {
                    add(instruction.at, Role::Threading, &call_of(callee));
                }
                _ => {}
            }
        }
        return sites;
    }

    // No other thread gets into a class while it is initialised, which is as good as a lock.
    let initialises = code.method.name == "<clinit>";
    let mut locks = usize::from(code.method.is_synchronized() || initialises);
    let own_locks = locks;
    let changes = |member: &Member| {
        let is_it = |field: &&Field| member.class == class && field.name == member.name;
        fields.iter().find(is_it).is_some_and(|field| !field.is_final())
    };
    for instruction in &code.instructions {
        let at = instruction.at;
        match &instruction.op {
            Op::MonitorEnter => {
                locks += 1;
                add(at, Role::Shutdown, "the lock in");
            }
            // A block has an exit for each way out of it. To count too few locks only adds gates.
            Op::MonitorExit => locks = own_locks.max(locks.saturating_sub(1)),
            Op::Call(callee) => {
                if let Some(role) = role_of_call(callee, locks > 0) {
                    add(at, role, &call_of(callee));
                }
            }
            Op::Read(field) if changes(field) && locks == 0 => {
                add(at, Role::Shutdown, &format!("the read of {} in", field.name));
            }
            // Also under a lock, which may not be the one that the readers take.
            Op::Write(field) if changes(field) && !initialises => {
                add(at, Role::Shutdown, &format!("the write of {} in", field.name));
            }
            // The natural end comes back from here to end the process.
            Op::Return if (class, &*code.method.name) == NATURAL_END => {
                add(at, Role::EndsProcess, "the end of")
            }
            _ => {}
        }
    }
    sites
}

/// `what` are the words that come before the method's name.
pub(super) fn site(class: &str, code: &Code, at: Location, role: Role, what: &str) -> Site {
    let words = format!("{what} {}.{}", simple_name(class), code.method.name);
    Site { role, words: words.into(), offset: at.index }
}

fn role_of_call(callee: &Member, is_locked: bool) -> Option<Role> {
    match (callee.class.as_str(), callee.name.as_str()) {
        RUN_SLOT | START | JOIN | DELETE => Some(Role::Shutdown),
        // `halt0` comes under a lock, with which a thread that is held would bar every other end.
        HALT => Some(Role::EndsProcess),
        (THREAD, "isAlive") if !is_locked => Some(Role::Shutdown),
        (_, "<init>" | "halt0" | "beforeHalt" | "logRuntimeExit") => None,
        ("java.util.Iterator", _) | (_, "iterator") => None,
        // A collection, an atomic or a lock that other threads may share.
        (class, _) if class.starts_with("java.util.") && !is_locked => Some(Role::Shutdown),
        // The callee may be synchronized, and then has its lock before its first instruction.
        (class, _) if is_shutdown_class(class) => Some(Role::Shutdown),
        _ => None,
    }
}

pub(super) fn call_of(callee: &Member) -> String {
    format!("the call of {}.{} in", simple_name(&callee.class), callee.name)
}

fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}
