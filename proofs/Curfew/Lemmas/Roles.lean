import Curfew.Lemmas.LifeCycle

/-! # Shutdown begins once, and one thread runs the sequence -/
namespace Curfew

variable {sc : Scenario} {s : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

theorem Does.began (d : Does sc s t me m) :
    m.event.isBegan → s.shared.phase = .running ∧ m.shared.phase = .hooks := by
  cases d <;> intro h <;> cases h <;> exact ⟨‹_›, rfl⟩

theorem Does.changesRegistry (d : Does sc s t me m) :
    m.event.changesRegistry → s.shared.phase = .running := by
  cases d <;> intro h <;> cases h <;> assumption

theorem Does.phase (d : Does sc s t me m) :
    m.shared.phase = s.shared.phase ∨ m.event.isBegan ∨
      m.shared.phase = .finalizers ∧ (me.pc = .sequence ∨ me.role = .finalizer) := by
  cases d <;> first | exact .inl rfl | exact .inr (.inl rfl) | simp [*]

def Tid.Unborn (next : Nat) : Tid → Prop
  | .helper k | .finalizer k => next ≤ k
  | _ => False

private theorem Tid.Unborn.mono {a b} (h : t.Unborn b) (le : a ≤ b) : t.Unborn a := by
  cases t <;> grind [Tid.Unborn]

def Initiates (log : List Event) (t : Tid) : Prop := ∃ cause, .began t cause ∈ log

def Event.runner : Event → Option Tid | .began t _ => some t | _ => none

@[grind =] theorem initiates_snoc {e} :
    Initiates (log ++ [e]) t ↔ Initiates log t ∨ e.runner = some t := by
  cases e <;> simp [Initiates, Event.runner, exists_or, eq_comm]

def Pc.inSequence : Pc → Bool
  | .run _ | .joining _ | .write _ | .enter _ | .sequence | .awaitFinalizers .. | .finish _ => true
  | _ => false

structure RoleOk (phase : Phase) (nextHidden : Nat) (log : List Event) (t : Tid) (th : Thread) :
    Prop where
  unborn : t.Unborn nextHidden → th.pc = .dead
  initiates : th.role = .sequence ↔ Initiates log t
  sequence : th.pc = .sequence → th.role = .sequence
  inSequence : th.role = .sequence → th.pc.inSequence ∧ phase ≠ .running
  nextFinalizer : th.pc = .nextFinalizer → th.role = .finalizer
  finalizer : th.role = .finalizer → phase = .finalizers

attribute [local grind] Tid.Unborn Event.runner Pc.inSequence

private theorem own_ok (d : Does sc s t me m)
    (ok : RoleOk s.shared.phase s.shared.nextHidden log t me) :
    RoleOk m.shared.phase m.shared.nextHidden (log ++ [m.event]) t m.me := by
  obtain ⟨_, _, _, _, _, _⟩ := ok
  have := fun h => Tid.Unborn.mono (t := t) h (Nat.le_add_right s.shared.nextHidden 1)
  cases d <;> dsimp only <;> grind [RoleOk]

private theorem launched_ok (d : Does sc s t me m) (h : m.launch = some (u, th))
    (ok : RoleOk s.shared.phase s.shared.nextHidden log u (s.thread u)) :
    RoleOk m.shared.phase m.shared.nextHidden (log ++ [m.event]) u th := by
  obtain ⟨_, _, _, _, _, _⟩ := ok
  cases d <;> cases h <;> dsimp only <;> grind [RoleOk]

private theorem Does.frame (d : Does sc s t me m) :
    s.shared.nextHidden ≤ m.shared.nextHidden ∧
      (m.event.runner = some u → u = t ∨ ∃ th, m.launch = some (u, th)) := by
  cases d <;> simp +contextual [Event.runner]

theorem roles (run : (curfew sc).Run log s) :
    ∀ t, RoleOk s.shared.phase s.shared.nextHidden log t (s.thread t) := by
  apply run_induction run
  · intro t
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> grind [RoleOk, Initiates]
  · intro log s t m _ d ih u
    apply State.after_cases u
    · rintro rfl
      exact own_ok d (ih u)
    · exact fun th h => launched_ok d h (ih u)
    · obtain ⟨_, _, _, _, _, _⟩ := ih u
      have := d.frame (u := u)
      have := d.phase
      have := d.began
      have := fun h => Tid.Unborn.mono (t := u) h (d.frame (u := u)).1
      intro _ _
      constructor <;> grind [- Event.runner, - Pc.inSequence, - Tid.Unborn]

theorem begun_of_sequence (run : (curfew sc).Run log s) (h : (s.thread t).pc = .sequence) :
    s.shared.phase ≠ .running :=
  ((roles run t).inSequence ((roles run t).sequence h)).2

theorem began_count (run : (curfew sc).Run log s) :
    log.countP (·.isBegan) = if s.shared.phase = .running then 0 else 1 := by
  apply run_induction run (by simp)
  intro log s t m run d ih
  have := d.phase
  have := d.began
  have := begun_of_sequence run (t := t)
  have := (roles run t).finalizer
  grind

theorem begun_iff (run : (curfew sc).Run log s) :
    s.shared.phase ≠ .running ↔ ∃ e ∈ log, e.isBegan := by
  rw [← List.countP_pos_iff, began_count run]
  split <;> simp [*]

theorem registry_closed (run : (curfew sc).Run log s) :
    log.Pairwise fun earlier later => earlier.isBegan → ¬ later.changesRegistry := by
  apply run_induction (P := fun log _ => log.Pairwise _) run .nil
  intro log s t m run d ih
  have := d.changesRegistry
  have := begun_iff run
  grind

theorem phase_forward {e s'} (next : (e, s') ∈ (curfew sc).next s) :
    s.shared.phase.rank ≤ s'.shared.phase.rank := by
  obtain ⟨_, t, m, d, -, rfl⟩ := does_of_next next
  have := d.phase
  have := d.began
  cases _phase : s.shared.phase <;> grind [Phase.rank]

theorem slot_runner (run : (curfew sc).Run log s) : ∀ t n, .slot t n ∈ log → Initiates log t := by
  refine run_induction (P := fun log _ => ∀ t n, .slot t n ∈ log → Initiates log t) run nofun ?_
  intro log s t m run d ih u n mem
  refine initiates_snoc.2 (.inl ?_)
  rcases List.mem_append.1 mem with old | new
  · exact ih u n old
  · have new := List.mem_singleton.1 new
    cases d <;> cases new <;> exact (roles run _).initiates.1 ((roles run _).sequence ‹_›)

end Curfew
