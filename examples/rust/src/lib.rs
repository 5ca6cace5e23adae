//! A small runtime with threads, hooks, `exit` and `halt`, in the `curfew` dialect.
//!
//! One mutex guards all state. Comments name the rule that a line upholds.

use std::sync::{Condvar, Mutex, MutexGuard};

/// A thread, by its index among those that the runtime was made with.
pub type Thread = usize;

/// What a thread does, and whether the process ends without waiting for it.
pub struct Body {
    /// Its code.
    pub run: Box<dyn Fn(&'static Runtime) + Send + Sync>,
    /// Whether it is a daemon.
    pub daemon: bool,
}

/// Why an operation did nothing.
#[derive(Clone, Copy, Debug)]
pub enum Refused {
    /// The thread has been started before.
    AlreadyStarted,
    /// Shutdown has begun.
    InProgress,
    /// The hook is alive.
    Running,
    /// The hook is registered already.
    Duplicate,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    New,
    Alive,
    Dead,
}

struct State {
    lives: Vec<Life>,
    hooks: Vec<Thread>,
    shutting_down: bool,
}

/// The threads, the hook registry and the shutdown sequence of a process.
pub struct Runtime {
    bodies: Vec<Body>,
    state: Mutex<State>,
    changed: Condvar,
}

impl Runtime {
    /// Starts `main`, and ends the process once every thread that is no daemon has ended.
    pub fn run(bodies: Vec<Body>, main: Thread) -> ! {
        let state =
            State { lives: vec![Life::New; bodies.len()], hooks: Vec::new(), shutting_down: false };
        let runtime = Self { bodies, state: Mutex::new(state), changed: Condvar::new() };
        let runtime: &'static Self = Box::leak(Box::new(runtime));
        runtime.start(main).expect("nothing has started it");
        let keeps_alive = |(life, body): (&Life, &Body)| *life == Life::Alive && !body.daemon;
        // natural-end
        runtime.wait_while(|state| state.lives.iter().zip(&runtime.bodies).any(keeps_alive));
        runtime.exit(0)
    }

    /// Runs a thread's body on a new thread.
    pub fn start(&'static self, thread: Thread) -> Result<(), Refused> {
        let mut state = self.state();
        if state.lives[thread] != Life::New {
            return Err(Refused::AlreadyStarted); // start-once
        }
        state.lives[thread] = Life::Alive;
        std::thread::spawn(move || {
            (self.bodies[thread].run)(self);
            self.state().lives[thread] = Life::Dead;
            self.changed.notify_all();
        });
        Ok(())
    }

    /// Whether a thread has started and not ended.
    pub fn is_alive(&self, thread: Thread) -> bool {
        self.state().lives[thread] == Life::Alive
    }

    /// Waits until a thread is not alive.
    pub fn join(&self, thread: Thread) {
        self.wait_while(|state| state.lives[thread] == Life::Alive); // join-waits
    }

    /// Registers a hook.
    pub fn add(&self, hook: Thread) -> Result<(), Refused> {
        let mut state = self.open_registry()?;
        if state.lives[hook] == Life::Alive {
            return Err(Refused::Running); // add-checks
        }
        if state.hooks.contains(&hook) {
            return Err(Refused::Duplicate);
        }
        state.hooks.push(hook);
        Ok(())
    }

    /// Withdraws a hook, and says whether it was registered.
    pub fn remove(&self, hook: Thread) -> Result<bool, Refused> {
        let mut state = self.open_registry()?;
        let was_registered = state.hooks.contains(&hook);
        state.hooks.retain(|&other| other != hook);
        Ok(was_registered)
    }

    /// Runs the hooks and ends the process, or blocks for ever if another thread is doing so.
    pub fn exit(&'static self, status: i32) -> ! {
        let Ok(mut state) = self.open_registry() else {
            loop {
                std::thread::park(); // later-exit-stalls
            }
        };
        state.shutting_down = true; // sequence-runs-once
        let hooks = std::mem::take(&mut state.hooks);
        drop(state);
        // hooks-concurrent: all are started before any is joined.
        for &hook in &hooks {
            let _ = self.start(hook); // started-hook
        }
        for &hook in &hooks {
            self.join(hook); // hooks-joined
        }
        self.halt(status)
    }

    /// Ends the process at once.
    pub fn halt(&self, status: i32) -> ! {
        std::process::exit(status)
    }

    fn open_registry(&self) -> Result<MutexGuard<'_, State>, Refused> {
        let state = self.state();
        if state.shutting_down { Err(Refused::InProgress) } else { Ok(state) } // closed-registry
    }

    fn wait_while(&self, condition: impl FnMut(&mut State) -> bool) {
        drop(self.changed.wait_while(self.state(), condition));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under the lock")
    }
}
