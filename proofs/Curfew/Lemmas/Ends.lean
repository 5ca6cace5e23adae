import Curfew.Lemmas.Roles

/-! # Where the status comes from -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

theorem overrode_cases {e} (next : (.overrode e, s') ∈ (curfew sc).next s) :
    ∃ t, Overrides sc s.shared (s.thread t) e := by
  obtain ⟨_, t, m, d, event, -⟩ := does_of_next next
  refine ⟨t, ?_⟩
  cases d <;> cases event
  · exact .halt ‹_› ‹_›
  · exact .kill ‹_› ‹_›
  · exact .deadline ‹_› ‹_›
  · assumption
  · exact .inSlot ‹_› ‹_›
  · exact .inFinalizer ‹_› ‹_›

def Event.asks : Event → Option End
  | .began _ cause => some (.of cause.status)
  | .overrode e => some e
  | _ => none

def Pc.heads : Pc → Option End
  | .finish e => some e
  | .awaitFinalizers _ status => some (.of status)
  | _ => none

private theorem Does.asks {asked : End → Prop} (d : Does sc s t me m)
    (event : ∀ e, m.event.asks = some e → asked e) (own : ∀ e, me.pc.heads = some e → asked e)
    (status : s.shared.phase ≠ .running → asked (.of s.shared.status))
    (ended : ∀ e, s.shared.ended = some e → asked e)
    (begun : me.pc = .sequence ∨ me.role = .finalizer → s.shared.phase ≠ .running) :
    (m.shared.phase ≠ .running → asked (.of m.shared.status)) ∧
    (∀ e, m.shared.ended = some e → asked e) ∧ (∀ e, m.me.pc.heads = some e → asked e) ∧
    ∀ u th, m.launch = some (u, th) → ∀ e, th.pc.heads = some e → asked e := by
  cases d <;> refine ⟨?_, ?_, ?_, ?_⟩ <;> first
    | assumption
    | (intro _ _ h; cases h; done)
    | (intro _ h; cases h; done)
    | (dsimp only [Event.asks] at *; grind [Pc.heads, Cause.status.eq_4])

theorem asked (run : (curfew sc).Run log s) :
    (s.shared.phase ≠ .running → .of s.shared.status ∈ log.filterMap Event.asks) ∧
    (∀ e, s.shared.ended = some e → e ∈ log.filterMap Event.asks) ∧
    ∀ t e, (s.thread t).pc.heads = some e → e ∈ log.filterMap Event.asks := by
  apply run_induction run
  · refine ⟨by simp, by simp, fun t => ?_⟩
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> grind [Pc.heads]
  · intro log s t m run d ⟨status, ended, threads⟩
    have old {e} : e ∈ log.filterMap Event.asks → e ∈ (log ++ [m.event]).filterMap Event.asks := by
      grind
    have ⟨status, ended, own, launched⟩ :=
      d.asks (asked := (· ∈ (log ++ [m.event]).filterMap Event.asks)) (by grind)
        (fun e h => old (threads t e h)) (fun h => old (status h)) (fun e h => old (ended e h))
        (·.elim (begun_of_sequence run) fun h => by simp [(roles run t).finalizer h])
    refine ⟨status, ended, fun u => ?_⟩
    exact State.after_cases (P := fun th => ∀ e, th.pc.heads = some e → _) u (fun _ => own)
      (launched u) fun _ _ e h => old (threads u e h)

def Event.isOverrode : Event → Bool | .overrode _ => true | _ => false

private theorem Does.heads (d : Does sc s t me m) :
    s.shared.nextSlot ≤ m.shared.nextSlot ∧
    (m.event.isOverrode ∨ 10 ≤ s.shared.nextSlot ∨ me.pc.heads.isSome ∨
      m.shared.ended = s.shared.ended ∧ m.me.pc.heads = none ∧
        ∀ u th, m.launch = some (u, th) → th.pc.heads = none) := by
  cases d <;> refine ⟨by first | exact Nat.le_refl _ | exact Nat.le_succ _, ?_⟩ <;> first
    | exact .inl rfl
    | exact .inr (.inr (.inr ⟨rfl, rfl, fun _ _ h => by cases h <;> rfl⟩))
    | grind [Pc.heads]

theorem ends_after_slots (run : (curfew sc).Run log s) :
    log.any Event.isOverrode ∨ 10 ≤ s.shared.nextSlot ∨
      s.shared.ended = none ∧ ∀ t, (s.thread t).pc.heads = none := by
  apply run_induction run
  · refine .inr (.inr ⟨rfl, fun t => ?_⟩)
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> grind [Pc.heads]
  · intro log s t m _ d ih
    have ⟨forward, heads⟩ := d.heads
    rcases ih with overrode | late | ⟨going, none⟩
    · simp [overrode]
    · exact .inr (.inl (Nat.le_trans late forward))
    rcases heads with overrode | late | some | ⟨same, own, launched⟩
    · simp [overrode]
    · exact .inr (.inl (Nat.le_trans late forward))
    · simp [none] at some
    · exact .inr (.inr ⟨same.trans going, fun u => State.after_cases
        (P := fun th => th.pc.heads = .none) u (fun _ => own) (launched u) fun _ _ => none u⟩)

theorem deadline_waits {n} (deadline : sc.deadline = some n) (run : (curfew sc).Run log s) :
    (s.thread .deadline).pc = .deadline n := by
  apply run_induction run (P := fun _ s => (s.thread .deadline).pc = .deadline n)
  · simp [curfew, System.of, State.thread, Threads.get, deadline]
  · intro log s t m _ d ih
    refine State.after_cases (P := fun th => th.pc = .deadline n) _ ?_ ?_ fun _ _ => ih
    · rintro rfl
      cases d <;> grind
    · intro th h
      cases d <;> cases h

theorem deadline_fires {n} (deadline : sc.deadline = some n) (run : (curfew sc).Run log s)
    (begun : s.shared.phase ≠ .running) (going : s.shared.ended = none) :
    ∃ e s', (e, s') ∈ (curfew sc).next s ∧ s'.shared.ended = some (.of n) := by
  have pc := deadline_waits deadline run
  let m : Move :=
    ⟨{ s.shared with ended := some (.of n) }, s.thread .deadline, none, .overrode (.of n)⟩
  refine ⟨m.event, s.after .deadline m, ?_, rfl⟩
  simp only [curfew, System.of, going, Option.isSome_none, Bool.false_eq_true, if_false]
  refine List.mem_flatMap.2 ⟨(.deadline, _), Threads.mem_of_alive ?_, List.mem_map.2 ⟨m, ?_, rfl⟩⟩
  · show (s.thread .deadline).alive
    simp [Thread.alive, pc]
  · simp [moves, pc, begun, m]

end Curfew
