import Curfew.Lemmas.Hooks

/-! # Slot 1 gives up on a hook only for a reason that applies -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {m : Move} {log : List Event} {h n : Nat}

theorem closed_iff (run : sc.system.Run log s) :
    s.shared.hookRegistry = .closed ↔ .tookHooks ∈ log := by
  apply run_induction run (P := fun log s => s.shared.hookRegistry = .closed ↔ .tookHooks ∈ log)
  · simp only [init_shared]; split <;> simp
  intro log s t m _ d ih
  simp only [List.mem_append, List.mem_singleton, State.after_shared]
  cases d <;> simp only [reduceCtorEq, or_false] <;> first | exact ih | grind only

/-- Slot 1 has taken the hook, with the current stage. -/
theorem in_current_stage (run : sc.system.Run log s) :
    h ∈ s.shared.work.toStart ∨ h ∈ s.shared.work.toJoin →
      s.shared.hookRegistry = .closed ∧ Accepted log h s.shared.stage := by
  apply run_induction run (by simp [Work.toStart, Work.toJoin])
  intro log s t m run d ih
  have registry := (hooks run).registry h
  rw [accepted_snoc, State.after_shared]
  cases d <;> simp only [reduceCtorEq, false_or, ne_eq, not_false_eq_true, and_true]
  any_goals exact ih
  all_goals grind [Work.toStart, Work.toJoin, Shared.takesHooks]

/-- A hook waits in one place at most, and in none once shutdown has started it. -/
private theorem waits_once (run : sc.system.Run log s) :
    s.shared.hooks.countP (·.1 = h) + s.shared.work.toStart.count h + log.count (.started h true) ≤ 1 ∧
      (s.shared.hookRegistry ≠ .closed → log.count (.started h true) = 0) := by
  apply run_induction run (by simp [Work.toStart])
  intro log s t m run d ih
  have closed := fun h mem => (in_current_stage (h := h) run (.inl mem)).1
  have idle := idle_while_accepting run
  rw [List.count_append, List.count_singleton, State.after_shared]
  generalize log.count _ = starts at ih
  cases d <;> simp only [beq_iff_eq, reduceCtorEq, if_false, Nat.add_zero]
  any_goals exact ih
  case takeHooks stage _ work _ =>
    have := s.shared.hooks.countP_eq_countP_filter_add (·.1 = h) (·.2 = stage)
    simp only [work, Work.toStart, List.count_eq_countP, List.countP_map, Function.comp_def,
      Bool.beq_eq_decide_eq, decide_not] at ih this ⊢
    exact ⟨by omega, nofun⟩
  case remove other _ _ _ _ =>
    have := (List.filter_sublist (l := s.shared.hooks) (p := (·.1 ≠ other))).countP_le (p := (·.1 = h))
    exact ⟨by simp only [ne_eq] at this ⊢; omega, ih.2⟩
  case add other _ _ _ _ takes fresh =>
    have open_ := (of_decide_eq_true takes).1
    have : other = h → s.shared.hooks.countP (·.1 = h) = 0 := by
      rintro rfl
      exact List.countP_eq_zero.2 fun entry mem is => fresh (List.any_eq_true.2 ⟨entry, mem, is⟩)
    simp only [List.countP_cons, (idle open_).1, List.count_nil] at ih ⊢
    clear closed fresh
    grind only
  all_goals (clear idle; grind [Work.toStart])

private theorem Reason.Applies.step {reason : Reason} (d : Does sc s t (s.thread t) m)
    (closed : s.shared.hookRegistry = .closed) (applies : reason.Applies sc log s h) :
    reason.Applies sc (log ++ [m.event]) (s.after t m) h := by
  have accepted {h n} (old : Accepted log h n) : Accepted (log ++ [m.event]) h n := by
    refine accepted_snoc.2 (.inr ⟨old, fun event => ?_⟩)
    cases d <;> cases event
    simp_all [Shared.takesHooks]
  cases reason
  · obtain ⟨dialect, h, n, old, started, byHand⟩ := applies
    refine ⟨dialect, h, n, accepted old, d.stays_started (.inl started), fun mem => ?_⟩
    have event := List.mem_singleton.1 ((List.mem_append.1 mem).resolve_left byHand)
    have ⟨_, launch⟩ := d.launch_of_starts (i := h) (by simp [← event, Event.starts])
    exact started (d.launch_named launch).1
  · exact ⟨d.stays_started (.inl applies.1), applies.2⟩
  · obtain ⟨started, n, limited, old⟩ := applies
    exact ⟨d.stays_started (.inl started), n, d.grows.2.1 limited, accepted old⟩

