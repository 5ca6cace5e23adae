//! The first process of an instance. It starts the others, has the guard answer their system calls,
//! and outlives them all.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, dup2_stdin, setsid};

use super::channel::{Channel, Received, retry};
use super::confine::Rules;
use super::failed;
use super::guard::{Guard, Listener};
use super::launch::Launcher;
use super::mounts::Stage;
use super::protocol::{Begin, Launch, Request, Role, Setup};
use crate::proc;

const LAST_PID: &str = "/proc/sys/kernel/ns_last_pid";
/// A process may have forked just as it was killed.
const KILL_AGAIN_AFTER: Duration = Duration::from_millis(10);

struct Init<'a> {
    setup: &'a Setup,
    guard: Guard<'a>,
    /// One for each process that the controller has started, and its descendants.
    listeners: Vec<Listener>,
    /// Where to write the status of each such process.
    running: HashMap<Pid, File>,
    deaths: SignalFd,
    deadline: Option<Instant>,
    /// Decides the next process id in a namespace of init's own.
    last_pid: Option<File>,
}

pub(super) fn run(setup: &Setup, stage: Option<&Stage>, begin: &Begin, channel: Channel) -> ! {
    // An error of the channel means that the controller is gone, so nobody is left to tell.
    let _ = match Init::new(setup, stage, begin) {
        Ok(mut init) => {
            let served = channel.answer(Ok(())).and_then(|()| init.serve(&channel));
            init.kill_all();
            served
        }
        Err(error) => channel.answer::<()>(Err(error)),
    };
    // SAFETY: it ends the process, and runs none of the handlers that belong to the keeper.
    unsafe { libc::_exit(0) }
}

