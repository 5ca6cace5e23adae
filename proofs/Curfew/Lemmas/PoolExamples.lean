import Curfew.Model.Pool

/-! # Facts about one small pool, by running it in Lean's kernel -/
namespace Curfew.Pool

def successors (faults : Bool) (s : State) : List State :=
  steps faults s ++ s.alive.map s.die

/-- Takes the successors that `choices` name, then always the first, until `goal` holds. -/
def reaches (faults : Bool) (goal : State → Prop) [DecidablePred goal] :
    (fuel : Nat) → (choices : List Nat) → State → Bool
  | 0, _, _ => false
  | fuel + 1, choices, s =>
    goal s || (successors faults s)[choices.headD 0]?.any (reaches faults goal fuel choices.tail)

def twoStages : List Stage := [{ hooks := [0, 1] }, { hooks := [2] }]

theorem finds (faults : Bool) (goal : State → Prop) [DecidablePred goal] (choices : List Nat := [])
    (h : reaches faults goal 50 choices { stages := twoStages } := by decide +kernel) :
    ∃ s, Reachable faults twoStages s ∧ goal s := by
  have reached : Reachable faults twoStages { stages := twoStages } := .init
  generalize ({ stages := twoStages } : State) = s, 50 = fuel at h reached
  induction fuel generalizing s choices with
  | zero => cases h
  | succ fuel ih =>
    rcases Bool.or_eq_true_iff.1 h with here | later
    · exact ⟨s, reached, of_decide_eq_true here⟩
    obtain ⟨s', next, later⟩ := (Option.any_eq_true _ _).1 later
    refine ih _ s' later ?_
    rcases List.mem_append.1 (List.mem_of_getElem? next) with own | dies
    · exact reached.step own
    · obtain ⟨hook, alive, rfl⟩ := List.mem_map.1 dies
      exact reached.die hook alive

end Curfew.Pool
