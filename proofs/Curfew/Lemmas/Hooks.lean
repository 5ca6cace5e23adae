import Curfew.Lemmas.Slots

/-! # An accepted hook is in the registry, waits to be started, waits to be joined, or is dead -/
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

def Work.toStart : Work → List Nat
  | .hooks toStart _ | .host _ toStart _ => toStart
  | _ => []

def Work.toJoin : Work → List Nat
  | .hooks _ toJoin | .host _ _ toJoin => toJoin
  | .awaitHook h toJoin => h :: toJoin
  | _ => []

/-- Stated over predicates, so that a step can be split into its effect on the lists and its
effect on the threads. -/
structure HooksOk (hooks : List (Nat × Nat)) (work : Work) (accepted : Nat → Nat → Prop)
    (started finished : Nat → Prop) : Prop where
  registry : ∀ h n, (h, n) ∈ hooks → accepted h n
  toStart : ∀ h ∈ work.toStart, ∃ n, accepted h n ∧ ∀ h' n', accepted h' n' → n' < n → finished h'
  toJoin : ∀ h ∈ work.toJoin, started h
  tracked : ∀ h n, accepted h n → (h, n) ∈ hooks ∨ h ∈ work.toStart ∨ h ∈ work.toJoin ∨ finished h

private theorem HooksOk.mono {hooks work accepted started finished} {started' finished' : Nat → Prop}
    (ok : HooksOk hooks work accepted started finished) (s : ∀ h, started h → started' h)
    (f : ∀ h, finished h → finished' h) : HooksOk hooks work accepted started' finished' where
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

private theorem step_ok {accepted : Nat → Nat → Prop} {started : Nat → Prop} (d : Does sc s t me m)
    (ok : HooksOk s.shared.hooks s.shared.work accepted
      (fun h => (s.thread (.named h)).pc ≠ .unstarted) s.Finished)
    (idle : s.shared.phase = .running → s.shared.work = .idle)
    (starts : ∀ h, (s.thread (.named h)).pc ≠ .unstarted ∨ m.event.starts h → started h) :
    HooksOk m.shared.hooks m.shared.work
      (fun h n => m.event = .added h n ∨ accepted h n ∧ m.event ≠ .removed h)
      started s.Finished := by
  have toJoin := ok.toJoin
  replace ok := ok.mono (fun h a => starts h (.inl a)) fun _ => id
  cases d <;> simp only [reduceCtorEq, false_or, ne_eq, not_false_eq_true, and_true]
  any_goals exact ok
  case add running | remove running =>
    rw [idle running] at ok ⊢
    obtain ⟨registry, -, -, tracked⟩ := ok
    constructor <;> simp only [Work.toStart, Work.toJoin] at tracked ⊢ <;> grind
  case takeHooks work lowest => exact (work ▸ ok).take lowest
  case skipHook work _ old => exact (work ▸ ok).start (starts _ (.inl old))
  case startHook h _ _ _ _ work _ _ next =>
    refine ((work ▸ ok).start (starts h (.inr (by simp [Event.starts])))).same ?_
    rcases next with rfl | rfl <;> exact ⟨rfl, rfl⟩
  case hookJoined h rest _ work dead =>
    have lists : s.shared.work.toStart = [] ∧ s.shared.work.toJoin = h :: rest := by
      rcases work with work | work <;> rw [work] <;> exact ⟨rfl, rfl⟩
    have : s.Finished h := by grind [Thread.alive, State.Finished]
    obtain ⟨_, -, _, _⟩ := ok
    constructor <;> grind [Work.toStart.eq_1, Work.toJoin.eq_1]
  all_goals exact ok.same (by grind [Work.toStart, Work.toJoin])

theorem hooks (run : (curfew sc).Run log s) :
    HooksOk s.shared.hooks s.shared.work (Accepted log)
      (fun h => (s.thread (.named h)).pc ≠ .unstarted) s.Finished := by
  apply run_induction run (P := fun log s => HooksOk s.shared.hooks s.shared.work (Accepted log)
    (fun h => (s.thread (.named h)).pc ≠ .unstarted) s.Finished)
  · constructor <;> simp [Work.toStart, Work.toJoin, Accepted]
  · intro log s t m run d ih
    rw [show Accepted (log ++ [m.event]) = _ from funext fun _ => funext fun _ => propext accepted_snoc]
    exact (step_ok d ih (fun h => ((slots run).running h).2) fun _ => d.stays_started).mono
      (fun _ => id) fun _ => d.stays_finished

theorem registered_of_accepted {h n} (run : (curfew sc).Run log s) :
    s.shared.nextSlot < 2 → Accepted log h n → (h, n) ∈ s.shared.hooks := by
  apply run_induction run (by simp [Accepted])
  intro log s t m run d ih
  have := (slots run).inHooks
  rw [accepted_snoc, State.after_shared]
  cases d <;> simp only [reduceCtorEq, false_or, ne_eq, not_false_eq_true, and_true]
  any_goals exact ih
  all_goals grind [Work.inHooks]

theorem finished_after_slot_one {h n} (run : (curfew sc).Run log s) (past : 3 ≤ s.shared.nextSlot)
    (accepted : Accepted log h n) : s.Finished h := by
  have := (hooks run).tracked h n accepted
  have := (slots run).inHooks
  have := (slots run).taken
  cases work : s.shared.work <;> grind [Work.inHooks, Work.toStart, Work.toJoin]

theorem started_by_shutdown {h s'} (run : (curfew sc).Run log s)
    (next : (.started h true, s') ∈ (curfew sc).next s) :
    ∃ n, Accepted log h n ∧ ∀ h' n', Accepted log h' n' → n' < n → s.Finished h' := by
  obtain ⟨_, t, m, d, event, -⟩ := does_of_next next
  apply (hooks run).toStart
  cases d <;> cases event
  simp [Work.toStart, *]

end Curfew
