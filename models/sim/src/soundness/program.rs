//! Small programs over all the primitives.

use proptest::collection::vec;
use proptest::prelude::*;

/// The first thread is `main`. It starts the others, and exits when it has done its own operations.
pub type Threads = Vec<Vec<Op>>;

/// Each thread has a number, into which it mixes all that it finds out, and which it hands on in
/// all that it writes. A `usize` says which of two objects is meant.
#[derive(Clone, Debug)]
pub enum Op {
    Record,
    /// Skips the next operation if the number is even.
    SkipIfEven,
    Pick,
    Exit,
    Load(usize),
    Store(usize),
    FetchAdd(usize),
    ExchangeWeak(usize),
    /// Polls an atomic until it is not 0.
    Poll(usize),
    /// Polls a flag that a thread of its own sets, and finds out whether that took 5 to 39 rounds.
    /// Neither the first few rounds nor very many more show that they are counted.
    CountRounds(Counter),
    Lock(usize),
    TryLock(usize),
    /// Takes one mutex, and then the other.
    LockBoth(usize),
    Poison(usize),
    Read,
    Write,
    Wait,
    WaitTimeout,
    NotifyOne,
    NotifyAll,
    CurfewLock,
    ParkingLotLock,
    ParkingLotWait,
    ParkingLotNotify,
    Send,
    TrySend,
    DropSender,
    Receive,
    TryReceive,
    ReceiveTimeout,
    Once,
    SetOnce,
    GetOnce,
    Barrier,
    /// Drops the thread's share of a value whose destructor records.
    DropShare,
    CountShares,
    Sleep,
    Park,
    UnparkMain,
    ThreadLocal,
    /// Starts a thread with a copy of the number.
    Spawn(Vec<Op>),
    /// Joins the thread that this one started last.
    Join,
    Scope(Vec<Op>),
}

/// Where a loop counts its rounds.
#[derive(Clone, Copy, Debug)]
pub enum Counter {
    /// Under a mutex, whose own bytes do not change.
    Heap,
    Capture,
    ThreadLocal,
}

impl Counter {
    pub const ALL: [Self; 3] = [Self::Heap, Self::Capture, Self::ThreadLocal];
}

#[derive(Clone, Debug)]
pub struct Program {
    pub threads: Threads,
    /// `main` alone has the channel's receiver, and each thread a sender. This is its bound.
    pub bound: Option<usize>,
}

/// Programs are interesting if their threads meet, so each uses a few families of operations.
const FAMILIES: usize = 9;

fn of_family(family: usize) -> BoxedStrategy<Op> {
    use Op::*;
    let which = || prop_oneof![3 => Just(0), 1 => Just(1)];
    let one_of = |ops: &[Op]| proptest::sample::select(ops.to_vec()).boxed();
    match family {
        0 => prop_oneof![
            3 => which().prop_map(Load),
            3 => which().prop_map(Store),
            3 => which().prop_map(FetchAdd),
            1 => which().prop_map(ExchangeWeak),
        ]
        .boxed(),
        1 => prop_oneof![
            5 => which().prop_map(Lock),
            2 => which().prop_map(TryLock),
            2 => (0..2usize).prop_map(LockBoth),
            1 => which().prop_map(Poison),
        ]
        .boxed(),
        2 => one_of(&[Read, Write, CurfewLock, CurfewLock]),
        3 => one_of(&[Wait, WaitTimeout, NotifyOne, NotifyAll, Lock(0)]),
        4 => one_of(&[ParkingLotLock, ParkingLotWait, ParkingLotNotify]),
        5 => one_of(&[Send, Send, TrySend, DropSender, Receive, TryReceive, ReceiveTimeout]),
        6 => one_of(&[Once, SetOnce, GetOnce, Barrier]),
        7 => one_of(&[DropShare, DropShare, CountShares, Park, UnparkMain, ThreadLocal]),
        _ => one_of(&[Pick, Pick, Sleep, Store(0), Store(0), Poll(0)]),
    }
}

pub fn programs() -> impl Strategy<Value = Program> {
    let ops = |families: (usize, usize)| {
        let plain = move || {
            prop_oneof![
                5 => of_family(families.0),
                4 => of_family(families.1),
                3 => Just(Op::Record),
            ]
        };
        prop_oneof![
            24 => plain(),
            1 => Just(Op::SkipIfEven),
            1 => Just(Op::Exit),
            2 => Just(Op::Join),
            2 => vec(plain(), 1..=2).prop_map(Op::Spawn),
            1 => vec(plain(), 1).prop_map(Op::Scope),
        ]
    };
    let threads = (0..FAMILIES, 0..FAMILIES).prop_flat_map(move |families| {
        prop_oneof![3 => vec(vec(ops(families), 1..=3), 2), 2 => vec(vec(ops(families), 1..=2), 3)]
    });
    (threads, proptest::option::of(0..2usize))
        .prop_map(|(threads, bound)| Program { threads, bound })
}

/// A shape that the generator seldom hits: a lock hands on what a race decided.
pub fn relay() -> Program {
    use Op::*;
    Program {
        threads: vec![vec![Store(0), CurfewLock, Record], vec![Load(0), CurfewLock]],
        bound: None,
    }
}

impl Program {
    /// The same program, but `main` begins with a loop that counts.
    pub fn counting(mut self, counter: Counter) -> Self {
        self.threads[0].insert(0, Op::CountRounds(counter));
        self
    }

    pub fn uses(&self, is_it: fn(&Op) -> bool) -> bool {
        fn any(ops: &[Op], is_it: fn(&Op) -> bool) -> bool {
            ops.iter().any(|op| match op {
                Op::Spawn(inner) | Op::Scope(inner) => any(inner, is_it),
                _ => is_it(op),
            })
        }
        self.threads.iter().any(|ops| any(ops, is_it))
    }
}
