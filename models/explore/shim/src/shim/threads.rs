//! The table of threads, and what each waits for.
//!
//! A signal handler counts as a thread of its own, which borrows the real thread that it interrupts.
//! So the runner can hold the interrupted code back while the handler runs. A timer counts as one too.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;

use linux_raw_sys::general::{SIGALRM, pollfd};

use super::call::Call;
use super::errno::{Errno, Result};
use super::global::{Global, Variable, variable};
use super::linux::{SigInfo, SigSet, sigmask};
use super::pointers::{ExitWord, FdSets, OutArray};
use super::{link, sys};
use crate::{MAX_THREADS, Refusal};

/// A thread's position in the table, which another may have once it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ThreadId(pub usize);

impl ThreadId {
    pub const MAIN: Self = Self(0);

    pub fn thread(self) -> &'static Thread {
        &TABLE[self.0]
    }
}

/// What keeps a thread from running. With `Exited` as tag 0, the table takes no room in the file.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Wait {
    /// The thread has ended, and its place in the table is free.
    Exited,
    /// Another thread is starting it.
    Creation,
    Nothing,
    /// A futex, which wakes its waiters in the order of their tickets.
    Futex {
        address: usize,
        bits: u32,
        ticket: u64,
    },
    /// Any of these events of `poll` on one descriptor.
    Descriptor {
        fd: i32,
        events: u32,
    },
    Poll(OutArray<pollfd>),
    Select(FdSets),
    /// Something that no `poll` shows, such as a lock on a file. See [`retry_calls`].
    Retry {
        call: Call,
        fd: i32,
        attempt: Attempt,
    },
    Signals(SigSet),
    /// The children that `waitid` selects by these arguments.
    Child {
        id_type: u32,
        id: i32,
    },
    /// Its deadline or a signal handler, and nothing else.
    Time,
    /// It is a timer, which makes this eventfd readable at its deadline.
    Timer {
        fd: i32,
        interval: u64,
        is_wall_time: bool,
    },
    /// It is the timer that sends SIGALRM at its deadline.
    Alarm {
        interval: u64,
    },
}

/// Tries a call on a descriptor, and fails with `EAGAIN` if it would have to wait.
pub type Attempt = fn(Call, i32) -> Result;

/// A write to a file, of more than a page.
#[derive(Clone, Copy)]
pub struct LargeWrite {
    pub call: Call,
    pub fd: i32,
}

/// What `pthread_create` is to run.
pub type StartRoutine = unsafe extern "C" fn(usize) -> usize;

pub struct Thread {
    /// The runner knows it by this. Threads are numbered as they start, and no number is reused.
    pub number: Cell<usize>,
    pub wait: Cell<Wait>,
    /// When the wait ends anyway, in the program's own time. 0 stands for never.
    pub deadline: Cell<u64>,
    /// If a signal ended the wait, the flags that its action had at that moment.
    pub interrupted_with: Cell<Option<u64>>,
    /// The result of the attempt that has ended its [`Wait::Retry`].
    pub outcome: Cell<Result>,
    /// A copy of the descriptor that it is blocked on, once another thread has closed that.
    pub held_fd: Cell<Option<i32>>,
    /// The write that it stands in the middle of.
    pub large_write: Cell<Option<LargeWrite>>,
    /// The signals that the program has it block. Between its turns it really blocks all.
    pub mask: Cell<SigSet>,
    /// The signals that were sent to a real thread alone, and that the kernel still holds for it.
    pub pending: Cell<SigSet>,
    /// The signal handler that runs on top of it.
    pub handler: Cell<Option<ThreadId>>,
    /// The real thread on which it runs: itself, unless it is a handler.
    pub host: Cell<ThreadId>,
    /// What a handler is to handle, or what a `sigwait` is to return.
    pub signal: Cell<SigInfo>,
    /// The thread that it is starting.
    pub creates: Cell<Option<ThreadId>>,
    /// The site of its last step.
    pub site: Cell<u64>,
    /// The frame pointer with which it waits for its turn.
    pub frame: Cell<usize>,
    /// What a real thread runs, and the argument for that.
    pub start: Cell<Option<(StartRoutine, usize)>>,
    /// The kernel's id of a real thread.
    pub tid: Cell<i32>,
    /// Whether `rdtsc` is not trapped in a real thread, which has just forked.
    pub has_real_tsc: Cell<bool>,
    /// A real thread sleeps on this futex until it is 1, which gives it a turn.
    pub has_turn: AtomicU32,
    /// The futex on which others wait to join a real thread.
    pub exit_word: Cell<ExitWord>,
    /// The lowest and the highest address of a real thread's stack.
    pub stack: Cell<(usize, usize)>,
}

impl Thread {
    const fn new() -> Self {
        Self {
            number: Cell::new(0),
            wait: Cell::new(Wait::Exited),
            deadline: Cell::new(0),
            interrupted_with: Cell::new(None),
            outcome: Cell::new(Ok(0)),
            held_fd: Cell::new(None),
            large_write: Cell::new(None),
            mask: Cell::new(0),
            pending: Cell::new(0),
            handler: Cell::new(None),
            host: Cell::new(ThreadId::MAIN),
            signal: Cell::new(SigInfo::EMPTY),
            creates: Cell::new(None),
            site: Cell::new(0),
            frame: Cell::new(0),
            start: Cell::new(None),
            tid: Cell::new(0),
            has_real_tsc: Cell::new(false),
            has_turn: AtomicU32::new(0),
            exit_word: Cell::new(ExitWord::NULL),
            stack: Cell::new((0, 0)),
        }
    }

