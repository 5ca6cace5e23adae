//! Tells an execution in the user's own terms.
//!
//! While the program runs, this asks the JVM only about classes and threads that it has named already.
//! Naming an object takes an identity hash, which would make a traced execution differ from the others.

use curfew_jdwp::{Location, Member, Op, Place};
use curfew_report::{SourceLine, Step};
use curfew_spec::Rule;
use nix::sys::signal::Signal;

use super::control::{Control, Going};
use super::landmarks::Landmark;
use super::scope::{self, Depth};
use super::threads::State;
use crate::words::LAST_LINES;
use crate::{End, Story};

const TOP_FRAMES: usize = 5;

/// `Store` for `com.shop.Shop$Store`, and `Shop$1` for a class with no name.
pub(super) fn short(class: &str) -> &str {
    let class = class.rsplit('.').next().unwrap_or(class);
    let inner = class.rsplit('$').next().filter(|name| name.starts_with(char::is_alphabetic));
    inner.unwrap_or(class)
}

/// `Shop.java:12`, or the method of a class that was compiled without lines.
pub(super) fn line(place: &Place) -> String {
    match (&place.file, place.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => format!("{}.{}", short(&place.class), place.method),
    }
}

pub(super) fn cite(rule: Rule) -> curfew_report::Rule {
    curfew_report::Rule::new(rule.id(), rule.authority().to_string(), rule.text())
}

fn member(member: &Member) -> String {
    match member.name.as_str() {
        "<init>" => format!("new {}", short(&member.class)),
        name => format!("{}.{name}", short(&member.class)),
    }
}

/// The top of the first uncaught exception's stack trace, if the end of the output is too far from it.
fn first_trace(output: &str) -> Option<String> {
    let lines: Vec<_> = output[output.find("Exception in thread \"")?..].lines().collect();
    let frames = lines.iter().filter_map(|line| line.strip_prefix("\tat "));
    let frames: Vec<_> = frames.take(TOP_FRAMES).collect();
    (lines.len() > LAST_LINES)
        .then(|| format!("It was thrown here:\n  at {}", frames.join("\n  at ")))
}

impl Control<'_, '_> {
    pub fn place(&mut self, at: Location) -> Going<Place> {
        if !self.teller.places.contains_key(&at) {
            self.teller.places.insert(at, self.vm.place(at)?);
        }
        Ok(self.teller.places[&at].clone())
    }

    pub fn places(&mut self, stack: &[Location]) -> Going<Vec<Place>> {
        stack.iter().map(|at| self.place(*at)).collect()
    }

    /// The innermost call that is not the JDK's.
    pub fn users_place(&mut self, stack: &[Location]) -> Going<Option<Place>> {
        Ok(self.places(stack)?.into_iter().find(is_users))
    }

    /// The method of the JDK's that the program has called, such as `CountDownLatch.await`.
    pub fn call_into_jdk(&mut self, stack: &[Location]) -> Going<String> {
        let places = self.places(stack)?;
        let inside = places.iter().take_while(|place| !is_users(place));
        let mut calls = inside.filter(|place| !place.class.contains("$$Lambda"));
        let call = if places.iter().any(is_users) {
            calls.last()
        } else {
            // A thread of a pool has no frame of the program's.
            calls.find(|place| !place.class.contains(".locks.") && !place.class.ends_with("Unsafe"))
        };
        Ok(call.map_or("the JVM".into(), |call| format!("{}.{}", short(&call.class), call.method)))
    }

    pub fn is_own(&self, place: &Place) -> bool {
        self.scope.is_some_and(|scope| scope.depth(&place.class) == Depth::Full)
    }

    fn is_telling(&self) -> bool {
        self.teller.is_on && self.has_gates
    }

    /// A step of the current thread's, at its line.
    fn step_here(&mut self, action: &str) -> Going<(Step, Option<Place>)> {
        let thread = &self.threads[self.current];
        let (name, stack) = (thread.name.clone(), thread.stack.clone());
        let Some(place) = self.users_place(&stack)? else {
            return Ok((Step::new(name, action), None));
        };
        let mut step = Step::new(name, format!("{action} ({})", line(&place)));
        if let Some((source, number)) = self.teller.source(&place).zip(place.line) {
            let text =
                source.text.lines().nth(number.saturating_sub(1) as usize).unwrap_or_default();
            step = step.at(SourceLine::new(&source.path, number as usize, text));
        }
        Ok((step, Some(place)))
    }

    fn tell(&mut self, action: String) -> Going {
        let (step, _) = self.step_here(&action)?;
        self.teller.story.steps.push(step);
        Ok(())
    }

