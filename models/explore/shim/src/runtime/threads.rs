//! The table of threads, and what each waits for.
//!
//! A signal handler counts as a thread of its own, which borrows the thread that it interrupts. So the
//! controller can hold the interrupted code back while the handler runs. A timer counts as one too.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;

use super::call::Call;
use super::global::{Global, Variable, variable};
use super::linux::{SignalInfo, only};
use super::{link, system};
use crate::{MOST_THREADS, Refusal};

#[derive(Clone, Copy)]
pub enum Wait {
    /// The thread has ended, or has not been started.
    Gone,
    Nothing,
    /// Futexes wake their waiters in the order of their tickets.
    Futex {
        address: usize,
        bits: u32,
        ticket: u64,
    },
    Descriptor {
        descriptor: i32,
        events: i16,
    },
    /// A call of `poll` that does not wait.
    Poll(Call),
    Signals(u64),
    Child {
        kind: usize,
        id: usize,
    },
    /// Only its deadline or a signal handler ends it.
    Time,
    /// It is a timer, which makes this descriptor readable.
    Timer {
        descriptor: usize,
        interval: u64,
        is_wall_time: bool,
    },
}

pub type Body = extern "C" fn(usize) -> usize;

pub struct Thread {
    pub wait: Cell<Wait>,
    /// In the program's own time. 0 stands for none.
    pub deadline: Cell<u64>,
    /// The signal whose handler ended its wait, or 0.
    pub interrupted_by: Cell<usize>,
    /// The signals that it blocks. While it does not run, it really blocks all.
    pub mask: Cell<u64>,
    /// Signals that were sent to it alone while it blocked them.
    pub pending: Cell<u64>,
    /// The handler that runs on top of it.
    pub covered_by: Cell<Option<usize>>,
    /// The real thread on which it runs: itself, unless it is a handler.
    pub host: Cell<usize>,
    /// What a handler is to handle.
    pub signal: Cell<SignalInfo>,
    /// The thread that it is starting.
    pub creates: Cell<Option<usize>>,
    /// The site of its last step.
    pub site: Cell<u64>,
    /// What a real thread runs, and the argument for that.
    pub body: Cell<Option<(Body, usize)>>,
    /// What the kernel calls a real thread.
    pub id: Cell<usize>,
    /// A real thread sleeps until this is 1.
    pub baton: AtomicU32,
    /// The address of the word that the kernel clears when a real thread is gone.
    pub exit_word: Cell<usize>,
    /// The lowest and the highest address of a real thread's stack.
    pub stack: Cell<(usize, usize)>,
}

impl Thread {
    const fn new() -> Self {
        Self {
            wait: Cell::new(Wait::Gone),
            deadline: Cell::new(0),
            interrupted_by: Cell::new(0),
            mask: Cell::new(0),
            pending: Cell::new(0),
            covered_by: Cell::new(None),
            host: Cell::new(0),
            signal: Cell::new([0; 32]),
            creates: Cell::new(None),
            site: Cell::new(0),
            body: Cell::new(None),
            id: Cell::new(0),
            baton: AtomicU32::new(0),
            exit_word: Cell::new(0),
            stack: Cell::new((0, 0)),
        }
    }

    /// Whether what it waits for has happened.
    pub fn is_satisfied(&self) -> bool {
        match self.wait.get() {
            Wait::Nothing => true,
            Wait::Descriptor { descriptor, events } => system::is_ready(descriptor, events),
            Wait::Poll(poll) => poll.make() != 0,
            Wait::Signals(set) => (system::pending_signals() | self.pending.get()) & set != 0,
            Wait::Child { kind, id } => system::child_has_news(kind, id),
            Wait::Gone | Wait::Futex { .. } | Wait::Time | Wait::Timer { .. } => false,
        }
    }

    pub fn wake(&self) {
        self.wait.set(Wait::Nothing);
        self.deadline.set(0);
    }

    pub fn is_timer(&self) -> bool {
        matches!(self.wait.get(), Wait::Timer { .. })
    }

    pub fn fire_timer(&self) {
        let Wait::Timer { descriptor, interval, .. } = self.wait.get() else { return };
        system::write(descriptor, &[1_u64]);
        let next = self.deadline.get().saturating_add(interval);
        self.deadline.set(if interval == 0 { 0 } else { next });
    }

    pub fn accepts(&self, signal: usize) -> bool {
        self.covered_by.get().is_none() && !self.is_timer() && self.mask.get() & only(signal) == 0
    }
}

static TABLE: Global<[Thread; MOST_THREADS]> = Global([const { Thread::new() }; MOST_THREADS]);
static COUNT: Variable<usize> = variable(0);
/// The thread whose turn it is.
pub static CURRENT: Variable<usize> = variable(0);

pub fn get(id: usize) -> &'static Thread {
    &TABLE[id]
}

pub fn current() -> &'static Thread {
    get(CURRENT.get())
}

/// Those that have not ended, in the order of their starts.
pub fn alive() -> impl Iterator<Item = (usize, &'static Thread)> {
    let all = TABLE[..COUNT.get()].iter().enumerate();
    all.filter(|(_, thread)| !matches!(thread.wait.get(), Wait::Gone))
}

/// A new thread that can move, and that blocks these signals.
pub fn add(mask: u64) -> usize {
    let id = COUNT.get();
    if id == MOST_THREADS {
        link::refuse(Refusal::TooManyThreads, id);
    }
    COUNT.set(id + 1);
    get(id).host.set(id);
    get(id).mask.set(mask);
    get(id).wake();
    id
}
