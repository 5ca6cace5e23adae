import Curfew.Lemmas.Roles

/-! # Only a live thread holds a monitor, and one that has exited holds its own for good -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me : Thread} {m : Move}
  {log later : List Event}

private def Pc.outsideBlocks : Pc → Bool
  | .unstarted | .dead | .dying | .findHandler _ | .nextFinalizer | .watch => true
  | .enter c => c.isNatural
  | _ => false

private def MonitorsOk (th : Thread) : Prop :=
  (th.pc.outsideBlocks → th.held = []) ∧ (th.role ≠ .slot → th.kept = [])

private theorem own_ok (d : Does sc s t me m) (ok : MonitorsOk me)
    (slot : me.role = .slot → me.pc.place ≠ .apart)
    (finalizer : me.pc = .nextFinalizer → me.role ≠ .slot) :
    MonitorsOk m.me := by
  cases d <;> first
    | exact ok
    | exact ⟨Bool.noConfusion, ok.2⟩
    | exact ⟨fun _ => rfl, ok.2⟩
    | (dsimp only [MonitorsOk] at ok ⊢; grind only [Pc.outsideBlocks, Pc.place])

theorem holder_alive {monitor} (run : sc.system.Run log s)
    (holds : monitor ∈ (s.thread u).monitors) :
    (s.thread u).alive := by
  have ok : ∀ u, MonitorsOk (s.thread u) := by
    apply run_induction run (P := fun _ s => ∀ u, MonitorsOk (s.thread u))
    · intro u
      refine init_cases (sc := sc) u ?_ ?_ ?_ ?_ <;> simp [MonitorsOk]
    · intro log s t m run d ih u
      refine State.after_cases u (fun _ => own_ok d (ih t) (fun h => ((roles run t).slot h).2.2.1) ?_)
        (fun th h => ?_) fun _ _ => ih u
      · exact fun pc => by simp [(roles run t).nextFinalizer (congrArg Pc.place pc)]
      · cases d <;> cases h <;> first
          | exact ⟨fun _ => rfl, fun _ => rfl⟩
          | exact ⟨Bool.noConfusion, (ih _).2⟩
  have ⟨outside, kept⟩ := ok u
  have slot := fun role => alive_iff_place.2 ((roles run u).slot role).2.1
  clear ok
  grind [Thread.monitors, Thread.alive, Pc.outsideBlocks]

private def Exited (monitors : List Nat) (th : Thread) : Prop :=
  th.pc.inExit ∧ monitors ⊆ th.monitors ∨ th.role = .slot ∧ monitors ⊆ th.kept

private theorem Exited.step {monitors} (d : Does sc s t me m) (gone : Exited monitors me)
    (total : sc.dialect.startedHookThrows = false)
    (slot : me.role = .slot → me.pc.place ≠ .apart ∧ me.pc ≠ .nextFinalizer) :
    Exited monitors m.me := by
  rcases gone with ⟨inside, holds⟩ | ⟨role, holds⟩
  · cases d <;> first
      | (rw [‹me.pc = _›] at inside; cases inside; done)
      | exact .inl ⟨inside, holds⟩
      | exact .inl ⟨rfl, holds⟩
      | exact .inr ⟨rfl, holds⟩
      | (refine .inl ⟨?_, holds⟩; clear holds slot; dsimp only; grind only [Pc.inExit])
  · cases d <;> first
      | exact .inr ⟨role, holds⟩
      | exact .inr ⟨rfl, List.subset_append_of_subset_right _ holds⟩
      | exact absurd ‹_› (slot role).2
      | exact absurd (by rw [‹me.pc = _›]; rfl) (slot role).1

theorem exited_for_good (total : sc.dialect.startedHookThrows = false) (run : sc.system.Run log s)
    (exits : (s.thread t).pc.inExit) (path : sc.system.Path s later s') :
    (s'.thread t).alive ∧ (s.thread t).monitors ⊆ (s'.thread t).monitors ∧
      ∀ role routine step result, .line t role routine step result ∈ later → role = .slot := by
  have alive {log s' monitors} (run : sc.system.Run log s') (gone : Exited monitors (s'.thread t)) :
      (s'.thread t).alive := by
    rcases gone with ⟨inside, -⟩ | ⟨role, -⟩
    · grind only [Thread.alive, Pc.inExit]
    · exact alive_iff_place.2 ((roles run t).slot role).2.1
  suffices Exited (s.thread t).monitors (s'.thread t) ∧ _ from
    ⟨alive (run.append path) this.1,
      this.1.elim (·.2) (List.subset_append_of_subset_right _ ·.2), this.2⟩
  induction path with
  | nil => exact ⟨.inl ⟨exits, List.Subset.refl _⟩, nofun⟩
  | @step later mid _ _ path next ih =>
    obtain ⟨gone, lines⟩ := ih
    have run := run.append path
    obtain ⟨-, u, m, d, rfl, rfl⟩ := does_of_next next
    constructor
    · rw [d.after_alive run (alive run gone)]
      split
      next same =>
        subst same
        refine gone.step d total fun role => ⟨((roles run t).slot role).2.2.1, fun pc => ?_⟩
        simp [(roles run t).nextFinalizer (congrArg Pc.place pc)] at role
      · exact gone
    · intro role routine step result mem
      refine (List.mem_append.1 mem).elim (lines _ _ _ _) fun new => ?_
      have new := List.mem_singleton.1 new
      clear mem next
      cases d <;> cases new
      exact (gone.resolve_left (by simp [Pc.inExit, *])).1

end Curfew
