//! What the shim and the runner tell each other, through a pipe each way. That costs a third less than a
//! socket. Each order and message is a list of 64-bit words. A message comes after its length in words,
//! and an order needs none, since only one is ever under way.

use core::ffi::CStr;

/// The shim takes control only if this environment variable is set.
pub const VARIABLE: &CStr = c"CURFEW_EXPLORE";
/// The pipe to the runner. It is high, so the program's own descriptors have their usual numbers.
pub const LINK_DESCRIPTOR: i32 = 250;
/// The pipe from the runner.
pub const ORDERS_DESCRIPTOR: i32 = 252;
/// A file in which the shim keeps what it learns, from one execution to the next.
pub const LEARNT_DESCRIPTOR: i32 = 251;
/// The size of the file at [`LEARNT_DESCRIPTOR`].
pub const LEARNT_BYTES: usize = 1 << 15;
/// What one step takes of the program's own time. An atomic operation is two steps.
pub const STEP_NANOS: u64 = 50;
/// How many threads, signal handlers and timers an execution may have at once.
pub const MAX_THREADS: usize = 4096;
/// The length of the longest message, with that length itself.
pub const MAX_WORDS: usize = 2 * MAX_THREADS + 8;

/// An enum that travels as its position.
macro_rules! numbered {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            fn decode(word: u64) -> Option<Self> {
                [$(Self::$variant),*].get(word as usize).copied()
            }
        }
    };
}

numbered! {
    /// Why the shim gives an execution up.
    Refusal {
        /// It makes the system call of this number.
        Call,
        /// It makes the futex operation of this number.
        FutexOperation,
        /// It has more than [`MAX_THREADS`] at once.
        TooManyThreads,
        /// It starts a thread, but not through `pthread_create`.
        ForeignThread,
        /// Its main thread ends and leaves the others running.
        MainThreadEnds,
        /// The kernel does not dispatch system calls to the shim, or its vDSO cannot be patched.
        Kernel,
    }
}

numbered! {
    /// Something about an execution that the runner or the report has to know.
    Fact {
        /// It has asked how many processors it has.
        CountsProcessors,
        /// It has read the processor's time stamp counter.
        ReadsTsc,
        /// It can write to a file through memory.
        MapsFile,
        /// Its end has cut a write to a file short.
        WriteIsCut,
    }
}

numbered! {
    /// What a thread whose turn ends would do next.
    Intent {
        /// It neither yields nor exits.
        GoOn,
        /// It offers its turn to another.
        Yield,
        /// It ends the process.
        Exit,
    }
}

numbered! {
    /// What a traced thread does.
    Operation {
        /// An atomic operation that changes nothing.
        Read,
        /// An atomic operation that changes its object.
        Write,
        /// A system call, whose number is the object.
        Call,
        /// It begins to run.
        Begin,
        /// It begins the handler of the signal whose number is the object.
        Handle,
        /// It begins to unwind.
        Panic,
        /// It draws the id that is the object, for a task of Tokio's.
        Spawn,
    }
}

numbered! {
    /// When a trace is taken.
    Moment {
        /// The operation is still to come, and the thread may be held there.
        Before,
        /// It is being done, and may block.
        During,
        /// It is done, and the thread may be held there.
        After,
    }
}

numbered! {
    /// What keeps a thread from moving.
    Waiting {
        /// Nothing: the thread can run.
        Nothing,
        /// A futex.
        Futex,
        /// The end of another thread.
        Thread,
        /// A file descriptor.
        Descriptor,
        /// A signal.
        Signal,
        /// A child process.
        Child,
        /// A sleep.
        Time,
        /// A signal handler that has interrupted it.
        Handler,
    }
}

/// How an execution is to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    /// Decides its random bytes.
    pub seed: u64,
    /// What its wall clock shows at first, in seconds.
    pub wall_time: u64,
    /// How many processors it sees, from 1 to 64.
    pub processors: u32,
    /// Whether the time stamp counter follows its own clock.
    pub traps_tsc: bool,
    /// Whether to send [`Message::Trace`].
    pub is_traced: bool,
    /// Where the executable's file has Tokio's counter of tasks. Unless it is 0, tasks are followed.
    pub task_counter: u64,
}

