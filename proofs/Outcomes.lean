import Curfew.Faults
import Outcomes.Parse
import Outcomes.Reduce
import Outcomes.Search

/-! # The program that lists a scenario's outcomes -/
open Curfew Outcomes

def usage := "usage: outcomes MAX-STATES [reduced | closes-late | abandons-join] < SCENARIO

The scenario is in normalised form. The last two systems have a wrong step on purpose.
Prints one outcome a line: its sorted lines, then its end, joined by `; `.
Exits with 2 on bad input, and with 3 if there are more states than MAX-STATES."

def showResult : Result → String
  | .ok => "ok"
  | .bool b => toString b
  | .inProgress => "in-progress"
  | .running => "running"
  | .duplicate => "duplicate"
  | .denied => "denied"
  | .alreadyStarted => "already-started"
  | .interrupted => "interrupted"
  | .taken => "taken"
  | .noThread => "no-thread"

def showActor (names : Names) (routine : Nat) : Role → Tid → String
  | .own, .named i => names.threads[i]!
  | .handler, .named i => s!"{names.routines[routine]!}@{names.threads[i]!}"
  | _, _ => names.routines[routine]!

def showOutcome (names : Names) (outcome : Outcome) : String :=
  let written := outcome.lines.filterMap fun
    | .line t role routine step result =>
      some s!"{showActor names routine role t} {step} {showResult result}"
    | _ => none
  let left := names.files.zipIdx.filterMap fun (name, file) =>
    if file ∈ outcome.deleted then none else some s!"left {name}"
  let ended := match outcome.ended with
    | some (.exit status) => s!"end exit {status}"
    | some .killed => "end killed SIGKILL"
    | none => "end hang"
  "; ".intercalate ((written ++ left).mergeSort ++ [ended])

def systemNamed : List String → Option (Scenario → System)
  | [] => some curfew
  | ["reduced"] => some reduced
  | ["closes-late"] => some closesLate
  | ["abandons-join"] => some abandonsJoin
  | _ => none

def main (args : List String) : IO UInt32 := do
  let fail (message : String) (status : UInt32) := do IO.eprintln message; return status
  let (some maxStates, some system) := (args.head?.bind String.toNat?, systemNamed args.tail)
    | fail usage 2
  match parse (← (← IO.getStdin).readToEnd) with
  | .error message => fail message 2
  | .ok (scenario, names) =>
    let some outcomes := search (system scenario) maxStates
      | fail s!"more than {maxStates} states" 3
    (outcomes.map (showOutcome names)).mergeSort.eraseReps.forM IO.println
    return 0
