//! Steered runs of one scenario: searching its schedules, and repeating one.

use curfew_report::suite::Result;
use curfew_spec::Spec;

use crate::attempt::Trial;
use crate::steer::{
    Gates, Ordinary, Retrace, Schedule, Setup, Steered, Strategy, StrategyKind, Uncontrolled,
};
use crate::target::Target;

/// One run of a scenario after another, each by another schedule. An adapter with no gates gets
/// only another seed.
pub struct SteeredRuns<'a> {
    target: &'a Target,
    specs: &'a [Spec],
    seed: u64,
    runs: u64,
    strategies: [Strategy; 3],
    is_sweep: bool,
}

impl Target {
    /// Begins a search. `specs` is as for [`trial`](Self::trial), and the runs' seeds count up
    /// from `seed`.
    pub fn search<'a>(&'a self, specs: &'a [Spec], seed: u64) -> SteeredRuns<'a> {
        let strategies = StrategyKind::ALL.map(|which| Strategy::new(which, seed));
        SteeredRuns { target: self, specs, seed, runs: 0, strategies, is_sweep: false }
    }

    /// As [`trial`](Self::trial), with the turns of an earlier run. Also says whether the process
    /// took those turns, and no others.
    pub fn replay(
        &self,
        specs: &[Spec],
        schedule: &Schedule,
        stop: &dyn Fn() -> bool,
    ) -> Result<(Trial, bool)> {
        if schedule.setup.gates.are_inside()
            && let Err(why) = self.gates_inside(stop)?
        {
            return Ok((Trial::Uncontrolled(Uncontrolled::NoGatesInside(why)), false));
        }
        let mut pilot = Retrace::new(&schedule.turns);
        let trial = self.steered(specs, 0, schedule.setup.clone(), &mut pilot, stop)?;
        let steered = if let Trial::Ran(run) = &trial { run.steered.as_ref() } else { None };
        let is_steered = steered.is_some_and(|steered| steered.schedule.setup == schedule.setup);
        Ok((trial, is_steered && pilot.has_kept_to_the_turns()))
    }

    fn gates_for_races(&self, stop: &dyn Fn() -> bool) -> Result<Gates> {
        Ok(if self.gates_inside(stop)?.is_ok() { Gates::Races } else { Gates::Adapter })
    }

    /// The next run of a strategy.
    pub(crate) fn searched(
        &self,
        specs: &[Spec],
        seed: u64,
        strategy: &mut Strategy,
        stop: &dyn Fn() -> bool,
    ) -> Result<Trial> {
        let scenario = crate::target::scenario_of(specs)?;
        let setup = Setup::shuffled(scenario, self.gates_for_races(stop)?, seed);
        strategy.begin(scenario);
        let mut trial = self.steered(specs, seed, setup, strategy, stop)?;
        if let Some(steered) = trial.steered_mut() {
            strategy.learn(scenario, steered);
        }
        Ok(trial)
    }
}

impl SteeredRuns<'_> {
    /// Looks first where an earlier run went wrong, which may have been one of a larger scenario.
    #[must_use]
    pub fn near(mut self, failed: &Steered) -> Self {
        self.strategies[StrategyKind::Pauses as usize].suspect(failed.pause.clone());
        self
    }

    /// Spends every run on holding a thread at a gate while the others overtake it.
    #[must_use]
    pub fn sweeping(mut self) -> Self {
        self.strategies[StrategyKind::Pauses as usize].slow_hooks_at_first();
        Self { is_sweep: true, ..self }
    }

    /// Whether some run has been for each gate at which a thread was seen to wait beside another.
    pub fn has_swept(&self) -> bool {
        self.runs > 0 && !self.strategies[StrategyKind::Pauses as usize].has_untried_gate()
    }

    /// Makes one run, as [`Target::trial`] does.
    pub fn run(&mut self, stop: &dyn Fn() -> bool) -> Result<Trial> {
        let (target, specs, number) = (self.target, self.specs, self.runs);
        let seed = self.seed.wrapping_add(number);
        self.runs += 1;
        if let Some(earlier) = number.checked_sub(1) {
            let which =
                if self.is_sweep { StrategyKind::Pauses } else { StrategyKind::of_run(earlier) };
            let strategy = &mut self.strategies[which as usize];
            return target.searched(specs, seed, strategy, stop);
        }
        let scenario = crate::target::scenario_of(specs)?;
        let setup = Setup::shuffled(scenario, target.gates_for_races(stop)?, seed);
        let mut trial = target.steered(specs, seed, setup, &mut Ordinary, stop)?;
        if let Some(steered) = trial.steered_mut() {
            self.strategies[StrategyKind::Pauses as usize].learn(scenario, steered);
        }
        Ok(trial)
    }
}