/// One thread's permission to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// The thread.
    pub thread: usize,
    /// The program's own time, in nanoseconds.
    pub now: u64,
    /// After so many steps it has to ask again.
    pub steps: u64,
    /// Whether it asks before each step that others could notice.
    pub stops_at_points: bool,
    /// How many points at atomic operations it passes before it stops at one.
    pub spare_points: u64,
    /// Whether it passes them all, until it has made a system call or started a thread.
    pub is_alone: bool,
    /// Whether it passes most points of a site that it has often stopped at.
    pub skips_old_sites: bool,
    /// It asks at every visit to this site.
    pub stops_at: Option<u64>,
    /// Whether it asks after each write to a descriptor.
    pub stops_after_writing: bool,
}

/// From the runner to the shim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Begin the execution.
    Start(Start),
    /// Give a thread a turn.
    Run(Turn),
    /// Something may have happened outside, such as a signal. Look, and say again who can move.
    Look,
    /// Send [`Message::Waits`] for each thread, and then look.
    Explain,
    /// KILL is about to come, which the shim will not see. Cut the writes under way short, and look.
    CutWrites,
}

impl Order {
    /// Hands its words to `write`, in parts.
    pub fn encode(&self, mut write: impl FnMut(&[u64])) {
        match *self {
            Self::Start(start) => {
                write(&[0, start.seed, start.wall_time, start.processors.into()]);
                write(&[start.traps_tsc.into(), start.is_traced.into(), start.task_counter]);
            }
            Self::Run(turn) => {
                write(&[1, turn.thread as u64, turn.now, turn.steps, turn.spare_points]);
                write(&[turn.stops_at_points.into(), turn.stops_after_writing.into()]);
                write(&[turn.skips_old_sites.into(), turn.is_alone.into()]);
                write(&[turn.stops_at.is_some().into(), turn.stops_at.unwrap_or_default()]);
            }
            Self::Look => write(&[2]),
            Self::Explain => write(&[3]),
            Self::CutWrites => write(&[4]),
        }
    }

    /// Reads what [`encode`](Self::encode) wrote.
    pub fn decode(words: &[u64]) -> Option<Self> {
        Some(match *words {
            [0, seed, wall_time, processors, traps_tsc, is_traced, task_counter] => {
                Self::Start(Start {
                    seed,
                    wall_time,
                    processors: processors as u32,
                    traps_tsc: traps_tsc != 0,
                    is_traced: is_traced != 0,
                    task_counter,
                })
            }
            [
                1,
                thread,
                now,
                steps,
                spare_points,
                at_points,
                after_writing,
                skips,
                alone,
                awaits,
                site,
            ] => Self::Run(Turn {
                thread: thread as usize,
                now,
                steps,
                stops_at_points: at_points != 0,
                spare_points,
                is_alone: alone != 0,
                skips_old_sites: skips != 0,
                stops_at: (awaits != 0).then_some(site),
                stops_after_writing: after_writing != 0,
            }),
            [2] => Self::Look,
            [3] => Self::Explain,
            [4] => Self::CutWrites,
            _ => return None,
        })
    }
}

/// Where a thread is, and what it does there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trace<'a> {
    /// The thread.
    pub thread: usize,
    /// Its name, padded with zeros.
    pub name: [u8; 16],
    /// What it does.
    pub operation: Operation,
    /// How far the operation has come.
    pub moment: Moment,
    /// An atomic's address, or as the operation says.
    pub object: u64,
    /// Return addresses in the executable, from the innermost on.
    pub frames: &'a [u64],
}

/// Why a thread stands still.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waits {
    /// The thread.
    pub thread: usize,
    /// What it waits for.
    pub waiting: Waiting,
    /// Its innermost frame pointer, or 0 if it has not run.
    pub frame: u64,
    /// The thread that it joins, the handler on top of it, or the last to take its futex.
    pub other: Option<usize>,
}

/// The bits of a task's state in Tokio that say how far it has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskState(u64);

impl TaskState {
    const RUNNING: u64 = 1;
    const COMPLETE: u64 = 1 << 1;
    const NOTIFIED: u64 = 1 << 2;
    /// Its handle is being awaited. That gives away the address of a task that is never polled.
    const JOIN_WAKER: u64 = 1 << 4;
    const CANCELLED: u64 = 1 << 5;
    /// That of a new task.
    pub const SPAWNED: Self = Self(Self::NOTIFIED);

