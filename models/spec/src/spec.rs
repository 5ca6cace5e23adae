//! The spec of one scenario in one dialect.

use std::sync::{Arc, Mutex};

use crate::machine::Machine;
use crate::search::{Automaton, Facts};
use crate::{Dialect, Event, NotModelled, Scenario, State, Switch};

/// What a dialect allows a scenario to do.
///
/// ```
/// use curfew_spec::{Dialect, Limits, Scenario, Spec, Trace};
///
/// let scenario = Scenario::parse("thread main\n add h\n exit 3\n thread h\n mark")?;
/// let (spec, limits) = (Spec::new(&scenario, Dialect::Jdk17)?, Limits::default());
/// assert_eq!(spec.outcomes(&limits).set.len(), 1);
///
/// let hook_is_lost = Trace::parse(&scenario, "main 1 ok\n end exit 3")?;
/// assert_eq!(spec.allows(&hook_is_lost, &limits), Ok(false));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spec {
    dialect: Dialect,
    pub(crate) machine: Machine,
    /// What the reductions go by, unless they are off.
    pub(crate) facts: Option<Facts>,
    pub(crate) automaton: Arc<Mutex<Automaton>>,
}

impl Spec {
    /// Prepares a scenario for searches.
    ///
    /// # Errors
    /// If the scenario uses a form to which the dialect gives no meaning.
    pub fn new(scenario: &Scenario, dialect: Dialect) -> Result<Spec, NotModelled> {
        dialect.models(scenario)?;
        Ok(Spec::of(Machine::new(scenario.clone(), dialect), dialect))
    }

    fn of(machine: Machine, dialect: Dialect) -> Spec {
        Spec { dialect, facts: Some(Facts::new(&machine)), machine, automaton: Arc::default() }
    }

    /// The same spec, searched one atomic step at a time in every order. It gives the same
    /// answers far more slowly, and exists to check the reductions.
    #[must_use]
    pub fn unreduced(&self) -> Spec {
        Spec { facts: None, ..self.clone() }
    }

    pub(crate) fn flipped(&self, switch: Switch) -> Spec {
        Spec::of(self.machine.flipped(switch), self.dialect)
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.machine.scenario
    }

    /// The dialect.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The state before the first step.
    pub fn start(&self) -> State {
        self.machine.start()
    }

    /// The step function, for other model checkers: shows `visit` the result of every atomic step
    /// that is enabled in a state of this spec, with the step's events.
    pub fn successors(&self, state: &State, mut visit: impl FnMut(State, &[Event])) {
        if state.end().is_some() || state.beyond().is_some() {
            return;
        }
        let (mut next, mut events) = (state.clone(), Vec::new());
        for thread in 0..state.threads.len() {
            let (mut way, mut ways) = (0, 1);
            while way < ways
                && let Ok(all) = self.machine.step(&mut next, thread, way, &mut events)
            {
                visit(std::mem::replace(&mut next, state.clone()), &events);
                events.clear();
                (way, ways) = (way + 1, all);
            }
        }
    }
}
