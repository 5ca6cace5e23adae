import Curfew.Lemmas.Roles

/-! # The events of the sequence: its beginning, its slots, its files and its finalizers -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread} {m : Move} {log : List Event}

/-- No thread has begun the sequence. -/
abbrev Shared.Unclaimed (sh : Shared) : Prop := sh.runner = none ∧ sh.done = false

theorem Does.claims (run : sc.system.Run log s) (d : Does sc s t (s.thread t) m) :
    (m.event.isBegan → s.shared.Unclaimed ∧ ¬ m.shared.Unclaimed) ∧
      (m.event.isBegan = false → (m.shared.Unclaimed ↔ s.shared.Unclaimed)) := by
  have early := (slots run).early
  have first := (slots run).first
  obtain ⟨_, -, -, _, -⟩ := (roles run t).mover
  cases d <;> first
    | exact ⟨Bool.noConfusion, fun _ => .rfl⟩
    | (dsimp only [Event.isBegan, Shared.Unclaimed]; grind only)

theorem began_count (run : sc.system.Run log s) :
    log.countP Event.isBegan = if s.shared.Unclaimed then 0 else 1 := by
  apply run_induction run (by simp [Shared.Unclaimed])
    (P := fun log s => log.countP Event.isBegan = if s.shared.Unclaimed then 0 else 1)
  intro log s t m run d ih
  have ⟨begins, other⟩ := d.claims run
  rw [List.countP_append, ih, List.countP_singleton]
  cases event : m.event.isBegan
  · simp only [State.after_shared, other event]; rfl
  · rw [if_pos (begins event).1]; exact (if_neg (begins event).2).symm

theorem runner_began (run : sc.system.Run log s) :
    ∀ t, s.shared.runner = some t → s.shared.done = false → ∃ cause, .began t cause ∈ log := by
  apply run_induction run (by simp)
  intro log s t m _ d ih u runs going
  have : (∃ cause, m.event = .began u cause) ∨ s.shared.runner = some u ∧ s.shared.done = false := by
    cases d <;> first
      | exact .inr ⟨runs, going⟩
      | (cases going; done)
      | (cases runs <;> exact .inl ⟨_, rfl⟩)
      | simp_all
  rcases this with ⟨cause, event⟩ | ⟨runs, going⟩
  · exact ⟨cause, by simp [event]⟩
  · exact (ih u runs going).imp fun _ => List.mem_append_left _

theorem sequence_began (run : sc.system.Run log s) (pc : (s.thread t).pc = .sequence) :
    ∃ cause, .began t cause ∈ log :=
  have ⟨runs, going⟩ := (roles run t).mover.sequence pc
  runner_began run t runs going

theorem slot_runner (run : sc.system.Run log s) :
    ∀ t n, .slot t n ∈ log → ∃ cause, .began t cause ∈ log := by
  apply run_induction run (P := fun log _ => ∀ t n, .slot t n ∈ log → ∃ cause, .began t cause ∈ log) nofun
  intro log s t m run d ih u n mem
  suffices ∃ cause, .began u cause ∈ log from this.imp fun _ => List.mem_append_left _
  rcases List.mem_append.1 mem with old | new
  · exact ih u n old
  · have new := List.mem_singleton.1 new
    cases d <;> cases new <;> exact sequence_began run ‹_›

private def Pc.enters : Pc → Bool | .enter _ | .takeMonitor _ => true | _ => false

