import Curfew.Lemmas.Ends
import Curfew.Lemmas.GivingUp
import Curfew.Lemmas.Monitors

/-! # Theorems about slot 1, which starts the hooks and joins them -/
namespace Curfew

variable {sc : Scenario} {log later : List Event} {s s' : State} {t : Tid} {hook stage : Nat}

/-- `sequence-runs-once` `start-once` `started-hook`: A hook, like any thread, starts at most once,
whether by hand or by shutdown. -/
theorem thread_starts_at_most_once (run : sc.system.Run log s) :
    log.countP (·.starts hook) ≤ 1 := by
  have := starts_count run hook
  split at this <;> omega

/-- `removed-hook-never-runs`: Shutdown starts only a hook that was accepted and not removed. -/
theorem shutdown_starts_only_accepted_hooks (run : sc.system.Run log s)
    (next : (.started hook true, s') ∈ sc.system.next s) : ∃ stage, Accepted log hook stage :=
  (started_by_shutdown run next).imp fun _ => And.left

/-- `hook-stages`: When shutdown starts a hook, each accepted hook of a lower stage has finished, or
slot 1 has given up on it. -/
theorem lower_stages_are_over_when_a_hook_starts (run : sc.system.Run log s)
    (next : (.started hook true, s') ∈ sc.system.next s) :
    ∃ stage, Accepted log hook stage ∧ ∀ other lower, Accepted log other lower → lower < stage →
      s.Finished other ∨ ∃ reason, GivenUp log reason other :=
  started_by_shutdown run next

/-- `hooks-concurrent`: If it can create threads, slot 1 can start the unstarted hooks of its stage
in any order, with no other step in between. So all are alive at once, and no start waits for a
hook. -/
theorem hooks_can_start_in_any_order_without_waiting {toStart toJoin order : List Nat}
    (going : s.shared.ended = none) (runner : (s.thread t).pc = .sequence)
    (fed : (s.thread t).starved = false) (work : s.shared.work = .hooks toStart toJoin)
    (distinct : order.Nodup) (waiting : ∀ hook ∈ order, hook ∈ toStart ∧ ¬ s.Started hook) :
    ∃ s', sc.system.Path s (order.map (.started · true)) s' ∧
      ∀ hook ∈ order, (s'.thread (.named hook)).alive := by
  suffices ∃ s', sc.system.Path s (order.map (.started · true)) s' ∧
      (∀ hook ∈ order, (s'.thread (.named hook)).alive) ∧
      ∀ u, (s.thread u).alive → (s'.thread u).alive from this.imp fun _ h => ⟨h.1, h.2.1⟩
  induction order generalizing s toStart toJoin with
  | nil => exact ⟨s, .nil, nofun, fun _ => id⟩
  | cons first order ih =>
    have ⟨mem, fresh⟩ := waiting first (.head _)
    have fresh : (s.thread (.named first)).pc = .unstarted := Decidable.not_not.1 fresh
    have can : startHook sc s (s.thread t) toStart toJoin first ∈ sc.movesOf s t := by
      obtain ⟨_, _, rfl⟩ := List.exists_cons_of_ne_nil (List.ne_nil_of_mem mem)
      simp only [Scenario.movesOf, moves, runner, sequence, work]
      exact List.mem_map_of_mem mem
    have next := next_of_move going can
    simp only [startHook, fresh, fed, if_true, Bool.false_eq_true, if_false] at next
    generalize after : s.after t _ = mid at next
    have threads u : mid.thread u =
        if u = .named first then { s.thread u with pc := .run false, starved := false }
        else s.thread u := by
      simp only [← after, State.after, State.thread, Threads.get_put]
      grind only
    have same : mid.thread t = s.thread t := by rw [threads, if_neg]; grind only
    have ⟨new, others⟩ := List.nodup_cons.1 distinct
    have ⟨s', path, alive, stay⟩ := ih (s := mid) (after ▸ going) (same ▸ runner) (same ▸ fed)
      (after ▸ rfl : _ = Work.hooks (toStart.erase first) (toJoin ++ [first])) others
      fun h later => by
        have other : h ≠ first := fun eq => new (eq ▸ later)
        simpa [State.Started, threads, other] using waiting h (.tail _ later)
    refine ⟨s', (System.Path.nil.step next).append path,
      List.forall_mem_cons.2 ⟨stay _ (by simp [threads, Thread.alive]), alive⟩,
      fun u old => stay u ?_⟩
    rw [threads]
    split
    · rfl
    · exact old

/-- `started-hook` `join-survives-interrupt` `stage-limit`: Slot 1 gives up on a hook for three
reasons only: a hook was started by hand, in a dialect in which that ends the slot; an interrupt,
without `join-retried`; or a limit on the hook's stage. In the last two cases the hook has
started. -/
theorem slot_one_gives_up_only_for_a_reason {reason} (run : sc.system.Run log s)
    (given : GivenUp log reason hook) : reason.Applies sc log s hook :=
  given_up_applies run given

/-- `accepted-hook-runs` `no-thread-loses-nothing`: Once slot 1 is over, each accepted hook has
started, even if threads could not be created, unless a hook started by hand ended the slot. -/
theorem accepted_hook_has_started_after_slot_one (run : sc.system.Run log s)
    (past : s.shared.PastHooks) (accepted : Accepted log hook stage) (whole : ¬ sc.MayAbort log s) :
    s.Started hook :=
  (settled_past_hooks run past accepted).started run whole

/-- `hooks-joined` `join-survives-interrupt`: Once slot 1 is over, each accepted hook that it has no
reason to give up on has finished, whatever the interrupts. -/
theorem accepted_hook_has_finished_after_slot_one (run : sc.system.Run log s)
    (past : s.shared.PastHooks) (accepted : Accepted log hook stage)
    (waits : sc.WaitsOut log s hook) : s.Finished hook :=
  (settled_past_hooks run past accepted).finished run waits

/-- `accepted-hook-runs` `signal-exits` `process-exit-runs-hooks`: If the process ends and nothing
overrode the first cause, whichever that was, each such hook has finished. -/
theorem accepted_hook_has_finished_at_an_orderly_end (run : sc.system.Run log s)
    (ended : s.shared.ended.isSome) (orderly : log.any Event.isOverrode = false)
    (accepted : Accepted log hook stage) (waits : sc.WaitsOut log s hook) : s.Finished hook :=
  have ⟨_, ended⟩ := Option.isSome_iff_exists.1 ended
  accepted_hook_has_finished_after_slot_one run
    (.inr ((plain_end run orderly).2 _ ended).1) accepted waits

/-- `later-exit-stalls`: Once an accepted hook has called `exit`, slot 1 is never over, unless it
has a reason to give up on that hook. -/
theorem exit_in_a_hook_keeps_slot_one_from_ending (total : sc.dialect.startedHookThrows = false)
    (run : sc.system.Run log s) (exits : (s.thread (.named hook)).pc.inExit)
    (path : sc.system.Path s later s') (accepted : Accepted (log ++ later) hook stage)
    (waits : sc.WaitsOut (log ++ later) s' hook) : ¬ s'.shared.PastHooks := fun past => by
  have finished := accepted_hook_has_finished_after_slot_one (run.append path) past accepted waits
  have alive := (exited_for_good total run exits path).1
  simp [Thread.alive, show _ = Pc.dead from finished] at alive

/-- `stage-limit`: Slot 1 never blocks on its join of a hook whose stage has a limit. -/
theorem join_in_a_limited_stage_never_blocks {toJoin} (runner : (s.thread t).pc = .sequence)
    (work : s.shared.work = .awaitHook hook toJoin)
    (limited : s.shared.stage ∈ s.shared.world.limitedStages) : sc.movesOf s t ≠ [] := by
  simp only [Scenario.movesOf, moves, runner, sequence, work, awaitHook, limited, and_true]
  repeat' split
  all_goals simp

/-- `failed-hook-status`: A hook fails only if it is accepted, it threw, and the scenario chose a
status for failures. -/
theorem hook_fails_only_by_throwing (run : sc.system.Run log s)
    (next : (.hookFailed hook, s') ∈ sc.system.next s) :
    (∃ stage, Accepted log hook stage) ∧ (s.thread (.named hook)).threw ∧
      sc.hookFailureStatus.isSome := by
  obtain ⟨-, t, m, d, event, -⟩ := does_of_next next
  cases d <;> cases event
  obtain ⟨rfl, failed⟩ := ‹t = _ ∧ _›
  exact ⟨⟨_, (in_current_stage run (.inr ‹_›)).2⟩, failed⟩

end Curfew
