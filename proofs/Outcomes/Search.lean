import Curfew.Model.Run
import Outcomes.Finals
import Outcomes.Parse

/-!
# Listing a scenario's outcomes

The search has no reduction, so it shares no short cut with the Rust spec's.
-/
namespace Outcomes
open Curfew

deriving instance Hashable for Signal, Scope, Tid, Cause, End, Result, Pc, Role, Work, Registry
deriving instance Hashable for World, Shared

instance : Hashable Thread :=
  ⟨fun th => mixHash (mixHash (hash th.pc) (hash th.role)) (hash th.written)⟩

structure Written where
  thread : Tid
  role : Role
  routine : Nat
  step : Nat
  result : Result
  deriving DecidableEq, Hashable

deriving instance Hashable for State

/-- Keeps lines in an order of their own, so that paths that differ in line order meet. -/
private def record (line : Written) : List Written → List Written
  | [] => [line]
  | first :: rest =>
    if hash line ≤ hash first then line :: first :: rest else first :: record line rest

private def Written.text (names : Names) (line : Written) : String :=
  let actor := match line.role, line.thread with
    | .own, .named i => names.threads[i]!
    | .handler, .named i => s!"{names.routines[line.routine]!}@{names.threads[i]!}"
    | _, _ => names.routines[line.routine]!
  s!"{actor} {line.step} {((results.find? (·.2 = line.result)).map (·.1)).get!}"

private def signalName : Signal → String
  | .hup => "HUP" | .int => "INT" | .term => "TERM" | .quit => "QUIT" | .kill => "KILL"

private def outcome (names : Names) (lines : List Written) (sh : Shared) : List String :=
  let left := names.files.zipIdx.filterMap fun (name, file) =>
    if file ∈ sh.absent then none else some s!"left {name}"
  let ended := match sh.ended with
    | some (.exit status) => s!"end exit {status}"
    | some (.killed signal) => s!"end killed SIG{signalName signal}"
    | none => "end hang"
  (lines.map (·.text names) ++ left).mergeSort ++ [ended]

/-- The lines of each outcome of `sys`, or `none` if it has more than `maxStates` states. -/
def outcomes (sys : System) (names : Names) (maxStates : Nat) : Option (List (List String)) := do
  let next := fun (lines, s) => (sys.next s).map fun
    | (.line t role routine step result, s) => (record ⟨t, role, routine, step, result⟩ lines, s)
    | (_, s) => (lines, s)
  let ends := (← finals ([], sys.init) next maxStates).map fun (lines, s) =>
    (lines, ({ ended := s.shared.ended, absent := s.shared.absent } : Shared))
  return (Std.HashSet.ofList ends).toList.map fun (lines, sh) => outcome names lines sh

end Outcomes
