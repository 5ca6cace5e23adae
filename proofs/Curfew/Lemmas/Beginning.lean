import Curfew.Lemmas.Stuck

/-! # Until shutdown begins, only a non-daemon thread keeps the natural end waiting -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {log : List Event}

private def Pc.onTheWay : Pc → Bool
  | .watch | .enter _ | .takeMonitor _ | .sequence | .finish _ => true
  | _ => false

private theorem on_the_way (natural : sc.keptMain = false) (run : sc.system.Run log s) :
    s.shared.begun = false → (s.thread .naturalEnd).pc.onTheWay := by
  apply run_induction run (P := fun _ s => s.shared.begun = false → (s.thread .naturalEnd).pc.onTheWay)
  · simp [Scenario.system, System.of, State.thread, Threads.get, natural, Pc.onTheWay]
  intro log s t m run d ih after
  have before : s.shared.begun = false := Bool.eq_false_iff.2 fun begun =>
    Bool.noConfusion ((d.forward.2.1 begun).symm.trans after)
  replace ih := ih before
  refine State.after_cases (P := (·.pc.onTheWay)) _ ?_ (fun th h => by cases d <;> cases h) fun _ _ => ih
  rintro rfl
  have early := (slots run).early before
  have working := (slots run).working
  have finalizer := (roles run .naturalEnd).mover.finalizer
  rw [State.after_shared] at after
  cases d <;> first
    | rfl
    | exact ih
    | (rw [‹(s.thread .naturalEnd).pc = _›] at ih; cases ih; done)
    | (dsimp only at after; grind only [Pc.onTheWay, Work.slot])

theorem stuck_early_has_non_daemon (natural : sc.keptMain = false) (run : sc.system.Run log s)
    (early : s.shared.begun = false) (stuck : sc.system.Stuck s) : ∃ u, s.nonDaemonAlive sc u := by
  have ⟨first, unfinished⟩ := (slots run).early early
  have idle : s.shared.work = .idle := by
    have := (slots run).working
    have := s.shared.work.slot_cases
    grind only
  have busy (t) : (s.thread t).pc.place ≠ .sequence ∧ (s.thread t).pc.place ≠ .finish := by
    have blocked := stuck.blocked t
    cases pc : (s.thread t).pc <;> simp only [Pc.place] <;> try (split <;> simp)
    case sequence =>
      simp [Scenario.movesOf, moves, pc, sequence, idle, first] at blocked
      split at blocked <;> cases blocked
    case finish => simp [Scenario.movesOf, moves, pc] at blocked
    all_goals simp
  have free : s.shared.runner = none := Option.eq_none_iff_forall_ne_some.2 fun t runs => by
    have := (roles run t).runs runs
    have := (roles run t).slot
    have := (roles run t).done
    have := busy t
    clear busy
    grind only
  have way := on_the_way natural run early
  have blocked := stuck.blocked .naturalEnd
  have busy := busy .naturalEnd
  cases pc : (s.thread .naturalEnd).pc <;> rw [pc] at way busy <;> cases way <;>
    simp only [Scenario.movesOf, moves, pc] at blocked
  case watch =>
    split at blocked
    next some => exact (List.any_eq_true.1 some).elim fun entry alive => ⟨entry.1, alive.2⟩
    split at blocked <;> cases blocked
  case takeMonitor => simp [takeMonitor, free, unfinished] at blocked
  case sequence => exact absurd rfl busy.1
  all_goals cases blocked

end Curfew
