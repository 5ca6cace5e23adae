//! What each of the program's threads is doing.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use curfew_jdwp::{Location, Object, Thread};

use crate::carriers::{Carriers, Mount};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// Another thread is starting it.
    Starting,
    /// It is held, and can go on.
    Ready,
    Running,
    /// It is held until it has a permit.
    Parked,
    /// It is held until it is interrupted.
    Sleeping,
    /// It is held before a monitor, which it found taken or has to take back after a wait.
    Entering {
        monitor: Object,
        owner: Option<Thread>,
    },
    /// It is held in the middle of a long computation, whose time has to pass.
    Computing,
    /// It really waits on this monitor, and reports when that is over.
    Waiting(Object),
    /// It really waits for a socket or a selector, and reports when that is over.
    Polling,
    /// It is virtual, and is held until a poller, a close or an interrupt ends its wait for a socket.
    AwaitsSocket,
    /// It is blocked in native code or inside the JVM, and reports when it is back.
    Native,
    Ended,
}

pub(crate) struct ProgramThread {
    pub id: Thread,
    pub name: String,
    pub state: State,
    /// When its wait runs out.
    pub until: Option<Duration>,
    /// Whether the wait that it is coming out of has run out.
    pub is_timed_out: bool,
    pub has_permit: bool,
    /// The permit of a wait for a socket. That wait happens by chance, so it must not use up the other.
    pub has_answer: bool,
    /// Whether it has been held in mid-computation, besides any hold of an event's.
    pub has_own_hold: bool,
    /// Whether the JVM has been asked to report its return from native code.
    pub reports_return: bool,
    /// Where it stopped last, innermost call first. At a breakpoint, it is only that breakpoint.
    pub stack: Vec<Location>,
    /// The status with which it has called `exit` or `halt`.
    pub status: Option<i64>,
    /// Only a virtual thread has one.
    pub mount: Option<Mount>,
    /// The monitors that it owns, if the JVM has been asked since its last step.
    pub monitors: Option<Vec<Object>>,
}

impl ProgramThread {
    pub fn stop(&mut self, state: State, until: Option<Duration>, stack: Vec<Location>) {
        (self.state, self.until, self.stack) = (state, until, stack);
    }

    /// Whether it could go on. A virtual thread may yet lack a carrier.
    pub fn is_ready(&self) -> bool {
        match self.state {
            State::Ready => true,
            State::Parked => self.has_permit,
            State::AwaitsSocket => self.has_answer,
            // A wait that begins with an interrupt pending never gives up its monitor.
            State::Entering { owner, .. } => owner.is_none_or(|owner| owner == self.id),
            _ => false,
        }
    }

    pub fn unpark(&mut self) {
        match self.state {
            State::AwaitsSocket => self.has_answer = true,
            _ => self.has_permit = true,
        }
    }

    pub fn interrupt(&mut self) {
        self.unpark();
        // The time-out was an interrupt too, and the thread cannot tell one from two.
        self.is_timed_out = false;
        if self.state == State::Sleeping {
            (self.state, self.until) = (State::Ready, None);
        }
    }
}

/// The program's threads, numbered in the order of their starts.
#[derive(Default)]
pub(crate) struct Threads {
    threads: Vec<ProgramThread>,
    numbers: HashMap<Thread, usize>,
    /// There are none until a virtual thread starts.
    pub carriers: Option<Carriers>,
}

impl Threads {
    pub fn add(&mut self, id: Thread, name: String, state: State) {
        let is_taken = |name: &String| self.threads.iter().any(|thread| thread.name == *name);
        let name = if is_taken(&name) { format!("{name} #{}", self.threads.len()) } else { name };
        self.numbers.insert(id, self.threads.len());
        self.threads.push(ProgramThread {
            id,
            name,
            state,
            until: None,
            is_timed_out: false,
            has_permit: false,
            has_answer: false,
            has_own_hold: false,
            reports_return: false,
            stack: Vec::new(),
            status: None,
            mount: None,
            monitors: None,
        });
    }

