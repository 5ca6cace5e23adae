//! Where the gates go that let a JVM take the spec's steps one by one.
//!
//! Each comes just before the instruction at which a step takes effect, and outside the locks that
//! other steps need. A step is told by the shape of the code around it, so the same rules serve
//! every version of OpenJDK. In a library of another shape, a step with no gate comes as soon as
//! the one before it: fewer outcomes are seen, and no verdict changes.

use curfew_jdwp::shutdown::{
    DELETE, EXIT, HALT, JOIN, MethodName, NATURAL_END, RUN_SLOT, RUNTIME, SHUTDOWN, START, THREAD,
};
use curfew_jdwp::{Code, Location, Op};

use super::gate::{Role, Site, StepGate};
use super::sites::{call_of, is_shutdown_class, site};

pub(super) const THREAD_GROUP: &str = "java.lang.ThreadGroup";
/// Its methods are empty, and mark the steps that lie in the adapter's own code.
pub(super) const ADAPTER_STEPS: &str = "CurfewAdapter$Steps";

pub(super) fn has_gates(class: &str, method: &str) -> bool {
    match class {
        THREAD_GROUP => method == "uncaughtException",
        _ => super::sites::has_gates(class, method) && method != "<clinit>",
    }
}

/// The gates of one method of `class`.
pub(super) fn sites(class: &str, code: &Code) -> Vec<(Location, Site)> {
    let gate = |at, step, what: &str| (at, site(class, code, at, Role::Step(step), what));
    if class == ADAPTER_STEPS {
        let step = match code.method.name.as_str() {
            "effect" => Some(StepGate::Effect),
            "release" => Some(StepGate::Release),
            "findHandler" => Some(StepGate::FindHandler),
            _ => None,
        };
        return Vec::from_iter(step.map(|step| gate(code.method.entry(), step, "the start of")));
    }
    let instructions = code.instructions.iter().enumerate();
    let gates = instructions.filter_map(|(index, instruction)| match &instruction.op {
        Op::MonitorEnter => Some(gate(instruction.at, of_lock(class, code, index)?, "the lock in")),
        Op::Call(callee) => {
            let step = of_call(class, &callee.class, &callee.name)?;
            Some(gate(instruction.at, step, &call_of(callee)))
        }
        // The natural end comes back from here to end the process.
        Op::Return if (class, &*code.method.name) == NATURAL_END => {
            Some(gate(instruction.at, StepGate::End, "the end of"))
        }
        _ => None,
    });
    gates.collect()
}

fn of_call(caller: &str, class: &str, method: &str) -> Option<StepGate> {
    match (caller, (class, method)) {
        (THREAD_GROUP, (THREAD, "getDefaultUncaughtExceptionHandler")) => {
            Some(StepGate::FindHandler)
        }
        // A virtual thread runs no other code of its own before it dies.
        (THREAD_GROUP, (_, "printStackTrace")) => Some(StepGate::Die),
        (_, HALT) => Some(StepGate::End),
        (RUNTIME, EXIT | (SHUTDOWN, "beforeHalt")) => None,
        (RUNTIME, _) if is_shutdown_class(class) => Some(StepGate::Effect),
        (_, START) => Some(StepGate::StartHook),
        (_, JOIN) => Some(StepGate::JoinHook),
        (_, DELETE) => Some(StepGate::DeleteFile),
        (_, ("jdk.internal.misc.VM", "shutdown")) => Some(StepGate::FinishSlots),
        _ => None,
    }
}

/// The step that begins with the lock at this index of a method's instructions.
fn of_lock(class: &str, code: &Code, index: usize) -> Option<StepGate> {
    let ops: Vec<&Op> = code.instructions.iter().map(|instruction| &instruction.op).collect();
    let (earlier, later) = (&ops[..index], &ops[index + 1..]);
    let next_lock = later.iter().position(|&op| *op == Op::MonitorEnter);
    let up_to_next_lock = &later[..next_lock.unwrap_or(later.len())];
    let calls = |ops: &[&Op], (class, method): MethodName| {
        ops.iter().any(|op| matches!(op, Op::Call(it) if it.class == class && it.name == method))
    };
    let runs_slot = |ops: &[&Op]| calls(ops, RUN_SLOT);
    if matches!((class, &*code.method.name), EXIT | NATURAL_END) {
        Some(if next_lock.is_some() { StepGate::Enter } else { StepGate::TakeMonitor })
    } else if runs_slot(up_to_next_lock) {
        Some(StepGate::ReachSlot)
    } else if runs_slot(earlier) || calls(earlier, (SHUTDOWN, "runHooks")) {
        Some(StepGate::FinishSlots)
    } else if calls(up_to_next_lock, START) {
        Some(StepGate::TakeHooks)
    } else if calls(up_to_next_lock, DELETE) {
        Some(StepGate::TakeFiles)
    } else {
        None
    }
}
