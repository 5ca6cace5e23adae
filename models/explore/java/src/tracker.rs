//! Keeps the table of threads in step with what the JVM reports.

use std::fmt;
use std::time::Duration;

use curfew_jdwp::{
    Cause, Class, Error, Event, Frame, Location, Next, Object, Place, Thread, Value,
};

use crate::breakpoints::Breakpoints;
use crate::clock::{Clock, Wait};
use crate::jdk::{self, JdkBreakpoints, JdkEvent};
use crate::jvm::Jvm;
use crate::places::{Places, is_users};
use crate::refusal::{Refusal, Result};
use crate::scope::{Scope, jdk_prefixes};
use crate::services::Services;
use crate::setup::{Java, STEP_TIME};
use crate::threads::{State, Threads};
use crate::virtual_threads;

/// The thread on which the launcher waits for the others to end, and then runs the shutdown.
const LAST_THREAD: &str = "DestroyJavaVM";
/// The JVM's own threads that may run the program's code, after a collection.
const COLLECTORS: [&str; 5] =
    ["Finalizer", "Common-Cleaner", "Reference Handler", "Notification Thread", "Service Thread"];
/// A limit of a century is `Long.MAX_VALUE`, and means none.
const FOR_EVER: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
/// A step that has passed so many reports without a point ends at the next, so that every step ends.
const MAX_PASSES: u32 = 10_000;
/// The JVM's own threads, such as its compiler, come to rest well within this much processor time.
pub(crate) const TIME_TO_SETTLE: Duration = Duration::from_secs(20);
const LISTEN_MILLIS: u16 = 10;

pub(crate) struct Tracker<'a> {
    pub java: &'a Java,
    pub jvm: Jvm<'a>,
    pub clock: Clock,
    pub jdk: JdkBreakpoints,
    pub breakpoints: Breakpoints,
    /// It is known once the main class has been found.
    pub scope: Option<&'a Scope>,
    has_started_up: bool,
    pub places: Places,
    pub threads: Threads,
    services: Services,
    /// They run freely too.
    pollers: Vec<Thread>,
    /// The thread that runs, or ran last.
    pub current: usize,
    /// The program's own time.
    pub now: Duration,
    /// How often the current thread has been let through without a point in this step.
    passes: u32,
    /// Whether it has been released, and its step is not yet over.
    pub is_stepping: bool,
    pub uncaught: Vec<Exception>,
}

/// An exception that no code has caught.
pub(crate) struct Exception {
    pub thread: usize,
    pub class: String,
    /// The start of its first line.
    message: Option<String>,
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.class)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}

fn locations(frames: &[Frame]) -> Vec<Location> {
    frames.iter().map(|frame| frame.location).collect()
}

impl<'a> Tracker<'a> {
    pub fn new(java: &'a Java, mut jvm: Jvm<'a>, main: Thread) -> curfew_jdwp::Result<Self> {
        jvm.vm.report_threads()?;
        jvm.vm.report_contention()?;
        jvm.vm.report_ends_of_waits()?;
        let (clock, jdk) = (Clock::take(&mut jvm.vm)?, JdkBreakpoints::set(&mut jvm.vm)?);
        let (breakpoints, scope, has_started_up, places, services, current, now, passes, uncaught) =
            Default::default();
        let mut threads = Threads::default();
        threads.add(main, "main".into(), State::Ready);
        Ok(Self {
            java,
            jvm,
            clock,
            jdk,
            breakpoints,
            scope,
            has_started_up,
            places,
            threads,
            services,
            pollers: Vec::new(),
            current,
            now,
            passes,
            is_stepping: false,
            uncaught,
        })
    }

    /// Whether the signal can be sent. Until then the program has no breakpoints, and runs at full speed.
    pub fn has_started_up(&self) -> bool {
        self.has_started_up
    }

    pub fn begin_step(&mut self) {
        (self.now, self.passes) = (self.now + STEP_TIME, 0);
    }

    /// Where a thread has stopped last, innermost call first.
    pub fn stack_of(&mut self, thread: usize) -> Result<Vec<Place>> {
        Ok(self.places.of(&mut self.jvm.vm, &self.threads[thread].stack)?)
    }

    /// Takes events until no thread can move.
    pub fn settle(&mut self) -> Result {
        loop {
            match self.jvm.vm.next_if_any(TIME_TO_SETTLE)? {
                Next::Quiet if self.jvm.read_output()? => {}
                Next::Quiet => return Ok(()),
                Next::Busy => return Err(Refusal::NeverRests.into()),
                other => self.take(other)?,
            }
        }
    }

    /// Takes an event, if one comes in a moment of real time.
    pub fn listen(&mut self) -> Result {
        let next = self.jvm.vm.next_within(LISTEN_MILLIS)?;
        self.take(next)
    }

