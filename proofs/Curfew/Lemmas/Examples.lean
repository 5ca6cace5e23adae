import Curfew.Model.Vocabulary

/-! # Facts about one small scenario, by running it in Lean's kernel -/
namespace Curfew

variable {sys : System} {log : List Event} {s : State}

/-- Takes the successors that `choices` name, then always the first, until `goal` holds. -/
def System.reaches (sys : System) (goal : List Event → State → Prop) [∀ l s, Decidable (goal l s)] :
    (fuel : Nat) → (choices : List Nat) → List Event → State → Bool
  | 0, _, _, _ => false
  | fuel + 1, choices, log, s =>
    goal log s || match (sys.next s)[choices.headD 0]? with
      | some (e, s') => sys.reaches goal fuel choices.tail (log ++ [e]) s'
      | none => false

theorem System.reaches_sound {goal : List Event → State → Prop} [∀ l s, Decidable (goal l s)]
    {first fuel choices} (path : sys.Path first log s) (h : sys.reaches goal fuel choices log s) :
    ∃ log s, sys.Path first log s ∧ goal log s := by
  induction fuel generalizing choices log s with
  | zero => cases h
  | succ fuel ih =>
    rcases Bool.or_eq_true_iff.1 h with here | later
    · exact ⟨log, s, path, of_decide_eq_true here⟩
    · split at later
      · exact ih (path.step (List.mem_of_getElem? ‹_›)) later
      · cases later

theorem Scenario.finds (sc : Scenario) (goal : List Event → State → Prop) [∀ l s, Decidable (goal l s)]
    (choices : List Nat := [])
    (h : sc.system.reaches goal 200 choices [] sc.system.init := by decide +kernel) :
    ∃ log s, sc.system.Run log s ∧ goal log s :=
  System.reaches_sound .nil h

/-- Tries every path from `s`: each is shorter than `fuel`, and on none does the process end. -/
def System.neverEnds (sys : System) : (fuel : Nat) → State → Bool
  | 0, _ => false
  | fuel + 1, s => s.shared.ended.isNone && (sys.next s).all (sys.neverEnds fuel ·.2)

theorem System.hangs (fuel : Nat) (h : sys.neverEnds fuel sys.init) (run : sys.Run log s) :
    s.shared.ended = none ∧ log.length < fuel := by
  have : ∃ left, log.length + left = fuel ∧ sys.neverEnds left s := by
    induction run with
    | nil => exact ⟨fuel, by simp, h⟩
    | step _ next ih =>
      obtain ⟨_ | left, sum, h⟩ := ih
      · cases h
      · exact ⟨left, by simp; omega, List.all_eq_true.1 (Bool.and_eq_true_iff.1 h).2 _ next⟩
  obtain ⟨_ | left, sum, h⟩ := this
  · cases h
  · exact ⟨Option.isNone_iff_eq_none.1 (Bool.and_eq_true_iff.1 h).1, by omega⟩

theorem accepted_of_mem {h n} (kept : .added h n ∈ log ∧ .removed h ∉ log) : Accepted log h n := by
  obtain ⟨before, after, rfl⟩ := List.append_of_mem kept.1
  exact ⟨before, after, rfl, fun mem => kept.2 (by simp [mem])⟩

/-- A scenario with these bodies, `main`'s first, and no attributes. -/
def program (bodies : List (List Op)) (dialect : Dialect := .curfew) : Scenario :=
  { dialect, threads := bodies.map ({ body := · }) }

abbrev State.main (s : State) : Thread := s.thread (.named 0)

end Curfew
