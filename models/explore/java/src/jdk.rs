//! The breakpoints in the JDK's own code: at its launcher, along its shutdown, and at what cannot be controlled.

use std::collections::HashMap;

use curfew_jdwp::shutdown::{
    DELETE, EXIT, HALT, MethodName, NATURAL_END, RUN_DELETIONS, RUN_HOOKS, START, UNCAUGHT,
};
use curfew_jdwp::{Class, ClassId, Error, Field, Location, Object, Op, Result, Thread, Value, Vm};

/// What a thread at such a breakpoint is about to do, or has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JdkEvent {
    /// The launcher has found the main class.
    Launched,
    /// It has written to a file, which may have been the text that the signal waits for.
    Wrote,
    Exits,
    /// The last thread that is no daemon has ended.
    EndsNaturally,
    /// It has the registry's lock, and takes the hooks out for good.
    TakesHooks,
    StartsHook,
    DeletesFiles,
    Halts,
    /// The shutdown after a natural end is over.
    Finishes,
    Uncaught,
    /// The launcher does this with an exception from the main class's initialiser.
    PrintsTrace,
    /// It uses continuations or carriers directly, and under the agent there are none.
    NeedsCarriers,
    /// It has mapped a file into memory.
    Mapped,
    /// It has seeded the `AtomicLong` in this static field from the date.
    Seeded(&'static str),
    /// It makes a digest of the free memory, the temporary folder and more, to seed a `SecureRandom`.
    GathersEntropy,
}

#[derive(Clone, Copy)]
enum Where {
    Entry,
    Returns,
    Calls(&'static str),
}

const EVENTS: [(MethodName, Where, JdkEvent); 19] = [
    (("sun.launcher.LauncherHelper", "checkAndLoadMain"), Where::Returns, JdkEvent::Launched),
    (("java.io.FileOutputStream", "write"), Where::Returns, JdkEvent::Wrote),
    (EXIT, Where::Entry, JdkEvent::Exits),
    (NATURAL_END, Where::Entry, JdkEvent::EndsNaturally),
    (RUN_HOOKS, Where::Calls("keySet"), JdkEvent::TakesHooks),
    (RUN_HOOKS, Where::Calls(START.1), JdkEvent::StartsHook),
    (RUN_DELETIONS, Where::Calls(DELETE.1), JdkEvent::DeletesFiles),
    (HALT, Where::Entry, JdkEvent::Halts),
    (NATURAL_END, Where::Returns, JdkEvent::Finishes),
    (UNCAUGHT, Where::Entry, JdkEvent::Uncaught),
    (("java.lang.Throwable", "printStackTrace"), Where::Entry, JdkEvent::PrintsTrace),
    (("java.lang.VirtualThread", "start"), Where::Entry, JdkEvent::NeedsCarriers),
    (
        ("jdk.internal.vm.ContinuationSupport", "ensureSupported"),
        Where::Entry,
        JdkEvent::NeedsCarriers,
    ),
    (
        ("java.lang.ThreadBuilders$VirtualThreadBuilder", "<init>"),
        Where::Calls("isSupported"),
        JdkEvent::NeedsCarriers,
    ),
    (
        (
            "com.sun.management.internal.VirtualThreadSchedulerImpls$BoundVirtualThreadSchedulerImpl",
            "setParallelism",
        ),
        Where::Entry,
        JdkEvent::NeedsCarriers,
    ),
    (("sun.nio.ch.FileChannelImpl", "map"), Where::Returns, JdkEvent::Mapped),
    (
        ("java.util.concurrent.ThreadLocalRandom", "<clinit>"),
        Where::Returns,
        JdkEvent::Seeded("seeder"),
    ),
    (("java.util.SplittableRandom", "<clinit>"), Where::Returns, JdkEvent::Seeded("defaultGen")),
    (
        ("sun.security.provider.SeedGenerator", "getSystemEntropy"),
        Where::Entry,
        JdkEvent::GathersEntropy,
    ),
];

#[derive(Default)]
pub(crate) struct JdkBreakpoints {
    events: HashMap<Location, JdkEvent>,
    /// The kinds that are no longer wanted.
    cleared: Vec<JdkEvent>,
}

impl JdkBreakpoints {
    /// Sets the breakpoints of the classes that are loaded, and asks to be told of the others.
    pub fn set(vm: &mut Vm) -> Result<Self> {
        let mut breakpoints = Self::default();
        let mut names = EVENTS.map(|((class, _), ..)| class).to_vec();
        names.sort_unstable();
        names.dedup();
        for name in names {
            match vm.class_named(name)? {
                Some(class) => breakpoints.add(vm, &class)?,
                None => vm.report_loading_of(name)?,
            }
        }
        Ok(breakpoints)
    }

