//! Keeps the table of threads in step with what the JVM reports.

use std::time::Duration;

use curfew_jdwp::{Cause, Error, Event, Frame, Location, Object, Thread, Value};

use super::clock::Wait;
use super::control::{Control, Going, uncontrolled};
use super::landmarks::{self, Landmark};
use super::scope::Scope;
use super::threads::State;

/// The thread on which the launcher waits for the others to end, and then runs the shutdown.
const LAST_THREAD: &str = "DestroyJavaVM";
/// The JVM's own threads that may run the program's code, after a collection.
const COLLECTORS: [&str; 5] =
    ["Finalizer", "Common-Cleaner", "Reference Handler", "Notification Thread", "Service Thread"];
/// A limit of a century is `Long.MAX_VALUE`, and means none.
const FOR_EVER: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
/// A step that has passed so many reports without a point ends at the next, so that every step ends.
const MOST_PASSES: u32 = 10_000;

fn locations(frames: &[Frame]) -> Vec<Location> {
    frames.iter().map(|frame| frame.location).collect()
}

impl Control<'_, '_> {
    pub fn note(&mut self, Event { thread, cause }: Event) -> Going {
        if self.computing.remove(&thread) {
            // It reported just as it was held, so it has two holds.
            self.vm.release(thread)?;
        }
        if let Cause::Loaded(class) = cause {
            self.landmarks.add(&mut self.vm, &class)?;
            if let Some(scope) = self.scope.filter(|_| self.has_gates) {
                self.gates.add(&mut self.vm, scope, &[class])?;
            }
            return self.let_go(thread);
        }
        let Some(number) = self.threads.number(thread) else {
            return self.note_service(thread, &cause);
        };
        let member = &mut self.threads[number];
        match cause {
            Cause::Started if member.state == State::Starting => member.state = State::Ready,
            Cause::Ended => member.stop(State::Ended, None, Vec::new()),
            Cause::Gate(at) => {
                member.reports_return = false;
                self.note_gate(number, at)?;
            }
            Cause::Returned => {
                member.reports_return = false;
                member.state = State::Ready;
            }
            Cause::Waited(monitor) if member.state == State::Waiting(monitor) => {
                (member.state, member.until) = (State::Entering { monitor, owner: None }, None);
            }
            Cause::Contends(monitor) | Cause::Waited(monitor) => {
                let stack = locations(&self.vm.frames(thread)?);
                member.stop(State::Entering { monitor, owner: None }, None, stack);
            }
            _ => self.let_go(thread)?,
        }
        Ok(())
    }

    /// Releases a thread after a report that is no point.
    fn let_go(&mut self, thread: Thread) -> Going {
        if let Some(member) = self.threads.find(thread).filter(|m| m.state == State::Computing) {
            member.state = State::Ready;
            return Ok(());
        }
        Ok(self.vm.release(thread)?)
    }

    /// The same after a report that the program can make without end.
    fn pass(&mut self, number: usize, stack: Vec<Location>) -> Going {
        self.passes += 1;
        if self.passes < MOST_PASSES && self.threads[number].state == State::Running {
            return Ok(self.vm.release(self.threads[number].id)?);
        }
        self.threads[number].stop(State::Ready, None, stack);
        Ok(())
    }

    fn note_service(&mut self, thread: Thread, cause: &Cause) -> Going {
        match *cause {
            Cause::Ended => return Ok(()),
            Cause::Started if self.vm.thread_name(thread)? == LAST_THREAD => {
                self.threads.add(thread, LAST_THREAD.into(), State::Native);
            }
            Cause::Gate(at) if self.clock.owns(at) => match self.read_wait(thread)?.0 {
                Wait::Parks(_) => return Ok(self.services.park(&mut self.vm, thread)?),
                wait => self.note_effect(wait)?,
            },
            Cause::Gate(at) if self.landmarks.get(at) != Some(Landmark::Wrote) => {
                let name = self.vm.thread_name(thread)?;
                let ends =
                    matches!(self.landmarks.get(at), Some(Landmark::Exits | Landmark::Halts));
                if ends || !COLLECTORS.contains(&&*name) {
                    let place = self.vm.place(at)?;
                    return uncontrolled(format!(
                        "thread `{name}`, which no Java code started, runs {place}"
                    ));
                }
            }
            _ => {}
        }
        Ok(self.vm.release(thread)?)
    }

    fn read_wait(&mut self, thread: Thread) -> Going<(Wait, Vec<Location>)> {
        let frames = self.vm.frames(thread)?;
        let wait = self.clock.read(&mut self.vm, frames[0])?;
        let wait = wait.ok_or_else(|| Error::Unsupported("a wait on null".into()))?;
        Ok((wait, locations(&frames[1..])))
    }

