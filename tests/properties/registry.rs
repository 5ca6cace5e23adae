//! The hook registry as a state machine, on real threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use curfew::{AddError, RemoveError, Runtime, Thread, ThreadState};
use proptest::prelude::*;

const THREADS: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Move {
    Add(usize),
    Remove(usize),
    Start(usize),
    Finish(usize),
    ShutDown,
}

struct Expected {
    states: [ThreadState; THREADS],
    registered: [bool; THREADS],
    closed: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Reply {
    None,
    Added(Result<(), AddError>),
    Removed(Result<bool, RemoveError>),
    Started(bool),
}

fn moves() -> impl Strategy<Value = Move> {
    prop_oneof![
        6 => (0..THREADS).prop_map(Move::Add),
        4 => (0..THREADS).prop_map(Move::Remove),
        2 => (0..THREADS).prop_map(Move::Start),
        2 => (0..THREADS).prop_map(Move::Finish),
        1 => Just(Move::ShutDown),
    ]
}

impl Expected {
    fn apply(&mut self, next: Move) -> Reply {
        let Self { states, registered, closed } = self;
        match next {
            Move::Add(_) if *closed => Reply::Added(Err(AddError::InProgress)),
            Move::Add(n) if states[n] == ThreadState::Alive => Reply::Added(Err(AddError::Running)),
            Move::Add(n) if registered[n] => Reply::Added(Err(AddError::Duplicate)),
            Move::Add(n) => {
                registered[n] = true;
                Reply::Added(Ok(()))
            }
            Move::Remove(_) if *closed => Reply::Removed(Err(RemoveError::InProgress)),
            Move::Remove(n) => Reply::Removed(Ok(std::mem::take(&mut registered[n]))),
            Move::Start(n) if states[n] != ThreadState::New => Reply::Started(false),
            Move::Start(n) => {
                states[n] = ThreadState::Alive;
                Reply::Started(true)
            }
            Move::Finish(n) => {
                if states[n] == ThreadState::Alive {
                    states[n] = ThreadState::Finished;
                }
                Reply::None
            }
            Move::ShutDown if *closed => Reply::None,
            Move::ShutDown => {
                *closed = true;
                let hooks = states.iter_mut().zip(registered).filter(|(_, is_hook)| **is_hook);
                hooks.for_each(|(state, _)| *state = ThreadState::Finished);
                Reply::None
            }
        }
    }
}

struct Real {
    runtime: Runtime,
    threads: [(Thread, Arc<Probe>); THREADS],
}

#[derive(Default)]
struct Probe {
    may_finish: OnceLock<()>,
    runs: AtomicUsize,
}

impl Real {
    fn new() -> Self {
        let runtime = Runtime::new();
        let threads = [(); THREADS].map(|()| {
            let probe = Arc::new(Probe::default());
            let inner = Arc::clone(&probe);
            let body = move || {
                inner.may_finish.wait();
                inner.runs.fetch_add(1, Ordering::Relaxed);
            };
            (runtime.thread("hook").build(body), probe)
        });
        Self { runtime, threads }
    }

    fn let_finish(&self, states: [ThreadState; THREADS]) {
        for ((_, probe), state) in self.threads.iter().zip(states) {
            if state == ThreadState::Finished {
                probe.may_finish.get_or_init(|| ());
            }
        }
    }

    fn apply(&self, next: Move) -> Reply {
        match next {
            Move::Add(n) => Reply::Added(self.threads[n].0.register()),
            Move::Remove(n) => Reply::Removed(self.threads[n].0.unregister()),
            Move::Start(n) => Reply::Started(self.threads[n].0.start().is_ok()),
            Move::Finish(n) => self.threads[n].0.join().map(|()| Reply::None).unwrap(),
            Move::ShutDown => {
                // The one way through the sequence that leaves the process alive.
                self.runtime.before_process_exit();
                Reply::None
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn the_registry_follows_its_state_machine(moves in prop::collection::vec(moves(), 1..30)) {
        let (states, registered) = ([ThreadState::New; THREADS], [false; THREADS]);
        let (mut expected, real) = (Expected { states, registered, closed: false }, Real::new());
        for next in moves {
            let reply = expected.apply(next);
            real.let_finish(expected.states);
            prop_assert_eq!(real.apply(next), reply);
            prop_assert_eq!(real.runtime.is_shutting_down(), expected.closed);
            for ((thread, probe), state) in real.threads.iter().zip(expected.states) {
                let runs = probe.runs.load(Ordering::Relaxed);
                prop_assert_eq!((thread.state(), runs), (state, (state == ThreadState::Finished).into()));
            }
        }
        real.let_finish([ThreadState::Finished; THREADS]);
    }
}