    /// Tells what the current thread is about to do.
    pub fn tell_step(&mut self) -> Going {
        if !self.is_telling() {
            return Ok(());
        }
        let thread = &self.threads[self.current];
        let status = thread.status.unwrap_or_default();
        let top = thread.stack.first().copied();
        let landmark = top.and_then(|at| self.landmarks.get(at));
        let gate = top.and_then(|at| self.gates.get(at));
        let action = match (thread.state, landmark, gate.map(|gate| &gate.op)) {
            (State::Computing, ..) => return Ok(()),
            (State::Sleeping, ..) => "wakes".into(),
            _ if !thread.is_ready() => "times out".into(),
            (State::Entering { .. }, ..) => "gets the monitor".into(),
            (_, Some(Landmark::Launched), _) => "starts".into(),
            (_, Some(Landmark::Exits), _) => format!("exits with {status}"),
            (_, Some(Landmark::EndsNaturally), _) => {
                "begins shutdown: only daemons are left".into()
            }
            (_, Some(Landmark::StartsHook), _) => "starts a hook".into(),
            (_, Some(Landmark::DeletesFiles), _) => "deletes a file".into(),
            (_, Some(Landmark::Halts), _) => format!("halts the JVM with {status}"),
            (_, Some(Landmark::Finishes), _) => "ends the JVM".into(),
            (_, _, Some(Some(Op::Call(call)))) => format!("calls {}", member(call)),
            (_, _, Some(Some(Op::Read(field)))) => format!("reads {}", member(field)),
            (_, _, Some(Some(Op::Write(field)))) => format!("writes {}", member(field)),
            (_, _, Some(Some(_))) => "enters a synchronized block".into(),
            (_, _, Some(None)) => "runs a synchronized method".into(),
            _ if top.is_none() => "starts".into(),
            _ => "goes on".into(),
        };
        self.tell(action)
    }

    /// Tells why the current thread cannot go on, if it cannot.
    pub fn tell_stop(&mut self) -> Going {
        let thread = &self.threads[self.current];
        if !self.is_telling() || thread.state == State::Ready {
            return Ok(());
        }
        let (state, stack) = (thread.state, thread.stack.clone());
        let action = match state {
            State::Ended => "ends".into(),
            State::Parked if thread.has_permit => return Ok(()),
            State::Entering { .. } => "finds the monitor taken".into(),
            State::Computing => "computes".into(),
            State::Sleeping => "sleeps".into(),
            State::Waiting(monitor) if let Some(other) = self.threads.behind(monitor) => {
                format!("waits for {} to end", self.threads[other].name)
            }
            _ => format!("waits in {}", self.call_into_jdk(&stack)?),
        };
        self.tell(action)
    }

    pub fn tell_signal(&mut self, signal: Signal) -> Going {
        if !self.teller.is_on {
            return Ok(());
        }
        let (mut step, place) = self.step_here(&format!("{signal} arrives"))?;
        step.culprit = true;
        let is_first = !self.teller.story.steps.iter().any(|step| step.culprit);
        if let Some(place) = place.filter(|_| is_first)
            && let Some((source, number)) = self.teller.source(&place).cloned().zip(place.line)
        {
            let label = format!("{signal} arrives while {} is here", step.thread);
            self.teller.story.source =
                Some(source.underline_line(number as usize, label).excerpt());
        }
        self.teller.story.steps.push(step);
        Ok(())
    }

    pub fn tell_exception(&mut self, number: usize, words: &str) {
        if !self.teller.is_on {
            return;
        }
        let class = words.split(':').next().unwrap_or(words);
        let story = &mut self.teller.story;
        let action = format!("does not catch {}", short(class));
        story.steps.push(Step::new(self.threads[number].name.clone(), action));
        if self.uncaught.is_none()
            && words == "java.lang.IllegalStateException: Shutdown in progress"
        {
            story.rule = Some(cite(Rule::ClosedRegistry));
        }
    }

    /// The whole story, once the execution is over.
    pub fn story(&mut self, end: &End) -> Story {
        if *end == End::Stopped && self.tell_waits().is_err() {
            self.teller.story.notes.push("The JVM did not say what its threads wait for.".into());
        }
        // A JVM that has ended has nothing more to read.
        let _ = self.process.read_output();
        let trace = first_trace(&String::from_utf8_lossy(&self.process.output));
        self.teller.story.notes.extend(trace.filter(|_| self.uncaught.is_some()));
        std::mem::take(&mut self.teller.story)
    }
}

pub(super) fn is_users(place: &Place) -> bool {
    !scope::is_jdk(&place.class) && !place.class.contains("$$Lambda")
}
