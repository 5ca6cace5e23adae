//! The gates inside a JVM, which are breakpoints of its debug interface.

use std::collections::HashMap;
use std::time::Duration;

use curfew_jdwp::{Cause, Class, Event, Location, Next, Result, Thread, Vm};
use curfew_spec::{Scenario, Signal, Who};

use super::gate::{Gate, Party, Place, Role, Site};
use super::sites::{self, RUNTIME, SHUTDOWN_CLASSES, THREAD};

/// The processor time after which the caller gets to look at its clocks and its pipes.
const ALLOWANCE: Duration = Duration::from_millis(50);

pub(super) struct Inside {
    vm: Vm,
    sites: HashMap<Location, Site>,
    parties: HashMap<Thread, Party>,
}

pub(super) enum News {
    Arrived(Gate, Thread),
    Quiet,
    Busy,
    Ended,
}

impl Inside {
    /// Sets the gates, and lets the JVM start.
    pub fn new(vm: Vm, main: Thread) -> Result<Self> {
        let mut inside = Self { vm, sites: HashMap::new(), parties: HashMap::new() };
        for name in SHUTDOWN_CLASSES {
            inside.vm.report_loading_of(&format!("{name}*"))?;
        }
        for name in SHUTDOWN_CLASSES.into_iter().chain([RUNTIME, THREAD]) {
            if let Some(class) = inside.vm.class_named(name)? {
                inside.add_gates(&class)?;
            }
        }
        inside.vm.release(main)?;
        Ok(inside)
    }

    fn add_gates(&mut self, class: &Class) -> Result<()> {
        let fields = self.vm.fields(class.id)?;
        let methods =
            self.vm.code(class.id, |method| sites::has_gates(&class.name, &method.name))?;
        let new: Vec<_> =
            methods.iter().flat_map(|code| sites::sites(&class.name, &fields, code)).collect();
        self.vm.set_gates(new.iter().map(|(location, _)| *location))?;
        self.sites.extend(new);
        Ok(())
    }

    /// Waits until a thread comes to a gate, or none can move.
    pub fn next(&mut self, scenario: &Scenario) -> Result<News> {
        loop {
            let Event { thread, cause } = match self.vm.next(ALLOWANCE)? {
                Next::Event(event) => event,
                Next::Quiet => return Ok(News::Quiet),
                Next::Busy => return Ok(News::Busy),
                Next::Ended => return Ok(News::Ended),
            };
            match cause {
                Cause::Loaded(class) => self.add_gates(&class)?,
                Cause::Gate(location) => {
                    let site = self.sites[&location].clone();
                    let party = match self.party(scenario, thread)? {
                        // Such as the thread that starts a signal's own.
                        None if site.role == Role::Threading => None,
                        None => Some(self.number(thread, Party::Stranger)),
                        known => known,
                    };
                    if let Some(party) = party {
                        return Ok(News::Arrived(
                            Gate { party, place: Place::Inside(site) },
                            thread,
                        ));
                    }
                }
                _ => {}
            }
            self.vm.release(thread)?;
        }
    }

    pub fn release(&mut self, thread: Thread) -> Result<()> {
        self.vm.release(thread)
    }

    /// Who a thread is, going by the names that the adapter and OpenJDK give.
    fn party(&mut self, scenario: &Scenario, thread: Thread) -> Result<Option<Party>> {
        if let Some(&party) = self.parties.get(&thread) {
            return Ok(Some(party));
        }
        let name = self.vm.thread_name(thread)?;
        let own = scenario.threads().find(|&id| scenario.thread(id).name == name);
        let signal =
            Signal::ALL.iter().find(|signal| name == format!("SIG{} handler", signal.name()));
        let party = match (own, signal, name.as_str()) {
            (Some(id), ..) => Party::Thread(Who::Thread(id)),
            (_, Some(&signal), _) => self.number(thread, |n| Party::Thread(Who::Signal(signal, n))),
            (.., "Secondary finalizer") => {
                self.number(thread, |n| Party::Thread(Who::Finalizer(n)))
            }
            (.., "DestroyJavaVM") => Party::Thread(Who::NaturalEnd),
            _ => return Ok(None),
        };
        self.parties.insert(thread, party);
        Ok(Some(party))
    }

    /// Makes a thread the next of its kind.
    fn number(&mut self, thread: Thread, kind: impl Fn(u8) -> Party) -> Party {
        let is_free = |party: &Party| !self.parties.values().any(|known| known == party);
        let party = (0..u8::MAX).map(&kind).find(is_free).unwrap_or(kind(u8::MAX));
        self.parties.insert(thread, party);
        party
    }
}
