//! Finds out which locks a thread holds and which field it touches next, for the search to aim by.
//!
//! The JVM says which monitors a thread owns, but not which locks of `java.util.concurrent`. So a call
//! of one is followed into the JDK, to see which lock it is made on. A monitor is missed if it is taken
//! and let go within one step, as inside the JDK.

use std::collections::HashMap;
use std::hash::BuildHasher;

use curfew_jdwp::{Location, Member, Object, Op, Value};
use curfew_search::{Facts, Field, Intent, Lock};
use rustc_hash::FxBuildHasher;

use crate::jdk::JdkEvent;
use crate::refusal::Result;
use crate::scope::Depth;
use crate::setup::STEP_TIME;
use crate::step;
use crate::threads::State;
use crate::tracker::Tracker;

const LOCKS_PACKAGE: &str = "java.util.concurrent.locks.";
/// Each has its state in a field `sync`, which a read lock shares with its write lock.
const LOCKS: [&str; 3] =
    ["ReentrantLock", "ReentrantReadWriteLock$ReadLock", "ReentrantReadWriteLock$WriteLock"];
const UNLOCK: &str = "unlock";
const METHODS: [&str; 4] = ["lock", "lockInterruptibly", "tryLock", UNLOCK];

/// What one thread holds.
#[derive(Default)]
struct Held {
    monitors: Vec<Object>,
    locks: Vec<Object>,
}

#[derive(Default)]
pub(crate) struct Observer {
    held: HashMap<usize, Held>,
    /// The locks in the order in which they were first seen.
    numbers: HashMap<Object, u64>,
}

impl Observer {
    /// Lets the current thread take a step, and notes a lock that it takes or lets go.
    pub fn step(&mut self, tracker: &mut Tracker) -> Result {
        let Some(method) = call_of_lock(tracker) else { return step::take(tracker) };
        let entries = entries(tracker, &method)?;
        tracker.jvm.vm.set_gates(entries.iter().copied())?;
        step::take(tracker)?;
        let (vm, thread) = (&mut tracker.jvm.vm, &tracker.threads[tracker.current]);
        entries.iter().try_for_each(|at| vm.clear_gate(*at))?;
        if thread.state != State::Ready
            || !thread.stack.first().is_some_and(|at| entries.contains(at))
        {
            return Ok(());
        }
        let frame = vm.frames(thread.id)?[0];
        if let Value::Object(lock) = vm.local(frame, 0, b'L')?
            && let Some(Value::Object(sync)) = vm.field(lock, "sync")?
        {
            let locks = &mut self.held.entry(tracker.current).or_default().locks;
            if method != UNLOCK {
                locks.push(sync);
            } else if let Some(index) = locks.iter().rposition(|it| *it == sync) {
                locks.remove(index);
            }
        }
        // Both halves are one step, as in any other execution.
        tracker.now -= STEP_TIME;
        step::take(tracker)
    }

    pub fn facts(&mut self, tracker: &mut Tracker) -> Result<Facts> {
        let thread = &tracker.threads[tracker.current];
        let held = self.held.entry(tracker.current).or_default();
        match thread.state {
            State::Ended => *held = Held::default(),
            State::Ready | State::Parked | State::Sleeping | State::Entering { .. } => {
                held.monitors = tracker.jvm.vm.owned_monitors(thread.id)?;
            }
            // The JVM answers only for a thread that is held.
            _ => {}
        }
        let mut number = |lock: &Object| {
            let next = self.numbers.len() as u64;
            Lock(*self.numbers.entry(*lock).or_insert(next))
        };
        let mut held: Vec<_> = held.monitors.iter().chain(&held.locks).map(&mut number).collect();
        held.sort_unstable();
        held.dedup();
        let Some(&at) = thread.stack.first() else { return Ok(Facts { held, ..Facts::default() }) };
        let field = |it: &Member| Field(FxBuildHasher.hash_one((&it.name, &it.descriptor)));
        let intent = match (tracker.jdk.get(at), next_op(tracker)) {
            (Some(JdkEvent::Exits | JdkEvent::EndsNaturally), _) => Intent::Exits,
            (_, Some(Op::Read(member))) => Intent::Reads(field(member)),
            (_, Some(Op::Write(member))) => Intent::Writes(field(member)),
            _ => Intent::Other,
        };
        let class = tracker.jvm.vm.class_name(at.class)?;
        let is_own = tracker.scope.is_some_and(|scope| scope.depth(class) == Depth::Full);
        Ok(Facts { held, intent, is_own })
    }
}

fn next_op<'a>(tracker: &'a Tracker) -> Option<&'a Op> {
    let thread = Some(&tracker.threads[tracker.current]).filter(|it| it.state == State::Ready)?;
    tracker.breakpoints.get(*thread.stack.first()?)?.op.as_deref()
}

/// The method of a lock that the current thread calls next.
fn call_of_lock(tracker: &Tracker) -> Option<String> {
    let Op::Call(call) = next_op(tracker)? else { return None };
    (call.class.starts_with(LOCKS_PACKAGE) && METHODS.contains(&&*call.name))
        .then(|| call.name.clone())
}

fn entries(tracker: &mut Tracker, method: &str) -> Result<Vec<Location>> {
    let (vm, mut entries) = (&mut tracker.jvm.vm, Vec::new());
    for name in LOCKS {
        if let Some(class) = vm.class_named(&format!("{LOCKS_PACKAGE}{name}"))? {
            let methods = vm.methods(class.id)?;
            entries.extend(methods.iter().filter(|it| it.name == method).map(|it| it.entry()));
        }
    }
    Ok(entries)
}
