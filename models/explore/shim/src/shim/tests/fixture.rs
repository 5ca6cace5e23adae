//! An execution whose runner is a queue of orders.

use std::fs::File;
use std::mem;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixDatagram;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::shim::errno::{self, Result};
use crate::shim::linux::{Context, SigInfo};
use crate::shim::{sharing, sys, threads, trap, turns};
use crate::{
    LEARNT_BYTES, LEARNT_DESCRIPTOR, LINK_DESCRIPTOR, Message, ORDERS_DESCRIPTOR, Order, Turn,
};

/// The shim's state is static, so its tests take turns.
static LOCK: Mutex<()> = Mutex::new(());

pub struct Execution {
    runner: UnixDatagram,
    _lock: MutexGuard<'static, ()>,
}

impl Execution {
    /// Starts at time 0, in a turn of the main thread's that lasts until it blocks.
    pub fn start() -> Self {
        let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // Unlike a pipe, it keeps the orders of a queue apart.
        let (runner, shim) = UnixDatagram::pair().unwrap();
        // A test that runs out of orders then fails, and does not hang.
        [&runner, &shim].iter().for_each(|socket| socket.set_nonblocking(true).unwrap());
        // SAFETY: the file is new, and only the shim uses the three high descriptors.
        unsafe {
            let learnt = File::from_raw_fd(libc::memfd_create(c"learnt".as_ptr(), 0));
            learnt.set_len(LEARNT_BYTES as u64).unwrap();
            assert_eq!(libc::dup2(learnt.as_raw_fd(), LEARNT_DESCRIPTOR), LEARNT_DESCRIPTOR);
            for number in [LINK_DESCRIPTOR, ORDERS_DESCRIPTOR] {
                assert_eq!(libc::dup2(shim.as_raw_fd(), number), number);
            }
        }
        let execution = Self { runner, _lock };
        sharing::init();
        threads::clear();
        execution.will_run(0, 0);
        threads::add(0).thread().tid.set(sys::gettid());
        turns::init();
        execution.next_point();
        execution
    }

    /// Queues the order that gives this thread a turn at this time.
    pub fn will_run(&self, thread: usize, now: u64) {
        let turn = Turn {
            thread,
            now,
            steps: u64::MAX,
            stops_at_points: false,
            spare_points: 0,
            is_alone: false,
            skips_old_sites: false,
            stops_at: None,
            stops_after_writing: false,
        };
        let mut bytes = Vec::new();
        Order::Run(turn).encode(|words| bytes.extend(words.iter().flat_map(|w| w.to_ne_bytes())));
        self.runner.send(&bytes).unwrap();
    }

    /// The threads and their deadlines in the oldest point that has not been read.
    pub fn next_point(&self) -> Vec<[u64; 2]> {
        let mut bytes = [0; 256];
        let length = self.runner.recv(&mut bytes).expect("the shim has sent a point");
        let words = bytes[8..length].as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        match Message::decode(&words.collect::<Vec<_>>()) {
            Some(Message::Point { threads, .. }) => threads.to_vec(),
            other => panic!("{other:?}"),
        }
    }

    /// Hands the shim a system call, as the kernel does when it traps one.
    ///
    /// # Safety
    ///
    /// The arguments must be valid for that call.
    pub unsafe fn trap(&self, number: u32, arguments: &[usize]) -> Result {
        let mut all = [0; 6];
        all[..arguments.len()].copy_from_slice(arguments);
        // SAFETY: a context consists of numbers.
        let mut context: Context = unsafe { mem::zeroed() };
        [context.rdi, context.rsi, context.rdx, context.r10, context.r8, context.r9] = all;
        (context.rax, context.mask) = (number as usize, threads::current().mask.get());
        // SAFETY: the caller vouches for the call.
        unsafe { trap::trapped(libc::SIGSYS, &SigInfo::EMPTY, &mut context) };
        errno::decode(context.rax)
    }
}
