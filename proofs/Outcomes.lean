import Outcomes.Pool
import Outcomes.Reduce
import Outcomes.Search
import Outcomes.Switches

/-! # The program that lists the outcomes of a scenario, or of a case for the worker pool -/
open Curfew Outcomes

def usage := "usage: outcomes MAX-STATES DIALECT [reduced | SWITCH] < SCENARIO
       outcomes MAX-STATES pool [WRONG-STEP] < CASE

The scenario is in normalised form. A switch that is named is set the wrong way on purpose.
Prints one outcome a line: its sorted lines, joined by `; `.
Exits with 2 on bad input, and with 3 if there are more states than MAX-STATES."

def known {α} (found : Option α) : Except String α := found.elim (throw usage) pure

def ofScenario (maxStates : Nat) (text name : String) (variant : Option String) :
    Except String (Option (List (List String))) := do
  let dialect ← known (Dialect.all.lookup name)
  let (dialect, system) ← match variant with
    | none => pure (dialect, Scenario.system)
    | some "reduced" => pure (dialect, reduced)
    | some switch => pure (← known (flipped dialect switch), Scenario.system)
  let (scenario, names) ← parse dialect text
  return outcomes (system scenario) names maxStates

def ofPool (maxStates : Nat) (text : String) (wrongStep : Option String) :
    Except String (Option (List (List String))) := do
  let spoil ← known (wrongStep.elim (some fun _ after => after) (Pool.wrongSteps.lookup ·))
  let case ← (Pool.parse text).elim (throw "this is not a case for the pool") pure
  return Pool.outcomes case spoil maxStates

def main (args : List String) : IO UInt32 := do
  let fail (message : String) (status : UInt32) := do IO.eprintln message; return status
  let (some maxStates, some model, []) := (args.head?.bind String.toNat?, args[1]?, args.drop 3)
    | fail usage 2
  let text ← (← IO.getStdin).readToEnd
  match if model = "pool" then ofPool maxStates text args[2]?
    else ofScenario maxStates text model args[2]? with
  | .error message => fail message 2
  | .ok none => fail s!"more than {maxStates} states" 3
  | .ok (some outcomes) =>
    (outcomes.map "; ".intercalate).mergeSort.eraseReps.forM IO.println
    return 0