    /// What one thread does to another.
    fn note_effect(&mut self, wait: Wait) -> Going {
        match wait {
            Wait::Unparks(other) => match self.threads.find(other) {
                Some(other) => other.has_permit = true,
                None => self.services.unpark(&mut self.vm, other)?,
            },
            Wait::Interrupts(other) => {
                if let Some(other) = self.threads.find(other) {
                    other.interrupt();
                }
            }
            Wait::Starts(other) => {
                let name = self.vm.thread_name(other)?;
                if !COLLECTORS.contains(&&*name) {
                    self.threads.add(other, name, State::Starting);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note_gate(&mut self, number: usize, at: Location) -> Going {
        if self.clock.owns(at) {
            return self.note_wait(number);
        }
        if let Some(landmark) = self.landmarks.get(at) {
            return self.note_landmark(number, landmark, at);
        }
        self.threads[number].stop(State::Ready, None, vec![at]);
        Ok(self.gates.visit(&mut self.vm, at)?)
    }

    fn note_wait(&mut self, number: usize) -> Going {
        let thread = self.threads[number].id;
        let (wait, stack) = self.read_wait(thread)?;
        let (state, limit) = match wait {
            Wait::Sleeps(limit) => (State::Sleeping, limit),
            Wait::Parks(limit) => (State::Parked, limit),
            Wait::Waits(limit, monitor) => (State::Waiting(monitor), limit),
            Wait::Polls(limit) => (State::Polling, limit),
            Wait::Polled => (State::Ready, None),
            Wait::Unparks(_) | Wait::Interrupts(_) | Wait::Starts(_) => {
                self.note_effect(wait)?;
                return self.pass(number, stack);
            }
        };
        let until = limit.filter(|limit| *limit < FOR_EVER).map(|limit| self.after(limit));
        self.threads[number].stop(state, until, stack);
        if matches!(state, State::Waiting(_) | State::Polling) {
            self.vm.release(thread)?;
        }
        Ok(())
    }

    fn note_landmark(&mut self, number: usize, landmark: Landmark, at: Location) -> Going {
        if landmark == Landmark::Wrote {
            self.show_output()?;
            return self.pass(number, vec![at]);
        }
        let frames = self.vm.frames(self.threads[number].id)?;
        let stack = locations(&frames);
        match landmark {
            Landmark::Launched => {
                let main_class = landmarks::main_class(&mut self.vm, at)?;
                let java = self.java;
                self.scope =
                    Some(java.scope.get_or_init(|| Scope::new(&java.packages, &main_class)));
            }
            Landmark::Exits | Landmark::Halts => {
                self.threads[number].status = self.vm.local(frames[0], 0, b'I')?.number();
            }
            Landmark::Uncaught | Landmark::PrintsTrace => {
                // Only the launcher's native code calls it with no frame beneath.
                if landmark == Landmark::Uncaught || frames.len() == 1 {
                    let slot = u16::from(landmark == Landmark::Uncaught);
                    if let Value::Object(exception) = self.vm.local(frames[0], slot, b'L')? {
                        self.note_uncaught(number, exception)?;
                    }
                }
                return self.pass(number, stack);
            }
            Landmark::Seeded(field) => {
                landmarks::reseed(&mut self.vm, at, field, self.director.seed())?;
                return self.pass(number, stack);
            }
            Landmark::TakesHooks => {
                landmarks::order_hooks(&mut self.vm, at, self.director.seed())?;
                return self.pass(number, stack);
            }
            Landmark::StartsVirtualThread => {
                let at = self.users_place(&stack)?.map_or(String::new(), |at| format!(" at {at}"));
                return uncontrolled(format!(
                    "it starts a virtual thread{at}, and only platform threads can be held"
                ));
            }
            _ => {}
        }
        self.threads[number].stop(State::Ready, None, stack);
        Ok(())
    }

    fn note_uncaught(&mut self, number: usize, exception: Object) -> Going {
        self.main_has_thrown |= number == 0;
        let class = self.vm.class_of(exception)?;
        let mut words = self.vm.class_name(class)?.to_owned();
        if let Some(Value::Object(message)) = self.vm.field(exception, "detailMessage")? {
            let message = self.vm.text(message)?;
            let first_line = message.lines().next().unwrap_or_default();
            words = format!("{words}: {}", first_line.chars().take(200).collect::<String>());
        }
        self.tell_exception(number, &words);
        let name = &self.threads[number].name;
        self.uncaught.get_or_insert_with(|| format!("thread `{name}` does not catch {words}"));
        Ok(())
    }

    /// The current thread has blocked without a report.
    pub fn note_native(&mut self) -> Going {
        let member = &mut self.threads[self.current];
        self.vm.hold(member.id)?;
        let stack = locations(&self.vm.frames(member.id)?);
        if !std::mem::replace(&mut member.reports_return, true) {
            self.vm.hold_on_return(member.id)?;
        }
        self.vm.release(member.id)?;
        member.stop(State::Native, None, stack);
        Ok(())
    }

    /// The current thread has run for `time` without a report.
    pub fn note_computing(&mut self, time: Duration) -> Going {
        let (id, until) = (self.threads[self.current].id, self.after(time));
        self.vm.hold(id)?;
        self.computing.insert(id);
        let stack = locations(&self.vm.frames(id)?);
        self.threads[self.current].stop(State::Computing, Some(until), stack);
        Ok(())
    }
}