    /// From the first word of a task's header.
    pub fn of(word: u64) -> Self {
        Self(
            word & (Self::RUNNING
                | Self::COMPLETE
                | Self::NOTIFIED
                | Self::JOIN_WAKER
                | Self::CANCELLED),
        )
    }

    /// Whether a thread is polling or dropping its future.
    pub fn is_running(self) -> bool {
        self.0 & Self::RUNNING != 0
    }

    /// Whether its future is gone.
    pub fn is_complete(self) -> bool {
        self.0 & Self::COMPLETE != 0
    }

    /// Whether it is due to be polled.
    pub fn is_notified(self) -> bool {
        self.0 & Self::NOTIFIED != 0
    }

    /// Whether it has been aborted, or its runtime is shutting down.
    pub fn is_cancelled(self) -> bool {
        self.0 & Self::CANCELLED != 0
    }
}

/// A task of Tokio's has a new state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskChange {
    /// The thread that has changed it.
    pub thread: usize,
    /// The object of its [`Operation::Spawn`].
    pub id: u64,
    /// Its address in memory.
    pub header: u64,
    /// The function that polls it, as the executable's file has that.
    pub poll: u64,
    /// The new state.
    pub state: TaskState,
}

/// From the shim to the runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message<'a> {
    /// The program is loaded, and waits for [`Order::Start`].
    Hello {
        /// Whether LLVM's pass ran on it.
        is_instrumented: bool,
    },
    /// No thread runs. It waits for an order.
    Point {
        /// How many steps were taken since the last point.
        steps: u64,
        /// A hash of the place in the code, with the calls that led there.
        site: u64,
        /// What the thread that ran last would do next.
        intent: Intent,
        /// Whether anything was written since the last point.
        has_written: bool,
        /// Whether it has made any call since then that another process could notice.
        has_called: bool,
        /// Each thread that can move, with 0, and each that waits with a limit, with that time.
        threads: &'a [[u64; 2]],
    },
    /// A child process may be running. It waits for [`Order::Look`].
    Settle,
    /// A thread of the program's panics.
    Panic,
    /// The runner has to know this.
    Fact(Fact),
    /// A step of a traced execution.
    Trace(Trace<'a>),
    /// Steps that a loop repeats are left out of the trace.
    Repeats,
    /// Why a thread stands still.
    Waits(Waits),
    /// It comes for every change, whichever steps are left out.
    Task(TaskChange),
    /// It cannot control the execution, and waits to be killed.
    Refused(Refusal, u64),
    /// The shim itself has panicked, and waits to be killed.
    Fault {
        /// The name of its source file, padded with zeros.
        file: [u8; 16],
        /// The line of the panic.
        line: u32,
    },
}

impl<'a> Message<'a> {
    /// Hands its words to `write`, in parts.
    pub fn encode(&self, mut write: impl FnMut(&[u64])) {
        match *self {
            Self::Hello { is_instrumented } => write(&[0, is_instrumented.into()]),
            Self::Point { steps, site, intent, has_written, has_called, threads } => {
                write(&[2, steps, site, intent as u64, has_written.into(), has_called.into()]);
                write(threads.as_flattened());
            }
            Self::Settle => write(&[3]),
            Self::Panic => write(&[4]),
            Self::Trace(Trace { thread, name, operation, moment, object, frames }) => {
                let name = u128::from_le_bytes(name);
                write(&[5, thread as u64, name as u64, (name >> 64) as u64]);
                write(&[operation as u64, moment as u64, object]);
                write(frames);
            }
            Self::Fact(fact) => write(&[9, fact as u64]),
            Self::Repeats => write(&[6]),
            Self::Task(TaskChange { thread, id, header, poll, state }) => {
                write(&[10, thread as u64, id, header, poll, state.0]);
            }
            Self::Waits(Waits { thread, waiting, frame, other }) => {
                write(&[7, thread as u64, waiting as u64, frame]);
                write(other.map(|other| other as u64).as_slice());
            }
            Self::Refused(refusal, detail) => write(&[8, refusal as u64, detail]),
            Self::Fault { file, line } => {
                let file = u128::from_le_bytes(file);
                write(&[1, file as u64, (file >> 64) as u64, line.into()]);
            }
        }
    }