    /// Most virtual threads have no name, and so get a number.
    pub fn add_virtual(&mut self, id: Thread, mut name: String) {
        if name.is_empty() {
            let earlier = self.threads.iter().filter(|thread| thread.mount.is_some()).count();
            name = format!("virtual thread {}", earlier + 1);
        }
        let number = self.threads.len();
        self.add(id, name, State::Starting);
        self.threads[number].mount = Some(Mount::Unmounted);
    }

    pub fn number(&self, id: Thread) -> Option<usize> {
        self.numbers.get(&id).copied()
    }

    pub fn find(&mut self, id: Thread) -> Option<&mut ProgramThread> {
        self.number(id).map(|number| &mut self.threads[number])
    }

    /// The thread whose `java.lang.Thread` this is.
    pub fn behind(&self, object: Object) -> Option<usize> {
        self.threads.iter().position(|thread| thread.id.object() == object)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &ProgramThread)> {
        self.threads.iter().enumerate()
    }

    pub fn ready(&self) -> Vec<usize> {
        self.unstarved().filter(|(_, thread)| thread.is_ready()).map(|(number, _)| number).collect()
    }

    pub fn sleeping(&self) -> Vec<(usize, Duration)> {
        let waiting = self.unstarved().filter(|(_, thread)| !thread.is_ready());
        waiting.filter_map(|(number, thread)| Some((number, thread.until?))).collect()
    }

    pub fn live_virtual(&self) -> impl Iterator<Item = (usize, &ProgramThread)> {
        self.iter().filter(|(_, thread)| thread.mount.is_some() && thread.state != State::Ended)
    }

    /// The virtual threads that have a carrier.
    pub fn mounted(&self) -> impl Iterator<Item = (usize, &ProgramThread)> {
        self.iter().filter(|(_, thread)| thread.mount == Some(Mount::Mounted))
    }

    fn pinned(&self) -> impl Iterator<Item = usize> {
        self.mounted().filter(|(_, thread)| !thread.is_ready()).map(|(number, _)| number)
    }

    fn has_free_carrier(&self) -> bool {
        let has_room =
            |pool: &Carriers| pool.has_room(self.mounted().count(), self.pinned().count());
        self.carriers.as_ref().is_none_or(has_room)
    }

    fn unstarved(&self) -> impl Iterator<Item = (usize, &ProgramThread)> {
        let has_room = self.has_free_carrier();
        self.iter().filter(move |(_, thread)| has_room || thread.mount != Some(Mount::Unmounted))
    }

    /// Whether it would go on, now or once its time is up, if only it had a carrier.
    pub fn is_starved(&self, number: usize) -> bool {
        let thread = &self.threads[number];
        thread.mount == Some(Mount::Unmounted)
            && (thread.is_ready() || thread.until.is_some())
            && !self.has_free_carrier()
    }

    /// Notes that a thread takes a step, for which a virtual one takes a carrier.
    pub fn mount(&mut self, number: usize) {
        let thread = &mut self.threads[number];
        thread.monitors = None;
        if thread.mount == Some(Mount::Unmounted) {
            thread.mount = Some(Mount::Mounted);
            let mounted = self.mounted().count();
            self.carriers.iter_mut().for_each(|pool| pool.note_mounted(mounted));
        }
    }

    /// Call it when a thread has blocked, once the owners of the monitors are known.
    pub fn look_at_carriers(&mut self) {
        let pinned = self.pinned().collect();
        if let Some(pool) = &mut self.carriers {
            pool.note_pinned(pinned);
        }
    }

    /// Whether the kernel may wake a thread, which then runs for a moment without being released.
    pub fn any_in_the_kernel(&self) -> bool {
        let is_there = |thread: &ProgramThread| {
            matches!(thread.state, State::Native | State::Polling | State::AwaitsSocket)
                && !thread.stack.is_empty()
        };
        self.threads.iter().any(is_there)
    }
}

impl Index<usize> for Threads {
    type Output = ProgramThread;

    fn index(&self, number: usize) -> &ProgramThread {
        &self.threads[number]
    }
}

impl IndexMut<usize> for Threads {
    fn index_mut(&mut self, number: usize) -> &mut ProgramThread {
        &mut self.threads[number]
    }
}
