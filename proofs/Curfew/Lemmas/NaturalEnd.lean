import Curfew.Lemmas.Sequence

/-! # When the natural end can begin -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

/-- The natural end has seen no non-daemon thread, and is on its way into the sequence. -/
private def Pc.sawNone : Pc → Bool
  | .enter c | .takeMonitor c => c.isNatural
  | _ => false

private theorem Does.sawNone (d : Does sc s t me m) :
    (m.me.pc.sawNone → me.pc.sawNone ∨ ∀ u, s.nonDaemonAlive sc u = false) ∧
      ∀ u th, m.launch = some (u, th) → ¬ th.pc.sawNone := by
  cases d
  case watch none =>
    refine ⟨fun _ => .inr fun u => Bool.eq_false_iff.2 fun alive => ?_, fun _ _ h => by cases h⟩
    refine List.any_eq_false.1 none (u, _) (Threads.mem_of_alive ?_) alive
    cases u <;> simp_all [State.nonDaemonAlive, State.thread]
  all_goals refine ⟨fun h => ?_, fun _ _ h => by cases h <;> intro pc <;> cases pc⟩
  all_goals first | exact .inl h | (cases h; done) | grind only [Pc.sawNone, Role.after_cases]

private theorem began_sawNone {b} (next : (.began t (.natural b), s') ∈ sc.system.next s) :
    (s.thread t).pc.sawNone := by
  obtain ⟨_, u, m, d, event, -⟩ := does_of_next next
  cases d <;> cases event <;> simp [Pc.sawNone, Cause.isNatural, *]

private theorem natural_saw (run : sc.system.Run log s) :
    ∀ t, (s.thread t).pc.sawNone →
      sc.system.Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false := by
  induction run with
  | nil => intro t; refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> grind [Pc.sawNone]
  | @step log s e s' run next ih =>
    intro u entering
    have once : sc.system.Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false := by
      obtain ⟨_, t, m, d, -, rfl⟩ := does_of_next next
      revert entering
      refine State.after_cases u ?_ ?_ ?_ (P := fun th => th.pc.sawNone →
        sc.system.Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false)
      · exact fun _ h => (d.sawNone.1 h).elim (ih t) fun now => ⟨log, s, [], by simp, run, now, .nil⟩
      · exact fun th h pc => absurd pc (d.sawNone.2 u th h)
      · exact fun _ _ => ih u
    obtain ⟨before, mid, after, rfl, first, saw, second⟩ := once
    exact ⟨before, mid, after ++ [e], by simp, first, saw, second.step next⟩

theorem natural_began {b} (run : sc.system.Run log s)
    (next : (.began t (.natural b), s') ∈ sc.system.next s) :
    sc.system.Once log s fun s => ∀ u, s.nonDaemonAlive sc u = false :=
  natural_saw run t (began_sawNone next)

/-- Where a hidden thread can be before the sequence begins. It starts no thread from there. -/
private def Pc.early : Pc → Bool
  | .watch | .deadline _ | .enter _ | .takeMonitor _ | .finish _ | .stalled | .dead => true
  | _ => false

private theorem Does.early (d : Does sc s t me m) (mover : MoverOk sc.dialect s.shared t me)
    (after : m.shared.Unclaimed) :
    s.shared.Unclaimed ∧ (me.pc.early → m.me.pc.early ∧ m.launch = none) ∧
      ∀ u th, m.launch = some (u, th) → (∃ i, u = .named i) ∨ th.pc.early := by
  obtain ⟨-, _, -, _, _⟩ := mover
  cases d <;> refine ⟨?_, fun h => ?_, fun _ _ h => ?_⟩ <;> first
    | exact after
    | (cases h; done)
    | (rw [‹me.pc = _›] at h; cases h; done)
    | exact ⟨rfl, rfl⟩
    | (cases after.1; done)
    | (cases after.2; done)
    | (cases h; first | exact .inl ⟨_, rfl⟩ | exact .inr rfl)
    | (dsimp only [Shared.Unclaimed] at *; grind only [Pc.early])

private theorem natural_quiet (noDaemon : ∀ i, (sc.thread i).daemon = false)
    (run : sc.system.Run log s) : s.shared.Unclaimed →
    (∀ t, (∃ i, t = .named i) ∨ (s.thread t).pc.early) ∧
    ∀ t, (s.thread t).pc.sawNone → ∀ i, (s.thread (.named i)).alive = false := by
  apply run_induction run
  · refine fun _ => ⟨fun t => ?_, fun t => ?_⟩
    · refine init_cases (sc := sc) (P := fun th => (∃ i, t = .named i) ∨ th.pc.early) t
        ?_ ?_ ?_ ?_ <;> grind [Pc.early]
    · refine init_cases (sc := sc) (P := fun th => th.pc.sawNone → _) t
        ?_ ?_ ?_ ?_ <;> grind [Pc.sawNone]
  · intro log s t m run d ih after
    have ⟨before, own, launched⟩ := d.early (roles run t).mover after
    have ⟨early, quiet⟩ := ih before
    refine ⟨fun u => ?_, fun u entering i => ?_⟩
    · refine State.after_cases (P := fun th => (∃ i, u = .named i) ∨ th.pc.early) u ?_
        (launched u) fun _ _ => early u
      rintro rfl
      exact (early u).imp_right fun h => (own h).1
    have none : ∀ i, (s.thread (.named i)).alive = false := by
      revert entering
      refine State.after_cases (P := fun th => th.pc.sawNone → _) u ?_
        (fun th h pc => absurd pc (d.sawNone.2 u th h)) fun _ _ => quiet u
      refine fun _ h => (d.sawNone.1 h).elim (quiet t) fun now i => ?_
      simpa [State.nonDaemonAlive, noDaemon] using now (.named i)
    have hidden (i) : .named i ≠ t := by have := d.alive; have := none i; grind only [Thread.alive]
    have alone := (own ((early t).resolve_left fun ⟨i, h⟩ => hidden i h.symm)).2
    exact State.after_cases (P := fun th => th.alive = false) _ (absurd · (hidden i))
      (by simp [alone]) fun _ _ => none i

theorem natural_began_alone {b} (noDaemon : ∀ i, (sc.thread i).daemon = false)
    (run : sc.system.Run log s) (next : (.began t (.natural b), s') ∈ sc.system.next s) :
    ∀ i, (s.thread (.named i)).alive = false := by
  refine (natural_quiet noDaemon run ?_).2 t (began_sawNone next)
  obtain ⟨_, u, m, d, event, -⟩ := does_of_next next
  exact ((d.claims run).1 (event ▸ rfl)).1

end Curfew
