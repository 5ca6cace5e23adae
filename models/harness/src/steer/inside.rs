//! The gates inside a JVM, which are breakpoints of its debug interface.

use std::collections::HashMap;
use std::time::Duration;

use curfew_jdwp::shutdown::{self, RUNTIME, THREAD};
use curfew_jdwp::{Cause, Class, Event, Location, Next, Result, Thread, Vm};
use curfew_spec::{Scenario, Signal, Who};

use super::gate::{Gate, Party, Role, Site, Station, StepGate};
use super::sites;
use super::step_sites::{self, ADAPTER_STEPS, THREAD_GROUP};
use super::token::Gates;

/// The processor time after which the caller gets to look at its clocks and its pipes.
const ALLOWANCE: Duration = Duration::from_millis(50);

/// The thread on which the launcher waits for the natural end.
const NATURAL_END: &str = "DestroyJavaVM";

pub(super) struct Inside {
    vm: Vm,
    gates: Gates,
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
    pub fn new(vm: Vm, main: Thread, gates: Gates) -> Result<Self> {
        let mut inside = Self { vm, gates, sites: HashMap::new(), parties: HashMap::new() };
        inside.vm.stay_to_the_end();
        for name in shutdown::CLASSES {
            inside.vm.report_loading_of(&format!("{name}*"))?;
        }
        let of_threads = if gates == Gates::Steps {
            inside.vm.report_loading_of(ADAPTER_STEPS)?;
            inside.vm.report_starts()?;
            THREAD_GROUP
        } else {
            THREAD
        };
        for name in shutdown::CLASSES.into_iter().chain([RUNTIME, of_threads]) {
            if let Some(class) = inside.vm.class_named(name)? {
                inside.add_gates(&class)?;
            }
        }
        inside.vm.release(main)?;
        Ok(inside)
    }

    fn add_gates(&mut self, class: &Class) -> Result<()> {
        let name = &*class.name;
        let new: Vec<_> = if self.gates == Gates::Steps {
            let methods = self.vm.code(class.id, |it| step_sites::has_gates(name, &it.name))?;
            methods.iter().flat_map(|code| step_sites::sites(name, code)).collect()
        } else {
            let fields = self.vm.fields(class.id)?;
            let methods = self.vm.code(class.id, |it| sites::has_gates(name, &it.name))?;
            methods.iter().flat_map(|code| sites::sites(name, &fields, code)).collect()
        };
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
                // It waits in native code, so its start is the last point at which it can be held.
                Cause::Started if self.vm.thread_name(thread)? == NATURAL_END => {
                    let words = "the wait for the last non-daemon thread".into();
                    let site = Site { role: Role::Step(StepGate::Watch), words, offset: 0 };
                    let party = Party::Thread(Who::NaturalEnd);
                    return Ok(News::Arrived(Gate { party, place: Station::Inside(site) }, thread));
                }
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
                            Gate { party, place: Station::Inside(site) },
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

    pub fn hold_to_the_end(&mut self, threads: Vec<Thread>) -> Result<()> {
        self.vm.hold_to_the_end(threads)
    }

    /// Lets go of a JVM that is ending, if the time has come, and says whether it has.
    pub fn leave(&mut self) -> bool {
        self.vm.leave()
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
            (.., NATURAL_END) => Party::Thread(Who::NaturalEnd),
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
