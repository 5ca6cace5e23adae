//! Runs a program. The one text is compiled twice, and only its imports differ.

/// The module around it imports the primitives, and supplies `Host`.
macro_rules! interpreter {
    () => {
        use std::cell::Cell;
        use std::panic;
        use std::time::Duration;

        use crate::soundness::program::{Counter, Op, Program};

        const SHORT: Duration = Duration::from_micros(50);

        thread_local!(static LOCAL: Cell<u32> = const { Cell::new(1) });
        thread_local!(static ROUNDS: Cell<u32> = const { Cell::new(0) });

        struct Shared {
            host: Host,
            atomics: [AtomicU32; 2],
            mutexes: [Mutex<u32>; 2],
            rw_lock: RwLock<u32>,
            condvar: Condvar,
            curfew_lock: Lock<u32>,
            parking_lot: (parking_lot::Mutex<u32>, parking_lot::Condvar),
            once: Once,
            cell: OnceLock<u32>,
            barrier: Barrier,
            main: thread::Thread,
        }

        /// Its destructor tells what its owners did to it.
        struct Share(&'static Shared, AtomicU32);

        impl Drop for Share {
            fn drop(&mut self) {
                self.0.host.record(format!("dropped {}", self.1.get_mut()));
            }
        }

        enum Sender {
            Unbounded(mpsc::Sender<u32>),
            Bounded(mpsc::SyncSender<u32>),
        }

        struct Runner {
            shared: &'static Shared,
            number: u32,
            share: Option<Arc<Share>>,
            sender: Option<Sender>,
            receiver: Option<mpsc::Receiver<u32>>,
            children: Vec<thread::JoinHandle<u32>>,
        }

        pub fn run(program: &Program, host: Host) {
            let shared: &'static Shared = Box::leak(Box::new(Shared {
                host,
                // Each pair is made at one place, which the engine has to tell apart.
                atomics: [0, 0].map(|first| AtomicU32::new(first)),
                mutexes: [1, 2].map(|first| Mutex::new(first)),
                rw_lock: RwLock::new(3),
                condvar: Condvar::new(),
                curfew_lock: Lock::new("lock", 4),
                parking_lot: (parking_lot::Mutex::new(5), parking_lot::Condvar::new()),
                once: Once::new(),
                cell: OnceLock::new(),
                barrier: Barrier::new(2),
                main: thread::current(),
            }));
            let mut main = Runner::new(shared, 1);
            // Their clones and drops are steps, so only a program that uses them has them.
            if program.uses(|op| matches!(op, Op::DropShare | Op::CountShares)) {
                main.share = Some(Arc::new(Share(shared, AtomicU32::new(0))));
            }
            if program.uses(|op| matches!(op, Op::Receive | Op::TryReceive | Op::ReceiveTimeout | Op::Send)) {
                let (sender, receiver) = match program.bound {
                    None => {
                        let (sender, receiver) = mpsc::channel();
                        (Sender::Unbounded(sender), receiver)
                    }
                    Some(bound) => {
                        let (sender, receiver) = mpsc::sync_channel(bound);
                        (Sender::Bounded(sender), receiver)
                    }
                };
                (main.sender, main.receiver) = (Some(sender), Some(receiver));
            }
            for (number, ops) in (2..).zip(&program.threads[1..]) {
                let mut other = Runner::new(shared, number);
                other.share = main.share.clone();
                other.sender = main.sender.as_ref().map(Sender::clone);
                main.start(other, ops);
            }
            main.perform_all(&program.threads[0]);
            shared.host.exit(main.number);
        }

        /// Calls `round` until another thread says to stop.
        fn poll_until_stopped(host: &Host, mut round: impl FnMut()) {
            let (stops, (end_round, await_rounds)) = (AtomicU32::new(0), host.pace());
            thread::scope(|scope| {
                scope.spawn(|| {
                    let _holds_loop = await_rounds();
                    stops.store(1, SeqCst);
                });
                while stops.load(SeqCst) == 0 {
                    round();
                    end_round();
                    thread::yield_now();
                }
            });
        }

        fn count_rounds(host: &Host, counter: Counter) -> u32 {
            match counter {
                Counter::Heap => {
                    let rounds = Mutex::new(Box::new(0));
                    poll_until_stopped(host, || **rounds.lock().unwrap() += 1);
                    *rounds.into_inner().unwrap()
                }
                Counter::Capture => {
                    let mut rounds = 0;
                    poll_until_stopped(host, || rounds += 1);
                    rounds
                }
                Counter::ThreadLocal => {
                    poll_until_stopped(host, || ROUNDS.set(ROUNDS.get() + 1));
                    ROUNDS.take()
                }
            }
        }

        impl Sender {
            fn clone(&self) -> Self {
                match self {
                    Self::Unbounded(sender) => Self::Unbounded(sender.clone()),
                    Self::Bounded(sender) => Self::Bounded(sender.clone()),
                }
            }
        }

        impl Runner {
            fn new(shared: &'static Shared, number: u32) -> Self {
                Self { shared, number, share: None, sender: None, receiver: None, children: Vec::new() }
            }

            fn start(&mut self, mut child: Self, ops: &[Op]) {
                let ops = ops.to_vec();
                self.children.push(thread::spawn(move || {
                    child.perform_all(&ops);
                    child.number
                }));
            }

            /// Takes `found` in, and gives the number afterwards.
            fn mix(&mut self, found: impl Into<u32>) -> u32 {
                self.number = (self.number * 7 + found.into()) % 251;
                self.number
            }

            fn exchange(&mut self, value: &mut u32) {
                *value = self.mix(*value);
            }

            fn perform_all(&mut self, ops: &[Op]) {
                let mut ops = ops.iter();
                while let Some(op) = ops.next() {
                    self.shared.host.dawdle();
                    if matches!(op, Op::SkipIfEven) && self.number.is_multiple_of(2) {
                        ops.next();
                    }
                    self.perform(op);
                }
            }

            fn lock(&mut self, which: usize) -> MutexGuard<'static, u32> {
                self.shared.mutexes[which].lock().unwrap_or_else(|poisoned| {
                    self.mix(100u32);
                    poisoned.into_inner()
                })
            }

            fn perform(&mut self, op: &Op) {
                let (shared, number) = (self.shared, self.number);
                match *op {
                    Op::Record => shared.host.record(number.to_string()),
                    Op::SkipIfEven => {}
                    Op::Pick => _ = self.mix(shared.host.pick()),
                    Op::Exit => shared.host.exit(number),
                    Op::Load(which) => _ = self.mix(shared.atomics[which].load(SeqCst)),
                    Op::Store(which) => shared.atomics[which].store(number, SeqCst),
                    Op::FetchAdd(which) => _ = self.mix(shared.atomics[which].fetch_add(number, SeqCst)),
                    Op::ExchangeWeak(which) => {
                        let result = shared.atomics[which].compare_exchange_weak(0, number, SeqCst, SeqCst);
                        self.mix(result.is_ok());
                    }
                    Op::Poll(which) => {
                        while shared.atomics[which].load(SeqCst) == 0 && shared.host.is_running() {
                            thread::yield_now();
                        }
                    }
                    Op::CountRounds(counter) => {
                        self.mix((5..40).contains(&count_rounds(&shared.host, counter)));
                    }
                    Op::Lock(which) => {
                        let mut guard = self.lock(which);
                        self.exchange(&mut guard);
                    }
                    Op::TryLock(which) => match shared.mutexes[which].try_lock() {
                        Ok(mut guard) => self.exchange(&mut guard),
                        Err(error) => _ = self.mix(matches!(error, TryLockError::WouldBlock)),
                    },
                    Op::LockBoth(which) => {
                        let _first = self.lock(which);
                        self.perform(&Op::Lock(1 - which));
                    }
                    Op::Poison(which) => {
                        let guard = self.lock(which);
                        _ = panic::catch_unwind(panic::AssertUnwindSafe(move || {
                            let _held = guard;
                            panic::resume_unwind(Box::new(()));
                        }));
                    }
                    Op::Read => _ = self.mix(*shared.rw_lock.read().unwrap()),
                    Op::Write => self.exchange(&mut shared.rw_lock.write().unwrap()),
                    Op::Wait => {
                        let guard = self.lock(0);
                        self.mix(shared.condvar.wait(guard).map_or(0, |guard| *guard));
                    }
                    Op::WaitTimeout => {
                        let guard = self.lock(0);
                        let result = shared.condvar.wait_timeout(guard, SHORT);
                        self.mix(result.is_ok_and(|(_, result)| result.timed_out()));
                    }
                    Op::NotifyOne => shared.condvar.notify_one(),
                    Op::NotifyAll => shared.condvar.notify_all(),
                    Op::CurfewLock => self.exchange(&mut shared.curfew_lock.lock()),
                    Op::ParkingLotLock => self.exchange(&mut shared.parking_lot.0.lock()),
                    Op::ParkingLotWait => {
                        let mut guard = shared.parking_lot.0.lock();
                        self.mix(shared.parking_lot.1.wait_for(&mut guard, SHORT).timed_out());
                    }
                    Op::ParkingLotNotify => _ = self.mix(shared.parking_lot.1.notify_one()),
                    Op::Send | Op::TrySend => {
                        let is_sent = match &self.sender {
                            Some(Sender::Bounded(sender)) if matches!(op, Op::TrySend) => {
                                sender.try_send(number).is_ok()
                            }
                            Some(Sender::Bounded(sender)) => sender.send(number).is_ok(),
                            Some(Sender::Unbounded(sender)) => sender.send(number).is_ok(),
                            None => false,
                        };
                        self.mix(is_sent);
                    }
                    Op::DropSender => self.sender = None,
                    Op::Receive | Op::TryReceive | Op::ReceiveTimeout => {
                        let Some(receiver) = &self.receiver else { return self.perform(&Op::Send) };
                        let found = match op {
                            Op::Receive => receiver.recv().unwrap_or(0),
                            Op::TryReceive => receiver.try_recv().unwrap_or_else(|error| error as u32),
                            _ => receiver.recv_timeout(SHORT).unwrap_or_else(|error| error as u32),
                        };
                        self.mix(found);
                    }
                    Op::Once => shared.once.call_once(|| shared.host.record(format!("once {number}"))),
                    Op::SetOnce => _ = self.mix(*shared.cell.get_or_init(|| number)),
                    Op::GetOnce => _ = self.mix(shared.cell.get().copied().unwrap_or(0)),
                    Op::Barrier => _ = self.mix(shared.barrier.wait().is_leader()),
                    Op::DropShare => {
                        if let Some(share) = self.share.take() {
                            share.1.store(number, SeqCst);
                        }
                    }
                    Op::CountShares => _ = self.mix(self.share.as_ref().map_or(0, Arc::strong_count) as u32),
                    Op::Sleep => thread::sleep(SHORT),
                    Op::Park => thread::park_timeout(SHORT),
                    Op::UnparkMain => shared.main.unpark(),
                    Op::ThreadLocal => _ = self.mix(LOCAL.replace(number)),
                    Op::Spawn(ref ops) => self.start(Self::new(shared, number + 10), ops),
                    Op::Join => {
                        if let Some(child) = self.children.pop() {
                            self.mix(child.join().unwrap());
                        }
                    }
                    Op::Scope(ref ops) => {
                        let mut borrowed = Self::new(shared, number + 20);
                        thread::scope(|scope| _ = scope.spawn(|| borrowed.perform_all(ops)));
                        self.mix(borrowed.number);
                    }
                }
            }
        }
    };
}

