import Curfew.Lemmas.Does

/-! # The thread table, the initial state and induction over runs -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me : Thread} {m : Move} {log : List Event}

theorem Threads.get_put (l : Threads) (th : Thread) :
    (l.put t th).get u = if u = t then th else l.get u := by
  induction l <;> grind [Threads.put, Threads.get]

theorem Threads.mem_of_alive {l : Threads} (h : (l.get t).alive) : (t, l.get t) ∈ l := by
  induction l <;> grind [Threads.get, Thread.alive]

/-- After a move, each thread is the one that moved, the one that it started, or unchanged. -/
theorem State.after_cases {P : Thread → Prop} (u : Tid) (own : u = t → P m.me)
    (launched : ∀ th, m.launch = some (u, th) → P th)
    (other : u ≠ t → (∀ th, m.launch ≠ some (u, th)) → P (s.thread u)) :
    P ((s.after t m).thread u) := by
  simp only [State.after, State.thread] at *
  split <;> simp only [Threads.get_put] <;> grind

@[simp, grind =] theorem State.after_shared : (s.after t m).shared = m.shared := rfl

@[simp, grind =] theorem init_shared : (curfew sc).init.shared = {} := rfl

@[elab_as_elim]
theorem init_cases {P : Thread → Prop} (t : Tid) (watch : t = .naturalEnd → P { pc := .watch })
    (deadline : ∀ n, t = .deadline → P { pc := .deadline n }) (absent : P {})
    (named : ∀ i pc, t = .named i → pc = .run false ∨ pc = .unstarted →
      P { pc, code := (sc.thread i).body, origin := i }) : P ((curfew sc).init.thread t) := by
  simp only [curfew, System.of, State.thread, Threads.get]
  split
  · exact watch (Eq.symm ‹_›)
  split
  · cases sc.deadline
    · exact absent
    · exact deadline _ (Eq.symm ‹_›)
  induction List.range sc.threads.length with
  | nil => exact absent
  | cons i _ ih =>
    simp only [List.map, Threads.get]
    split
    · exact named i _ (Eq.symm ‹_›) (by split <;> simp)
    · exact ih

theorem does_of_next {e} (h : (e, s') ∈ (curfew sc).next s) :
    s.shared.ended = none ∧ ∃ t m, Does sc s t (s.thread t) m ∧ e = m.event ∧ s' = s.after t m := by
  simp only [curfew, System.of] at h
  split at h
  · cases h
  · obtain ⟨⟨t, _⟩, _, h⟩ := List.mem_flatMap.1 h
    obtain ⟨m, mem, eq⟩ := List.mem_map.1 h
    cases eq
    exact ⟨Option.not_isSome_iff_eq_none.1 ‹_›, t, m, moves_does m mem, rfl, rfl⟩

theorem run_induction {P : List Event → State → Prop} (run : (curfew sc).Run log s)
    (init : P [] (curfew sc).init)
    (step : ∀ {log s t m}, (curfew sc).Run log s → Does sc s t (s.thread t) m → P log s →
      P (log ++ [m.event]) (s.after t m)) : P log s := by
  induction run with
  | nil => exact init
  | step run next ih =>
    obtain ⟨_, t, m, does, rfl, rfl⟩ := does_of_next next
    exact step run does ih

end Curfew
