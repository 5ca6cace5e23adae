import Curfew.Lemmas.Beginning
import Curfew.Lemmas.Termination
import Curfew.Lemmas.Unstuck

/-! # Theorems about why a shutdown hangs, and when it cannot -/
namespace Curfew
open Relation

variable {sc : Scenario} {order : Order} {log : List Event} {s : State} {t : Tid}

/-- `natural-end`: Unless `main` is kept, a process that is stuck before shutdown has begun has a
live non-daemon thread. So a daemon delays nothing. -/
theorem stuck_before_shutdown_only_with_a_non_daemon_alive (natural : sc.keptMain = false)
    (run : sc.system.Run log s) (early : s.shared.begun = false) (stuck : sc.system.Stuck s) :
    ∃ u, s.nonDaemonAlive sc u :=
  stuck_early_has_non_daemon natural run early stuck

/-- `hooks-joined` `later-exit-stalls`: In a stuck state after shutdown has begun, the waits from
any live thread lead to a cycle of waits, or to a thread that awaits a flag which is not set. -/
theorem stuck_waits_lead_to_a_cycle_or_an_unset_flag (run : sc.system.Run log s)
    (begun : s.shared.begun) (stuck : sc.system.Stuck s) (alive : (s.thread t).alive) :
    ∃ u, (u = t ∨ TransGen (sc.WaitsFor s) t u) ∧
      (s.AwaitsUnsetFlag u ∨ TransGen (sc.WaitsFor s) u u) := by
  have live {u} (path : TransGen (sc.WaitsFor s) t u) : (s.thread u).alive := by
    cases path <;> exact ‹sc.WaitsFor s _ u›.2
  exact dead_end_or_cycle (s.threads.map (·.1)) t
    (fun u path => List.mem_map.2 ⟨_, Threads.mem_of_alive (live path), rfl⟩)
    fun u path => blocked_cases run begun (path.elim (· ▸ alive) live) (stuck.blocked u)

/-- `hooks-joined`: In such a state some live thread is the sequence's, so its waits say why the
process does not end. Android's failed `exit` is excepted. -/
theorem stuck_shutdown_has_a_live_runner (total : sc.dialect.startedHookThrows = false)
    (run : sc.system.Run log s) (begun : s.shared.begun) (stuck : sc.system.Stuck s) :
    ∃ t, s.shared.runner = some t ∧ (s.thread t).alive :=
  (stuck_has_runner total run begun stuck).imp fun _ runs => ⟨runs, runner_alive run runs⟩

/-- `hooks-joined`: If the text follows an order of waiting, no state is stuck once shutdown has
begun. -/
theorem ordered_shutdown_is_never_stuck (follows : sc.Follows order)
    (total : sc.dialect.startedHookThrows = false) (run : sc.system.Run log s)
    (begun : s.shared.begun) :
    ¬ sc.system.Stuck s :=
  not_stuck follows total run begun

/-- `finalizers-on-exit`: If the slots cannot start again and no finalizer makes itself a finalizer,
a scenario's runs have a bounded length. -/
theorem runs_have_a_bounded_length (once : sc.NeverRestarts) (acyclic : sc.FinalizersAcyclic) :
    ∃ bound, ∀ log s, sc.system.Run log s → log.length ≤ bound :=
  have ⟨b⟩ := bounds acyclic
  ⟨_, fun _ _ run => Nat.le_of_add_right_le (length_le_weight b once run)⟩

/-- `hooks-joined` `no-thread-loses-nothing`: If the text follows an order of waiting and no
finalizer makes itself a finalizer, then once shutdown has begun the process ends, whatever the
scheduler does. -/
theorem ordered_shutdown_ends_the_process (follows : sc.Follows order)
    (acyclic : sc.FinalizersAcyclic) (total : sc.dialect.startedHookThrows = false)
    (run : sc.system.Run log s) (begun : s.shared.begun) :
    sc.system.MustEnd s := by
  have ⟨b⟩ := bounds acyclic
  induction weight : s.weight b using Nat.strongRecOn generalizing log s with | _ n ih
  cases going : s.shared.ended with
  | some _ => exact .ended (by simp [going])
  | none =>
    refine .step (fun none => not_stuck follows total run begun ⟨going, none⟩) fun e s' next => ?_
    refine ih _ (weight ▸ weight_lt b (never_restarts follows) run next) (run.step next) ?_ rfl
    obtain ⟨-, _, _, d, -, rfl⟩ := does_of_next next
    exact d.forward.2.1 begun

end Curfew
