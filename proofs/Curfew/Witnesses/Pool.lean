import Curfew.Lemmas.PoolExamples
import Curfew.Theorems.Pool
import Curfew.Witnesses.Hypotheses

/-! # States of the pool that meet the hypotheses of its theorems -/
namespace Curfew.Pool

witness pool_starts_no_hook_twice := fun meet =>
  have ⟨_, reached, _⟩ := finds false (·.started = [2, 1, 0])
  meet (by decide) reached

/-- The first worker cannot be created, so the runner carries a hook. -/
witness pool_done_has_run_each_hook_once := fun meet =>
  have ⟨_, reached, done, _⟩ :=
    finds true (fun s => s.runner = .done ∧ (0, .runner) ∈ s.carriers) [1]
  meet (hook := 0) (by decide) reached done (by decide)

/-- One hook is running, and may block for good, while another waits to start. -/
witness pool_blocked_hook_holds_up_no_start := fun meet =>
  have ⟨_, reached, _⟩ := finds false fun s => s.alive = [0] ∧ s.unstarted = [1]
  meet (by decide) reached

witness pool_waits_only_for_a_live_hook := fun meet =>
  have ⟨_, reached, _⟩ := finds false fun s => s.runner = .joins ∧ s.asleep
  meet (by decide) reached

end Curfew.Pool
