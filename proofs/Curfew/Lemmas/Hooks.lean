import Curfew.Lemmas.Roles

/-! # An accepted hook is in the registry, waits to be started or joined, or is settled -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread} {m : Move} {log : List Event}

theorem accepted_snoc {e h n} :
    Accepted (log ++ [e]) h n ↔ e = .added h n ∨ Accepted log h n ∧ e ≠ .removed h := by
  constructor
  · rintro ⟨before, after, eq, kept⟩
    rcases List.eq_nil_or_concat after with rfl | ⟨after, last, rfl⟩
    · exact .inl (List.singleton_inj.1 (List.append_inj_right' eq rfl))
    · rw [List.concat_eq_append, ← List.cons_append, ← List.append_assoc] at eq
      obtain ⟨rfl, eq⟩ := List.append_inj' eq rfl
      exact .inr ⟨⟨before, after, rfl, by grind⟩, by grind⟩
  · rintro (rfl | ⟨⟨before, after, rfl, kept⟩, _⟩)
    · exact ⟨log, [], rfl, by simp⟩
    · exact ⟨before, after ++ [e], by simp, by grind⟩

/-- Stated over predicates, so that a step can be split into its effect on the lists and its
effect on the threads. -/
structure HooksOk (hooks : List (Nat × Nat)) (work : Work) (accepted : Nat → Nat → Prop)
    (started finished : Nat → Prop) : Prop where
  registry : ∀ h n, (h, n) ∈ hooks → accepted h n
  toStart : ∀ h ∈ work.toStart, ∃ n, accepted h n ∧ ∀ h' n', accepted h' n' → n' < n → finished h'
  toJoin : ∀ h ∈ work.toJoin, started h
  tracked : ∀ h n, accepted h n → (h, n) ∈ hooks ∨ h ∈ work.toStart ∨ h ∈ work.toJoin ∨ finished h

private theorem HooksOk.mono {hooks work accepted started finished}
    {started' finished' : Nat → Prop} (ok : HooksOk hooks work accepted started finished)
    (s : ∀ h, started h → started' h) (f : ∀ h, finished h → finished' h) :
    HooksOk hooks work accepted started' finished' where
  registry := ok.registry
  toStart h mem :=
    have ⟨n, a, earlier⟩ := ok.toStart h mem
    ⟨n, a, fun h' n' a' lt => f _ (earlier h' n' a' lt)⟩
  toJoin h mem := s _ (ok.toJoin h mem)
  tracked h n a := (ok.tracked h n a).imp_right (.imp_right (.imp_right (f h)))

private theorem HooksOk.same {hooks work work' accepted started finished}
    (ok : HooksOk hooks work accepted started finished)
    (eq : work'.toStart = work.toStart ∧ work'.toJoin = work.toJoin) :
    HooksOk hooks work' accepted started finished :=
  ⟨ok.registry, eq.1 ▸ ok.toStart, eq.2 ▸ ok.toJoin, eq.1 ▸ eq.2 ▸ ok.tracked⟩

private theorem HooksOk.start {hooks accepted started finished h toStart toJoin}
    (ok : HooksOk hooks (.hooks toStart toJoin) accepted started finished) (_ : started h) :
    HooksOk hooks (.hooks (toStart.erase h) (toJoin ++ [h])) accepted started finished where
  registry := ok.registry
  toStart h mem := ok.toStart h (List.mem_of_mem_erase mem)
  toJoin := by have := ok.toJoin; grind [Work.toJoin]
  tracked h' n a := by
    have := ok.tracked h' n a
    by_cases h' = h <;> simp_all [Work.toStart, Work.toJoin]

private theorem HooksOk.take {hooks accepted started finished stage}
    (ok : HooksOk hooks (.hooks [] []) accepted started finished)
    (lowest : (hooks.map (·.2)).min? = some stage) :
    HooksOk (hooks.filter (·.2 ≠ stage)) (.hooks ((hooks.filter (·.2 = stage)).map (·.1)) [])
      accepted started finished := by
  have lowest := (List.min?_eq_some_iff.1 lowest).2
  obtain ⟨registry, -, -, tracked⟩ := ok
  constructor <;> simp [Work.toStart, Work.toJoin] at *
  · grind
  · exact fun h mem => ⟨stage, registry _ _ mem, by grind⟩
  · grind

private theorem step_ok {accepted : Nat → Nat → Prop} {started settled : Nat → Prop}
    (d : Does sc s t me m) (ok : HooksOk s.shared.hooks s.shared.work accepted started settled)
    (idle : s.shared.takesHooks sc.dialect → s.shared.work.toStart = [] ∧ s.shared.work.toJoin = [])
    (starts : ∀ h, s.Started h ∨ m.event.starts h → started h)
    (ends : ∀ h, started h → (s.thread (.named h)).alive = false → h ∈ s.shared.work.toJoin → settled h)
    (givesUp : ∀ reason hooks, m.event = .gaveUp reason hooks → ∀ h ∈ hooks, settled h) :
    HooksOk m.shared.hooks m.shared.work
      (fun h n => m.event = .added h n ∨ accepted h n ∧ m.event ≠ .removed h) started settled := by
  cases d <;> simp only [reduceCtorEq, false_or, ne_eq, not_false_eq_true, and_true]
  any_goals exact ok
  case add | remove =>
    have ⟨toStart, toJoin⟩ := idle ‹_›
    obtain ⟨registry, -, -, tracked⟩ := ok
    clear starts ends givesUp
    constructor <;> simp only [toStart, toJoin] at tracked ⊢ <;> grind
  case takeHooks work lowest => exact (work ▸ ok).take lowest
  case skipHook work _ old => exact (work ▸ ok).start (starts _ (.inl old))
  case startHook h _ _ _ _ work _ _ next =>
    refine ((work ▸ ok).start (starts h (.inr (by simp [Event.starts])))).same ?_
    rcases next with rfl | rfl <;> exact ⟨rfl, rfl⟩
  case hookJoined h rest _ work dead =>
    have lists : s.shared.work.toStart = [] ∧ s.shared.work.toJoin = h :: rest := by
      rcases work with work | work <;> rw [work] <;> exact ⟨rfl, rfl⟩
    have mem : h ∈ s.shared.work.toJoin := lists.2 ▸ .head _
    have := ends h (ok.toJoin h mem) dead mem
    obtain ⟨_, -, _, _⟩ := ok
    clear starts ends givesUp
    constructor <;> grind [Work.toStart.eq_1, Work.toJoin.eq_1]
  case abort | exitFails | abandonJoin | outOfTime =>
    have := givesUp _ _ rfl
    rw [‹s.shared.work = _›] at ok
    obtain ⟨_, -, toJoin, tracked⟩ := ok
    clear starts ends givesUp
    constructor <;> simp only [Work.toStart, Work.toJoin] at toJoin tracked ⊢ <;> grind
  all_goals exact ok.same (by grind only [Work.toStart, Work.toJoin])

/-- Slot 1 has nothing more to do with the hook. -/
def Settled (log : List Event) (s : State) (h : Nat) : Prop :=
  s.Finished h ∨ ∃ reason, GivenUp log reason h

theorem idle_while_accepting (run : sc.system.Run log s)
    (open_ : s.shared.hookRegistry = .accepting) :
    s.shared.work.toStart = [] ∧ s.shared.work.toJoin = [] := by
  have := (registries run).hooksOpen open_
  have := (slots run).working
  have := s.shared.work.slot_cases
  grind only [Work.toStart, Work.toJoin]

theorem hooks (run : sc.system.Run log s) :
    HooksOk s.shared.hooks s.shared.work (Accepted log) s.Started (Settled log s) := by
  apply run_induction run
    (P := fun log s => HooksOk s.shared.hooks s.shared.work (Accepted log) s.Started (Settled log s))
  · constructor <;> simp [Work.toStart, Work.toJoin, Accepted]
  · intro log s t m run d ih
    rw [show Accepted (log ++ [m.event]) = _ from funext fun _ => funext fun _ => propext accepted_snoc]
    refine step_ok d (ih.mono (fun _ old => d.stays_started (.inl old)) ?_)
      (fun takes => idle_while_accepting run (of_decide_eq_true takes).1) (fun _ => d.stays_started)
      (fun h _ dead mem => .inl (d.stays_finished ?_)) ?_
    · rintro h (finished | ⟨reason, hooks, mem, is⟩)
      · exact .inl (d.stays_finished finished)
      · exact .inr ⟨reason, hooks, List.mem_append_left _ mem, is⟩
    · have := ih.toJoin h mem
      grind only [Thread.alive, State.Finished, State.Started]
    · exact fun reason hooks event h mem => .inr ⟨reason, hooks, by simp [event], mem⟩

theorem registered_of_accepted {h n} (run : sc.system.Run log s) : Accepted log h n →
    s.shared.hookRegistry = .closed ∨ s.shared.hookRegistry = .accepting ∧ (h, n) ∈ s.shared.hooks := by
  apply run_induction run (by simp [Accepted])
  intro log s t m run d ih
  have := idle_while_accepting run
  rw [accepted_snoc, State.after_shared]
  cases d <;> simp only [reduceCtorEq, false_or, ne_eq, not_false_eq_true, and_true]
  any_goals exact ih
  all_goals grind [Work.toStart, Shared.takesHooks]

theorem registered_once (run : sc.system.Run log s) : (s.shared.hooks.map (·.1)).Nodup := by
  apply run_induction run (P := fun _ s => (s.shared.hooks.map (·.1)).Nodup) .nil
  intro log s t m _ d ih
  cases d <;> first
    | exact ih
    | exact .nil
    | exact ih.sublist (List.filter_sublist.map _)
    | exact List.nodup_cons.2 ⟨by grind, ih⟩

theorem accepting_iff (run : sc.system.Run log s) : s.shared.hookRegistry = .accepting ↔
    (sc.dialect.reservedSlots ∨ .claimedSlotOne ∈ log) ∧ .tookHooks ∉ log := by
  refine And.left (run_induction run (P := fun log s =>
    (s.shared.hookRegistry = .accepting ↔
      (sc.dialect.reservedSlots ∨ .claimedSlotOne ∈ log) ∧ .tookHooks ∉ log) ∧
    (s.shared.hookRegistry = .unused → .tookHooks ∉ log)) (by simp) ?_)
  intro log s t m _ d ih
  simp only [List.mem_append, List.mem_singleton, State.after_shared]
  cases d <;> simp only [reduceCtorEq, or_false] <;> first | exact ih | grind only

theorem settled_past_hooks {h n} (run : sc.system.Run log s) (past : s.shared.PastHooks)
    (accepted : Accepted log h n) : Settled log s h := by
  have over : s.shared.work.slot ≠ 1 := by have := (slots run).working; grind only [Shared.PastHooks]
  have none : s.shared.hooks = [] := by
    have := (registries run).hooksOpen
    have := (registries run).hooksLeft
    grind only [Shared.PastHooks, Work.slot]
  have tracked := (hooks run).tracked h n accepted
  generalize s.shared.work = work at over tracked
  cases work <;> first | exact absurd rfl over | simpa [none, Work.toStart, Work.toJoin] using tracked

theorem started_by_shutdown {h s'} (run : sc.system.Run log s)
    (next : (.started h true, s') ∈ sc.system.next s) :
    ∃ n, Accepted log h n ∧ ∀ h' n', Accepted log h' n' → n' < n → Settled log s h' := by
  obtain ⟨_, t, m, d, event, -⟩ := does_of_next next
  apply (hooks run).toStart
  cases d <;> cases event
  simp [Work.toStart, *]

end Curfew
