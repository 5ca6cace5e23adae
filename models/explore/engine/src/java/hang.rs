//! Explains a JVM that does not end: who waits for whom, and by which rule.

use curfew_jdwp::{Object, Place, Value};
use curfew_report::Wait;
use curfew_spec::Rule;

use super::control::{Control, Going};
use super::landmarks::{HOOKS, SHUTDOWN};
use super::story::{cite, is_users, line, short};
use super::threads::State;

const MOST_FRAMES: usize = 8;

/// A live thread at the end of the execution.
struct Standing {
    number: usize,
    places: Vec<Place>,
    monitors: Vec<Object>,
    waits_for: String,
    holder: Option<usize>,
    /// Whether it has called `exit` while another thread runs the shutdown.
    is_stalled: bool,
}

impl Standing {
    fn is_in(&self, class: &str, method: &str) -> bool {
        self.places.iter().any(|place| place.class == class && place.method == method)
    }

    fn runs_shutdown(&self) -> bool {
        !self.is_stalled && (self.is_in(SHUTDOWN, "exit") || self.is_in(SHUTDOWN, "shutdown"))
    }

    /// Where the program called `exit`. A signal's call has no frame of the program's.
    fn exit(&self) -> Option<&Place> {
        self.places.iter().find(|place| is_users(place)).filter(|_| self.is_in(SHUTDOWN, "exit"))
    }
}

impl Control<'_, '_> {
    pub fn tell_waits(&mut self) -> Going {
        let is_live = |state| !matches!(state, State::Starting | State::Ended);
        let live: Vec<_> =
            self.threads.iter().filter(|(_, t)| is_live(t.state)).map(|(n, _)| n).collect();
        let all =
            live.into_iter().map(|number| self.standing(number)).collect::<Going<Vec<_>>>()?;
        let chain = chain_from_shutdown(&all);
        let ends_in_the_open = chain.last().is_none_or(|last| last.holder.is_none());
        let mut shown = chain.clone();
        if ends_in_the_open {
            // Nothing says who should end the last wait, so it may be any thread of the program's.
            let is_idle =
                |thread: &Standing| !chain.is_empty() && !thread.places.iter().any(is_users);
            let is_new = |thread: &Standing| !chain.iter().any(|t| t.number == thread.number);
            shown.extend(all.iter().filter(|t| is_new(t) && !t.places.is_empty() && !is_idle(t)));
        }
        for thread in &shown {
            let mut wait = Wait::new(self.name(thread.number), &thread.waits_for);
            wait.holder = thread.holder.map(|holder| self.name(holder));
            let own = thread.places.iter().find(|place| self.is_own(place));
            wait.location = own.or(thread.places.iter().find(|place| is_users(place))).map(line);
            self.teller.story.waits.push(wait);
            self.tell_stack(thread)?;
        }
        if !ends_in_the_open && chain.iter().any(|thread| thread.exit().is_some()) {
            let note =
                "An exit closes this cycle, so the JVM's own thread dump calls it no deadlock.";
            self.teller.story.notes.push(note.into());
        }
        if self.uncaught.is_none() {
            self.teller.story.rule = rule(&chain, &all).map(cite);
        }
        Ok(())
    }

    fn name(&self, number: usize) -> String {
        self.threads[number].name.clone()
    }

