import Curfew.Lemmas.Ends
import Curfew.Lemmas.NaturalEnd
import Curfew.Lemmas.Termination
import Curfew.Lemmas.Unstuck

/-!
# The theorems

Each holds for every scenario `sc` and every interleaving. `run` says that some steps from the
start give off the events `log`, oldest first, and lead to state `s`. `next` says that one more step
is possible. A comment starts with the rules that its theorem supports.
-/
namespace Curfew

variable {sc : Scenario} {log : List Event} {s s' : State} {e : Event} {t : Tid} {hook stage : Nat}

/-- `closed-registry`: No hook is added or removed after shutdown has begun. -/
theorem closed_registry (sc : Scenario) : (curfew sc).ClosedRegistry :=
  fun _ _ => registry_closed

/-- `closed-registry`: The events hide no change: until slot 1 is reached, the registry holds
exactly the hooks that they show as accepted. -/
theorem closed_registry_contents (run : (curfew sc).Run log s) (early : s.shared.nextSlot < 2) :
    (hook, stage) ∈ s.shared.hooks ↔ Accepted log hook stage :=
  ⟨(hooks run).registry _ _, registered_of_accepted run early⟩

/-- `phases-forward` `sequence-runs-once`: Shutdown begins once, when the phase leaves `running`,
and no thread but the one that it names runs the sequence or a slot. -/
theorem phases_forward_one_initiator (run : (curfew sc).Run log s) :
    log.countP Event.isBegan = (if s.shared.phase = .running then 0 else 1) ∧
    ∀ t, (s.thread t).pc = .sequence ∨ (s.thread t).role = .sequence ∨ (∃ n, .slot t n ∈ log) →
      ∃ cause, .began t cause ∈ log := by
  refine ⟨began_count run, ?_⟩
  rintro t (pc | role | ⟨n, slot⟩)
  · exact (roles run t).initiates.1 ((roles run t).sequence pc)
  · exact (roles run t).initiates.1 role
  · exact slot_runner run t n slot

/-- `phases-forward`: No step moves the phase back. -/
theorem phases_forward (next : (e, s') ∈ (curfew sc).next s) :
    s.shared.phase.rank ≤ s'.shared.phase.rank :=
  phase_forward next

/-- `sequence-runs-once` `start-once` `started-hook`: A hook, like any thread, starts at most once,
whether by hand or by shutdown. -/
theorem sequence_runs_once (run : (curfew sc).Run log s) (hook : Nat) :
    log.countP (·.starts hook) ≤ 1 := by
  have := starts_count run hook
  split at this <;> omega

/-- `removed-hook-never-runs`: Shutdown starts only a hook that was accepted and not removed. -/
theorem removed_hook_never_runs (run : (curfew sc).Run log s)
    (next : (.started hook true, s') ∈ (curfew sc).next s) : ∃ stage, Accepted log hook stage :=
  (started_by_shutdown run next).imp fun _ => And.left

/-- `hook-stages`: When shutdown starts a hook, every accepted hook of a lower stage has
finished. -/
theorem hook_stages (run : (curfew sc).Run log s)
    (next : (.started hook true, s') ∈ (curfew sc).next s) :
    ∃ stage, Accepted log hook stage ∧
      ∀ other lower, Accepted log other lower → lower < stage → s.Finished other :=
  started_by_shutdown run next

/-- `hooks-joined` `join-survives-interrupt`: Once the sequence has passed slot 1, every accepted
hook has finished, whatever the interrupts. -/
theorem hooks_joined (run : (curfew sc).Run log s) (passed : .slot t 2 ∈ log)
    (accepted : Accepted log hook stage) : s.Finished hook :=
  finished_after_slot_one run (slot_lt run passed) accepted

/-- `accepted-hook-runs` `no-thread-loses-nothing`: If the process ends and nothing overrode the
first cause, every accepted hook has finished, even if threads could not be created. -/
theorem accepted_hook_runs (run : (curfew sc).Run log s) (ended : s.shared.ended.isSome)
    (plain : ∀ e, .overrode e ∉ log) (accepted : Accepted log hook stage) : s.Finished hook := by
  rcases ends_after_slots run with overrode | late | ⟨going, -⟩
  · obtain ⟨e, mem, is⟩ := List.any_eq_true.1 overrode
    cases e <;> cases is
    exact absurd mem (plain _)
  · exact finished_after_slot_one run (by omega) accepted
  · simp [going] at ended

/-- `files-deleted`: No file is deleted until every accepted hook has finished. -/
theorem files_deleted (run : (curfew sc).Run log s) (deleted : s.shared.world.deleted ≠ [])
    (accepted : Accepted log hook stage) : s.Finished hook :=
  finished_after_slot_one run ((slots run).deleted deleted) accepted

/-- `slot-order`: The slots run so far are 0, 1, 2 and so on, in that order and each once. -/
theorem slot_order (run : (curfew sc).Run log s) :
    ∃ n ≤ 10, log.filterMap Event.slotNumber = List.range n :=
  ⟨_, (slots run).bound, slots_in_log run⟩

/-- `finalizers-on-exit`: An object's finalizer runs at most once, and only after all ten slots
have been reached. -/
theorem finalizers_on_exit (run : (curfew sc).Run log s) (object : Nat) :
    log.count (.finalized object) ≤ 1 ∧
    (.finalized object ∈ log → log.filterMap Event.slotNumber = List.range 10) := by
  refine ⟨?_, fun mem => (slots run).finalizers (finalized_late run mem) ▸ slots_in_log run⟩
  have := finalized_count run object
  split at this <;> omega

/-- `natural-end`: A natural end begins only after a state in which no non-daemon thread was
alive. Looking and beginning are two steps, and a daemon may start a thread between them. -/
theorem natural_end {mainThrew} (run : (curfew sc).Run log s)
    (next : (.began t (.natural mainThrew), s') ∈ (curfew sc).next s) :
    (curfew sc).Once log s fun earlier => ∀ u, earlier.nonDaemonAlive sc u = false :=
  natural_began run next

/-- `natural-end`: If no thread is a daemon, none is alive at the very step at which a natural end
begins. -/
theorem natural_end_without_daemons {mainThrew} (noDaemon : ∀ i, (sc.thread i).daemon = false)
    (run : (curfew sc).Run log s) (next : (.began t (.natural mainThrew), s') ∈ (curfew sc).next s) :
    ∀ i, (s.thread (.named i)).alive = false :=
  natural_began_alone noDaemon run next

/-- `exit-status`: The process ends with the status of the cause that began shutdown, or as a step
that overrode it asked. -/
theorem exit_status {ending} (run : (curfew sc).Run log s) (ended : s.shared.ended = some ending) :
    (∃ t cause, .began t cause ∈ log ∧ ending = .of cause.status) ∨ .overrode ending ∈ log := by
  obtain ⟨e, mem, asks⟩ := List.mem_filterMap.1 ((asked run).2.1 ending ended)
  cases e <;> cases asks
  · exact .inl ⟨_, _, mem, rfl⟩
  · exact .inr mem

/-- `exit-status` `later-exit-stalls`: Only these override the first cause: a halt, a kill, an exit
in a slot or a finalizer, a non-zero exit or a signal while finalizers run, and the options for a
deadline and a second signal. -/
theorem exit_status_exceptions {ending} (next : (.overrode ending, s') ∈ (curfew sc).next s) :
    ∃ t, Overrides sc s.shared (s.thread t) ending :=
  overrode_cases next

/-- `deadline-halts`: With a deadline, from when shutdown begins until the process ends, one step
can always end it with the deadline's status. -/
theorem deadline_halts {n} (deadline : sc.deadline = some n) (run : (curfew sc).Run log s)
    (begun : s.shared.phase ≠ .running) (going : s.shared.ended = none) :
    ∃ e s', (e, s') ∈ (curfew sc).next s ∧ s'.shared.ended = some (.of n) :=
  deadline_fires deadline run begun going

/-- `hooks-joined`: If hooks, handlers, slots and finalizers neither block nor exit, no state is
stuck between the beginning of shutdown and the end of the process. -/
theorem progress_never_stuck (calm : sc.calm) (run : (curfew sc).Run log s)
    (begun : s.shared.phase ≠ .running) (going : s.shared.ended = none) :
    (curfew sc).next s ≠ [] :=
  not_stuck calm run begun going

/-- Unless a finalizer makes itself a finalizer again, a scenario's runs have a bounded length. -/
theorem progress_bounded (acyclic : sc.FinalizersAcyclic) :
    ∃ bound, ∀ log s, (curfew sc).Run log s → log.length ≤ bound :=
  have ⟨b⟩ := bounds acyclic
  ⟨_, fun _ _ run => Nat.le_of_add_right_le (length_le_weight b run)⟩

/-- `hooks-joined`: Under both conditions, once shutdown has begun the process ends in finitely
many steps, whatever the scheduler and the other threads do. -/
theorem progress (calm : sc.calm) (acyclic : sc.FinalizersAcyclic) (run : (curfew sc).Run log s)
    (begun : s.shared.phase ≠ .running) : (curfew sc).MustEnd s := by
  have ⟨b⟩ := bounds acyclic
  induction weight : s.weight b using Nat.strongRecOn generalizing log s with | _ n ih
  cases going : s.shared.ended with
  | some _ => exact .ended (by simp [going])
  | none =>
    refine .step (not_stuck calm run begun going) fun e s' next => ?_
    refine ih _ (weight ▸ weight_lt b next) (run.step next) ?_ rfl
    have ⟨began, mem, is⟩ := (begun_iff run).1 begun
    exact (begun_iff (run.step next)).2 ⟨began, List.mem_append_left _ mem, is⟩

end Curfew
