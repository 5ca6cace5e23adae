import Std.Data.HashSet
import Curfew.Model.Run

/-!
# Listing outcomes

A plain search of every interleaving. It has no reduction, so it shares no short cut with the
Rust spec's search.
-/
namespace Outcomes
open Curfew

deriving instance Hashable for Scope, Tid, Cause, End, Result, Pc, Role, Phase, Work, World, Shared
deriving instance Hashable for Event

instance : Hashable Thread := ⟨fun th => mixHash (hash th.pc) (hash th.written)⟩

/-- A state with the lines written on the way to it. -/
structure Node where
  /-- Kept, so that growing the table and comparing unequal nodes are quick. -/
  digest : UInt64
  lines : List Event
  state : State
  deriving DecidableEq

instance : Hashable Node := ⟨(·.digest)⟩

def Node.of (lines : List Event) (state : State) : Node :=
  ⟨mixHash (hash lines) (mixHash (hash state.shared) (hash state.threads)), lines, state⟩

/-- Keeps lines in an order of their own, so that paths that differ in line order meet. -/
private def record (line : Event) : List Event → List Event
  | [] => [line]
  | first :: rest =>
    if hash line ≤ hash first then line :: first :: rest else first :: record line rest

structure Outcome where
  lines : List Event
  deleted : List Nat
  /-- `none` is a hang. -/
  ended : Option End
  deriving DecidableEq, Hashable

/-- Every outcome of `sys`, or `none` if it has more than `maxStates` states. -/
def search (sys : System) (maxStates : Nat) : Option (List Outcome) := Id.run do
  let mut todo : Array Node := #[.of [] sys.init]
  let mut seen : Std.HashSet Node := {}
  let mut outcomes : Std.HashSet Outcome := {}
  for _ in [:maxStates] do
    let some { lines, state, .. } := todo.back? | return outcomes.toList
    todo := todo.pop
    let successors := sys.next state
    if successors.isEmpty then
      outcomes := outcomes.insert ⟨lines, state.shared.world.deleted, state.shared.ended⟩
    for (event, state) in successors do
      let node := Node.of (if event matches .line .. then record event lines else lines) state
      let (known, more) := seen.containsThenInsert node
      seen := more
      unless known do todo := todo.push node
  return none

end Outcomes