impl<'a> Init<'a> {
    fn new(setup: &'a Setup, stage: Option<&Stage>, begin: &Begin) -> io::Result<Self> {
        // The keeper's socket is its standard input, and has to close with the keeper.
        dup2_stdin(File::open("/dev/null")?)?;
        // The user's terminal is then out of reach, and so are signals to curfew's group.
        setsid()?;
        prctl::set_child_subreaper(true)?;
        let child_ends = SigSet::from(Signal::SIGCHLD);
        child_ends.thread_block()?;
        let deaths =
            SignalFd::with_flags(&child_ends, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
        // The guard takes its look at the machine before that is hidden.
        let mut guard = Guard::new(setup, begin.date)?;
        // A write to it counts for the namespace of the writer.
        let last_pid = stage.and_then(|_| File::options().write(true).open(LAST_PID).ok());
        if let Some(stage) = stage {
            guard.watch_space(stage.enter(setup)?);
        }
        let deadline = begin.deadline();
        Ok(Self {
            setup,
            guard,
            listeners: Vec::new(),
            running: HashMap::new(),
            deaths,
            deadline,
            last_pid,
        })
    }

    fn serve(&mut self, channel: &Channel) -> io::Result<()> {
        loop {
            self.await_input(channel.as_fd())?;
            let Received { message, descriptors, .. } = channel.receive()?;
            match message {
                Request::Spawn(launch) => match self.spawn(launch, descriptors) {
                    Ok(pid) if Pid::this().as_raw() == 1 => {
                        channel.send_naming(&Ok::<_, ()>(pid.as_raw()), pid)?;
                    }
                    result => channel.answer(result.map(Pid::as_raw))?,
                },
                Request::Listen => {
                    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                    self.guard.note_controllers_socket(&socket)?;
                    channel.send(&Ok::<_, ()>(()), &[socket.as_fd()])?;
                }
                Request::Signal { process, signal } => {
                    channel.answer(self.signal(Pid::from_raw(process), signal))?;
                }
                Request::NoteSignal => {
                    self.guard.note_signal();
                    channel.answer(Ok(()))?;
                }
                Request::HasFixedAddress => channel.answer(Ok(self.guard.has_fixed_address()))?,
                Request::CountListeners(role) => channel.answer(Ok(self.guard.listeners(role)))?,
                Request::SetTime(time) => {
                    self.guard.set_time(time);
                    channel.answer(Ok(()))?;
                }
                Request::HasCalledOut => channel.answer(Ok(self.guard.has_called_out()))?,
                Request::KillAll => {
                    self.kill_all();
                    channel.answer(Ok(()))?;
                }
                Request::Finish => {
                    self.kill_all();
                    // Making namespaces costs more than a small program's whole execution.
                    let is_reusable = self.guard.has_seen_no_trace() && self.restart_pids();
                    channel.answer(Ok((self.guard.finish(), is_reusable)))?;
                    if !is_reusable {
                        return Ok(());
                    }
                    let begin: Begin = channel.receive()?.message;
                    self.deadline = begin.deadline();
                    channel.answer(self.guard.restart(begin.date))?;
                }
            }
            // A process may have ended while its launcher was the one to be told.
            self.reap(libc::WNOHANG);
        }
    }

    /// Answers system calls, reaps children and keeps the deadline, until `source` can be read.
    fn await_input(&mut self, source: BorrowedFd) -> io::Result<()> {
        loop {
            let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
            let mut left = left.filter(|_| !self.running.is_empty());
            if left == Some(Duration::ZERO) {
                // Waiting here for a traced process would keep its tracer from an answer for good.
                self.guard.note_out_of_time();
                kill_descendants();
                left = Some(KILL_AGAIN_AFTER);
            }
            let limit = left.map_or(PollTimeout::NONE, |left| {
                (left + Duration::from_millis(1)).try_into().unwrap_or(PollTimeout::MAX)
            });
            let listeners = self.listeners.iter().map(AsFd::as_fd);
            let all = [source, self.deaths.as_fd()].into_iter().chain(listeners);
            let mut all: Vec<_> = all.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
            retry(|| poll(&mut all, limit))?;
            let events: Vec<_> =
                all.iter().map(|fd| fd.revents().unwrap_or(PollFlags::all())).collect();
            let mut of_listeners = events[2..].iter();
            self.listeners.retain(|listener| match of_listeners.next() {
                Some(events) if events.contains(PollFlags::POLLIN) => {
                    self.guard.answer(listener);
                    true
                }
                events => events.is_none_or(PollFlags::is_empty),
            });
            if !events[1].is_empty() {
                self.deaths.read_signal()?;
                self.reap(libc::WNOHANG);
            }
            if !events[0].is_empty() {
                return Ok(());
            }
        }
    }

    /// A filter or a Landlock domain cannot be left, so a thread takes them on and starts the process.
    fn spawn(&mut self, launch: Launch, mut descriptors: Vec<OwnedFd>) -> io::Result<Pid> {
        let status_pipe = descriptors.remove(0);
        let (role, name) = (launch.role, launch.program.to_string_lossy().into_owned());
        let is_traced = launch.tracing.is_some();
        let launcher = Launcher::new(launch, descriptors)?;
        let rules = Rules::new(self.setup, role);
        let (send_listener, listener) = mpsc::channel();
        let (send_child, child) = mpsc::channel();
        let (is_done, done) = io::pipe()?;
        // It is not joined, since the C library may open a file as the thread ends.
        thread::Builder::new().spawn(move || {
            let listener = SigSet::empty().thread_set_mask().map_err(Into::into);
            let listener = listener.and_then(|()| rules.restrict_this_thread());
            let is_confined = listener.is_ok();
            _ = send_listener.send(listener);
            let mut done = Some(done);
            if is_confined {
                _ = send_child.send(launcher.start(&mut done));
            }
        })?;
        self.listeners.push(listener.recv().map_err(io::Error::other)??);
        // The child must not be reaped before its id is known.
        let mut ready = [is_done.as_fd(), self.listeners[self.listeners.len() - 1].as_fd()]
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        while retry(|| poll(&mut ready, PollTimeout::NONE)).map(|_| ready[0].any())? != Some(true) {
            self.guard.answer(&self.listeners[self.listeners.len() - 1]);
        }
        let pid = child.recv().map_err(io::Error::other)?.map_err(failed(format!("run {name}")))?;
        self.running.insert(pid, status_pipe.into());
        if role == Role::Program && !is_traced {
            self.guard.note_program(pid);
        }
        Ok(pid)
    }

    fn signal(&mut self, process: Pid, signal: i32) -> io::Result<()> {
        self.guard.note_signal();
        if self.running.contains_key(&process) {
            kill(process, Signal::try_from(signal)?)?;
        }
        Ok(())
    }

    /// A program may print its id, so every execution has to get the same. Says whether it will.
    fn restart_pids(&self) -> bool {
        let is_alone = proc::threads(Pid::this()).count() == 1;
        is_alone && self.last_pid.as_ref().is_some_and(|file| file.write_at(b"1", 0).is_ok())
    }

    /// Reaps one child, and then any others that have ended. Says whether there are children left.
    fn reap(&mut self, mut flags: i32) -> bool {
        loop {
            let mut status = 0;
            // SAFETY: it writes only the status.
            let child = unsafe { libc::waitpid(-1, &mut status, flags | libc::__WALL) };
            if child <= 0 {
                return child == 0;
            }
            if let Some(mut pipe) = self.running.remove(&Pid::from_raw(child)) {
                // The controller may have lost interest.
                let _ = pipe.write_all(&status.to_ne_bytes());
            }
            flags = libc::WNOHANG;
        }
    }

    /// Each death hands the orphans to this process, so it goes on until it has no child.
    fn kill_all(&mut self) {
        while self.reap(libc::WNOHANG) {
            kill_descendants();
            self.reap(0);
        }
    }
}

fn kill_descendants() {
    // It fails only if the process has just ended.
    proc::family(Pid::this()).into_iter().skip(1).for_each(|it| _ = kill(it, Signal::SIGKILL));
}