private theorem slots_never_exit (none : ∀ r, ∀ op ∈ sc.routine r, op.exits = false)
    (run : sc.system.Run log s) : ∀ t, (s.thread t).role = .slot →
      (s.thread t).pc.enters = false ∧ ∀ op ∈ (s.thread t).code, op.exits = false := by
  let P (th : Thread) := th.role = .slot → th.pc.enters = false ∧ ∀ op ∈ th.code, op.exits = false
  apply run_induction run (P := fun _ s => ∀ t, P (s.thread t))
  · intro t
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> simp [P]
  · intro log s t m run d ih u
    refine State.after_cases u (fun _ => ?_) (fun th h => ?_) fun _ _ => ih u
    · have ih := ih t
      have apart := fun role => ((roles run t).slot role).2.2.1
      generalize s.thread t = me at d ih apart
      cases d <;> first
        | exact ih
        | exact fun role => ⟨rfl, (ih role).2⟩
        | exact fun _ => ⟨rfl, none _⟩
        | exact fun role => ⟨rfl, fun _ mem => (ih role).2 _ (‹me.code = _› ▸ .tail _ mem)⟩
        | (dsimp only [P] at ih ⊢; clear none; grind [Pc.enters, Pc.place, Op.exits])
    · cases d <;> cases h <;> first | exact fun role => ⟨rfl, (ih _ role).2⟩ | exact nofun

theorem no_restart (once : sc.NeverRestarts) (run : sc.system.Run log s) (t : Tid) (c : Cause)
    (pc : (s.thread t).pc = .takeMonitor c) : s.shared.runner ≠ some t := by
  have ⟨monitor, again⟩ := (roles run t).mover.queued c pc
  intro runs
  rcases once with first | none
  · simp [monitor] at first
  · simpa [pc, Pc.enters] using (slots_never_exit none run t (again runs).1).1

theorem slots_in_log (once : sc.NeverRestarts) (run : sc.system.Run log s) :
    log.filterMap Event.slotNumber = List.range s.shared.nextSlot := by
  apply run_induction run (P := fun log s => log.filterMap _ = List.range s.shared.nextSlot) rfl
  intro log s t m run d ih
  rw [List.filterMap_append, ih, State.after_shared]
  cases d <;> first
    | exact List.append_nil _
    | exact List.range_succ.symm
    | exact absurd ‹_› (no_restart once run t _ ‹_›)

def Work.toDelete : Work → List Nat | .delete files => files | _ => []

/-- Each file asked for is deleted, about to be, or still in the list. -/
theorem files_accounted (run : sc.system.Run log s) :
    log.filterMap Event.deletedFile ++ s.shared.work.toDelete ++ s.shared.files = filesAskedFor log ∧
    (s.shared.fileRegistry ≠ .closed → log.filterMap Event.deletedFile = []) ∧
    (s.shared.fileRegistry ≠ .accepting → s.shared.files = []) := by
  apply run_induction run (by simp [Work.toDelete, filesAskedFor])
  intro log s t m run d ih
  have deleting := (registries run).deleting
  have : s.shared.fileRegistry ≠ .closed → s.shared.work.toDelete = [] := by
    cases work : s.shared.work <;> simp_all [Work.toDelete, Work.slot]
  simp only [filesAskedFor, List.filterMap_append, List.foldl_append, State.after_shared] at ih ⊢
  generalize log.filterMap Event.deletedFile = deleted, List.foldl _ [] _ = asked at ih ⊢
  cases d <;> dsimp only [List.filterMap, Event.deletedFile, Event.listedFile, List.foldl] <;>
    (try rw [List.append_nil deleted]) <;> first
    | exact ih
    | (rw [‹s.shared.work = _›] at ih; exact ih)
    | grind [Work.toDelete, Work.slot]

theorem finalized_count (run : sc.system.Run log s) (object : Nat) :
    log.count (.finalized object) + s.shared.finalizers.countP (·.1 = object) ≤
      if object < s.shared.nextObject then 1 else 0 := by
  apply run_induction run (by simp)
  intro log s t m _ d ih
  rw [List.count_append, State.after_shared]
  cases d <;> first | exact ih | grind

theorem failed_iff (run : sc.system.Run log s) : s.shared.failed = log.any Event.isFailure := by
  apply run_induction run (P := fun log s => s.shared.failed = log.any Event.isFailure) rfl
  intro log s t m _ d ih
  rw [List.any_append, ← ih]
  cases d <;> first | exact (Bool.or_false _).symm | exact (Bool.or_true _).symm

end Curfew
