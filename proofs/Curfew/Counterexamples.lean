import Curfew.Faults
import Curfew.Lemmas.Examples

/-! # What does not hold -/
namespace Curfew

def exitInHook : Scenario := { threads := [{ body := [.add 1 0, .exit 0] }, { body := [.exit 1] }] }

/-- `later-exit-stalls`: An exit in a hook hangs the process. In this scenario a stuck state is
reached, no run ends, and every run is short. -/
theorem exit_in_hook_hangs :
    (∃ log s, (curfew exitInHook).Run log s ∧
      s.shared.phase ≠ .running ∧ (curfew exitInHook).next s = []) ∧
    ∀ log s, (curfew exitInHook).Run log s → s.shared.ended = none ∧ log.length < 20 :=
  ⟨System.example [] (by decide +kernel), fun _ _ => System.hangs 20 (by decide +kernel)⟩

def addFromSlot0 : Scenario where
  threads := [{ body := [.slot 0 0 false, .exit 0] }, {}]
  routines := [[.add 1 0]]

/-- `closed-registry`: Closing the registry only at slot 1, as HotSpot does, lets slot 0 add a hook
after shutdown has begun. -/
theorem closing_late_breaks_closed_registry : ¬ (closesLate addFromSlot0).ClosedRegistry := by
  have ⟨log, s, run, broken⟩ : ∃ log s, (closesLate addFromSlot0).Run log s ∧
      ¬ log.Pairwise fun earlier later => earlier.isBegan → ¬ later.changesRegistry :=
    System.example [] (by decide +kernel)
  exact fun closed => broken (closed log s run)

def interruptingHook : Scenario :=
  { threads := [{ body := [.add 1 0, .exit 0] }, { body := [.interrupt 0] }] }

/-- `join-survives-interrupt`: Without the retry, an interrupt lets the sequence pass slot 1 while
an accepted hook is alive. -/
theorem abandoning_join_breaks_hooks_joined : ∃ log s, (abandonsJoin interruptingHook).Run log s ∧
    .slot (.named 0) 2 ∈ log ∧ Accepted log 1 0 ∧ (s.thread (.named 1)).alive := by
  have ⟨log, s, run, passed, kept, alive⟩ : ∃ log s, (abandonsJoin interruptingHook).Run log s ∧
      .slot (.named 0) 2 ∈ log ∧ (.added 1 0 ∈ log ∧ .removed 1 ∉ log) ∧
      (s.thread (.named 1)).alive :=
    System.example [] (by decide +kernel)
  exact ⟨log, s, run, passed, accepted_of_mem kept, alive⟩

def daemonStartsThread : Scenario :=
  { threads := [{ body := [.start 1] }, { body := [.start 2], daemon := true }, {}] }

/-- `natural-end`: Seeing no non-daemon thread and beginning are two steps, and a daemon can start
a non-daemon thread between them. -/
theorem natural_end_can_miss_a_late_thread : ∃ log s, (curfew daemonStartsThread).Run log s ∧
    s.nonDaemonAlive daemonStartsThread (.named 2) ∧
    ∃ next ∈ (curfew daemonStartsThread).next s, next.1 = .began .naturalEnd (.natural false) :=
  System.example [0, 0, 0, 0, 0, 1] (by decide +kernel)

def finalizesItself : Scenario where
  threads := [{ body := [.finalizersOnExit true, .finalizer 0, .exit 0] }]
  routines := [[.finalizer 0]]

private def finalizing (n : Nat) : State where
  shared := { phase := .finalizers, nextSlot := 10, filesClosed := true, finalizeOnExit := true
              finalizers := [(n, 0)], nextHidden := 1, nextObject := n + 1 }
  threads := [(.naturalEnd, { pc := .watch }), (.deadline, {}),
    (.named 0, { pc := .awaitFinalizers 0 0, role := .sequence, written := 2 }),
    (.finalizer 0, { pc := .nextFinalizer, role := .finalizer, written := 1 })]

/-- `finalizers-on-exit`: A finalizer that makes itself a finalizer again neither blocks nor exits,
yet can run for ever. So progress needs its second condition. -/
theorem self_finalizer_runs_for_ever : finalizesItself.calm ∧
    ∀ bound, ∃ log s, (curfew finalizesItself).Run log s ∧ bound ≤ log.length := by
  suffices ∀ n, ∃ log, (curfew finalizesItself).Run log (finalizing (n + 1)) ∧ n ≤ log.length from
    ⟨by decide, fun n => (this n).imp fun _ h => ⟨_, h⟩⟩
  intro n
  induction n with
  | zero =>
    have ⟨log, _, run, eq⟩ : ∃ log s, (curfew finalizesItself).Run log s ∧ s = finalizing 1 :=
      System.example [] (by decide +kernel)
    exact ⟨log, eq ▸ run, Nat.zero_le _⟩
  | succ n ih =>
    obtain ⟨log, run, long⟩ := ih
    exact ⟨_, (((run.step (.head _)).step (.head _)).step (.head _)).step (.head _), by simp; omega⟩

end Curfew