    /// Sets the breakpoints of a class that has been loaded, if it has any.
    pub fn add(&mut self, vm: &mut Vm, class: &Class) -> Result<()> {
        for ((of, name), place, event) in EVENTS {
            if of != class.name || self.cleared.contains(&event) {
                continue;
            }
            let locations = find(vm, class, name, place)?;
            if locations.is_empty() {
                // Without it an exit or an exception could go unseen.
                return Err(Error::Unsupported(format!(
                    "its {}.{name} is not OpenJDK's",
                    class.name
                )));
            }
            vm.set_gates(locations.iter().copied())?;
            self.events.extend(locations.into_iter().map(|at| (at, event)));
        }
        Ok(())
    }

    /// Drops what it knows of the instructions of a class.
    pub fn forget(&mut self, class: ClassId) {
        self.events.retain(|at, _| at.class != class);
    }

    pub fn get(&self, at: Location) -> Option<JdkEvent> {
        self.events.get(&at).copied()
    }

    /// Takes away the breakpoints of one kind.
    pub fn clear(&mut self, vm: &mut Vm, kind: JdkEvent) -> Result<()> {
        self.cleared.push(kind);
        let mut breakpoints = self.events.iter().filter(|(_, event)| **event == kind);
        breakpoints.try_for_each(|(at, _)| vm.clear_gate(*at))
    }
}

/// The main class, for a thread at [`JdkEvent::Launched`].
pub(crate) fn main_class(vm: &mut Vm, at: Location) -> Result<String> {
    let object = static_object(vm, at.class, "appClass")?;
    let class = vm.class_behind(object)?;
    Ok(vm.class_name(class)?.to_owned())
}

/// Replaces the seed, for a thread at [`JdkEvent::Seeded`].
pub(crate) fn reseed(vm: &mut Vm, at: Location, name: &str, seed: u32) -> Result<()> {
    let counter = static_object(vm, at.class, name)?;
    let class = vm.class_of(counter)?;
    let value = field(vm, class, "value")?;
    vm.set_long_field(counter, &value, seed.into())
}

/// Has a thread at [`JdkEvent::GathersEntropy`] return zeros. The random device adds the rest of the seed.
pub(crate) fn skip_entropy(vm: &mut Vm, thread: Thread) -> Result<()> {
    const DIGEST_BYTES: i32 = 20;
    let class = vm.byte_array_class()?;
    let zeros = vm.new_array(class, DIGEST_BYTES)?;
    vm.return_array(thread, zeros)
}

/// Has the seed decide the order in which the hooks start, for a thread at [`JdkEvent::TakesHooks`].
/// The JDK's order is that of their identity hashes, which differ from one JVM to the next.
pub(crate) fn order_hooks(vm: &mut Vm, at: Location, seed: u32) -> Result<()> {
    let registry = static_object(vm, at.class, "hooks")?;
    let table = vm.field(registry, "table")?.and_then(Value::object);
    let table = table.ok_or_else(|| Error::Unsupported("its hooks are in no table".into()))?;
    // Keys and values alternate. The keys can move, since nothing is looked up again.
    let (mut places, mut hooks) = (Vec::new(), Vec::new());
    for (place, key) in vm.elements(table)?.into_iter().enumerate().step_by(2) {
        if let Value::Object(hook) = key {
            places.push(place);
            hooks.push((vm.field(hook, "tid")?.and_then(Value::number), key));
        }
    }
    hooks.sort_by_key(|&(thread_id, _)| thread_id);
    fastrand::Rng::with_seed(seed.into()).shuffle(&mut hooks);
    for (place, (_, hook)) in places.into_iter().zip(hooks) {
        vm.set_element(table, place, hook)?;
    }
    Ok(())
}

fn field(vm: &mut Vm, class: ClassId, name: &str) -> Result<Field> {
    let found = vm.fields(class)?.iter().find(|field| field.name == name).cloned();
    found.ok_or_else(|| Error::Unsupported(format!("it lacks OpenJDK's field {name}")))
}

fn static_object(vm: &mut Vm, class: ClassId, name: &str) -> Result<Object> {
    let field = field(vm, class, name)?;
    let object = vm.static_field(&field)?.object();
    object.ok_or_else(|| Error::Unsupported(format!("its field {name} is null")))
}

fn find(vm: &mut Vm, class: &Class, name: &str, place: Where) -> Result<Vec<Location>> {
    if let Where::Entry = place {
        let methods = vm.methods(class.id)?;
        let named = methods.iter().filter(|method| method.name == name && method.has_code());
        return Ok(named.map(|method| method.entry()).collect());
    }
    let is_wanted = |op: &Op| match (op, place) {
        (Op::Call(call), Where::Calls(name)) => call.name == name,
        (Op::Return, Where::Returns) => true,
        _ => false,
    };
    let code = vm.code(class.id, |method| method.name == name)?;
    let instructions = code.into_iter().flat_map(|code| code.instructions);
    Ok(instructions.filter(|i| is_wanted(&i.op)).map(|i| i.at).collect())
}