    /// Clears what the last thread in this place has left, and a new one would read before it sets it.
    fn reset(&self) {
        self.pending.set(0);
        self.site.set(0);
        self.frame.set(0);
        self.tid.set(0);
        self.exit_word.set(ExitWord::NULL);
        self.stack.set((0, 0));
    }

    /// The real thread on which it runs.
    pub fn real(&self) -> &'static Self {
        self.host.get().thread()
    }

    /// Whether what it waits for has happened.
    pub fn is_runnable(&self) -> bool {
        match self.wait.get() {
            Wait::Nothing => true,
            Wait::Descriptor { fd, events } => sys::is_ready(fd, events),
            Wait::Poll(fds) => sys::poll_now(fds) != Ok(0),
            Wait::Select(sets) => sys::is_any_ready(sets),
            Wait::Signals(set) => {
                let for_process = sys::sigpending() & !current().real().pending.get();
                (for_process | self.real().pending.get()) & set != 0
            }
            Wait::Child { id_type, id } => sys::child_has_exited(id_type, id),
            Wait::Exited | Wait::Futex { .. } | Wait::Retry { .. } | Wait::Time => false,
            Wait::Creation | Wait::Timer { .. } | Wait::Alarm { .. } => false,
        }
    }

    pub fn wake(&self) {
        self.wait.set(Wait::Nothing);
        self.deadline.set(0);
    }

    pub fn is_timer(&self) -> bool {
        matches!(self.wait.get(), Wait::Timer { .. } | Wait::Alarm { .. })
    }

    pub fn fire_timer(&self) {
        let interval = match self.wait.get() {
            Wait::Timer { fd, interval, .. } => {
                _ = sys::write(fd, &[1]);
                interval
            }
            Wait::Alarm { interval } => {
                sys::kill(SIGALRM);
                interval
            }
            _ => return,
        };
        let next = self.deadline.get().saturating_add(interval);
        self.deadline.set(if interval == 0 { 0 } else { next });
    }

    /// Whether it is in a `sigwait` for this signal.
    pub fn awaits(&self, signal: u32) -> bool {
        let is_awaited =
            matches!(self.wait.get(), Wait::Signals(set) if set & sigmask(signal) != 0);
        is_awaited && self.handler.get().is_none()
    }

    pub fn accepts(&self, signal: u32) -> bool {
        self.handler.get().is_none() && !self.is_timer() && self.mask.get() & sigmask(signal) == 0
    }
}

static TABLE: Global<[Thread; MAX_THREADS]> = Global([const { Thread::new() }; MAX_THREADS]);
/// How many places of the table have been used.
static COUNT: Variable<usize> = variable(0);
static NEXT_NUMBER: Variable<usize> = variable(0);
/// The thread that has the turn.
pub static CURRENT: Variable<ThreadId> = variable(ThreadId::MAIN);

pub fn current() -> &'static Thread {
    CURRENT.get().thread()
}

/// The threads that have started and not ended.
pub fn alive() -> impl Iterator<Item = (ThreadId, &'static Thread)> {
    let all = (0..COUNT.get()).map(|id| (ThreadId(id), &TABLE[id]));
    all.filter(|(_, thread)| !matches!(thread.wait.get(), Wait::Exited | Wait::Creation))
}

pub fn by_number(number: usize) -> Option<ThreadId> {
    alive().find_map(|(id, thread)| (thread.number.get() == number).then_some(id))
}

/// Makes the attempts of the threads in a [`Wait::Retry`] for them, and says whether any has ended.
///
/// An attempt changes things, so it cannot be part of [`Thread::is_runnable`]: how often that is asked
/// depends on the runner. This is done after each call that could have made way.
pub fn retry_calls() -> bool {
    let ends = |thread: &Thread| {
        let Wait::Retry { call, fd, attempt } = thread.wait.get() else { return false };
        thread.outcome.set(attempt(call, fd));
        let has_ended = thread.outcome.get() != Err(Errno::EAGAIN);
        if has_ended {
            thread.wake();
        }
        has_ended
    };
    let mut has_ended = false;
    while alive().any(|(_, thread)| ends(thread)) {
        has_ended = true;
    }
    has_ended
}

/// Adds a runnable thread that blocks these signals.
pub fn add(mask: SigSet) -> ThreadId {
    // A thread that has just ended is still looked at until it has handed its turn over.
    let is_free =
        |id: &ThreadId| matches!(id.thread().wait.get(), Wait::Exited) && *id != CURRENT.get();
    let id = (0..COUNT.get()).map(ThreadId).find(is_free).unwrap_or(ThreadId(COUNT.get()));
    if id.0 == MAX_THREADS {
        link::refuse(Refusal::TooManyThreads, id.0);
    }
    COUNT.set(COUNT.get().max(id.0 + 1));
    id.thread().reset();
    id.thread().number.set(NEXT_NUMBER.replace(NEXT_NUMBER.get() + 1));
    id.thread().host.set(id);
    id.thread().mask.set(mask);
    id.thread().wake();
    id
}

/// Empties the table, for the next test.
#[cfg(test)]
pub fn clear() {
    TABLE[..COUNT.take()].iter().for_each(|thread| thread.wait.set(Wait::Exited));
    CURRENT.set(ThreadId::MAIN);
    NEXT_NUMBER.set(0);
}