pub mod in_model {
    use curfew::platform::{End, Platform};

    use crate::sync::atomic::{AtomicU32, Ordering::SeqCst};
    use crate::sync::*;
    use crate::{Lock, Sim, parking_lot, thread, thread_local};

    pub struct Host;

    impl Host {
        fn record(&self, line: String) {
            crate::record(line);
        }

        fn exit(&self, number: u32) -> ! {
            Sim::exit(End::Status(number as i32))
        }

        fn pick(&self) -> u32 {
            Sim::pick(2) as u32
        }

        fn is_running(&self) -> bool {
            true
        }

        fn dawdle(&self) {}

        fn pace(&self) -> (impl Fn() + use<>, impl FnOnce() -> Option<()> + use<>) {
            (|| (), || None)
        }
    }

    interpreter!();
}

pub mod on_std {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
    use std::sync::*;
    use std::{thread, thread_local};

    use ::parking_lot;
    use curfew::Lock;

    /// A process inside this one. When it has ended, its threads go on, but count for nothing.
    pub struct Host {
        /// `None` once it has ended.
        pub lines: Mutex<Option<Vec<String>>>,
        pub ending: mpsc::Sender<(Vec<String>, u32)>,
    }

    impl Host {
        fn record(&self, line: String) {
            if let Some(lines) = &mut *self.lines.lock().unwrap() {
                lines.push(line);
            }
        }

        fn exit(&self, number: u32) {
            if let Some(lines) = self.lines.lock().unwrap().take() {
                self.ending.send((lines, number)).unwrap();
            }
        }

        fn pick(&self) -> u32 {
            fastrand::u32(..2)
        }

        fn is_running(&self) -> bool {
            self.lines.lock().unwrap().is_some()
        }

        /// Left to itself, the system would nearly always run the threads in the same order.
        fn dawdle(&self) {
            if fastrand::bool() {
                thread::sleep(Duration::from_micros(fastrand::u64(..100)));
            }
        }

        /// A loop calls the first after each round. The second holds its caller back for six rounds,
        /// as the system might, and then the loop until its result is dropped.
        fn pace(&self) -> (impl Fn() + use<>, impl FnOnce() -> mpsc::Receiver<()> + use<>) {
            let (sender, rounds) = mpsc::sync_channel(0);
            let await_rounds = move || {
                rounds.iter().take(6).for_each(drop);
                rounds
            };
            (move || _ = sender.send(()), await_rounds)
        }
    }

    interpreter!();
}