    fn standing(&mut self, number: usize) -> Going<Standing> {
        let (id, state) = (self.threads[number].id, self.threads[number].state);
        self.vm.hold(id)?;
        let frames = self.vm.frames(id)?;
        let stack: Vec<_> = frames.iter().map(|frame| frame.location).collect();
        let mut thread = Standing {
            number,
            places: self.places(&stack)?,
            monitors: self.vm.owned_monitors(id)?,
            waits_for: format!("{} to return", self.call_into_jdk(&stack)?),
            holder: None,
            is_stalled: false,
        };
        match state {
            _ if self.threads[number].is_ready() => thread.waits_for = "nothing: it runs on".into(),
            State::Computing => thread.waits_for = "nothing: it computes".into(),
            State::Entering { monitor, owner } => {
                thread.holder = owner.and_then(|owner| self.threads.number(owner));
                thread.is_stalled = thread.places.first().is_some_and(|top| top.class == SHUTDOWN);
                thread.waits_for = if thread.is_stalled {
                    "its turn to run the shutdown".into()
                } else {
                    format!("the monitor of {}", self.describe(monitor)?)
                };
            }
            State::Waiting(monitor) => {
                thread.holder = self.threads.behind(monitor);
                let is_hook = thread.is_in(HOOKS, "runHooks");
                thread.waits_for = match thread.holder {
                    Some(other) if is_hook => format!("the hook {} to end", self.name(other)),
                    Some(other) => format!("{} to end", self.name(other)),
                    None => format!("a notification on {}", self.describe(monitor)?),
                };
            }
            State::Parked => {
                if let Some(Value::Object(lock)) = self.vm.field(id.object(), "parkBlocker")? {
                    let owner =
                        self.vm.field(lock, "exclusiveOwnerThread")?.and_then(Value::thread);
                    thread.holder = owner.and_then(|owner| self.threads.number(owner));
                }
                if thread.holder.is_some() {
                    thread.waits_for = format!("the lock in {}", self.call_into_jdk(&stack)?);
                }
            }
            _ => {}
        }
        Ok(thread)
    }

    /// `Store`, or `Store.class`.
    fn describe(&mut self, object: Object) -> Going<String> {
        let class = self.vm.class_of(object)?;
        if self.vm.class_name(class)? != "java.lang.Class" {
            return Ok(short(self.vm.class_name(class)?).to_owned());
        }
        let class = self.vm.class_behind(object)?;
        Ok(format!("{}.class", short(self.vm.class_name(class)?)))
    }

    /// Adds the thread's calls outside the JDK, and the monitors that it holds.
    fn tell_stack(&mut self, thread: &Standing) -> Going {
        let users: Vec<_> = thread.places.iter().filter(|place| is_users(place)).collect();
        if users.is_empty() {
            return Ok(());
        }
        let mut monitors = Vec::new();
        for &monitor in &thread.monitors {
            monitors.push(self.describe(monitor)?);
        }
        monitors.retain(|monitor| monitor != "Shutdown.class");
        let mut note = self.name(thread.number);
        match (thread.exit(), self.threads[thread.number].status) {
            (Some(_), Some(status)) => {
                note += &format!(" is in exit({status}), which never returns")
            }
            _ => note += " is here",
        }
        if !monitors.is_empty() {
            note += &format!(", and holds the monitor of {}", monitors.join(" and of "));
        }
        note += ":";
        for (depth, place) in users.into_iter().enumerate() {
            if depth < MOST_FRAMES || depth < 8 * MOST_FRAMES && self.is_own(place) {
                let class = place.class.rsplit('.').next().unwrap_or_default().to_owned();
                note += &format!("\n  at {}", Place { class, ..place.clone() });
            }
        }
        self.teller.story.notes.push(note);
        Ok(())
    }
}

/// The thread that runs the shutdown, the one that it waits for, and so on.
fn chain_from_shutdown(all: &[Standing]) -> Vec<&Standing> {
    let mut chain: Vec<&Standing> = Vec::new();
    let mut next = all.iter().find(|thread| thread.runs_shutdown());
    while let Some(thread) = next.filter(|next| chain.iter().all(|t| t.number != next.number)) {
        chain.push(thread);
        next = all.iter().find(|other| Some(other.number) == thread.holder);
    }
    chain
}

fn rule(chain: &[&Standing], all: &[Standing]) -> Option<Rule> {
    let (Some(first), Some(last)) = (chain.first(), chain.last()) else {
        // A deadlock among threads has nothing to do with shutdown.
        return all.iter().all(|thread| thread.holder.is_none()).then_some(Rule::NaturalEnd);
    };
    if last.is_stalled {
        Some(Rule::LaterExitStalls)
    } else if last.holder == Some(first.number) && first.exit().is_some() {
        Some(Rule::ExitNeverReturns)
    } else {
        first.is_in(HOOKS, "runHooks").then_some(Rule::HooksJoined)
    }
}
