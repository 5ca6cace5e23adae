//! The spec of one scenario in one dialect.

use std::sync::{Arc, Mutex};

use crate::budget::{CutShort, Limits};
use crate::dialect::Dialect;
use crate::event::Event;
use crate::execution::Execution;
use crate::machine::{Machine, State};
use crate::outcome::Outcome;
use crate::scenario::{NotModelled, Scenario};
use crate::search::{self, Automaton, Breaches, Finish, Outcomes, Script, Space};
use crate::trace::Trace;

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
    pub(crate) space: Space,
    pub(crate) automaton: Arc<Mutex<Automaton>>,
}

impl Spec {
    /// Prepares a scenario for searches.
    ///
    /// # Errors
    /// If the scenario uses a form to which the dialect gives no meaning.
    pub fn new(scenario: &Scenario, dialect: Dialect) -> Result<Spec, NotModelled> {
        dialect.models(scenario)?;
        let space = Space::new(Machine::new(scenario.clone(), dialect));
        Ok(Spec { dialect, space, automaton: Arc::default() })
    }

    /// The same spec, searched one atomic step at a time in every order. It gives the same
    /// answers far more slowly, and exists to check the reductions.
    #[must_use]
    pub fn unreduced(&self) -> Spec {
        Spec { space: self.space.unreduced(), ..self.clone() }
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.space.machine.scenario
    }

    /// The dialect.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Lists every outcome.
    pub fn outcomes(&self, limits: &Limits) -> Outcomes {
        search::outcomes(&self.space, limits)
    }

    /// Checks the [`Invariants`](crate::Invariants) on every execution.
    pub fn breaches(&self, limits: &Limits) -> Breaches {
        search::breaches(&self.space, self.dialect, limits)
    }

    /// An execution with this outcome, unless there is none or the limits end the search.
    ///
    /// It has the fewest switches between threads, if a search of 30,000 states can tell.
    pub fn witness(&self, outcome: &Outcome, limits: &Limits) -> Option<Execution> {
        let finish = Finish { left: outcome.left(), end: outcome.end() };
        let script = Script::unordered(self.scenario(), outcome);
        Some(script.perform(&self.space, Some(finish), limits)?.into_execution())
    }

    /// A random execution with its trace. A seed gives the same one each time in one release.
    ///
    /// # Errors
    /// If it passes a bound of the model.
    pub fn walk(&self, seed: u64) -> Result<(Execution, Trace), CutShort> {
        search::walk(&self.space.machine, seed)
    }

    /// The state before the first step.
    pub fn start(&self) -> State {
        self.space.machine.start()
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
                && let Ok(all) = self.space.machine.step(&mut next, thread, way, &mut events)
            {
                visit(next, &events);
                next = state.clone();
                events.clear();
                way += 1;
                ways = all;
            }
        }
    }
}
