import Curfew.Lemmas.Runs

/-! # A named thread goes from unstarted to alive to dead, and never back -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me th : Thread} {m : Move} {log : List Event}
  {i : Nat}

theorem Role.after_cases (r : Role) :
    r.after = .dying ∧ r ≠ .slot ∧ r ≠ .finalizer ∨ r.after = .sequence ∧ r = .slot ∨
      r.after = .nextFinalizer ∧ r = .finalizer := by
  cases r <;> simp [Role.after]

grind_pattern Role.after_cases => r.after

theorem Does.alive (d : Does sc s t me m) :
    me.pc ≠ .unstarted ∧ me.pc ≠ .dead ∧ m.me.pc ≠ .unstarted := by
  cases d <;> grind only [Role.after_cases]

theorem Does.launch_named (d : Does sc s t me m) (h : m.launch = some (.named i, th)) :
    (s.thread (.named i)).pc = .unstarted ∧ th.pc = .run false := by
  cases d <;> cases h <;> exact ⟨‹_›, rfl⟩

theorem Does.launch_of_starts (d : Does sc s t me m) (h : m.event.starts i) :
    ∃ th, m.launch = some (.named i, th) := by
  cases d <;> simp [Event.starts] at h <;> simp [h]

theorem Does.stays_finished (d : Does sc s t (s.thread t) m) (h : s.Finished i) :
    (s.after t m).Finished i := by
  have := d.alive
  have := @d.launch_named (i := i)
  unfold State.Finished at *
  apply State.after_cases (P := fun th => th.pc = .dead) <;> grind

theorem Does.stays_started (d : Does sc s t (s.thread t) m)
    (h : (s.thread (.named i)).pc ≠ .unstarted ∨ m.event.starts i) :
    ((s.after t m).thread (.named i)).pc ≠ .unstarted := by
  have := d.alive
  have := @d.launch_named (i := i)
  have := d.launch_of_starts (i := i)
  apply State.after_cases (P := fun th => th.pc ≠ .unstarted) <;> grind

theorem starts_count (run : sc.system.Run log s) (i : Nat) :
    log.countP (·.starts i) ≤ if (s.thread (.named i)).pc = .unstarted then 0 else 1 := by
  apply run_induction run (by simp)
  intro log s t m _ d ih
  have := d.stays_started (i := i)
  have := @d.launch_named (i := i)
  have := d.launch_of_starts (i := i)
  grind

end Curfew