    pub fn take(&mut self, next: Next) -> Result {
        match next {
            Next::Event(event) => self.note(event),
            Next::Ended => Err(Error::Ended.into()),
            Next::Quiet | Next::Busy => Ok(()),
        }
    }

    /// Sets the program's breakpoints once what the signal waits for has come.
    pub fn look_at_output(&mut self) -> Result {
        self.jvm.read_output()?;
        let is_due = self.jvm.context.output.is_ready() && !self.has_started_up;
        if let (Some(scope), vm) = (self.scope.filter(|_| is_due), &mut self.jvm.vm) {
            self.has_started_up = true;
            self.jdk.clear(vm, JdkEvent::Wrote)?;
            let patterns: Vec<_> = jdk_prefixes().map(|prefix| format!("{prefix}*")).collect();
            vm.report_loading_except(&Vec::from_iter(patterns.iter().map(String::as_str)))?;
            let classes = vm.classes()?;
            self.breakpoints.add(vm, scope, &self.java.outline_cache, &classes)?;
        }
        Ok(())
    }

    pub fn look_at_mappings(&self) {
        self.java.mapped_files.look_at(self.jvm.process.pid(), &self.jvm.folder);
    }

    /// Finds out who owns each monitor that a thread wants. Only the current thread can have let go.
    pub fn look_at_monitors(&mut self) -> Result {
        let is_other = |owner| self.threads.number(owner).is_some_and(|it| it != self.current);
        let unknown = self.threads.iter().filter_map(|(number, thread)| match thread.state {
            State::Entering { monitor, owner } if !owner.is_some_and(is_other) => {
                Some((number, monitor))
            }
            _ => None,
        });
        for (number, monitor) in unknown.collect::<Vec<_>>() {
            let owner = virtual_threads::monitor_owner(self, monitor)?;
            self.threads[number].state = State::Entering { monitor, owner };
        }
        if !self.threads[self.current].is_ready() {
            self.threads.look_at_carriers();
        }
        Ok(())
    }

    fn note(&mut self, Event { thread, cause }: Event) -> Result {
        if self.threads.find(thread).is_some_and(|it| std::mem::take(&mut it.has_own_hold)) {
            // It reported just as it was held, so it has two holds.
            self.jvm.vm.release(thread)?;
        }
        if let Cause::Loaded(class) = cause {
            self.note_class(class)?;
            return self.let_go(thread);
        }
        let Some(number) = self.threads.number(thread) else {
            return self.note_service(thread, &cause);
        };
        let known = &mut self.threads[number];
        match cause {
            Cause::Started if known.state == State::Starting => known.state = State::Ready,
            Cause::Ended => known.stop(State::Ended, None, Vec::new()),
            Cause::Gate(at) => {
                known.reports_return = false;
                self.note_breakpoint(number, at)?;
            }
            Cause::Returned => {
                known.reports_return = false;
                known.state = State::Ready;
            }
            Cause::Waited(monitor) if known.state == State::Waiting(monitor) => {
                (known.state, known.until) = (State::Entering { monitor, owner: None }, None);
            }
            Cause::Contends(monitor) | Cause::Waited(monitor) => {
                let stack = locations(&self.jvm.vm.frames(thread)?);
                known.stop(State::Entering { monitor, owner: None }, None, stack);
            }
            _ => self.let_go(thread)?,
        }
        Ok(())
    }

    fn note_class(&mut self, class: Class) -> Result {
        self.jdk.add(&mut self.jvm.vm, &class)?;
        if let Some(scope) = self.scope.filter(|_| self.has_started_up) {
            self.breakpoints.add(&mut self.jvm.vm, scope, &self.java.outline_cache, &[class])?;
        }
        Ok(())
    }

    /// The class has lost its breakpoints, and its instructions may have moved.
    fn note_redefinition(&mut self, class: Object) -> Result {
        let id = self.jvm.vm.class_behind(class)?;
        self.jvm.vm.forget_code(id)?;
        self.jdk.forget(id);
        self.breakpoints.forget(id);
        self.places.forget(id);
        let name = self.jvm.vm.class_name(id)?.to_owned();
        self.java.outline_cache.distrust(&name);
        self.note_class(Class { id, name })
    }

    /// Releases a thread after a report that is no point.
    fn let_go(&mut self, thread: Thread) -> Result {
        if let Some(known) = self.threads.find(thread).filter(|m| m.state == State::Computing) {
            known.state = State::Ready;
            return Ok(());
        }
        Ok(self.jvm.vm.release(thread)?)
    }

