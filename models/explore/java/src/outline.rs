//! Picks out the instructions of a class through which one thread can affect another.

use std::sync::Arc;

use curfew_jdwp::{Class, Code, Instruction, Member, Method, Op, Result, Vm};

use crate::scope::{self, Depth};

/// Classes whose methods share nothing between threads.
const UNSHARED: &str = "Object String StringBuilder CharSequence Boolean Byte Character Short \
    Integer Long Float Double Number Math Enum Class Throwable";
const UNSHARED_IN_UTIL: &str = "Objects Optional Arrays concurrent.TimeUnit";
/// Outside the user's own code, the calls that write out or end something.
const WRITES: &str = "write flush force close delete move renameTo print println";

/// A member's name and descriptor. The class is left out, since an instruction may name a subclass or
/// an interface of the one that declares it.
pub(crate) type Signature = (String, String);

/// What matters of a class. It holds none of the JVM's ids, so it outlasts an execution.
#[derive(Debug)]
pub(crate) struct Outline {
    /// Its synchronized methods and volatile fields.
    pub shared: Vec<Arc<Signature>>,
    /// In the user's own code, the members whose use needs no breakpoint: final fields, and methods that
    /// have their breakpoints inside.
    pub harmless: Vec<Arc<Member>>,
    /// Those of its methods that may need a breakpoint.
    pub methods: Vec<(Signature, Vec<Candidate>)>,
}

/// An instruction that may need a breakpoint.
#[derive(Debug)]
pub(crate) struct Candidate {
    pub offset: u64,
    pub op: Arc<Op>,
    /// Whether it needs one however its member is declared, unless that is a harmless one.
    pub is_certain: bool,
    /// Otherwise it needs one only once some class declares this member shared.
    pub member: Option<Arc<Signature>>,
}

fn harmless_members(vm: &mut Vm, class: &Class) -> Result<Vec<Arc<Member>>> {
    let member = |name: &String, descriptor: &String| Member {
        class: class.name.clone(),
        name: name.clone(),
        descriptor: descriptor.clone(),
    };
    let (fields, methods) = (vm.fields(class.id)?, vm.methods(class.id)?);
    let fields = fields.iter().filter(|field| field.is_final());
    let methods = methods.iter().filter(|method| method.has_code() && !method.is_synchronized());
    let fields = fields.map(|field| member(&field.name, &field.descriptor));
    let methods = methods.map(|method| member(&method.name, &method.descriptor));
    Ok(fields.chain(methods).map(Arc::new).collect())
}

impl Outline {
    pub fn read(vm: &mut Vm, class: &Class, depth: Depth) -> Result<Self> {
        let harmless = if depth == Depth::Full { harmless_members(vm, class)? } else { Vec::new() };
        let (fields, methods) = (vm.fields(class.id)?, vm.methods(class.id)?);
        let fields =
            fields.iter().filter(|it| it.is_volatile()).map(|it| (&it.name, &it.descriptor));
        let methods =
            methods.iter().filter(|it| it.is_synchronized()).map(|it| (&it.name, &it.descriptor));
        let shared = fields
            .chain(methods)
            .map(|(name, descriptor)| Arc::new((name.clone(), descriptor.clone())));
        let mut outline = Self { shared: shared.collect(), harmless, methods: Vec::new() };
        for Code { method, instructions } in
            vm.code(class.id, |method| method.name != "<clinit>")?
        {
            let candidate = |Instruction { op, at, .. }| {
                if matches!(&op, Op::Read(it) | Op::Write(it) if is_being_made(it, class, &method))
                {
                    return None;
                }
                let (is_certain, member) = (is_certain(&op, depth), signature(&op).map(Arc::new));
                (is_certain || member.is_some()).then(|| Candidate {
                    offset: at.index,
                    op: Arc::new(op),
                    is_certain,
                    member,
                })
            };
            let candidates: Vec<_> = instructions.into_iter().filter_map(candidate).collect();
            if !candidates.is_empty() || method.is_synchronized() {
                outline.methods.push(((method.name, method.descriptor), candidates));
            }
        }
        Ok(outline)
    }
}

fn is_being_made(field: &Member, class: &Class, method: &Method) -> bool {
    method.name == "<init>" && field.class == class.name
}

fn is_certain(op: &Op, depth: Depth) -> bool {
    match op {
        Op::MonitorEnter => true,
        Op::MonitorExit | Op::Return => false,
        Op::Read(field) | Op::Write(field) => depth == Depth::Full && !scope::is_jdk(&field.class),
        Op::Call(call) if depth == Depth::Full => !is_unshared(call),
        Op::Call(call) => synchronises(call),
    }
}

/// That of the member which an instruction uses, if the program could declare it shared.
fn signature(op: &Op) -> Option<Signature> {
    let member = op.member()?;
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
