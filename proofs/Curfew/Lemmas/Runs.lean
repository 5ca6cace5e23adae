import Curfew.Lemmas.MovesDo

/-! # The thread table, the initial state and induction over runs -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me : Thread} {m : Move} {log : List Event}

theorem Threads.get_put (l : Threads) (th : Thread) :
    (l.put t th).get u = if u = t then th else l.get u := by
  induction l <;> grind [Threads.put, Threads.get]

theorem Threads.mem_of_ne {l : Threads} (h : l.get t ≠ {}) : (t, l.get t) ∈ l := by
  induction l <;> grind [Threads.get]

theorem Threads.mem_of_alive {l : Threads} (h : (l.get t).alive) : (t, l.get t) ∈ l :=
  mem_of_ne fun absent => by rw [absent] at h; cases h

/-- After a move, each thread is the one that moved, the one that it started, or unchanged. -/
theorem State.after_cases {P : Thread → Prop} (u : Tid) (own : u = t → P m.me)
    (launched : ∀ th, m.launch = some (u, th) → P th)
    (other : u ≠ t → (∀ th, m.launch ≠ some (u, th)) → P (s.thread u)) :
    P ((s.after t m).thread u) := by
  simp only [State.after, State.thread] at *
  split <;> simp only [Threads.get_put] <;> grind

@[simp, grind =] theorem State.after_shared : (s.after t m).shared = m.shared := rfl

@[simp, grind =] theorem init_shared : sc.system.init.shared =
    { hookRegistry := if sc.dialect.reservedSlots then .accepting else .unused
      fileRegistry := if sc.dialect.reservedSlots then .accepting else .unused
      absent := sc.absent } := rfl

@[elab_as_elim]
theorem init_cases {P : Thread → Prop} (t : Tid) (watch : t = .naturalEnd → P { pc := .watch })
    (deadline : ∀ n, t = .deadline → P { pc := .deadline n }) (absent : P {})
    (named : ∀ i pc, t = .named i → pc = .run false ∨ pc = .unstarted →
      P { pc, role := .own, code := (sc.thread i).body, origin := i }) :
    P (sc.system.init.thread t) := by
  simp only [Scenario.system, System.of, State.thread, Threads.get]
  split
  · split
    · exact absent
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

theorem does_of_next {e} (h : (e, s') ∈ sc.system.next s) :
    s.shared.ended = none ∧ ∃ t m, Does sc s t (s.thread t) m ∧ e = m.event ∧ s' = s.after t m := by
  simp only [Scenario.system, System.of] at h
  split at h
  · cases h
  · obtain ⟨⟨t, _⟩, _, h⟩ := List.mem_flatMap.1 h
    obtain ⟨m, mem, eq⟩ := List.mem_map.1 h
    cases eq
    exact ⟨Option.not_isSome_iff_eq_none.1 ‹_›, t, m, moves_does m mem, rfl, rfl⟩

theorem next_of_move (going : s.shared.ended = none) (mem : m ∈ sc.movesOf s t) :
    (m.event, s.after t m) ∈ sc.system.next s := by
  simp only [Scenario.system, System.of, going, Option.isSome_none, Bool.false_eq_true, if_false]
  refine List.mem_flatMap.2 ⟨(t, _), Threads.mem_of_ne fun absent => ?_, List.mem_map.2 ⟨m, mem, rfl⟩⟩
  rw [Scenario.movesOf, State.thread, absent] at mem
  cases mem

theorem run_induction {P : List Event → State → Prop} (run : sc.system.Run log s)
    (init : P [] sc.system.init)
    (step : ∀ {log s t m}, sc.system.Run log s → Does sc s t (s.thread t) m → P log s →
      P (log ++ [m.event]) (s.after t m)) : P log s := by
  induction run with
  | nil => exact init
  | step run next ih =>
    obtain ⟨_, t, m, does, rfl, rfl⟩ := does_of_next next
    exact step run does ih

theorem System.Path.append {sys : System} {first later} (start : sys.Path first log s)
    (path : sys.Path s later s') : sys.Path first (log ++ later) s' := by
  induction path with
  | nil => simpa using start
  | step _ next ih => exact List.append_assoc .. ▸ ih.step next

/-- What every step keeps, a path keeps. -/
theorem path_keeps {P : State → Prop} (path : sc.system.Path s log s') (first : P s)
    (step : ∀ {s t m}, Does sc s t (s.thread t) m → P s → P (s.after t m)) : P s' := by
  induction path with
  | nil => exact first
  | step _ next ih =>
    obtain ⟨_, t, m, does, -, rfl⟩ := does_of_next next
    exact step does ih

theorem step_of_mem {e} (run : sc.system.Run log s) (mem : e ∈ log) :
    ∃ before s s', sc.system.Run before s ∧ (e, s') ∈ sc.system.next s := by
  induction run with
  | nil => cases mem
  | step run next ih =>
    exact (List.mem_append.1 mem).elim ih fun new => ⟨_, _, _, run, List.mem_singleton.1 new ▸ next⟩

theorem State.after_thread (alone : m.launch = none) :
    (s.after t m).thread u = if u = t then m.me else s.thread u := by
  simp only [State.after, State.thread, alone, Threads.get_put]

end Curfew