private theorem gives_up {reason left} (run : sc.system.Run log s) (d : Does sc s t (s.thread t) m)
    (event : m.event = .gaveUp reason left) (mem : h ∈ left) :
    s.shared.hookRegistry = .closed ∧ reason.Applies sc log s h := by
  have byHand {met} (waits : met ∈ s.shared.work.toStart) (started : s.Started met)
      (dialect : sc.dialect.startedHookAborts ∨ sc.dialect.startedHookThrows) :
      s.shared.hookRegistry = .closed ∧ sc.MayAbort log s := by
    have ⟨closed, accepted⟩ := in_current_stage run (.inl waits)
    have := (waits_once (h := met) run).1
    have := List.count_pos_iff.2 waits
    exact ⟨closed, dialect, _, _, accepted, started, List.count_eq_zero.1 (by omega)⟩
  have joined (waits : h ∈ s.shared.work.toJoin) :=
    And.intro (in_current_stage run (.inr waits)) ((hooks run).toJoin h waits)
  cases d <;> cases event
  case abort => exact byHand (by rw [‹s.shared.work = _›]; assumption) ‹s.Started _› (.inl ‹_›)
  case exitFails => exact byHand (by rw [‹s.shared.work = _›]; assumption) ‹s.Started _› (.inr ‹_›)
  case abandonJoin =>
    have ⟨⟨closed, _⟩, started⟩ := joined (by simp [‹s.shared.work = _›, Work.toJoin, List.mem_singleton.1 mem])
    exact ⟨closed, started, ‹_›⟩
  case outOfTime =>
    have ⟨⟨closed, accepted⟩, started⟩ := joined (by rw [‹s.shared.work = _›]; exact mem)
    exact ⟨closed, started, _, ‹_›, accepted⟩

theorem given_up_applies {reason} (run : sc.system.Run log s) (given : GivenUp log reason h) :
    reason.Applies sc log s h := by
  refine And.right (run_induction run (P := fun log s => GivenUp log reason h →
    .tookHooks ∈ log ∧ reason.Applies sc log s h) (by simp [GivenUp]) ?_ given)
  intro log s t m run d ih ⟨left, mem, is⟩
  have ⟨closed, applies⟩ : s.shared.hookRegistry = .closed ∧ reason.Applies sc log s h := by
    rcases List.mem_append.1 mem with old | new
    · exact (ih ⟨left, old, is⟩).imp_left (closed_iff run).2
    · exact gives_up run d (List.mem_singleton.1 new).symm is
  exact ⟨List.mem_append_left _ ((closed_iff run).1 closed), applies.step d closed⟩

theorem Settled.finished (settled : Settled log s h) (run : sc.system.Run log s)
    (waits : sc.WaitsOut log s h) : s.Finished h := by
  refine settled.resolve_right fun ⟨reason, given⟩ => ?_
  have applies := given_up_applies run given
  cases reason
  · exact waits.1 applies
  · exact Bool.noConfusion (applies.2.symm.trans waits.2.1)
  · exact applies.2.elim fun _ ⟨limited, accepted⟩ => waits.2.2 _ limited accepted

theorem Settled.started (settled : Settled log s h) (run : sc.system.Run log s)
    (whole : ¬ sc.MayAbort log s) : s.Started h := by
  rcases settled with finished | ⟨reason, given⟩
  · exact fun unstarted => Pc.noConfusion (unstarted.symm.trans finished)
  have applies := given_up_applies run given
  cases reason
  · exact absurd applies whole
  all_goals exact applies.1

end Curfew
