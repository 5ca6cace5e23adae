import Curfew.Lemmas.Examples
import Curfew.Theorems.Progress
import Curfew.Witnesses.Hypotheses

/-! # A server that follows an order of waiting, and a program that hangs for want of one -/
namespace Curfew

/-- Hook 1 tells worker 2 to stop, joins it, and then takes both locks to flush. The worker takes
them in the same order, and `main` takes the inner one. A handler logs under that too. -/
def server : Scenario where
  threads := [
    { body := [.handler .default 0, .add 1 0, .start 2, .lock 1 false, .unlock 1, .exit 0] },
    { body := [.set 0, .join 2 false, .lock 0 false, .lock 1 false, .unlock 1, .unlock 0] },
    { body := [.lock 0 false, .lock 1 false, .unlock 1, .unlock 0, .await 0 false] }]
  routines := [[.lock 1 false, .unlock 1]]

def serverOrder : Order where
  listed := [.thread 1, .thread 2, .routines, .monitor 0, .monitor 1]
  needs | 2 => [0] | _ => []

private theorem server_follows : server.Follows serverOrder := by decide +kernel

private theorem server_acyclic : server.FinalizersAcyclic :=
  ⟨id, fun | 0, _ | _ + 1, _ => by simp [Scenario.routine, server]⟩

private theorem server_stops : ∃ log s, server.system.Run log s ∧ s.shared.begun ∧
    (s.thread (.named 1)).pc = .joining 2 false :=
  Scenario.finds _ _

/-- The hook needs the monitor that `main` took into its exit. -/
def exitsHoldingLock : Scenario := program [[.add 1 0, .lock 0 false, .exit 0], [.lock 0 false]]

private theorem hangs : ∃ log s, exitsHoldingLock.system.Run log s ∧ s.shared.begun ∧
    (s.shared.ended = none ∧ exitsHoldingLock.system.next s = []) ∧ s.main.alive :=
  Scenario.finds _ _

witness stuck_before_shutdown_only_with_a_non_daemon_alive := fun meet =>
  have ⟨_, _, run, early, stuck⟩ := (program [[.await 0 false]]).finds fun _ s =>
    s.shared.begun = false ∧ s.shared.ended = none ∧ (program [[.await 0 false]]).system.next s = []
  meet rfl run early stuck

witness stuck_waits_lead_to_a_cycle_or_an_unset_flag := fun meet =>
  have ⟨_, _, run, begun, stuck, alive⟩ := hangs
  meet run begun stuck alive

witness stuck_shutdown_has_a_live_runner := fun meet =>
  have ⟨_, _, run, begun, stuck, _⟩ := hangs
  meet rfl run begun stuck

witness ordered_shutdown_is_never_stuck := fun meet =>
  have ⟨_, _, run, begun, _⟩ := server_stops
  meet server_follows rfl run begun

witness runs_have_a_bounded_length := fun meet => meet (sc := server) (.inl rfl) server_acyclic

witness ordered_shutdown_ends_the_process := fun meet =>
  have ⟨_, _, run, begun, _⟩ := server_stops
  meet server_follows server_acyclic rfl run begun

end Curfew