    /// Releases a thread after a report that is no point, and that the program can make without end.
    fn pass(&mut self, number: usize, stack: Vec<Location>) -> Result {
        self.passes += 1;
        if self.passes < MAX_PASSES && self.threads[number].state == State::Running {
            return Ok(self.jvm.vm.release(self.threads[number].id)?);
        }
        self.threads[number].stop(State::Ready, None, stack);
        Ok(())
    }

    /// Lets the current thread go on if its socket is ready. Had the answer come a moment sooner, it
    /// would not have waited at all.
    pub fn pass_if_answered(&mut self) -> Result {
        let thread = &mut self.threads[self.current];
        if thread.state != State::AwaitsSocket || !std::mem::take(&mut thread.has_answer) {
            return Ok(());
        }
        thread.state = State::Running;
        if thread.until.take().is_some() {
            self.clock.undo_reading(&mut self.jvm.vm, thread.id)?;
        }
        let stack = thread.stack.clone();
        self.pass(self.current, stack)
    }

    fn note_service(&mut self, thread: Thread, cause: &Cause) -> Result {
        match *cause {
            Cause::Ended => return Ok(()),
            Cause::Started if self.jvm.vm.thread_name(thread)? == LAST_THREAD => {
                self.threads.add(thread, LAST_THREAD.into(), State::Native);
            }
            Cause::Gate(at) if self.clock.owns(at) => match self.read_wait(thread)?.0 {
                Wait::Parks(_) => return Ok(self.services.park(&mut self.jvm.vm, thread)?),
                Wait::Unparks(other) if self.pollers.contains(&thread) => {
                    self.threads.find(other).into_iter().for_each(|it| it.has_answer = true);
                }
                wait => self.note_effect(wait)?,
            },
            Cause::Gate(at)
                if !matches!(self.jdk.get(at), Some(JdkEvent::Wrote | JdkEvent::Mapped)) =>
            {
                let name = self.jvm.vm.thread_name(thread)?;
                let ends = matches!(self.jdk.get(at), Some(JdkEvent::Exits | JdkEvent::Halts));
                if ends || !COLLECTORS.contains(&&*name) {
                    return Err(Refusal::NativeThread(name, self.jvm.vm.place(at)?).into());
                }
            }
            _ => {}
        }
        Ok(self.jvm.vm.release(thread)?)
    }

    fn read_wait(&mut self, thread: Thread) -> Result<(Wait, Vec<Location>)> {
        let frames = self.jvm.vm.frames(thread)?;
        let wait = self.clock.read(&mut self.jvm.vm, frames[0])?;
        let wait = wait.ok_or_else(|| Error::Unsupported("a wait on null".into()))?;
        Ok((wait, locations(&frames[1..])))
    }

    /// What one thread does to the others.
    fn note_effect(&mut self, wait: Wait) -> Result {
        match wait {
            Wait::Unparks(other) => match self.threads.find(other) {
                Some(other) => other.unpark(),
                None => self.services.unpark(&mut self.jvm.vm, other)?,
            },
            Wait::Interrupts(other) => {
                if let Some(other) = self.threads.find(other) {
                    other.interrupt();
                }
            }
            Wait::Redefined(class) => self.note_redefinition(class)?,
            Wait::Starts(other) => {
                let name = self.jvm.vm.thread_name(other)?;
                if virtual_threads::is_poller(&mut self.jvm.vm, other, &name)? {
                    self.pollers.push(other);
                } else if !COLLECTORS.contains(&&*name) {
                    self.threads.add(other, name, State::Starting);
                }
            }
            Wait::StartsVirtual(other, carriers) => virtual_threads::add(self, other, carriers)?,
            _ => {}
        }
        Ok(())
    }

    fn note_breakpoint(&mut self, number: usize, at: Location) -> Result {
        if self.clock.owns(at) {
            return self.note_wait(number);
        }
        if let Some(event) = self.jdk.get(at) {
            return self.note_in_jdk(number, event, at);
        }
        self.threads[number].stop(State::Ready, None, vec![at]);
        Ok(self.breakpoints.visit(&mut self.jvm.vm, at)?)
    }

