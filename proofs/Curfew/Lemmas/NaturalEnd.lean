import Curfew.Lemmas.Roles

/-! # When the natural end can begin -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

private theorem Does.enters_natural {b} (d : Does sc s t me m) :
    (m.me.pc = .enter (.natural b) → ∀ u, s.nonDaemonAlive sc u = false) ∧
      ∀ u th, m.launch = some (u, th) → th.pc ≠ .enter (.natural b) := by
  cases d
  case watch none =>
    refine ⟨fun _ u => Bool.eq_false_iff.2 fun alive => ?_, fun _ _ h => by cases h⟩
    refine List.any_eq_false.1 none (u, _) (Threads.mem_of_alive ?_) alive
    cases u <;> simp_all [State.nonDaemonAlive, State.thread]
  all_goals refine ⟨fun h => ?_, fun _ _ h => by cases h <;> intro pc <;> cases pc⟩
  all_goals first | (cases h; done) | grind [Cause.isNatural]

private theorem natural_saw {b} (run : (curfew sc).Run log s) :
    ∀ t, (s.thread t).pc = .enter (.natural b) →
      (curfew sc).Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false := by
  induction run with
  | nil => intro t; refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> grind
  | @step log s e s' run next ih =>
    intro u entering
    have once : (curfew sc).Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false := by
      obtain ⟨_, t, m, d, -, rfl⟩ := does_of_next next
      revert entering
      refine State.after_cases u ?_ ?_ ?_ (P := fun th => th.pc = .enter (.natural b) →
        (curfew sc).Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false)
      · exact fun _ h => ⟨log, s, [], by simp, run, d.enters_natural.1 h, .nil⟩
      · exact fun th h pc => absurd pc (d.enters_natural.2 u th h)
      · exact fun _ _ => ih u
    obtain ⟨before, mid, after, rfl, first, saw, second⟩ := once
    exact ⟨before, mid, after ++ [e], by simp, first, saw, second.step next⟩

theorem natural_began {b} (run : (curfew sc).Run log s)
    (next : (.began t (.natural b), s') ∈ (curfew sc).next s) :
    (curfew sc).Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false := by
  obtain ⟨_, u, m, d, event, -⟩ := does_of_next next
  cases d <;> cases event
  exact natural_saw run _ ‹_›

/-- Where a hidden thread can be before shutdown begins. It starts no thread from there. -/
private def Pc.early : Pc → Bool
  | .watch | .deadline _ | .enter _ | .finish _ | .stalled | .dead => true
  | _ => false

private theorem Does.early (d : Does sc s t me m) (running : m.shared.phase = .running)
    (outside : me.role ≠ .sequence) :
    (me.pc.early → m.me.pc.early ∧ m.launch = none) ∧
      ∀ u th, m.launch = some (u, th) → (∃ i, u = .named i) ∨ th.pc.early := by
  cases d <;> refine ⟨fun h => ?_, fun _ _ h => ?_⟩ <;> first
    | (rw [‹me.pc = _›] at h; cases h; done)
    | exact ⟨rfl, rfl⟩
    | (cases h; done)
    | (cases running; done)
    | (cases h; first | exact .inl ⟨_, rfl⟩ | exact .inr rfl)
    | (dsimp only; grind [Pc.early])

private theorem natural_quiet (noDaemon : ∀ i, (sc.thread i).daemon = false)
    (run : (curfew sc).Run log s) : s.shared.phase = .running →
    (∀ t, (∃ i, t = .named i) ∨ (s.thread t).pc.early) ∧
    ∀ t b, (s.thread t).pc = .enter (.natural b) → ∀ i, (s.thread (.named i)).alive = false := by
  apply run_induction run
  · refine fun _ => ⟨fun t => ?_, fun t => ?_⟩
    · refine init_cases (sc := sc) (P := fun th => (∃ i, t = .named i) ∨ th.pc.early) t
        ?_ ?_ ?_ ?_ <;> grind [Pc.early]
    · refine init_cases (sc := sc) (P := fun th => ∀ b, th.pc = .enter (.natural b) → _) t
        ?_ ?_ ?_ ?_ <;> grind
  · intro log s t m run d ih running
    have before : s.shared.phase = .running := by have := d.phase; have := d.began; grind
    have ⟨early, quiet⟩ := ih before
    have ⟨own, launched⟩ := d.early running fun role => ((roles run t).inSequence role).2 before
    refine ⟨fun u => ?_, fun u b entering i => ?_⟩
    · refine State.after_cases (P := fun th => (∃ i, u = .named i) ∨ th.pc.early) u ?_
        (launched u) fun _ _ => early u
      rintro rfl
      exact (early u).imp_right fun h => (own h).1
    have none : ∀ i, (s.thread (.named i)).alive = false := by
      revert entering
      refine State.after_cases (P := fun th => th.pc = .enter (.natural b) → _) u ?_
        (fun th h pc => absurd pc (d.enters_natural.2 u th h)) fun _ _ => quiet u b
      intro _ h i
      simpa [State.nonDaemonAlive, noDaemon] using d.enters_natural.1 h (.named i)
    have hidden (i) : .named i ≠ t := by have := d.alive; have := none i; grind [Thread.alive]
    have alone := (own ((early t).resolve_left fun ⟨i, h⟩ => hidden i h.symm)).2
    exact State.after_cases (P := fun th => th.alive = false) _ (absurd · (hidden i))
      (by simp [alone]) fun _ _ => none i

theorem natural_began_alone {b} (noDaemon : ∀ i, (sc.thread i).daemon = false)
    (run : (curfew sc).Run log s) (next : (.began t (.natural b), s') ∈ (curfew sc).next s) :
    ∀ i, (s.thread (.named i)).alive = false := by
  obtain ⟨_, u, m, d, event, -⟩ := does_of_next next
  cases d <;> cases event
  exact (natural_quiet noDaemon run ‹_›).2 _ _ ‹_›

end Curfew
