//! The datagrams between the runtime and the controller. Each is a list of 64-bit words.

use core::ffi::CStr;

/// The runtime takes control only if this is set.
pub const VARIABLE: &CStr = c"CURFEW_EXPLORE";
/// The socket to the controller. It is high, so the program's own descriptors have their usual numbers.
pub const LINK_DESCRIPTOR: i32 = 250;
/// A file in which the runtime keeps what it learns, from one execution to the next.
pub const LEARNT_DESCRIPTOR: i32 = 251;
/// The size of that file.
pub const LEARNT_BYTES: usize = 1 << 15;
/// What one step takes of the program's own time. An atomic operation is two steps.
pub const STEP_NANOS: u64 = 50;
/// How many threads, signal handlers and timers one execution may start.
pub const MOST_THREADS: usize = 4096;
/// No datagram is longer.
pub const MOST_WORDS: usize = 2 * MOST_THREADS + 8;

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
    /// Why the runtime gives an execution up.
    Refusal {
        /// It makes the system call of this number.
        Call,
        /// It makes the futex operation of this number.
        FutexOperation,
        /// It starts more than [`MOST_THREADS`].
        TooManyThreads,
        /// It starts a thread, but not through `pthread_create`.
        ForeignThread,
        /// Its main thread ends and leaves the others running.
        MainThreadEnds,
        /// The kernel does not dispatch system calls to us, or keeps its clock from us.
        Kernel,
    }
}

numbered! {
    /// What a thread that gives way would do next.
    Intent {
        /// Nothing of note.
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
        /// One that changes its object.
        Write,
        /// A system call, whose number is the object.
        Call,
        /// It begins to run.
        Begin,
        /// It begins the handler of the signal whose number is the object.
        Handle,
        /// It begins to unwind.
        Panic,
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
        /// Nothing does.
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

/// A set of system calls, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSet([u64; 8]);

impl CallSet {
    /// No call.
    pub const EMPTY: Self = Self([0; 8]);

    /// Adds a call.
    pub fn insert(&mut self, call: usize) {
        self.0[call / 64] |= 1 << (call % 64);
    }

    /// Whether it has this call.
    pub fn contains(&self, call: usize) -> bool {
        self.0.get(call / 64).is_some_and(|word| word >> (call % 64) & 1 == 1)
    }
}

/// How an execution is to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    /// Decides its random bytes.
    pub seed: u64,
    /// What its wall clock shows at first, in seconds.
    pub wall_time: u64,
    /// Whether to send [`Message::Trace`].
    pub is_traced: bool,
    /// The calls that never block, and that no other thread can notice.
    pub unseen_calls: CallSet,
    /// The calls that never block, and that others can notice.
    pub seen_calls: CallSet,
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
    /// How many atomic operations among those it passes first.
    pub spare_points: u64,
    /// Whether it asks after each write.
    pub stops_after_writing: bool,
}

/// From the controller to the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Begin the execution.
    Start(Start),
    /// Release a thread.
    Run(Turn),
    /// Something may have happened outside, such as a signal. Look, and say again who can move.
    Look,
    /// Send [`Message::Waits`] for each thread, and then look.
    Explain,
}

impl Order {
    /// Hands its words to `write`, in parts.
    pub fn encode(&self, mut write: impl FnMut(&[u64])) {
        match *self {
            Self::Start(Start { seed, wall_time, is_traced, unseen_calls, seen_calls }) => {
                write(&[0, seed, wall_time, is_traced.into()]);
                write(&unseen_calls.0);
                write(&seen_calls.0);
            }
            Self::Run(turn) => {
                write(&[1, turn.thread as u64, turn.now, turn.steps, turn.spare_points]);
                write(&[turn.stops_at_points.into(), turn.stops_after_writing.into()]);
            }
            Self::Look => write(&[2]),
            Self::Explain => write(&[3]),
        }
    }

    /// Reads what [`encode`](Self::encode) wrote.
    pub fn decode(words: &[u64]) -> Option<Self> {
        Some(match *words {
            [0, seed, wall_time, is_traced, ref sets @ ..] => Self::Start(Start {
                seed,
                wall_time,
                is_traced: is_traced != 0,
                unseen_calls: CallSet(*sets.first_chunk()?),
                seen_calls: CallSet(*sets.last_chunk()?),
            }),
            [1, thread, now, steps, spare_points, at_points, after_writing] => Self::Run(Turn {
                thread: thread as usize,
                now,
                steps,
                stops_at_points: at_points != 0,
                spare_points,
                stops_after_writing: after_writing != 0,
            }),
            [2] => Self::Look,
            [3] => Self::Explain,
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
    /// How far it is with that.
    pub moment: Moment,
    /// An atomic's address, or as the operation says.
    pub object: u64,
    /// Return addresses in the executable, from the innermost on.
    pub frames: &'a [u64],
}

/// From the runtime to the controller.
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
        /// Stands for the place in the code.
        site: u64,
        /// That of the thread which ran last.
        intent: Intent,
        /// Whether anything was written since the last point.
        has_written: bool,
        /// Each thread that can move, with 0, and each that waits with a limit, with that time.
        threads: &'a [[u64; 2]],
    },
    /// A child process may be running. It waits for [`Order::Look`].
    Settle,
    /// A thread of the program's panics.
    Panic,
    /// A step of a traced execution.
    Trace(Trace<'a>),
    /// Steps that a loop repeats are left out of the trace.
    Repeats,
    /// Why a thread stands still.
    Waits {
        /// The thread.
        thread: usize,
        /// What it waits for.
        waiting: Waiting,
        /// The thread that it joins, the handler on top of it, or the last to take its futex.
        other: Option<usize>,
    },
    /// It cannot control the execution, and waits to be killed.
    Refused(Refusal, u64),
    /// The runtime itself has panicked, and waits to be killed.
    Fault {
        /// The name of its source file, padded with zeros.
        file: [u8; 16],
        /// The line in that.
        line: u32,
    },
}

impl<'a> Message<'a> {
    /// Hands its words to `write`, in parts.
    pub fn encode(&self, mut write: impl FnMut(&[u64])) {
        match *self {
            Self::Hello { is_instrumented } => write(&[0, is_instrumented.into()]),
            Self::Point { steps, site, intent, has_written, threads } => {
                write(&[2, steps, site, intent as u64, has_written.into()]);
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
            Self::Repeats => write(&[6]),
            Self::Waits { thread, waiting, other } => {
                write(&[7, thread as u64, waiting as u64]);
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
            [2, steps, site, intent, has_written, ref threads @ ..] => Self::Point {
                steps,
                site,
                intent: Intent::decode(intent)?,
                has_written: has_written != 0,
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
            [7, thread, waiting, ref other @ ..] => Self::Waits {
                thread: thread as usize,
                waiting: Waiting::decode(waiting)?,
                other: other.first().map(|&other| other as usize),
            },
            [8, refusal, detail] => Self::Refused(Refusal::decode(refusal)?, detail),
            _ => return None,
        })
    }
}
