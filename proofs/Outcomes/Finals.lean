import Std.Data.HashSet

/-! # A plain search of every interleaving, with no reduction -/
namespace Outcomes

/-- A state with its hash, so that growing the table and comparing unequal states are quick. -/
private structure Node (σ : Type) where
  digest : UInt64
  state : σ
  deriving DecidableEq

private instance {σ} : Hashable (Node σ) := ⟨(·.digest)⟩

/-- The reachable states with no successor, or `none` if more than `maxStates` are reachable. -/
@[specialize] def finals {σ} [DecidableEq σ] [Hashable σ] (init : σ) (next : σ → List σ)
    (maxStates : Nat) : Option (List σ) := Id.run do
  let mut todo := #[init]
  let mut seen : Std.HashSet (Node σ) := {}
  let mut found := []
  for _ in [:maxStates] do
    let some state := todo.back? | return found
    todo := todo.pop
    let successors := next state
    if successors.isEmpty then found := state :: found
    for state in successors do
      let (known, more) := seen.containsThenInsert ⟨hash state, state⟩
      seen := more
      unless known do todo := todo.push state
  return none

end Outcomes