    /// Reads what [`encode`](Self::encode) wrote.
    pub fn decode(words: &'a [u64]) -> Option<Self> {
        Some(match *words {
            [0, is_instrumented] => Self::Hello { is_instrumented: is_instrumented != 0 },
            [1, low, high, line] => Self::Fault {
                file: (u128::from(high) << 64 | u128::from(low)).to_le_bytes(),
                line: line as u32,
            },
            [2, steps, site, intent, has_written, has_called, ref threads @ ..] => Self::Point {
                steps,
                site,
                intent: Intent::decode(intent)?,
                has_written: has_written != 0,
                has_called: has_called != 0,
                threads: threads.as_chunks().0,
            },
            [3] => Self::Settle,
            [4] => Self::Panic,
            [5, thread, low, high, operation, moment, object, ref frames @ ..] => {
                Self::Trace(Trace {
                    thread: thread as usize,
                    name: (u128::from(high) << 64 | u128::from(low)).to_le_bytes(),
                    operation: Operation::decode(operation)?,
                    moment: Moment::decode(moment)?,
                    object,
                    frames,
                })
            }
            [6] => Self::Repeats,
            [7, thread, waiting, frame, ref other @ ..] => Self::Waits(Waits {
                thread: thread as usize,
                waiting: Waiting::decode(waiting)?,
                frame,
                other: other.first().map(|&other| other as usize),
            }),
            [10, thread, id, header, poll, state] => Self::Task(TaskChange {
                thread: thread as usize,
                id,
                header,
                poll,
                state: TaskState::of(state),
            }),
            [8, refusal, detail] => Self::Refused(Refusal::decode(refusal)?, detail),
            [9, fact] => Self::Fact(Fact::decode(fact)?),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_reads_as_it_was_written() {
        let start = Start {
            seed: 1,
            wall_time: 2,
            processors: 3,
            traps_tsc: false,
            is_traced: true,
            task_counter: 4,
        };
        let turn = Turn {
            thread: 1,
            now: 2,
            steps: 3,
            stops_at_points: true,
            spare_points: 4,
            is_alone: false,
            skips_old_sites: true,
            stops_at: Some(0),
            stops_after_writing: false,
        };
        for order in
            [Order::Start(start), Order::Run(turn), Order::Look, Order::Explain, Order::CutWrites]
        {
            let mut words = Vec::new();
            order.encode(|part| words.extend(part));
            assert_eq!(Order::decode(&words), Some(order));
            assert_eq!(Order::decode(&words[..words.len() - 1]), None);
        }
    }

    #[test]
    fn every_message_reads_as_it_was_written() {
        let (name, threads) = (*b"a longer name\0\0\0", &[[1, 2]; MAX_THREADS]);
        let (operation, moment) = (Operation::Panic, Moment::During);
        for message in [
            Message::Hello { is_instrumented: true },
            Message::Point {
                steps: 1,
                site: 2,
                intent: Intent::Exit,
                has_written: true,
                has_called: false,
                threads,
            },
            Message::Settle,
            Message::Panic,
            Message::Fact(Fact::MapsFile),
            Message::Trace(Trace {
                thread: 1,
                name,
                operation,
                moment,
                object: 2,
                frames: &[3, 4],
            }),
            Message::Repeats,
            Message::Waits(Waits {
                thread: 1,
                waiting: Waiting::Handler,
                frame: 2,
                other: Some(0),
            }),
            Message::Waits(Waits { thread: 1, waiting: Waiting::Time, frame: 2, other: None }),
            Message::Task(TaskChange {
                thread: 1,
                id: 2,
                header: 3,
                poll: 5,
                state: TaskState::SPAWNED,
            }),
            Message::Refused(Refusal::Kernel, 1),
            Message::Fault { file: name, line: 1 },
        ] {
            let mut words = Vec::new();
            message.encode(|part| words.extend(part));
            assert!(words.len() < MAX_WORDS);
            assert_eq!(Message::decode(&words), Some(message));
        }
    }

    #[test]
    fn other_words_are_no_message() {
        for words in [&[][..], &[99], &[0], &[8, 99, 0]] {
            assert_eq!(Message::decode(words), None, "{words:?}");
        }
    }
}
