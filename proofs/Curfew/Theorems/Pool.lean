import Curfew.Lemmas.Pool

/-!
# Theorems about the core's worker pool

Each holds for any number of stages and hooks. `distinct` says that no hook is registered twice,
which `hook_is_registered_once` proves of the registry. With `faults`, any creation of a worker may
fail.
-/
namespace Curfew.Pool

variable {faults : Bool} {stages : List Stage} {s : State} {hook : Nat}

/-- `sequence-runs-once` `started-hook`: No hook starts twice, whether on a worker, on the runner or
by hand. -/
theorem pool_starts_no_hook_twice (distinct : (hooksOf stages).Nodup)
    (reached : Reachable faults stages s) : s.started.count hook ≤ 1 :=
  ((reached.sound distinct).1.each hook).2.2.1

/-- `accepted-hook-runs` `hooks-joined` `no-thread-loses-nothing`: When the pool is done, each hook
has started exactly once, even if no worker could be created. If no stage has a limit, it has also
ended. -/
theorem pool_done_has_run_each_hook_once (distinct : (hooksOf stages).Nodup)
    (reached : Reachable faults stages s) (done : s.runner = .done)
    (accepted : hook ∈ hooksOf stages) :
    s.started.count hook = 1 ∧ ((∀ stage ∈ stages, stage.limited = false) → hook ∉ s.alive) := by
  have ⟨books, ok⟩ := reached.sound distinct
  have ⟨taken, ended, last⟩ := done ▸ ok.runner
  have none : s.awaited = [] := List.length_eq_zero_iff.1 (books.running ▸ ended)
  have := (books.each hook).2.2.2.2 accepted
  simp only [taken, last, none, hooksOf, List.flatMap_nil, List.count_nil,
    List.count_eq_zero] at this
  grind [Limited]

/-- `hooks-concurrent`: If workers can be created, a hook that blocks holds up no other of its
stage. Even if no hook ever takes another step, a state comes in which none waits to start, and in
which each has started unless its stage has not begun. -/
theorem pool_blocked_hook_holds_up_no_start (distinct : (hooksOf stages).Nodup)
    (reached : Reachable false stages s) :
    Inevitably false (fun s => steps false s = [] ∧ s.unstarted = [] ∧
      ∀ hook ∈ hooksOf stages, hook ∈ s.started ∨ hook ∈ hooksOf s.stages) s := by
  refine comes_to_rest distinct reached fun s reached rest => ?_
  have ⟨books, ok⟩ := reached.sound distinct
  have none : s.unstarted = [] :=
    Decidable.not_not.1 fun some => by simpa [(at_rest books ok rest).1] using ok.spare some
  refine ⟨rest, none, fun hook accepted => ?_⟩
  rcases (books.each hook).2.2.2.2 accepted with later | ⟨once, -⟩
  · exact .inr (by simpa [none] using later)
  · exact .inl (List.count_pos_iff.1 (by omega))

/-- `hooks-joined` `no-thread-loses-nothing`: The pool neither spins nor misses a notification. Left
to itself it gets done, or comes to wait for a live hook: one that the runner carries for want of a
worker, or one of a stage with no limit whose hooks have all started. -/
theorem pool_waits_only_for_a_live_hook (distinct : (hooksOf stages).Nodup)
    (reached : Reachable faults stages s) :
    Inevitably faults (fun s => s.runner = .done ∨ ∃ hook ∈ s.alive,
      faults ∧ s.runner = .runs hook ∨
        s.runner = .joins ∧ hook ∈ s.awaited ∧ s.limited = false ∧ s.unstarted = []) s := by
  refine comes_to_rest distinct reached fun s reached rest => ?_
  have ⟨books, ok⟩ := reached.sound distinct
  rcases (at_rest books ok rest).2 with done | ⟨hook, alive, runs⟩ | ⟨joins, unlimited, some⟩
  · exact .inl done
  · exact .inr ⟨hook, alive, .inl ⟨(runs ▸ ok.runner).1, runs⟩⟩
  · obtain ⟨hook, mem⟩ := List.exists_mem_of_ne_nil _ some
    have alive := Nat.lt_of_lt_of_le (List.count_pos_iff.2 mem) (books.each hook).1
    exact .inr ⟨hook, List.count_pos_iff.1 alive,
      .inr ⟨joins, mem, unlimited, (joins ▸ ok.runner).1⟩⟩

end Curfew.Pool