    fn note_wait(&mut self, number: usize) -> Result {
        let thread = self.threads[number].id;
        let (wait, stack) = self.read_wait(thread)?;
        let (state, limit) = match wait {
            Wait::Sleeps(limit) => (State::Sleeping, limit),
            Wait::Parks(limit)
                if self.threads[number].mount.is_some()
                    && virtual_threads::parks_for_socket(&mut self.jvm.vm, &stack)? =>
            {
                // It has an interrupt pending.
                self.threads[number].has_answer |= limit == Some(Duration::ZERO);
                (State::AwaitsSocket, limit)
            }
            Wait::Parks(limit) => (State::Parked, limit),
            Wait::Waits(limit, monitor) => (State::Waiting(monitor), limit),
            Wait::Polls(limit) => (State::Polling, limit),
            // Had the answer come a moment sooner, the thread would not have polled at all.
            Wait::Answered if self.is_stepping && number == self.current => {
                self.threads[number].stop(State::Running, None, stack.clone());
                return self.pass(number, stack);
            }
            Wait::Polled | Wait::Answered => (State::Ready, None),
            Wait::Unparks(_)
            | Wait::Interrupts(_)
            | Wait::Starts(_)
            | Wait::StartsVirtual(..)
            | Wait::Redefined(_) => {
                self.note_effect(wait)?;
                return self.pass(number, stack);
            }
        };
        let until =
            limit.filter(|limit| *limit < FOR_EVER).map(|limit| self.now.saturating_add(limit));
        self.threads[number].stop(state, until, stack);
        if matches!(state, State::Waiting(_) | State::Polling) {
            self.jvm.vm.release(thread)?;
        }
        Ok(())
    }

    fn note_in_jdk(&mut self, number: usize, event: JdkEvent, at: Location) -> Result {
        if event == JdkEvent::Wrote {
            self.look_at_output()?;
            return self.pass(number, vec![at]);
        }
        let frames = self.jvm.vm.frames(self.threads[number].id)?;
        let stack = locations(&frames);
        match event {
            JdkEvent::Launched => {
                let main_class = jdk::main_class(&mut self.jvm.vm, at)?;
                self.scope = Some(self.java.find_scope(&main_class));
            }
            JdkEvent::Exits | JdkEvent::Halts => {
                self.threads[number].status = self.jvm.vm.local(frames[0], 0, b'I')?.number();
            }
            JdkEvent::Uncaught | JdkEvent::PrintsTrace => {
                // Only the launcher's native code calls it with no frame beneath.
                if event == JdkEvent::Uncaught || frames.len() == 1 {
                    let slot = u16::from(event == JdkEvent::Uncaught);
                    if let Value::Object(exception) = self.jvm.vm.local(frames[0], slot, b'L')? {
                        self.note_uncaught(number, exception)?;
                    }
                }
                return self.pass(number, stack);
            }
            JdkEvent::Seeded(field) => {
                jdk::reseed(&mut self.jvm.vm, at, field, self.jvm.context.seed)?;
                return self.pass(number, stack);
            }
            JdkEvent::GathersEntropy => {
                jdk::skip_entropy(&mut self.jvm.vm, self.threads[number].id)?;
                return self.pass(number, stack);
            }
            JdkEvent::Mapped => {
                self.look_at_mappings();
                return self.pass(number, stack);
            }
            JdkEvent::TakesHooks => {
                jdk::order_hooks(&mut self.jvm.vm, at, self.jvm.context.seed)?;
                return self.pass(number, stack);
            }
            JdkEvent::NeedsCarriers => {
                let place = self.places.of(&mut self.jvm.vm, &stack)?.into_iter().find(is_users);
                return Err(Refusal::OwnCarriers(place).into());
            }
            _ => {}
        }
        self.threads[number].stop(State::Ready, None, stack);
        Ok(())
    }

    fn note_uncaught(&mut self, number: usize, exception: Object) -> Result {
        let vm = &mut self.jvm.vm;
        let class = vm.class_of(exception)?;
        let class = vm.class_name(class)?.to_owned();
        let message = vm.field(exception, "detailMessage")?.and_then(Value::object);
        let message = message.map(|message| vm.text(message)).transpose()?;
        let message =
            message.map(|text| text.lines().next().unwrap_or_default().chars().take(200).collect());
        self.uncaught.push(Exception { thread: number, class, message });
        Ok(())
    }

    /// The current thread has blocked without a report.
    pub fn note_native(&mut self) -> Result {
        let known = &mut self.threads[self.current];
        self.jvm.vm.hold(known.id)?;
        let stack = locations(&self.jvm.vm.frames(known.id)?);
        if !std::mem::replace(&mut known.reports_return, true) {
            self.jvm.vm.hold_on_return(known.id)?;
        }
        self.jvm.vm.release(known.id)?;
        known.stop(State::Native, None, stack);
        Ok(())
    }

    /// The current thread has run for `time` without a report.
    pub fn note_computing(&mut self, time: Duration) -> Result {
        let (id, until) = (self.threads[self.current].id, self.now + time);
        self.jvm.vm.hold(id)?;
        self.threads[self.current].has_own_hold = true;
        let stack = locations(&self.jvm.vm.frames(id)?);
        self.threads[self.current].stop(State::Computing, Some(until), stack);
        Ok(())
    }
}
